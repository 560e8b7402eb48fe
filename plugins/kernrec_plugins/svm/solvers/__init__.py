"""The optimisers: for one binary problem, for all pairs and folds, and for large tables."""
