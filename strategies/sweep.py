"""Sweep and prune.

The idea: sort the boxes by where they begin on one axis. A box can then overlap only those that
follow it and begin before it ends. The axis is the one along which the boxes are most spread out.
Objects move little between frames, so last frame's order is nearly right, and an insertion sort
repairs it in close to linear time.

The cost: each box is tested against the whole slab of the world that it lies in: O(n^1.5) in a
square world, and O(n^1.67) in a cube. It needs no settings, and no scene is too large or sparse.

What defeats it: many boxes that overlap on the axis, as in a large world, a column or a wall.
"""

import numpy as np

from ..core import Frame
from .kernel.box_test import LANES
from .kernel.compiled import Compiled
from .kernel.jit import Array, inline, kernel
from .kernel.slots import Sink, Slots, assert_holds, box_in_slot, box_of_row, scan, store

MAX_SWAPS_PER_BOX = 8  # Past this, a full sort is quicker than the insertion sort.
RETRY_FRAMES = 16  # frames before the axis is chosen again, or the insertion sort is retried
_SAMPLES = 128


@kernel
def best_axis(boxes: Array, current: int) -> int:
    """The axis on which sampled boxes overlap least. It changes only for a clear gain."""
    dims, n = boxes.shape[1] // 2, len(boxes)
    best, best_score = 0, -1.0
    for axis in range(dims):
        gaps = widths = 0.0
        for k in range(min(n, _SAMPLES)):
            a, b = k * 2654435761 % n, (k * 40503 + n // 2) % n
            gaps += abs(0.001 * boxes[a, axis] - 0.001 * boxes[b, axis])
            widths += 0.001 * boxes[a, dims + axis] - 0.001 * boxes[a, axis]
        score = gaps / (widths + 1e-6 * gaps + 1e-300) * (1.5 if axis == current else 1)
        if score > best_score:
            best, best_score = axis, score
    return best


@kernel
def insertion_sort(boxes: Array, axis: int, order: Array, keys: Array) -> int:
    """An insertion sort. Returns its number of swaps, or -1 if it gave up."""
    swaps = 0
    for index in range(len(order)):
        row = order[index]
        key, position = boxes[row, axis], index
        while position and keys[position - 1] > key:
            keys[position], order[position] = keys[position - 1], order[position - 1]
            position -= 1
        keys[position], order[position] = key, row
        swaps += index - position
        if swaps > MAX_SWAPS_PER_BOX * (index + 64):
            return -1
    return swaps


@kernel
def store_in_order(boxes: Array, axis: int, order: Array, slots: Slots, reach: Array) -> None:
    """Store the boxes in order. `reach` gets the farthest end so far, to find a query's start."""
    farthest = -np.inf
    for slot in range(len(order)):
        store(slots, slot, order[slot], box_of_row(boxes, order[slot], slots))
        farthest = max(farthest, boxes[order[slot], len(slots.columns) // 2 + axis])
        reach[slot] = farthest


@kernel
def find_pairs(slots: Slots, n: int, begins: Array, ends: Array, sink: Sink) -> None:
    for slot in range(n):
        stop = slot + 1
        while stop + 8 * LANES < n and begins[stop + 8 * LANES] <= ends[slot]:
            stop += 8 * LANES
        while stop < n and begins[stop] <= ends[slot]:
            stop += LANES
        scan(slots, slot + 1, min(stop, n), slots.rows[slot], box_in_slot(slots, slot), 0, sink)


@inline
def count_below(values: Array, n: int, limit: float, or_equal: bool) -> int:
    low, high = 0, n
    while low < high:
        middle = (low + high) // 2
        if values[middle] < limit or (or_equal and values[middle] == limit):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def find_hits(
    slots: Slots, n: int, axis: int, begins: Array, reach: Array, probes: Array, sink: Sink
) -> None:
    for probe in range(len(probes)):
        start = count_below(reach, n, probes[probe, axis], False)
        stop = count_below(begins, n, probes[probe, len(slots.columns) // 2 + axis], True)
        scan(slots, start, max(start, stop), probe, box_of_row(probes, probe, slots), 0, sink)


class Sweep(Compiled):
    """Sweep and prune on the best axis, reusing last frame's order."""

    _order, _reach = np.empty(0, np.int64), np.empty(0)
    _axis = _swaps = _frames = _retry_at = 0

    def build(self, frame: Frame) -> None:
        boxes, previous_count = frame.boxes, len(self._order)
        slots = self.reserve(self.n, boxes)
        if len(self._reach) < self.n:
            self._reach = np.empty(len(slots.rows))
        if self._frames % RETRY_FRAMES == 0 or self._axis >= frame.dims:
            self._axis = best_axis(boxes, self._axis)
        self._swaps = -1
        if self._frames >= self._retry_at:
            if previous_count != self.n:
                # Any initial order of the rows is correct, and a nearly sorted one is quick to
                # repair.
                kept_rows = self._order[self._order < self.n]
                self._order = np.concatenate([kept_rows, np.arange(previous_count, self.n)])
            self._swaps = insertion_sort(boxes, self._axis, self._order, slots.columns[0])
            if self._swaps < 0 and self._frames:
                self._retry_at = self._frames + RETRY_FRAMES
        if self._swaps < 0:
            self._order = np.argsort(boxes[:, self._axis])
        self._frames += 1
        store_in_order(boxes, self._axis, self._order, slots, self._reach)

    def find_pairs(self, sink: Sink) -> None:
        begins, ends = self.slots.columns[self._axis :: len(self.slots.columns) // 2]
        find_pairs(self.slots, self.n, begins, ends, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        begins = self.slots.columns[self._axis]
        find_hits(self.slots, self.n, self._axis, begins, self._reach, probes, sink)

    def build_visits(self) -> int:
        """The number of comparisons that the sort made."""
        if self._swaps < 0:
            return self.n * self.n.bit_length()
        return self.n + self._swaps

    def counters(self) -> dict[str, float]:
        return super().counters() | {"swaps": max(self._swaps, 0), "full_sorts": self._swaps < 0}

    def validate(self, frame: Frame) -> None:
        """Each box is in one slot, and the slots are in order along the axis."""
        assert_holds(self.slots, np.argsort(self._order), frame.boxes)
        begins, ends = frame.boxes[self._order, self._axis :: frame.dims].T
        assert (begins[:-1] <= begins[1:]).all()
        assert np.array_equal(self._reach[: self.n], np.maximum.accumulate(ends))
