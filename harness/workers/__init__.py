"""The processes that strategies run in, on this machine or on a cluster."""
