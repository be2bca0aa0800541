"""Subword embeddings that documents and labels share."""
