"""One function for each job. `Debugger` and the worker both call these, and only these."""
