"""The rivals and the probes that the benchmarks race."""
