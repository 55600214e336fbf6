"""Retraining: the judge of every estimate."""
