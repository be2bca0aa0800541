"""Retrieval scores of a document against texts that stand for the labels."""
