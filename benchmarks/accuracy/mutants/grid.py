"""A sound grid, in which a box is listed in every cell that it touches."""

import math
from collections.abc import Iterator

from batches import Batches
from shapes import NO_HIT, Box, Hit, Point, distance, entry, overlap

Cell = tuple[int, int]


class Grid(Batches):
    def __init__(self, cell: float = 32) -> None:
        self.size = cell

    def cell_of(self, x: float, y: float) -> Cell:
        return math.floor(x / self.size), math.floor(y / self.size)

    def cells_of(self, box: Box) -> Iterator[Cell]:
        left, top = self.cell_of(box[0], box[1])
        right, bottom = self.cell_of(box[2], box[3])
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                yield x, y

    def build(self) -> None:
        self.rows: dict[Cell, list[int]] = {}
        for row, box in enumerate(self.boxes):
            for cell in self.cells_of(box):
                self.rows.setdefault(cell, []).append(row)

    def pairs(self) -> list[tuple[int, int]]:
        found = []
        for cell, rows in self.rows.items():
            for place, i in enumerate(rows):
                for j in rows[place + 1 :]:
                    a, b = self.boxes[i], self.boxes[j]
                    # A pair is reported by the cell that holds the corner of its overlap.
                    if overlap(a, b) and self.cell_of(max(a[0], b[0]), max(a[1], b[1])) == cell:
                        found.append((i, j))
        return found

    def listed_in(self, box: Box) -> set[int]:
        return {row for cell in self.cells_of(box) for row in self.rows.get(cell, ())}

    def in_box(self, probe: Box) -> list[int]:
        return [row for row in self.listed_in(probe) if overlap(probe, self.boxes[row])]

    def in_circle(self, centre: Point, radius: float) -> list[int]:
        x, y = centre
        near = self.listed_in([x - radius, y - radius, x + radius, y + radius])
        return [row for row in near if distance(centre, self.boxes[row]) <= radius]

    def leaving(self, index: int, begin: float, finish: float) -> float:
        """When a segment leaves a column or a line of cells."""
        if finish == begin:
            return math.inf
        edge = index + 1 if finish > begin else index
        return (edge * self.size - begin) / (finish - begin)

    def first_hit(self, start: Point, end: Point) -> Hit:
        (x0, y0), (x1, y1), best = start, end, NO_HIT
        x, y = self.cell_of(x0, y0)
        while True:
            for row in self.rows.get((x, y), ()):
                time = entry(start, end, self.boxes[row])
                if time < best[0]:
                    best = time, row
            across, down = self.leaving(x, x0, x1), self.leaving(y, y0, y1)
            if min(across, down) > min(best[0], 1):
                return best
            # A corner belongs to the cell after it, so there a step forward comes first.
            if across < down or (across == down and x1 > x0):
                x += 1 if x1 > x0 else -1
            else:
                y += 1 if y1 > y0 else -1

    def ring(self, x: int, y: int, far: int) -> Iterator[Cell]:
        for along in range(-far, far + 1):
            yield from ((x + along, y - far), (x + along, y + far))
            yield from ((x - far, y + along), (x + far, y + along))

    def neighbours(self, point: Point, k: int) -> list[Hit]:
        away: dict[int, float] = {}
        far = 0
        while True:
            for cell in self.ring(*self.cell_of(*point), far):
                for row in self.rows.get(cell, ()):
                    away[row] = distance(point, self.boxes[row])
            best = sorted((length, row) for row, length in away.items())[:k]
            if len(away) == len(self.boxes) or (len(best) == k and best[-1][0] <= far * self.size):
                return best
            far += 1
