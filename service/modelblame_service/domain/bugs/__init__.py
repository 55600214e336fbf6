"""Stored bugs: how they come in, and whether each is open for a version."""
