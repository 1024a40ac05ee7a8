"""A packed bounding volume hierarchy, rebuilt every frame.

The idea: sort the boxes along a Morton curve, which keeps most neighbours together. Put a box
around each eight of them, a box around each eight of those, and so on up. There are no pointers:
the levels lie end to end in one array. A group of eight is one vector test.

The cost: a sort, then O(n log n) or better. It takes any sizes and any clustering, with no
settings.

What defeats it: long thin boxes, which make every enclosing box large; and a few boxes very far
from the rest, which leave the curve too coarse to tell the others apart.
"""

import numpy as np

from ...core import Frame
from ..kernel.box_test import LANES, lowest_bit, overlap_bits
from ..kernel.closest import (
    KEY,
    LEVEL,
    NODE,
    Closest,
    begin_question,
    key_of,
    push_in_order,
    scan_closest,
    worst_key,
)
from ..kernel.compiled import Walking
from ..kernel.jit import Array, inline, kernel
from ..kernel.slots import (
    TESTS,
    Box,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    measure_bounds,
    scan,
    store,
)

# For 2D and 3D, this spreads out each byte's bits to leave room for those of the other axes.
_SPREAD = {d: sum((np.arange(256) >> bit & 1) << bit * d for bit in range(8)) for d in (2, 3)}


