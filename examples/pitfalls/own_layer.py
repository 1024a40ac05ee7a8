"""A list for each layer, tested only against other lists, though a layer may collide with itself.

cbench check own_layer.py::Broken
"""

from collections import defaultdict
from itertools import combinations, combinations_with_replacement, product

from tutorial import overlap

capabilities = {"layers": True}


class Broken:
    layer_pairs = combinations

    def update(self, frame):
        self.boxes, self.collides = frame.boxes.tolist(), frame.collides.tolist()
        self.lists = defaultdict(list)
        for row, layer in enumerate(frame.layers.tolist()):
            self.lists[layer].append(row)

    def pairs(self):
        for a, b in self.layer_pairs(self.lists, 2):
            if self.collides[a][b]:
                first, second = self.lists[a], self.lists[b]
                for i, j in combinations(first, 2) if a == b else product(first, second):
                    if overlap(self.boxes[i], self.boxes[j]):
                        yield i, j


class Fixed(Broken):
    layer_pairs = combinations_with_replacement
