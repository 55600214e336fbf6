"""What callers ask about a model: fixes, diagnoses, comparisons and evaluations."""
