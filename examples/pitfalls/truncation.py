"""A grid that finds a cell with int(), which rounds towards zero, where it means floor().

cbench check truncation.py::Broken
"""

import math
from collections import defaultdict
from itertools import combinations, product

CELL = 64


class Broken:
    to_int = int

    def update(self, frame):
        self.boxes, self.cells = frame.boxes.tolist(), defaultdict(list)
        for row, box in enumerate(self.boxes):
            x0, y0, x1, y1 = (self.to_int(side / CELL) for side in box)
            for cell in product(range(x0, x1 + 1), range(y0, y1 + 1)):
                self.cells[cell].append(row)

    def pairs(self):
        for cell, rows in self.cells.items():
            for i, j in combinations(rows, 2):
                a, b = self.boxes[i], self.boxes[j]
                x, y = max(a[0], b[0]), max(a[1], b[1])
                # A pair may share many cells. It counts in the one where its overlap begins.
                if x <= min(a[2], b[2]) and y <= min(a[3], b[3]) and cell == (x // CELL, y // CELL):
                    yield i, j


class Fixed(Broken):
    to_int = math.floor
