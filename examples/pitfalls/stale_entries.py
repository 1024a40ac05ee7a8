"""A refresh that inserts a moved box again, and leaves its old entry in the tree.

cbench check stale_entries.py::Broken
"""

from tutorial import Node, overlap


class Broken:
    def __init__(self):
        self.root = Node((0, 0, 1024, 1024))  # Boxes outside these bounds stay in the root.
        self.boxes = {}

    def update(self, frame):
        before, self.boxes = (
            self.boxes,
            dict(zip(frame.ids.tolist(), frame.boxes.tolist(), strict=True)),
        )
        for key, box in before.items():
            if key not in self.boxes:
                self.remove(key, box)
        for key, box in self.boxes.items():
            if key not in before:
                self.root.insert(key, box)
            elif box != before[key]:
                self.move(key, before[key], box)

    def move(self, key, old, new):
        self.root.insert(key, new)

    def remove(self, key, box):
        node = self.root
        while child := node.child_for(box):
            node = child
        node.items.remove((key, box))

    def pairs(self):
        rows = {key: row for row, key in enumerate(self.boxes)}
        for key, box in self.boxes.items():
            for other, _ in self.root.retrieve(box):
                if other in rows and key < other and overlap(box, self.boxes[other]):
                    yield rows[key], rows[other]


class Fixed(Broken):
    def move(self, key, old, new):
        self.remove(key, old)
        self.root.insert(key, new)
