"""Maps from the Tiled editor."""
