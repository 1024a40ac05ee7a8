"""Plans runs, times them in worker processes, and verifies every pair."""
