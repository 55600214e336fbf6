"""What people decide about training rows, and the edits that follow from it."""
