"""A world that wraps, with ghost copies across each side but none across the corners.

cbench check forgotten_corner.py::Broken
"""

from itertools import combinations, product

from torus import periods_of, wrapped_boxes
from tutorial import overlap


class Broken:
    capabilities = {"wrap": True}  # noqa: RUF012
    laps = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))

    def update(self, frame):
        self.width, self.height = periods_of(frame)
        self.boxes = wrapped_boxes(frame)

    def copies(self, box):
        x0, y0, x1, y1 = box
        shifts = {(i * self.width, j * self.height) for i, j in self.laps}
        return [(x0 + x, y0 + y, x1 + x, y1 + y) for x, y in shifts]

    def pairs(self):
        copies = [self.copies(box) for box in self.boxes]
        for i, j in combinations(range(len(self.boxes)), 2):
            if any(overlap(self.boxes[i], copy) for copy in copies[j]):
                yield i, j


class Fixed(Broken):
    laps = tuple(product((-1, 0, 1), repeat=2))
