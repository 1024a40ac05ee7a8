"""A generated world: its size, and which of its axes wrap. The others end in walls."""

from typing import NamedTuple

import numpy as np

from ...core.frame import Array


class Extent(NamedTuple):
    sides: Array
    wrap: Array  # one truth for each axis

    def room(self, size: Array) -> Array:
        """How far boxes of these sizes can travel along each axis."""
        return np.where(self.wrap, self.sides, np.maximum(self.sides - size, 0))

    def wrapped(self, low: Array, size: Array) -> Array:
        """The min corners, moved by whole laps so that each box has its centre in the world."""
        if not self.wrap.any():
            return low
        laps = np.floor((low + size / 2) / self.sides)
        return np.where(self.wrap, low - laps * self.sides, low)

    def inside(self, low: Array, size: Array) -> Array:
        """The min corners, stopped by the walls and wrapped where there are none."""
        return np.where(self.wrap, self.wrapped(low, size), np.clip(low, 0, self.room(size)))
