"""A grid that wraps a cell's number with a remainder that can be negative.

That is what % gives in C, C#, Java and JavaScript, and what math.fmod gives in Python.

cbench check negative_remainder.py::Broken
"""

import math
from collections import defaultdict
from itertools import combinations, product

from torus import overlap_wrapped, periods_of

CELLS = 8  # This is the number of cells along an axis that wraps.


class Broken:
    capabilities = {"wrap": True}  # noqa: RUF012

    def wrapped(self, cell):
        return int(math.fmod(cell, CELLS))

    def covered(self, low, high, period):
        """The cells that a span covers along one axis. An axis that does not wrap has only one."""
        if not period:
            return [0]
        # The margin is for rounding, which may put two sides that meet in different cells.
        first, last = low * CELLS / period - 1e-4, high * CELLS / period + 1e-4
        return {self.wrapped(cell) for cell in range(math.floor(first), math.floor(last) + 1)}

    def update(self, frame):
        self.boxes, self.periods = frame.boxes.tolist(), periods_of(frame)
        self.cells, (width, height) = defaultdict(list), self.periods
        for row, (x0, y0, x1, y1) in enumerate(self.boxes):
            for cell in product(self.covered(x0, x1, width), self.covered(y0, y1, height)):
                self.cells[cell].append(row)

    def pairs(self):
        near = {pair for rows in self.cells.values() for pair in combinations(rows, 2)}
        return [
            (i, j) for i, j in near if overlap_wrapped(self.boxes[i], self.boxes[j], self.periods)
        ]


class Fixed(Broken):
    def wrapped(self, cell):
        return (int(math.fmod(cell, CELLS)) + CELLS) % CELLS
