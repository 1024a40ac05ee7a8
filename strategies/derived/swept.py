"""Fast movers: the pairs that touch at any time between two frames.

The strategy is given the box around each object's last place and its present one. Each pair that it
finds is then tested exactly: every side moves in a straight line, so each of the conditions for an
overlap holds from some time on or up to some time, and all must hold at once.
"""

import numpy as np

from ...core import Frame, Strategy
from ...core.frame import layers_matter, unchecked_frame
from ..kernel.answering import Answering
from ..kernel.box_test import keep_overlapping
from ..kernel.ids import NEW, previous_rows, same_ids
from ..kernel.jit import Array, kernel, unsigned, unsigned32
from ..kernel.slots import Slots, box_of_row, make_slots

_NONE_NEW = np.empty(0, bool)


@kernel
def enclose_paths(now: Array, before: Array, like: Slots, kept: Array, paths: Array) -> None:
    """All four arrays are flat. It copies `now` to `kept` in the same pass."""
    dims = len(like.columns) // 2
    for at in range(0, len(now), 2 * dims):
        for side in range(2 * dims):
            a, b = now[unsigned(at + side)], before[unsigned(at + side)]
            kept[unsigned(at + side)] = a
            paths[unsigned(at + side)] = (a if a < b else b) if side < dims else (a if a > b else b)


@kernel
def keep_touching(
    now: Array, before: Array, new: Array, like: Slots, pairs: Array, times: Array
) -> int:
    """Move the pairs that touch to the front, each with its first time, and count them."""
    dims, kept = len(like.columns) // 2, 0
    for index in range(len(pairs)):
        a, b = unsigned32(pairs[index, 0]), unsigned32(pairs[index, 1])
        a0, a1 = box_of_row(before, a, like), box_of_row(now, a, like)
        b0, b1 = box_of_row(before, b, like), box_of_row(now, b, like)
        first, last, apart_at_end, apart_at_start = 0.0, 1.0, False, False
        for axis in range(dims):
            apart_at_start |= (a0[dims + axis] < b0[axis]) | (b0[dims + axis] < a0[axis])
            apart_at_end |= (a1[dims + axis] < b1[axis]) | (b1[dims + axis] < a1[axis])
        for axis in range(dims if apart_at_start else 0):  # resting contacts need no division
            # How far one box reaches past the other's low side, at the start and at the end.
            for start, end in (
                (
                    0.25 * a0[dims + axis] - 0.25 * b0[axis],
                    0.25 * a1[dims + axis] - 0.25 * b1[axis],
                ),
                (
                    0.25 * b0[dims + axis] - 0.25 * a0[axis],
                    0.25 * b1[dims + axis] - 0.25 * a1[axis],
                ),
            ):
                crosses = start / (start - end)
                first = max(first, (crosses if end >= 0 else 2.0) if start < 0 else 0.0)
                last = min(last, crosses if (end < 0) & (start >= 0) else 1.0)
        if len(new) and new[a] | new[b]:
            first, last = 1.0, 0.0 if apart_at_end else 1.0
        pairs[kept, 0], pairs[kept, 1], times[kept] = a, b, first
        kept += first <= last
    return kept


class Swept(Answering):
    """Wraps a strategy. All calls but `swept_pairs` answer for the present frame alone."""

    def __init__(self, inner: Strategy) -> None:
        self._inner = inner
        self._ids = np.empty(0, np.int64)
        self._now = self._before = self._paths = np.empty((0, 0))

    def update(self, frame: Frame) -> None:
        boxes, before, spare, self._new = frame.boxes, self._now, self._before, _NONE_NEW
        if before.shape[1] != boxes.shape[1] or not len(before):
            before, self._ids = boxes[:0], self._ids[:0]
        if before.dtype != boxes.dtype:  # float64 holds both exactly
            before, boxes = before.astype(np.float64), boxes.astype(np.float64)
        if not same_ids(self._ids, frame.ids):
            rows, self._ids = previous_rows(self._ids, frame.ids), frame.ids.copy()
            before = before.take(rows, axis=0) if len(before) else np.empty_like(boxes)
            self._new = rows == NEW
            before[self._new] = boxes[self._new]
        if (spare.shape, spare.dtype) != (boxes.shape, boxes.dtype):
            spare, self._paths, self._like = (
                np.empty_like(boxes),
                np.empty_like(boxes),
                make_slots(0, boxes),
            )
        enclose_paths(boxes.ravel(), before.ravel(), self._like, spare.ravel(), self._paths.ravel())
        self._now, self._before, paths = spare, before, self._paths
        if not self._inner.capabilities.touching:
            limit = np.finfo(paths.dtype).max
            paths = np.nextafter(paths, np.repeat(np.array([-limit, limit]), frame.dims))
        self.forget_boxes(frame.dims, len(frame.collides) if layers_matter(frame) else 0)
        self._inner.update(
            unchecked_frame(paths, frame.ids, frame.layers, frame.collides, frame.world)
        )

    def swept_pairs(self) -> tuple[Array, Array]:
        """Pairs of rows, and for each the time of the first touch, from 0 to 1."""
        pairs = self._inner.pairs()
        times = np.empty(len(pairs))
        kept = keep_touching(self._now, self._before, self._new, self._like, pairs, times)
        return pairs[:kept], times[:kept]

    def pairs(self) -> Array:
        pairs = self._inner.pairs()
        return pairs[: keep_overlapping(pairs, self._now, self._now, True)]

    def hits(self, probes: Array, layers: Array | None) -> Array:
        hits = self._inner.query(probes, layers)
        return hits[: keep_overlapping(hits, probes, self._now, False)]

    def boxes_by_row(self) -> Array:
        return self._now
