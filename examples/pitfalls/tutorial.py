"""The parts of a correct tutorial quadtree, which several of the pitfalls share."""


def overlap(a, b):
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


def bounds_of(boxes):
    x0, y0, x1, y1 = zip(*boxes or [(0, 0, 1, 1)], strict=True)
    return min(x0), min(y0), max(x1), max(y1)


class Node:
    def __init__(self, bounds, levels_left=5):
        self.bounds, self.levels_left = bounds, levels_left
        self.items, self.children = [], []

    def child_for(self, box):
        """The child that holds all of the box, or None if it lies on a split line."""
        for child in self.children:
            x0, y0, x1, y1 = child.bounds
            if x0 <= box[0] and box[2] < x1 and y0 <= box[1] and box[3] < y1:
                return child
        return None

    def insert(self, row, box):
        node = self
        while child := node.child_for(box):
            node = child
        node.items.append((row, box))
        if len(node.items) > 3 and not node.children and node.levels_left > 0:
            node.split()

    def split(self):
        x0, y0, x1, y1 = self.bounds
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        quadrants = (x0, y0, x, y), (x, y0, x1, y), (x0, y, x, y1), (x, y, x1, y1)
        self.children = [type(self)(bounds, self.levels_left - 1) for bounds in quadrants]
        items, self.items = self.items, []
        for row, box in items:
            self.insert(row, box)

    def retrieve(self, box):
        yield from self.items
        for child in self.children:
            if overlap(child.bounds, box):
                yield from child.retrieve(box)


def pairs_in(root, boxes):
    for row, box in enumerate(boxes):
        for other, other_box in root.retrieve(box):
            if row < other and overlap(box, other_box):
                yield row, other
