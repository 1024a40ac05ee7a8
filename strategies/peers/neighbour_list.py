"""vesin: the cell lists that molecular simulations use, on one thread.

It finds the points that are within one cutoff of each other. For circles, that is the greatest
diameter. For boxes it is the longest diagonal, and cbench filters what it finds.

With a skin it keeps a longer list, until some point has moved by half the skin. A simulation's
positions do not jump at a seam, so each centre is given at the copy nearest to its last position.
"""

import numpy as np
import vesin

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array, periods_of
from ..derived.circles import centres_and_radii
from ..foreign.adapter import Adapter
from .shared import margin_for, widest_cutoff

# The cutoff is longer than needed by this factor, so that rounding does not change it in each
# frame.
_CUTOFF_SLACK = 1.0001


class Vesin(Adapter):
    parameters = (
        Parameter(
            "skin",
            float,
            0.1,
            "around the cutoff, as a share of it",
            low=0,
            high=1,
            tries=(0, 0.05, 0.1, 0.2, 0.4),
        ),
    )

    def __init__(self, skin: float = 0.1) -> None:
        super().__init__(
            Capabilities(dims=(2, 3), candidates=True, query=False, wrap=True, circles=True)
        )
        self._skin = skin
        self._points = np.empty((0, 3))
        self._lists: dict[str, vesin.NeighborList] = {}

    def foreign_update(self, frame: Frame) -> None:
        """Only prepare the points. vesin does all its work when pairs are requested."""
        with self.untimed():
            points, self._periods = np.zeros((len(frame), 3)), np.zeros(3)
            points[:, : frame.dims] = centres_and_radii(frame.boxes)[0]
            self._periods[: frame.dims] = periods_of(frame)
            if self._skin and len(points) == len(self._points):
                laps = np.rint((points - self._points) / np.where(self._periods, self._periods, 1))
                points -= laps * self._periods
            self._points = points
            self._margin = margin_for(frame) + 1e-14 * np.abs(points).max(initial=0)
            self._diameter, self.has_one_cutoff = widest_cutoff(frame.boxes)

    def foreign_pairs(self) -> Array:
        with self.untimed():
            low, high = np.hsplit(self.boxes_by_row().astype(np.float64), 2)
            diagonal = float(np.linalg.norm((high - low).max(axis=0, initial=0)))
        return self._within("boxes", diagonal)

    def foreign_circle_pairs(self) -> Array:
        return self._within("circles", self._diameter)

    def _within(self, kind: str, distance: float) -> Array:
        """The pairs of points within `distance`. Boxes and circles each keep their own list."""
        if len(self._points) < 2:
            return np.empty((0, 2), np.int32)
        with self.untimed():
            periodic, extents = self._periods > 0, np.ptp(self._points, axis=0)
            # No two points are further apart than this. A longer cutoff only finds more copies.
            furthest = np.linalg.norm(np.where(periodic, self._periods / 2, extents))
            needed = min(distance, furthest) + self._margin
            if (
                kind not in self._lists
                or not needed < self._lists[kind].cutoff < _CUTOFF_SLACK**2 * needed
            ):
                cutoff = _CUTOFF_SLACK * needed
                self._lists[kind] = vesin.NeighborList(
                    cutoff=cutoff, full_list=False, skin=self._skin * cutoff, n_threads=1
                )
            self.repeats_pairs = bool(
                (self._periods[periodic] <= 2 * _CUTOFF_SLACK**2 * needed).any()
            )
            box = np.diag(np.where(periodic, self._periods, 1.0))
        return self._lists[kind].compute(self._points, box, periodic, "P", copy=False)[0]
