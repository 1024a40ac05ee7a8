"""Answers that are worked out from a strategy's query() and pairs(), and so serve any strategy."""
