"""A quadtree with no limit on its depth. No split ever separates points that coincide.

cbench check unbounded_split.py::Broken
"""

import math

from tutorial import Node, pairs_in


class Broken:
    max_depth = math.inf

    def update(self, frame):
        self.boxes, self.root = frame.boxes.tolist(), Node((0, 0, 1024, 1024), self.max_depth)
        for row, box in enumerate(self.boxes):
            self.root.insert(row, box)

    def pairs(self):
        return pairs_in(self.root, self.boxes)


class Fixed(Broken):
    max_depth = 8
