"""pykdtree's k-d tree, built in every frame. It finds only neighbours, and only among points."""

from typing import Any

import numpy as np
from pykdtree.kdtree import KDTree

from cbench.core import Capabilities, Frame, Parameter
from cbench.core.frame import Array
from cbench.strategies.foreign.adapter import Adapter


class PointTree(Adapter):
    parameters = (Parameter("leaf", int, 16, "points in a leaf", low=1),)

    def __init__(self, leaf: int = 16) -> None:
        super().__init__(Capabilities(dims=(2, 3), nearest=True, query=False))
        self._leaf = leaf

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            self._points = np.ascontiguousarray(frame.boxes[:, : frame.dims])
        self._tree = KDTree(self._points, leafsize=self._leaf)

    def foreign_pairs(self) -> Array:
        raise NotImplementedError("pykdtree finds no pairs")

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        with self.untimed():
            points = points.astype(self._points.dtype)
        distances, rows = self._tree.query(points, second)
        with self.untimed():
            return np.where(np.isinf(distances), -1, rows.astype(np.int64)), distances
