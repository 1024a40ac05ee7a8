"""SciPy's cKDTree, built every frame. It holds points, so each box is stored as its centre.

On a scene of points it answers nearest() and within() exactly. Otherwise it widens each search by
the largest box's reach, and cbench filters what it finds. It is built with sliding midpoints and
without shrinking its nodes, which its documentation gives as the quickest way to build.

A world that wraps is passed as `boxsize`, which needs the centres to lie between 0 and the world's
length. Moving them there is not timed, since a simulation already keeps them there.
"""

from typing import Any

import numpy as np
from scipy import spatial

from ...core import Capabilities, Frame
from ...core.frame import Array, periods_of
from ..foreign.adapter import Adapter
from .shared import centres_and_halves, flatten, margin_for, widest_cutoff


class KdTree(Adapter):
    repeats_pairs = False

    def __init__(self) -> None:
        super().__init__(
            Capabilities(
                dims=(2, 3), candidates=True, nearest=True, within=True, wrap=True, circles=True
            )
        )

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            centres, halves = centres_and_halves(frame.boxes)
            self._periods, self._margin = periods_of(frame), margin_for(frame)
            self._corner = np.zeros(frame.dims)
            if frame.world is not None:
                self._corner = np.where(frame.wrap, frame.world[: frame.dims], 0)
            centres = self._wrap_points(centres)
            size = self._periods if True in frame.wrap else None
            self._reach = halves.max(initial=0) + self._margin
            self._cutoff, self.has_one_cutoff = widest_cutoff(frame.boxes)
            self.offers_candidates = bool(
                (frame.boxes[:, : frame.dims] < frame.boxes[:, frame.dims :]).any()
            )
        self._tree: Any = spatial.KDTree(
            centres, 16, compact_nodes=False, balanced_tree=False, boxsize=size
        )

    def _wrap_points(self, points: Array) -> Array:
        points = points - self._corner
        for axis in np.flatnonzero(self._periods):
            period = self._periods[axis]
            # The remainder of a tiny negative number rounds to the period itself, so take it twice.
            points[:, axis] = points[:, axis] % period % period
        return points

    def foreign_pairs(self) -> Array:
        return self._tree.query_pairs(2 * self._reach, p=np.inf, output_type="ndarray")

    def foreign_circle_pairs(self) -> Array:
        return self._tree.query_pairs(self._cutoff + self._margin, output_type="ndarray")

    def _query_balls(self, points: Array, radii: Array, norm: float) -> Array:
        with self.untimed():
            points = self._wrap_points(points)
        lists = self._tree.query_ball_point(points, radii, p=norm, return_sorted=False)
        with self.untimed():
            return np.stack(flatten(lists), axis=1)

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            centres, halves = centres_and_halves(probes)
        return self._query_balls(centres, halves.max(axis=1) + self._reach, np.inf)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        if call == "within":
            margin = 2 * self._reach + 1e-12 * second if self.offers_candidates else 0
            return self._query_balls(points, second + margin, 2)
        if self.offers_candidates:
            return NotImplemented
        with self.untimed():
            points = self._wrap_points(points)
        distances, rows = self._tree.query(points, second)
        with self.untimed():
            return np.where(np.isinf(distances), -1, rows), distances
