"""Shapely's STRtree: GEOS's packed R-tree, built every frame and queried in bulk.

Making the polygons is not timed: a user of Shapely already holds geometries.
"""

from typing import Any

import numpy as np
import shapely

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import each_once


class STRtree(Adapter):
    parameters = (Parameter("node_capacity", int, 10, "children of a node", low=2, high=256),)

    offers_candidates = True

    def __init__(self, node_capacity: int = 10) -> None:
        super().__init__(Capabilities(dims=(2,), raycast=True, nearest=True, within=True))
        self._node_capacity = node_capacity

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            self._tree = None  # This frees the old polygons outside the timed region.
            self._shapes = shapely.box(*frame.boxes.T)
        self._tree = shapely.STRtree(self._shapes, self._node_capacity)

    def foreign_pairs(self) -> Array:
        assert self._tree is not None
        return each_once(*self._tree.query(self._shapes))

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        assert self._tree is not None
        with self.untimed():
            shapes = shapely.box(*probes.T)
        return self._tree.query(shapes).T

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        """STRtree cannot find the first hit along a line, or more than one nearest neighbour."""
        assert self._tree is not None
        if call == "nearest" and (second > 1 or not len(self._shapes)):
            return NotImplemented
        with self.untimed():
            is_ray = call == "raycast"
            shapes = (
                shapely.linestrings(np.stack([points, second], axis=1))
                if is_ray
                else shapely.points(points)
            )
        if call == "nearest":
            return self._tree.query_nearest(shapes, all_matches=False).T
        if is_ray:
            return self._tree.query(shapes).T
        return self._tree.query(shapes, "dwithin", second * (1 + 1e-12)).T
