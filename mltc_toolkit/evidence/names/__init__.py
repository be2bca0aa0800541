"""The labels' names and synonyms, as they occur in a document."""
