"""Sweep and prune.

The idea: sort the boxes by where they begin on one axis. A box can then overlap only those that
follow it and begin before it ends. The axis is the one along which the boxes are most spread out.
Objects move little between frames, so last frame's order is nearly right, and an insertion sort
mends it in close to linear time.

The cost: each box is tested against the whole slab of the world that it lies in: O(n^1.5) in a
square world, and O(n^1.67) in a cube. It needs no settings, and no scene is too large or sparse.

What defeats it: many boxes that overlap on the axis, as in a large world, a column or a wall.
"""

import numpy as np

from ..core import Frame
from ._base import Compiled
from ._ids import NEW, previous_rows, same_ids
from ._jit import Array, inline, kernel
from ._lanes import LANES
from ._slots import Sink, Slots, box_in_slot, box_of_row, scan, store

SWAPS_PER_BOX = 16  # past this, sorting afresh is quicker
_SAMPLES = 128


@kernel
def best_axis(boxes: Array, current: int) -> int:
    """The axis on which fewest sampled couples overlap. It changes only for a clear gain."""
    dims, n = boxes.shape[1] // 2, len(boxes)
    best, best_score = current, -1.0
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
def mend_order(boxes: Array, axis: int, order: Array, keys: Array) -> int:
    """An insertion sort. Returns its number of swaps, or -1 if it gave up."""
    swaps = 0
    for index in range(len(order)):
        row = order[index]
        key, place = boxes[row, axis], index
        while place and keys[place - 1] > key:
            keys[place], order[place] = keys[place - 1], order[place - 1]
            place -= 1
        keys[place], order[place] = key, row
        swaps += index - place
        if swaps > SWAPS_PER_BOX * (index + 256):
            return -1
    return swaps


@kernel
def lay_out(boxes: Array, axis: int, order: Array, slots: Slots, reach: Array) -> None:
    """`reach` is the farthest end so far, which tells a query where to begin."""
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

    _ids, _order, _reach = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
    _axis = _swaps = 0

    def _build(self, frame: Frame) -> None:
        boxes = frame.boxes
        slots = self._reserve(self._n, boxes)
        if not same_ids(self._ids, frame.ids):
            self._carry_order_over(frame)
        self._axis = best_axis(boxes, min(self._axis, frame.dims - 1))
        self._swaps = mend_order(boxes, self._axis, self._order, slots.columns[0])
        if self._swaps < 0:
            self._order = np.argsort(boxes[:, self._axis]).astype(np.int32)
        lay_out(boxes, self._axis, self._order, slots, self._reach)

    def _carry_order_over(self, frame: Frame) -> None:
        """Survivors keep their order, and newcomers are put about where they belong."""
        previous = previous_rows(self._ids, frame.ids)
        now = np.full(len(self._ids) + 1, NEW, np.int32)
        now[previous] = np.arange(self._n, dtype=np.int32)  # newcomers land in the spare last place
        kept, born = now[self._order], np.flatnonzero(previous == NEW)
        kept = kept[kept != NEW]
        keys = frame.boxes[:, min(self._axis, frame.dims - 1)]
        born = born[np.argsort(keys[born])]
        self._order = np.insert(kept, np.searchsorted(keys[kept], keys[born]), born)
        self._ids, self._reach = frame.ids.copy(), np.empty(self._n)

    def _find_pairs(self, sink: Sink) -> None:
        begins, ends = self._slots.columns[self._axis :: len(self._slots.columns) // 2]
        find_pairs(self._slots, self._n, begins, ends, sink)

    def _find_hits(self, probes: Array, sink: Sink) -> None:
        begins = self._slots.columns[self._axis]
        find_hits(self._slots, self._n, self._axis, begins, self._reach, probes, sink)

    def counters(self) -> dict[str, float]:
        return super().counters() | {"swaps": max(self._swaps, 0), "full_sorts": self._swaps < 0}
