"""Playing one case against a strategy, in a worker process."""
