"""The one job mechanism. SQL holds every job; Redis only tells workers which to look at."""
