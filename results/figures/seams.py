"""A world that wraps, seen along z: what crosses a seam is drawn on both of its sides."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...core.frame import Array

_MAX_LAPS = 50  # A line that goes round more often is drawn only this far.


def flattened(boxes: Array) -> Array:
    """Project boxes onto x and y, as float64."""
    dims = boxes.shape[-1] // 2
    return boxes[..., [0, 1, dims, dims + 1]].astype(np.float64).clip(-1e300, 1e300)


def centres_of(boxes: Array) -> Array:
    return boxes[..., :2] / 2 + boxes[..., 2:] / 2


class Seams:
    """Places copies of flattened boxes. If nothing wraps, a box's only copy is itself."""

    def __init__(self, world: ArrayLike | None, wrap: Sequence[bool]) -> None:
        self.world = np.zeros(4) if world is None else flattened(np.asarray(world))
        self.wraps = np.array(wrap[:2] or (False, False))
        self._periods = np.where(self.wraps, self.world[2:] - self.world[:2], 0)

    def nearest(self, boxes: Array, points: Array) -> Array:
        """The copy of each box whose centre is nearest to its point."""
        return boxes + self._shifts_towards(boxes, points)

    def home(self, boxes: Array) -> Array:
        """The copy of each box whose centre is in the world."""
        return self.nearest(boxes, centres_of(self.world))

    def cut(self, boxes: Array) -> Array:
        """Clip boxes at the seams."""
        low = np.where(self.wraps, self.world[:2], -np.inf)
        high = np.where(self.wraps, self.world[2:], np.inf)
        return boxes.clip(np.tile(low, 2), np.tile(high, 2))

    def copies(self, boxes: Array, window: Array) -> tuple[Array, Array]:
        """The row of each copy that shows in the window, and what to add to its box.

        The first copies are those nearest to the window's middle, one for each row, in order.
        """
        # Do not tile a world that is much smaller than the window, such as one that will grow.
        too_wide = np.tile(window[2:] - window[:2] > 1.5 * self._periods, 2)
        window = np.where(too_wide, self.world, window)
        nearest = self._shifts_towards(boxes, centres_of(window))
        rows, shifts = [np.arange(len(boxes))], [nearest]
        for laps in itertools.product(*([0, -1, 1] if each else [0] for each in self.wraps)):
            if any(laps):
                moved = nearest + np.tile(self._periods * laps, 2)
                low, high = np.hsplit(boxes + moved, 2)
                visible = ((low <= window[2:]) & (high >= window[:2]))[:, self.wraps].all(axis=1)
                rows.append(np.flatnonzero(visible))
                shifts.append(moved[visible])
        return np.concatenate(rows), np.concatenate(shifts)

    def lines(self, lines: Iterable[ArrayLike], window: Array) -> list[Array]:
        """Wrap polylines, so that they leave by one side of the world and enter by the other."""
        pieces = [piece for line in lines for piece in self._pieces(np.asarray(line, float))]
        bounds = np.array([[*piece.min(axis=0), *piece.max(axis=0)] for piece in pieces])
        rows, shifts = self.copies(bounds.reshape(-1, 4), window)
        return [pieces[row] + shift[:2] for row, shift in zip(rows, shifts, strict=True)]

    def edges(self, window: Array) -> list[Array]:
        """The seams themselves, as lines across the window, if they lie in it."""
        left, bottom, right, top = window
        xs, ys = self.world[::2], self.world[1::2]
        lines = []
        if self.wraps[0]:
            lines += [np.array([[x, bottom], [x, top]]) for x in xs if left <= x <= right]
        if self.wraps[1]:
            lines += [np.array([[left, y], [right, y]]) for y in ys if bottom <= y <= top]
        return lines

    def _in_laps(self, offsets: Array) -> Array:
        return np.divide(offsets, self._periods, out=np.zeros(offsets.shape), where=self.wraps)

    def _shifts_towards(self, boxes: Array, points: Array) -> Array:
        offsets = (points - centres_of(boxes)).clip(-1e200, 1e200)
        return np.tile(np.rint(self._in_laps(offsets)) * self._periods, 2)

    def _pieces(self, line: Array) -> list[Array]:
        """Split a line into pieces no longer than the world, so three copies of each are enough."""
        if self._in_laps(np.ptp(line, axis=0)).max() <= 1:
            return [line]
        pieces = []
        for start, end in itertools.pairwise(line):
            laps = max(float(self._in_laps(np.abs(end - start)).max()), 1)
            shares = np.minimum(np.arange(math.ceil(min(laps, _MAX_LAPS)) + 1) / laps, 1)
            pieces += map(np.array, itertools.pairwise(start + shares[:, None] * (end - start)))
        return pieces
