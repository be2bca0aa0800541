"""The labels of the most similar labelled documents."""
