"""What the rest of the data says about a row: label probabilities, and its neighbours."""
