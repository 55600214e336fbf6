"""What went wrong, beyond which rows are to blame."""