@kernel
def morton_keys(
    boxes: Array, slots: Slots, bounds: Array, spread: Array, shift: int, keys: Array
) -> None:
    """Write a key for each box: its Morton code in the high bits, and its row in the low bits."""
    dims = len(slots.columns) // 2
    bits, side = min((63 - shift) // dims, 24), 1e-300
    for axis in range(dims):
        side = max(side, 0.5 * bounds[dims + axis] - 0.5 * bounds[axis])
    for row in range(len(boxes)):
        code = 0
        for axis in range(dims):
            centre = 0.25 * boxes[row, axis] + 0.25 * boxes[row, dims + axis]
            cell = int(min(max((centre - 0.5 * bounds[axis]) / side, 0.0), 0.9999999) * (1 << bits))
            for byte in range(3):
                code |= spread[cell >> 8 * byte & 255] << (8 * byte * dims + axis)
        keys[row] = code << shift | row


@kernel
def pack(boxes: Array, keys: Array, shift: int, slots: Slots, levels: Array) -> None:
    """Fill the levels. Level k is the slots from levels[k] up to levels[k + 1]; 0 is the boxes."""
    dims = len(slots.columns) // 2
    for slot in range(len(boxes)):
        row = keys[slot] & ((1 << shift) - 1)
        store(slots, slot, row, box_of_row(boxes, row, slots))
    for level in range(1, len(levels) - 1):
        for slot in range(levels[level], levels[level + 1]):
            first, stop = children(levels, level, slot)
            for axis in range(dims):
                lows, highs = slots.columns[axis], slots.columns[dims + axis]
                low, high = lows[first], highs[first]
                for child in range(first + 1, stop):
                    low = lows[child] if lows[child] < low else low
                    high = highs[child] if highs[child] > high else high
                lows[slot], highs[slot] = low, high


@inline
def children(levels: Array, level: int, slot: int) -> tuple[int, int]:
    first = levels[level - 1] + (slot - levels[level]) * LANES
    return first, min(first + LANES, levels[level])


@inline
def overlap_mask(slots: Slots, first: int, stop: int, box: Box, sink: Sink) -> int:
    sink.tally[TESTS] += stop - first
    return overlap_bits(slots.columns, first, box) & ((1 << stop - first) - 1)


@kernel
def find_pairs(slots: Slots, levels: Array, stack: Array, sink: Sink) -> None:
    """The stack holds pairs of overlapping nodes of one level. A node is paired with itself too."""
    stack[0, 0], top = len(levels) - 2, 1
    stack[0, 1] = stack[0, 2] = levels[-2]
    while top:
        top -= 1
        level, a, b = stack[top, 0], stack[top, 1], stack[top, 2]
        (first_a, stop_a), (first, stop) = children(levels, level, a), children(levels, level, b)
        overlaps = overlap_mask(slots, first_a, stop_a, box_in_slot(slots, b), sink)
        while overlaps:
            child = first_a + lowest_bit(overlaps)
            overlaps &= overlaps - 1
            box = box_in_slot(slots, child)
            if level == 1:
                scan(slots, child + 1 if a == b else first, stop, slots.rows[child], box, 0, sink)
                continue
            start = child if a == b else first
            hits = overlap_mask(slots, start, stop, box, sink)
            while hits:
                stack[top, 0], stack[top, 1] = level - 1, child
                stack[top, 2] = start + lowest_bit(hits)
                top += 1
                hits &= hits - 1


@kernel
def find_hits(slots: Slots, levels: Array, stack: Array, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        box, top = box_of_row(probes, probe, slots), 1
        stack[0, 0], stack[0, 1] = len(levels) - 2, levels[-2]
        while top:
            top -= 1
            level = stack[top, 0]
            first, stop = children(levels, level, stack[top, 1])
            if level == 1:
                scan(slots, first, stop, probe, box, 0, sink)
                continue
            hits = overlap_mask(slots, first, stop, box, sink)
            while hits:
                stack[top, 0], stack[top, 1] = level - 1, first + lowest_bit(hits)
                top += 1
                hits &= hits - 1


@kernel
def find_closest(slots: Slots, levels: Array, stack: Array, closest: Closest) -> None:
    """Walk the tree, visiting the closest child first. See `kernel/closest.py`."""
    for question in range(len(closest.lines)):
        line = begin_question(closest, question, slots)
        top = push_in_order(stack, 0, 0, 0.0, levels[-2], len(levels) - 2)
        while top:
            top -= 1
            level, first_sibling = int(stack[top, LEVEL]), top
            if stack[top, KEY] >= worst_key(closest, question):
                continue
            first, stop = children(levels, level, int(stack[top, NODE]))
            if level == 1:
                scan_closest(slots, first, stop, closest, question)
                continue
            closest.tally[TESTS] += stop - first
            overlaps = overlap_bits(slots.columns, first, box_of_row(closest.window, 0, slots))
            overlaps &= (1 << stop - first) - 1
            while overlaps:
                child, overlaps = first + lowest_bit(overlaps), overlaps & overlaps - 1
                key = key_of(closest, line, box_in_slot(slots, child))
                if key < worst_key(closest, question):
                    top = push_in_order(stack, first_sibling, top, key, child, level - 1)


class PackedBvh(Walking):
    """A tree of enclosing boxes, rebuilt every frame in Morton order."""

    def __init__(self) -> None:
        super().__init__()
        self._keys, self._levels = np.empty(0, np.int64), np.zeros(2, np.int64)
        self._stack = np.empty((12 * LANES * LANES, 3), np.int64)  # 64 node pairs on each level

    def build(self, frame: Frame) -> None:
        if len(self._keys) != self.n:
            sizes = [self.n]
            while self.n and (sizes[-1] > 1 or len(sizes) == 1):
                sizes.append(-(-sizes[-1] // LANES))
            self._keys, self._levels = np.empty(self.n, np.int64), np.cumsum([0, *sizes])
        boxes, shift, bounds = frame.boxes, self.n.bit_length(), np.empty(2 * frame.dims)
        slots = self.reserve(int(self._levels[-1]), boxes)
        measure_bounds(boxes, slots, bounds)
        morton_keys(boxes, slots, bounds, _SPREAD[frame.dims], shift, self._keys)
        self._keys.sort()
        pack(boxes, self._keys, shift, slots, self._levels)

    def find_pairs(self, sink: Sink) -> None:
        if self.n:
            find_pairs(self.slots, self._levels, self._stack, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        if self.n:
            find_hits(self.slots, self._levels, self._stack, probes, sink)

    def walk(self, closest: Closest) -> None:
        find_closest(self.slots, self._levels, np.empty((LANES * len(self._levels), 3)), closest)

    def build_visits(self) -> int:
        """The number of comparisons that the sort made."""
        return self.n * self.n.bit_length()

    def counters(self) -> dict[str, float]:
        shape = {"nodes": int(self._levels[-1]) - self.n, "depth": len(self._levels) - 2}
        return super().counters() | shape

    def cells(self) -> Array:
        return np.stack([side[self.n : self._levels[-1]] for side in self.slots.columns], axis=1)
