"""From a scenario file to frames: its schema, and what places and moves the objects."""
