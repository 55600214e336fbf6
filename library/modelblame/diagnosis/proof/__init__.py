"""Prove a repair by retraining with it, on holdout rows that are fit to judge it."""
