"""The cases that are made up to break a strategy."""
