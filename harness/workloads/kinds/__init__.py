"""A file for each workload that `--workload` can name."""
