"""SciPy's cKDTree, built every frame. It holds points, so a box stands in it as its centre.

On a scene of points it answers nearest() and within() exactly. Otherwise it looks as much further
as the largest box reaches, and cbench filters what it finds. It is built with sliding midpoints
and without shrinking its nodes, which its documentation gives as the quickest way to build.
"""

from typing import Any

import numpy as np
from scipy import spatial

from ...core import Capabilities, Frame
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import centres_and_halves, flatten


class KdTree(Adapter):
    repeats_pairs = False

    def __init__(self) -> None:
        super().__init__(Capabilities(dims=(2, 3), candidates=True, nearest=True, within=True))

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            centres, halves = centres_and_halves(frame.boxes)
            self._reach = halves.max(initial=0)
            self.offers_candidates = bool(
                (frame.boxes[:, : frame.dims] < frame.boxes[:, frame.dims :]).any()
            )
        self._tree: Any = spatial.KDTree(centres, 16, compact_nodes=False, balanced_tree=False)

    def foreign_pairs(self) -> Array:
        return self._tree.query_pairs(2 * self._reach, p=np.inf, output_type="ndarray")

    def _around(self, points: Array, radii: Array, norm: float) -> Array:
        lists = self._tree.query_ball_point(points, radii, p=norm, return_sorted=False)
        with self.untimed():
            return np.stack(flatten(lists), axis=1)

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            centres, halves = centres_and_halves(probes)
        return self._around(centres, halves.max(axis=1) + self._reach, np.inf)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        if call == "within":
            further = 2 * self._reach + 1e-12 * second if self.offers_candidates else 0
            return self._around(points, second + further, 2)
        if self.offers_candidates:
            return NotImplemented
        distances, rows = self._tree.query(points, second)
        with self.untimed():
            return np.where(np.isinf(distances), -1, rows), distances
