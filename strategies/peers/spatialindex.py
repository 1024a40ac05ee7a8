"""Rtree: libspatialindex's R*-tree, loaded from arrays every frame and queried in bulk."""

from typing import Any

import numpy as np
from rtree import index

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import each_once


class Rtree(Adapter):
    parameters = (Parameter("capacity", int, 16, "children of a node", low=8, high=256),)

    offers_candidates = True

    def __init__(self, capacity: int = 16) -> None:
        super().__init__(Capabilities(dims=(2, 3), nearest=True))
        self._capacity = capacity

    def _corners(self, boxes: Array) -> list[Array]:
        with self.untimed():
            return [np.array(half, np.float64, order="C") for half in np.hsplit(boxes, 2)]

    def foreign_update(self, frame: Frame) -> None:
        self._own = self._corners(frame.boxes)
        self._tree: Any = None
        if len(frame):
            properties = index.Property(
                dimension=frame.dims,
                leaf_capacity=self._capacity,
                index_capacity=self._capacity,
                near_minimum_overlap_factor=self._capacity // 2,
                fill_factor=0.9,
            )
            self._tree = index.Index((np.arange(len(frame)), *self._own), properties=properties)

    def _intersect(self, low: Array, high: Array) -> Array:
        if self._tree is None or not len(low):
            return np.empty((2, 0), np.int32)
        rows, counts = self._tree.intersection_v(low, high)
        return np.array([np.repeat(np.arange(len(low)), counts.astype(np.int64)), rows])

    def foreign_pairs(self) -> Array:
        return each_once(*self._intersect(*self._own))

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        return self._intersect(*self._corners(probes)).T

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        if self._tree is None or not len(points):
            return []
        rows, counts = self._tree.nearest_v(points, points, num_results=second, strict=True)
        return np.array([np.repeat(np.arange(len(points)), counts.astype(np.int64)), rows]).T
