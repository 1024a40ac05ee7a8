"""`strips`, with a file for each of its phases. Begin with `strategy.py`."""
