"""Finding a strategy's faults, and shrinking each to a scene that can be read at a glance."""
