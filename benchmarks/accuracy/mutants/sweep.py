"""A sound sweep, which keeps the boxes in the order of their left sides."""

import bisect
import itertools
import math

from batches import Batches
from shapes import NO_HIT, Box, Hit, Point, distance, entry, overlap


class Sweep(Batches):
    def build(self) -> None:
        self.order = sorted(range(len(self.boxes)), key=lambda row: self.boxes[row][0])
        self.lefts = [self.boxes[row][0] for row in self.order]
        # No box up to a place in the order reaches further right than this.
        self.reach = list(itertools.accumulate((self.boxes[row][2] for row in self.order), max))

    def pairs(self) -> list[tuple[int, int]]:
        found = []
        for place, row in enumerate(self.order):
            box = self.boxes[row]
            for later in range(place + 1, len(self.order)):
                other = self.boxes[self.order[later]]
                if other[0] > box[2]:
                    break
                if other[1] <= box[3] and box[1] <= other[3]:
                    found.append((row, self.order[later]))
        return found

    def between(self, left: float, right: float) -> list[int]:
        first = bisect.bisect_left(self.reach, left)
        return self.order[first : bisect.bisect_right(self.lefts, right)]

    def in_box(self, probe: Box) -> list[int]:
        return [row for row in self.between(probe[0], probe[2]) if overlap(probe, self.boxes[row])]

    def in_circle(self, centre: Point, radius: float) -> list[int]:
        near = self.between(centre[0] - radius, centre[0] + radius)
        return [row for row in near if distance(centre, self.boxes[row]) <= radius]

    def first_hit(self, start: Point, end: Point) -> Hit:
        best, x0, x1 = NO_HIT, start[0], end[0]
        for row in self.between(min(x0, x1), max(x0, x1)):
            # A ray to the right meets no later box before it has come to that one's left side.
            if x1 > x0 and (self.boxes[row][0] - x0) / (x1 - x0) > best[0]:
                break
            time = entry(start, end, self.boxes[row])
            if time < best[0]:
                best = time, row
        return best

    def neighbours(self, point: Point, k: int) -> list[Hit]:
        best: list[Hit] = []
        x, count = point[0], len(self.order)
        after = bisect.bisect_right(self.lefts, x)
        before = after - 1
        while before >= 0 or after < count:
            gap_before = x - self.reach[before] if before >= 0 else math.inf
            gap_after = self.lefts[after] - x if after < count else math.inf
            if len(best) == k and min(gap_before, gap_after) > best[-1][0]:
                break
            if gap_before < gap_after:
                row, before = self.order[before], before - 1
            else:
                row, after = self.order[after], after + 1
            bisect.insort(best, (distance(point, self.boxes[row]), row))
            del best[k:]
        return best
