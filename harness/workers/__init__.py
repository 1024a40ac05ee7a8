"""The processes that strategies run in, and the jobs that they are given."""
