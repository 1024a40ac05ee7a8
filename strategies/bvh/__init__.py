"""Bounding volume hierarchies: trees that group the boxes, where a quadtree divides space."""
