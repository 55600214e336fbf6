"""The RQ worker and its jobs: the only process that loads models. All of it is internal."""
