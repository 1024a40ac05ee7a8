"""A sound quadtree, in which a box stays in the smallest node that holds all of it."""

import heapq
import math
from collections.abc import Callable, Iterator

from batches import Batches
from shapes import NO_HIT, Box, Hit, Point, distance, entry, overlap


def holds(outer: Box, inner: Box) -> bool:
    in_x = outer[0] <= inner[0] and inner[2] <= outer[2]
    return in_x and outer[1] <= inner[1] and inner[3] <= outer[3]


class Node:
    def __init__(self, bounds: Box, depth: int) -> None:
        self.bounds, self.depth = bounds, depth
        self.items: list[tuple[int, Box]] = []
        self.children: list[Node] = []

    def insert(self, row: int, box: Box) -> None:
        for child in self.children:
            if holds(child.bounds, box):
                return child.insert(row, box)
        self.items.append((row, box))
        if not self.children and len(self.items) > 4 and self.depth < 12:
            self.split()

    def split(self) -> None:
        x0, y0, x1, y1 = self.bounds
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        quarters = [x0, y0, x, y], [x, y0, x1, y], [x0, y, x, y1], [x, y, x1, y1]
        self.children = [Node(bounds, self.depth + 1) for bounds in quarters]
        items, self.items = self.items, []
        for row, box in items:
            self.insert(row, box)

    def search(self, meets: Callable[[Box], bool]) -> Iterator[int]:
        if not meets(self.bounds):
            return
        for row, box in self.items:
            if meets(box):
                yield row
        for child in self.children:
            yield from child.search(meets)


class Tree(Batches):
    def build(self) -> None:
        lefts, tops, rights, bottoms = zip(*self.boxes or [[0.0] * 4], strict=False)
        self.root = Node([min(lefts), min(tops), max(rights), max(bottoms)], 0)
        for row, box in enumerate(self.boxes):
            self.root.insert(row, box)

    def pairs(self) -> list[tuple[int, int]]:
        return [(i, j) for i, box in enumerate(self.boxes) for j in self.in_box(box) if i < j]

    def in_box(self, probe: Box) -> Iterator[int]:
        return self.root.search(lambda box: overlap(probe, box))

    def in_circle(self, centre: Point, radius: float) -> Iterator[int]:
        return self.root.search(lambda box: distance(centre, box) <= radius)

    def first_hit(self, start: Point, end: Point) -> Hit:
        best, stack = NO_HIT, [self.root]
        while stack:
            node = stack.pop()
            if entry(start, end, node.bounds) >= best[0]:
                continue
            for row, box in node.items:
                time = entry(start, end, box)
                if time < best[0]:
                    best = time, row
            stack += node.children
        return best

    def neighbours(self, point: Point, k: int) -> list[Hit]:
        worst_first: list[Hit] = []
        stack = [self.root]
        while stack:
            node = stack.pop()
            limit = -worst_first[0][0] if len(worst_first) == k else math.inf
            if distance(point, node.bounds) > limit:
                continue
            for row, box in node.items:
                heapq.heappush(worst_first, (-distance(point, box), row))
                if len(worst_first) > k:
                    heapq.heappop(worst_first)
            stack += sorted(node.children, key=lambda child: -distance(point, child.bounds))
        return sorted((-length, row) for length, row in worst_first)
