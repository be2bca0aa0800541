"""Assign thesaurus labels to documents by learning to rank."""

__version__ = "0.1.0"
