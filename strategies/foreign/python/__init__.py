"""Users' Python code as a strategy, in each form that it may be written in."""
