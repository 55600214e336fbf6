"""HTTP: the API and the review page, both thin over the use cases in `domain`."""
