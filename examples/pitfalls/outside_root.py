"""An insert that quietly drops any box which is outside the root.

cbench check outside_root.py::Broken
cbench check outside_root.py::Broken --world 0,0,800,600
"""

from tutorial import Node, overlap, pairs_in


class Broken:
    def update(self, frame):
        self.boxes, self.root = frame.boxes.tolist(), Node((0, 0, 800, 600))
        for row, box in enumerate(self.boxes):
            self.insert(row, box)

    def insert(self, row, box):
        if overlap(box, self.root.bounds):
            self.root.insert(row, box)

    def pairs(self):
        return pairs_in(self.root, self.boxes)


class Fixed(Broken):
    def insert(self, row, box):
        self.root.insert(row, box)  # A box that fits no child stays in the root.
