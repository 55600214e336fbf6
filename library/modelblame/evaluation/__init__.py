"""Measure a model on its holdout, and find the errors that matter."""
