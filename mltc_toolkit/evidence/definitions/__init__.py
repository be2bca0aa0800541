"""A document's likeness to the labels' definitions and scope notes."""
