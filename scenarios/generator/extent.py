"""A generated world: its size, and which of its axes wrap. The others end in walls."""

from typing import NamedTuple

import numpy as np

from ...core.frame import Array


class Extent(NamedTuple):
    sides: Array
    wrap: Array  # Each axis has one boolean.

    def room(self, size: Array) -> Array:
        """Return how far boxes of these sizes can travel along each axis."""
        return np.where(self.wrap, self.sides, np.maximum(self.sides - size, 0))

    def wrapped(self, low: Array, size: Array) -> Array:
        """Move min corners by whole laps, so that each box has its centre in the world."""
        if not self.wrap.any():
            return low
        laps = np.floor((low + size / 2) / self.sides)
        return np.where(self.wrap, low - laps * self.sides, low)

    def inside(self, low: Array, size: Array) -> Array:
        """Clamp min corners to the walls, and wrap them along the axes that have no walls."""
        return np.where(self.wrap, self.wrapped(low, size), np.clip(low, 0, self.room(size)))
