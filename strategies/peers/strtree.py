"""Shapely's STRtree: GEOS's packed R-tree, built every frame and queried in bulk.

Making the polygons is not timed: a user of Shapely already holds geometries.
"""

import shapely

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import each_once


class STRtree(Adapter):
    parameters = (Parameter("node_capacity", int, 10, "children of a node", low=2, high=256),)

    def __init__(self, node_capacity: int = 10) -> None:
        super().__init__(Capabilities(dims=(2,)))
        self._node_capacity = node_capacity

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            self._tree = None  # so that the old polygons are freed here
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
