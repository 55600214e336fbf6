"""A model's tables: their schema, their rows' identity, and conditions on them."""
