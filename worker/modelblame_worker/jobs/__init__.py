"""One module for each kind of job. `runner.JOBS` lists them."""
