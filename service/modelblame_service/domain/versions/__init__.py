"""A model's registered versions, with their tables and holdouts."""
