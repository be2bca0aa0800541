"""Formats that carry thesauri."""
