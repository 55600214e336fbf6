"""The processes: starting and watching them, their background chores, and their metrics."""
