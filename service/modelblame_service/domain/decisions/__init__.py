"""Reviews and repairs, and what follows from them: exports, refits and carry-over."""
