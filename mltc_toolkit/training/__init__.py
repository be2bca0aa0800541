"""What components learn from and work on: the training set, its views, and batches."""
