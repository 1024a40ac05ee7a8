"""The calls that cbench makes, from calls that answer one question each. This is not mutated."""

from typing import Any

from shapes import NO_HIT, Box, Hit, Point


class Batches:
    def update(self, frame: Any) -> None:
        self.boxes: list[Box] = frame.boxes.tolist()
        self.build()

    def query(self, probes: Any) -> list[tuple[int, int]]:
        return [(k, row) for k, box in enumerate(probes.tolist()) for row in self.in_box(box)]

    def within(self, points: Any, radius: Any) -> list[tuple[int, int]]:
        circles = enumerate(zip(points.tolist(), radius.tolist(), strict=True))
        return [(k, row) for k, circle in circles for row in self.in_circle(*circle)]

    def raycast(self, starts: Any, ends: Any) -> tuple[list[int], list[float]]:
        return _rows_and_values(list(map(self.first_hit, starts.tolist(), ends.tolist())))

    def nearest(self, points: Any, k: int) -> tuple[list[int], list[float]]:
        padded = (self._padded(point, k) for point in points.tolist())
        return _rows_and_values([hit for hits in padded for hit in hits])

    def _padded(self, point: Point, k: int) -> list[Hit]:
        hits = self.neighbours(point, k)
        return hits + [NO_HIT] * (k - len(hits))


def _rows_and_values(hits: list[Hit]) -> tuple[list[int], list[float]]:
    return [row for _, row in hits], [value for value, _ in hits]
