"""Tables and JSON, whose records may be documents or concepts."""
