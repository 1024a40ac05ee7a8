"""geoindex-rs: a Hilbert-packed R-tree in Rust, built every frame and joined with itself."""

from typing import Any

import numpy as np
from geoindex_rs import rtree  # pyright: ignore[reportPrivateImportUsage]

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import each_once, flatten


class GeoIndex(Adapter):
    parameters = (Parameter("node_size", int, 8, "children of a node", low=2, high=256),)

    offers_candidates = True

    def __init__(self, node_size: int = 8) -> None:
        super().__init__(Capabilities(dims=(2,), nearest=True))
        self._node_size = node_size

    def _build(self, boxes: Array) -> Any:
        if not len(boxes):
            return None
        with self.untimed():
            doubles = boxes.astype(np.float64)
        builder = rtree.RTreeBuilder(len(boxes), self._node_size)
        builder.add(doubles)
        return builder.finish()

    def _join(self, other: Any) -> Array:
        if other is None or self._tree is None:
            return np.empty((2, 0), np.int32)
        joined = rtree.tree_join(other, self._tree)
        return np.array([np.asarray(joined[side]) for side in ("left", "right")])

    def foreign_update(self, frame: Frame) -> None:
        self._tree = self._build(frame.boxes)

    def foreign_pairs(self) -> Array:
        return each_once(*self._join(self._tree))

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        return self._join(self._build(probes)).T

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        if self._tree is None:
            return []
        neighbours: Any = rtree.neighbors
        found = [neighbours(self._tree, x, y, max_results=second) for x, y in points.tolist()]
        with self.untimed():
            return np.stack(flatten([np.asarray(rows).tolist() for rows in found]), axis=1)
