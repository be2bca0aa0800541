"""A fitted model: the `Classifier` in front of the methods, and the folder that stores it."""
