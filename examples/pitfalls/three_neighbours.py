"""A grid that looks right, below and below right, and so loses what lies below left.

cbench check three_neighbours.py::Broken
"""

from collections import defaultdict
from itertools import combinations, product


def overlap(a, b):
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


class Broken:
    neighbours = ((1, 0), (0, 1), (1, 1))

    def update(self, frame):
        self.boxes = frame.boxes.tolist()
        sides = (max(x1 - x0, y1 - y0) for x0, y0, x1, y1 in self.boxes)
        size = 1.25 * max(sides, default=0) or 1
        self.cells = defaultdict(list)
        for row, (x0, y0, x1, y1) in enumerate(self.boxes):
            self.cells[(x0 + x1) / 2 // size, (y0 + y1) / 2 // size].append(row)

    def pairs(self):
        for (x, y), rows in self.cells.items():
            near = [
                r
                for dx, dy in self.neighbours
                for r in self.cells.get((int(x) + dx, int(y) + dy), ())
            ]
            for i, j in (*combinations(rows, 2), *product(rows, near)):
                if overlap(self.boxes[i], self.boxes[j]):
                    yield i, j


class Fixed(Broken):
    neighbours = ((1, 0), (-1, 1), (0, 1), (1, 1))  # The other four neighbours look at this cell.
