"""What a row should be like, learned from other rows: its label, and each of its columns."""
