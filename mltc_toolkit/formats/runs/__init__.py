"""Formats that carry runs, gold labels and suggestions."""
