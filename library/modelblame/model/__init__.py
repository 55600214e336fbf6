"""The user's model: how it is wrapped, what it takes, and what it predicts."""
