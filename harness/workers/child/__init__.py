"""All that runs inside a worker process, where the timing is done."""
