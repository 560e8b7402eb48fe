"""Measures of recommendations and of multi-label predictions."""
