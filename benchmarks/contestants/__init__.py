"""The rivals that the benchmarks race, and strategies that test the harness itself."""
