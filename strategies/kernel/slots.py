"""Where strategies keep boxes, and the loop that tests one box against a run of them.

A strategy copies the boxes into *slots*, ordered so that those worth testing together are adjacent.
Slots hold one array per coordinate. The number of arrays is part of their type, so a kernel is
compiled separately for 2D and 3D, with its loops over axes unrolled.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.extending import overload

from ...core.limits import MAX_PAIRS
from .box_test import LANES, lowest_bit, overlap_bits
from .jit import INLINE_OPTIONS, Array, inline, kernel, unsigned

Box = tuple[float, ...]  # the min corner, then the max corner


class Slots(NamedTuple):
    columns: tuple[Array, ...]  # xmin, ymin, [zmin,] xmax, ymax, [zmax]
    rows: Array  # the frame row that each slot holds
    marks: Array  # for a piece of a box, the axes on which the box begins in another node


class Sink(NamedTuple):
    """Where found pairs go."""

    pairs: Array
    tally: Array  # This is [FOUND, TESTS, VISITS]. FOUND goes on counting when `pairs` is full.
    mode: int
    asking_layers: Array  # of the querying rows or probes; empty if layers filter nothing
    layers: Array  # of the rows in the slots
    masks: Array  # bit b of masks[a]: layers a and b collide
    watch: Array | None  # None, except to show which boxes are tested: see `record_tests`


FOUND, TESTS, VISITS, WATCHED_QUERY, WATCHED_ROW = range(5)
# These are the modes of a sink. A search for pairs finds each once, in either order, or twice, in
# both orders. A search with probes finds (probe, row).
EACH_PAIR_ONCE, EACH_PAIR_TWICE, PROBING = 0, 1, 2


def make_slots(capacity: int, like: Array) -> Slots:
    """Slots for boxes of the type of `like`, with padding that the last vector loads may read."""
    columns = np.empty((like.shape[1], capacity + 2 * LANES), like.dtype)
    return Slots(tuple(columns), np.empty(capacity, np.int32), np.zeros(capacity, np.uint8))


def assert_holds(slots: Slots, slot_of: Array, boxes: Array) -> None:
    """Assert that row k of `boxes` is in the slot `slot_of[k]`."""
    assert np.array_equal(slots.rows[slot_of], np.arange(len(boxes)))
    assert np.array_equal(np.transpose([column[slot_of] for column in slots.columns]), boxes)


def box_of_row(boxes: Array, row: int, slots: Slots) -> Box:
    """A row of an (n, 4) or (n, 6) array, held in registers."""
    return tuple(boxes[row])


def box_in_slot(slots: Slots, slot: int) -> Box:
    return tuple(column[slot] for column in slots.columns)


@overload(box_of_row, jit_options=INLINE_OPTIONS, strict=False)
def _compile_box_of_row(boxes: Any, row: Any, slots: Any) -> Any:
    if len(slots[0]) == 4:
        return lambda b, r, _: (b[r, 0], b[r, 1], b[r, 2], b[r, 3])
    return lambda b, r, _: (b[r, 0], b[r, 1], b[r, 2], b[r, 3], b[r, 4], b[r, 5])


@overload(box_in_slot, jit_options=INLINE_OPTIONS, strict=False)
def _compile_box_in_slot(slots: Any, slot: Any) -> Any:
    def in_2d(slots: Slots, k: int) -> Box:
        c = slots.columns
        return c[0][k], c[1][k], c[2][k], c[3][k]

    def in_3d(slots: Slots, k: int) -> Box:
        c = slots.columns
        return c[0][k], c[1][k], c[2][k], c[3][k], c[4][k], c[5][k]

    return in_2d if len(slots[0]) == 4 else in_3d


@inline
def store(slots: Slots, slot: int, row: int, box: Box) -> None:
    slots.rows[slot] = row
    for side in range(len(box)):
        slots.columns[side][slot] = box[side]


@inline
def scan(slots: Slots, start: int, stop: int, row: int, box: Box, marks: int, sink: Sink) -> None:
    """Test `box`, which belongs to `row`, against the slots from `start` up to `stop`."""
    scan_if(slots, start, stop, row, box, sink, _shares_no_mark, marks)


@inline
def _shares_no_mark(slots: Slots, slot: int, marks: int) -> bool:
    return marks == 0 or marks & slots.marks[slot] == 0


@inline
def scan_if(
    slots: Slots, start: int, stop: int, row: int, box: Box, sink: Sink, accept: Any, context: Any
) -> None:
    """As `scan`, but an overlap is reported only if `accept(slots, slot, context)`."""
    sink.tally[TESTS] += stop - start
    record_tests(slots, start, stop, row, sink)
    first = start
    # Testing eight boxes needlessly costs less than a mispredicted check for an empty run.
    while True:
        hits = overlap_bits(slots.columns, first, box)
        while hits:
            slot = first + lowest_bit(hits)
            if slot >= stop or sink.tally[FOUND] > MAX_PAIRS:
                return
            if accept(slots, slot, context):
                report(sink, row, slots.rows[slot])
            hits &= hits - 1
        first += LANES
        if first >= stop:
            return


def record_tests(slots: Slots, start: int, stop: int, row: int, sink: Any) -> None:
    """Mark the rows that WATCHED_QUERY tests in watch[0], and who tests WATCHED_ROW in watch[1]."""
    if row == sink.tally[WATCHED_QUERY]:
        for slot in range(start, stop):
            sink.watch[0, slots.rows[slot]] = True
    # The compiler turns this loop into vector code, since nothing is written inside it.
    watched, matches = sink.tally[WATCHED_ROW], 0
    for slot in range(start, stop):
        matches += slots.rows[unsigned(slot)] == watched
    if matches:
        sink.watch[1, row] = True


@overload(record_tests, jit_options=INLINE_OPTIONS, strict=False)
def _compile_record_tests(slots: Any, start: Any, stop: Any, row: Any, sink: Any) -> Any:
    """Without a watch, `record_tests` compiles to nothing, so timed kernels do not pay for it."""
    return (lambda slots, start, stop, row, sink: None) if sink[-1] == types.none else record_tests


@inline
def visit(sink: Sink, row: int, first: int, stop: int) -> None:
    """Count that `row` looks into the nodes or cells from `first` up to `stop`."""
    sink.tally[VISITS] += stop - first
    record_visits(row, first, stop, sink)


def record_visits(row: int, first: int, stop: int, sink: Any) -> None:
    """Mark the nodes or cells that WATCHED_QUERY looks into, in watch[2]."""
    if row == sink.tally[WATCHED_QUERY]:
        for region in range(first, stop):
            sink.watch[2, region] = True


@overload(record_visits, jit_options=INLINE_OPTIONS, strict=False)
def _compile_record_visits(row: Any, first: Any, stop: Any, sink: Any) -> Any:
    return (lambda row, first, stop, sink: None) if sink[-1] == types.none else record_visits


@inline
def report(sink: Sink, row: int, other: int) -> None:
    """Store an overlap, unless it is a repeat or its layers do not collide."""
    if sink.mode == EACH_PAIR_TWICE and row >= other:
        return
    if len(sink.asking_layers) and not (
        sink.masks[sink.asking_layers[row]] >> sink.layers[other] & 1
    ):
        return
    found = sink.tally[FOUND]
    if found < len(sink.pairs):
        swap = sink.mode == EACH_PAIR_ONCE and other < row
        sink.pairs[found, 0] = other if swap else row
        sink.pairs[found, 1] = row if swap else other
    sink.tally[FOUND] = found + 1


@kernel
def measure_bounds(boxes: Array, slots: Slots, bounds: Array) -> float:
    """Write the box around all `boxes` to `bounds`, and return half of their longest side."""
    dims = len(slots.columns) // 2
    half_longest = 0.0
    for axis in range(dims):
        low, high = (boxes[0, axis], boxes[0, dims + axis]) if len(boxes) else (0.0, 0.0)
        for row in range(len(boxes)):
            a, b = float(boxes[row, axis]), float(boxes[row, dims + axis])
            low = a if a < low else low
            high = b if b > high else high
            half_side = 0.5 * b - 0.5 * a  # Both are halved first, so that this cannot overflow.
            half_longest = half_side if half_side > half_longest else half_longest
        bounds[axis], bounds[dims + axis] = low, high
    return half_longest
