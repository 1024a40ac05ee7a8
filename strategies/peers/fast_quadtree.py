"""fastquadtree: a quadtree in Rust, filled in bulk every frame. It has no bulk query."""

from typing import Any

import numpy as np
from fastquadtree import RectQuadTree

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array
from ..foreign.adapter import Adapter


class FastQuadtree(Adapter):
    parameters = (Parameter("capacity", int, 16, "a node splits past this", low=1, high=1024),)

    offers_candidates = True

    def __init__(self, capacity: int = 16) -> None:
        super().__init__(Capabilities(dims=(2,), nearest=True))
        self._capacity = capacity

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            boxes = frame.boxes.astype(np.float64)
            self._rects = list(map(tuple, boxes.tolist()))
            corners = boxes.reshape(-1, 2) if len(boxes) else np.zeros((1, 2))
            if frame.world is not None:
                corners = np.vstack([corners, frame.world.reshape(2, 2)])
            # The tree rejects boxes outside its bounds, and bounds of no area.
            low, high = corners.min(axis=0), np.nextafter(corners.max(axis=0), np.inf)
        self._tree = RectQuadTree((low[0], low[1], high[0], high[1]), self._capacity, dtype="f64")
        self._tree.insert_many_np(boxes)

    def foreign_pairs(self) -> list[tuple[int, int]]:
        query = self._tree.query
        return [
            (i, hit[0]) for i, rect in enumerate(self._rects) for hit in query(rect) if hit[0] > i
        ]

    def foreign_query(self, probes: Array, layers: Array | None) -> list[tuple[int, int]]:
        with self.untimed():
            rects = list(map(tuple, probes.tolist()))
        return [(i, hit[0]) for i, rect in enumerate(rects) for hit in self._tree.query(rect)]

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        nearest = self._tree.nearest_neighbors
        return [
            (i, hit[0])
            for i, (x, y) in enumerate(points.tolist())
            for hit in nearest((x, y), second)
        ]
