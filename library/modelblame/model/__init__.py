"""The user's model, whatever its library: what it predicts, and what that costs."""
