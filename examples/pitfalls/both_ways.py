"""Brute force whose inner loop starts at 0, so each pair is reported once in each order.

cbench check both_ways.py::Broken
"""

from tutorial import overlap


class Broken:
    def update(self, frame):
        self.boxes = frame.boxes.tolist()

    def others(self, row):
        return [other for other in range(len(self.boxes)) if other != row]

    def pairs(self):
        for row, box in enumerate(self.boxes):
            for other in self.others(row):
                if overlap(box, self.boxes[other]):
                    yield row, other


class Fixed(Broken):
    def others(self, row):
        return range(row + 1, len(self.boxes))
