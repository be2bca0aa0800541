"""From documents to rows of features: candidates, their values, and cross-fitting."""
