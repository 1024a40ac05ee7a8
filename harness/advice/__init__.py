"""Answers that take several races: the best settings, the best strategy, how many objects fit."""
