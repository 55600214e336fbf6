"""The HTTP API, the store and the command line. Nothing here loads a model, and all is internal."""
