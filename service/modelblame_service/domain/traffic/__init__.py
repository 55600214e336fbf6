"""The rows that a model was served: keep them, read them and forget them."""
