"""Where state lives: SQL for the truth, and files that never change."""
