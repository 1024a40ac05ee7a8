"""`sleeping`, which is built on `strips`."""
