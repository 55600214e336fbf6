"""The kinds of value that a table's cells hold, and how each is stored in a column."""
