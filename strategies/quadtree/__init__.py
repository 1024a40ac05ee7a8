"""Four quadtrees. Read `textbook.py` first: each of the others changes one thing in it."""
