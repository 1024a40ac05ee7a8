"""Boxes that move against others: casting, sliding, and pushing out."""
