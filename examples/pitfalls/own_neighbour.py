"""A grid that visits nine neighbours, even in a world so small that some are the same cell.

cbench check own_neighbour.py::Broken
"""

from collections import defaultdict
from itertools import product

from torus import overlap_wrapped, periods_of

MIN_CELL_SIZE = 64


class Broken:
    capabilities = {"wrap": True}  # noqa: RUF012

    def neighbours(self, cell, count):
        """A cell and its neighbours along one axis, which has `count` cells if it wraps."""
        return [(cell + step) % count if count else cell + step for step in (-1, 0, 1)]

    def update(self, frame):
        self.boxes, self.periods = frame.boxes.tolist(), periods_of(frame)
        sides = (max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in self.boxes)
        size = max(1.25 * max(sides, default=0), MIN_CELL_SIZE)
        self.counts = [max(int(period // size), 1) if period else 0 for period in self.periods]
        self.cells = defaultdict(list)
        for row, (x0, y0, x1, y1) in enumerate(self.boxes):
            centre, cell = ((x0 + x1) / 2, (y0 + y1) / 2), []
            for coordinate, period, count in zip(centre, self.periods, self.counts, strict=True):
                cell.append(
                    int(coordinate * count // period) % count if count else int(coordinate // size)
                )
            self.cells[tuple(cell)].append(row)

    def pairs(self):
        for cell, rows in self.cells.items():
            for other in product(*map(self.neighbours, cell, self.counts)):
                for i, j in product(rows, self.cells.get(other, ())):
                    if i < j and overlap_wrapped(self.boxes[i], self.boxes[j], self.periods):
                        yield i, j


class Fixed(Broken):
    def neighbours(self, cell, count):
        return set(super().neighbours(cell, count))
