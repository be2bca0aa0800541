"""The labels that go with a document's type, authors or other metadata."""
