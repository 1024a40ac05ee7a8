"""One run, from its settings to its stored samples, on this machine or on a cluster."""
