"""The test cases that are generated to break a strategy."""
