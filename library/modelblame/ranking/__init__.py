"""From bugs to scores for the training rows, and to the label changes that would help."""
