"""A quadtree that puts a box in each leaf that it touches, and reports a pair from each of them.

cbench check every_leaf.py::Broken
"""

import math
from itertools import combinations

from tutorial import bounds_of, overlap

EVERYWHERE = (-math.inf, -math.inf, math.inf, math.inf)


def leaves(items, area, bounds, levels_left=3):
    """Yield each leaf's items and its area. An area at the world's edge extends to infinity."""
    if len(items) <= 3 or levels_left == 0:
        yield items, area
        return
    x, y = (bounds[0] + bounds[2]) / 2, (bounds[1] + bounds[3]) / 2
    for child_area, child_bounds in zip(
        quadrants(area, x, y), quadrants(bounds, x, y), strict=True
    ):
        inside = [(row, box) for row, box in items if overlap(box, child_area)]
        yield from leaves(inside, child_area, child_bounds, levels_left - 1)


def quadrants(box, x, y):
    x0, y0, x1, y1 = box
    return (x0, y0, x, y), (x, y0, x1, y), (x0, y, x, y1), (x, y, x1, y1)


class Broken:
    def update(self, frame):
        self.boxes = frame.boxes.tolist()

    def owns_pair(self, a, b, area):
        return True

    def pairs(self):
        for items, area in leaves(list(enumerate(self.boxes)), EVERYWHERE, bounds_of(self.boxes)):
            for (i, a), (j, b) in combinations(items, 2):
                if overlap(a, b) and self.owns_pair(a, b, area):
                    yield i, j


class Fixed(Broken):
    def owns_pair(self, a, b, area):
        """Only one leaf holds the min corner of the overlap."""
        return area[0] <= max(a[0], b[0]) < area[2] and area[1] <= max(a[1], b[1]) < area[3]
