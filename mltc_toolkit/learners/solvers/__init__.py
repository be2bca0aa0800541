"""The optimisers behind classifiers and calibration. They know arrays, not documents."""
