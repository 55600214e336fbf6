"""What callers send and get. The library, the API and the client share these definitions."""
