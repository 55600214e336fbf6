"""What each outside system can ask of the service, and what the service sends to it."""
