"""A linear classifier for each label."""
