"""Bytes to text, rows, JSON, XML and triples, and back. Nothing here knows what they mean."""
