"""What a team needs to share the work: what is left to do, who has which rows, and who did what."""
