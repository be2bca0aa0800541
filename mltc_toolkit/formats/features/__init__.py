"""Formats that carry feature rows, and the rankers trained on them."""
