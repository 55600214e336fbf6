"""Results for people: sentences and plots."""
