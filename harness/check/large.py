"""Cases that are large in one way: many objects, many pairs, or many frames."""

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ..workers.case import Case
from ..workloads.step import Step

COUNTS = (300, 1100, 4200, 10_100, 17_000, 33_000, 70_000)  # each is just past a likely limit
LENGTHS = (300, 1100, 4200)
# Programmers choose these numbers for a buffer's size, or to make one key of two rows.
ROUND_NUMBERS = sorted(
    {2**k for k in range(5, 21)} | {m * 10**k for m in (1, 2, 5) for k in range(2, 7)}
)
# A line of the lattice has this many boxes, so that no line starts at a round number.
_ACROSS = 265
_EXTENT = 12 * (_ACROSS + 2)  # Every coordinate lies between 0 and this.


class Large:
    def __init__(self, dims: int, dtype: str, world: Array | None, seed: int) -> None:
        self._dims, self._dtype, self._world = dims, dtype, world
        self._rng = np.random.default_rng(seed)

    def _step(self, low: Array, ids: Array | None = None) -> Step:
        """Boxes 8 wide with these corners in the plane, fitted into the world if there is one."""
        low = np.pad(low + 12.0, [(0, 0), (0, self._dims - 2)], constant_values=12)
        boxes = np.hstack([low, low + 8])
        if self._world is not None:
            bottom, top = np.tile(self._world.reshape(2, -1), 2)
            boxes = bottom + boxes / _EXTENT * (top - bottom)
        return Step(Frame(boxes.astype(self._dtype), ids, world=self._world), {})

    def _lattice(self, count: int) -> Array:
        """Each box overlaps the next, so the last row of any count is in a pair.

        For each round m, row m + 2 lies on row 0. The key i * m + j then fits both (0, m + 2) and
        (1, 2), and the key j * m + i both (0, m + 2) and (m, m + 1).
        """
        line, place = np.divmod(np.arange(count), _ACROSS)
        low = np.column_stack([6 * place, 12 * line])
        low[[m + 2 for m in ROUND_NUMBERS if m + 2 < count]] = -4, 0
        return low

    def in_order(self, count: int) -> Case:
        """Its first rows are the same case for a lower count."""
        low = self._lattice(count)
        planted = np.flatnonzero(low[:, 0] < 0)
        low = low.astype(float)
        low[planted] += np.arange(len(planted))[:, None] / (16, 8)  # so that none coincide
        return [self._step(low)]

    def shuffled(self, count: int) -> Case:
        """Rows in no order, for two frames."""
        low = self._rng.permutation(self.in_order(count)[0].frame.boxes)
        moved = low[np.roll(np.arange(count), 1)]
        return [Step(Frame(boxes, world=self._world), {}) for boxes in (low, moved)]

    def crowds(self) -> Case:
        """Three clumps of 300, in each of which all overlap: 134,550 pairs."""
        low = self._rng.integers(7 * 64, size=(900, 2)) / 64
        return [self._step(low + 200 * (np.arange(900) // 300)[:, None])]

    def long_run(self, frames: int) -> Case:
        """A dozen objects wander. In each frame one is replaced by another, with a new id."""
        low, ids, case = self._rng.integers(40, size=(12, 2)), np.arange(12), []
        for number in range(frames):
            case.append(self._step(low, ids.copy()))
            low = np.clip(low + self._rng.integers(-2, 3, low.shape), 0, 40)
            ids[4 + number % 8] = 12 + number  # the first four stay throughout
        return case
