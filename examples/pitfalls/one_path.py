"""A lookup that follows one path down, so a box on a split line never meets those below it.

cbench check one_path.py::Broken
"""

from tutorial import Node, bounds_of, pairs_in


class OnePathNode(Node):
    def retrieve(self, box):
        yield from self.items
        if child := self.child_for(box):
            yield from child.retrieve(box)


class Broken:
    node = OnePathNode

    def update(self, frame):
        self.boxes = frame.boxes.tolist()
        self.root = self.node(bounds_of(self.boxes))
        for row, box in enumerate(self.boxes):
            self.root.insert(row, box)

    def pairs(self):
        return pairs_in(self.root, self.boxes)


class Fixed(Broken):
    node = Node  # Its retrieve() descends into every child that the box touches.
