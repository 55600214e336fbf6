"""A model's files: its own, its tables and the parts of its index."""
