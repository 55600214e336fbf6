"""Two versions of a table: which rows are the same, and which decisions carry over."""
