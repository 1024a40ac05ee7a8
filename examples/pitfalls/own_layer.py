"""Lists by layer, of which every two are tested, though a layer may also collide with itself.

cbench check own_layer.py::Broken
"""

from collections import defaultdict
from itertools import combinations, combinations_with_replacement, product

from tutorial import overlap

capabilities = {"layers": True}


class Broken:
    couples = combinations

    def update(self, frame):
        self.boxes, self.collides = frame.boxes.tolist(), frame.collides.tolist()
        self.lists = defaultdict(list)
        for row, layer in enumerate(frame.layers.tolist()):
            self.lists[layer].append(row)

    def pairs(self):
        for a, b in self.couples(self.lists, 2):
            if self.collides[a][b]:
                first, second = self.lists[a], self.lists[b]
                for i, j in combinations(first, 2) if a == b else product(first, second):
                    if overlap(self.boxes[i], self.boxes[j]):
                        yield i, j


class Fixed(Broken):
    couples = combinations_with_replacement
