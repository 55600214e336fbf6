"""When two values are equal, and when one lies within a bound."""
