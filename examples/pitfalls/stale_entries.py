"""A refresh that inserts a moved box again, and leaves its old entry in the tree.

cbench check stale_entries.py::Broken
"""

from tutorial import Node, overlap


class Broken:
    def __init__(self):
        self.root = Node((0, 0, 1024, 1024))  # boxes outside it stay in the root
        self.boxes = {}

    def update(self, frame):
        before, self.boxes = (
            self.boxes,
            dict(zip(frame.ids.tolist(), frame.boxes.tolist(), strict=True)),
        )
        for name, box in before.items():
            if name not in self.boxes:
                self.remove(name, box)
        for name, box in self.boxes.items():
            if name not in before:
                self.root.insert(name, box)
            elif box != before[name]:
                self.move(name, before[name], box)

    def move(self, name, old, new):
        self.root.insert(name, new)

    def remove(self, name, box):
        node = self.root
        while child := node.child_for(box):
            node = child
        node.items.remove((name, box))

    def pairs(self):
        rows = {name: row for row, name in enumerate(self.boxes)}
        for name, box in self.boxes.items():
            for other, _ in self.root.retrieve(box):
                if other in rows and name < other and overlap(box, self.boxes[other]):
                    yield rows[name], rows[other]


class Fixed(Broken):
    def move(self, name, old, new):
        self.remove(name, old)
        self.root.insert(name, new)
