"""A box that crosses the seam is copied to both sides, so two such boxes are reported twice.

cbench check pair_twice.py::Broken
"""

from itertools import combinations, product

from torus import periods_of, wrapped_boxes
from tutorial import overlap


class Broken:
    capabilities = {"wrap": True}  # noqa: RUF012

    def update(self, frame):
        width, height = periods_of(frame)
        self.copies = []
        for row, (x0, y0, x1, y1) in enumerate(wrapped_boxes(frame)):
            across = (0, width) if width and x1 >= frame.world[2] else (0,)
            down = (0, height) if height and y1 >= frame.world[3] else (0,)
            for x, y in product(across, down):
                self.copies.append((row, (x0 - x, y0 - y, x1 - x, y1 - y)))

    def pairs(self):
        return [
            (i, j) for (i, a), (j, b) in combinations(self.copies, 2) if i != j and overlap(a, b)
        ]


class Fixed(Broken):
    def pairs(self):
        return set(super().pairs())
