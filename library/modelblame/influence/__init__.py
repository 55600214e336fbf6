"""How training labels move a model's predictions: one module for each family of models."""
