"""Formats that carry documents."""
