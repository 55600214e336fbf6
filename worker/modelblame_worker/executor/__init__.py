"""How a job comes to run: the queue, its lease, and the process that it runs in."""
