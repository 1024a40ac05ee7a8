"""`strips`, with a file for each of its phases, and `sleeping`, which is built on it."""
