"""Ragged arrays and sparse matrices: the operations that NumPy and SciPy lack."""
