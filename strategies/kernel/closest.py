"""What a ray cast and a search for neighbours share: both look for the closest boxes.

They differ in the *key* that says how close a box is: the time `t` at which the ray enters it, or
its distance from the point. Neither can be less for a box than for a node around it. So one walk
serves both: visit the closest node first, and skip those whose key is past the worst one kept.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.extending import overload

from .box_test import LANES, lowest_bit, overlap_bits
from .jit import INLINE_OPTIONS, Array, inline, kernel, unsigned32
from .slots import TESTS, Box, Slots, box_in_slot, box_of_row

ROUNDING = 2.0**-49  # a bound on the relative error of a point computed along a ray
KEY, NODE, LEVEL = range(3)  # the columns of a walk's stack


class Closest(NamedTuple):
    """Questions, and the best answers so far."""

    lines: Array  # a ray's start and end; or a point, twice
    is_ray: bool
    keys: Array  # (questions, k), ascending. Infinity where there is none yet
    rows: Array
    window: Array  # (1, 2 * dims): the region that could improve the current question's answer
    asking_layers: Array  # this and the next three are as in `Sink`
    layers: Array
    masks: Array
    tally: Array
    watch: Array | None = None  # This is given only to show what is tested, as in `Sink`.


@inline
def ray_interval(line: Box, box: Box) -> tuple[float, float]:
    """The times at which a ray enters and leaves a box. It misses if `enter > leave`.

    Dividing, where most code multiplies by a reciprocal, keeps a ray through a corner exact. An
    axis along which the ray does not move is tested by comparison, since 0 / 0 would give NaN.
    """
    dims, enter, leave = len(line) // 2, 0.0, 1.0
    for axis in range(dims):
        start, low, high = 0.5 * line[axis], 0.5 * box[axis], 0.5 * box[dims + axis]
        # Everything is halved, so that no difference overflows.
        step = 0.5 * line[dims + axis] - start
        if step != 0:
            near, far = (low, high) if step > 0 else (high, low)
            enter, leave = max(enter, (near - start) / step), min(leave, (far - start) / step)
        elif not box[axis] <= line[axis] <= box[dims + axis]:
            leave = -1.0
    return enter, leave


@inline
def distance(point: Box, box: Box) -> float:
    dims, squares, longest = len(point) // 2, 0.0, 0.0
    for axis in range(dims):
        gap = max(box[axis] - point[axis], point[axis] - box[dims + axis], 0.0)
        squares, longest = squares + gap * gap, max(longest, gap)
    if longest == 0 or 1e-150 < longest < 1e150:
        return math.sqrt(squares)
    length = 0.0  # The squares would overflow or underflow, so use hypot.
    for axis in range(dims):
        length = math.hypot(
            length, max(box[axis] - point[axis], point[axis] - box[dims + axis], 0.0)
        )
    return length


@inline
def key_of(closest: Closest, line: Box, box: Box) -> float:
    if not closest.is_ray:
        return distance(line, box)
    enter, leave = ray_interval(line, box)
    return enter if enter <= leave else np.inf


@inline
def worst_key(closest: Closest, question: int) -> float:
    return closest.keys[question, closest.keys.shape[1] - 1]


@inline
def offer_candidate(closest: Closest, question: int, row: int, key: float) -> bool:
    """Keep a box if it is among the k closest, and return whether it was added.

    A box that is offered twice is kept once.
    """
    keys, rows, position = closest.keys, closest.rows, closest.keys.shape[1] - 1
    if key >= keys[question, position]:
        return False
    while position and keys[question, position - 1] >= key:
        position -= 1
        if rows[question, position] == row:
            return False
    for later in range(keys.shape[1] - 1, position, -1):
        keys[question, later], rows[question, later] = (
            keys[question, later - 1],
            rows[question, later - 1],
        )
    keys[question, position], rows[question, position] = key, row
    return True


@inline
def enclose(is_ray: bool, line: Box, first: float, last: float, out: Array, row: int) -> None:
    """Write a box around a ray between two times, or around a circle of radius `last`."""
    dims = len(line) // 2
    for axis in range(dims):
        start, end = line[axis], line[dims + axis]
        a, b = start - last, start + last
        slack = ROUNDING * max(abs(start), abs(end), 0.0 if is_ray else last) + 1e-320
        if is_ray:
            a, b = (
                (1 - first) * start + first * end,
                (1 - min(last, 1.0)) * start + min(last, 1.0) * end,
            )
        out[row, axis], out[row, dims + axis] = min(a, b) - slack, max(a, b) + slack


@inline
def begin_question(closest: Closest, question: int, slots: Slots) -> Box:
    """Reset the window for a question, and return the question's line."""
    line = box_of_row(closest.lines, question, slots)
    enclose(closest.is_ray, line, 0.0, np.inf, closest.window, 0)
    return line


def record_scan(slots: Slots, start: int, stop: int, closest: Any) -> None:
    """Mark the rows that are tested, in watch[0]."""
    for slot in range(start, stop):
        closest.watch[0, slots.rows[slot]] = True


def record_regions(first: int, stop: int, closest: Any) -> None:
    """Mark the nodes or cells that are looked into, in watch[2]."""
    for region in range(first, stop):
        closest.watch[2, region] = True


# Without a watch those two compile to nothing, so timed kernels do not pay for them.
@overload(record_scan, jit_options=INLINE_OPTIONS, strict=False)
def _compile_record_scan(slots: Any, start: Any, stop: Any, closest: Any) -> Any:
    return (lambda slots, start, stop, closest: None) if closest[-1] == types.none else record_scan


@overload(record_regions, jit_options=INLINE_OPTIONS, strict=False)
def _compile_record_regions(first: Any, stop: Any, closest: Any) -> Any:
    return (lambda first, stop, closest: None) if closest[-1] == types.none else record_regions


@inline
def scan_closest(slots: Slots, start: int, stop: int, closest: Closest, question: int) -> None:
    """Offer a run of slots. A plain box test against the window first skips most of them."""
    closest.tally[TESTS] += stop - start
    record_scan(slots, start, stop, closest)
    line = box_of_row(closest.lines, question, slots)
    for first in range(start, stop, LANES):
        hits = overlap_bits(slots.columns, first, box_of_row(closest.window, 0, slots))
        hits &= (1 << min(stop - first, LANES)) - 1
        while hits:
            slot, hits = first + lowest_bit(hits), hits & hits - 1
            row = slots.rows[slot]
            if len(closest.asking_layers) and not (
                closest.masks[closest.asking_layers[question]] >> closest.layers[row] & 1
            ):
                continue
            if offer_candidate(
                closest, question, row, key_of(closest, line, box_in_slot(slots, slot))
            ):
                enclose(closest.is_ray, line, 0.0, worst_key(closest, question), closest.window, 0)


@inline
def push_in_order(stack: Array, first: int, top: int, key: float, node: int, level: int) -> int:
    """Push a node among its siblings, which start at `first`, so that the closest is on top."""
    position = top
    while position > first and stack[position - 1, KEY] < key:
        for column in range(3):
            stack[position, column] = stack[position - 1, column]
        position -= 1
    stack[position, KEY], stack[position, NODE], stack[position, LEVEL] = key, node, level
    return top + 1


@kernel
def scatter_boxes(slots: Slots, start: int, stop: int, boxes: Array) -> None:
    for slot in range(start, stop):
        box = box_in_slot(slots, slot)
        for side in range(len(box)):
            boxes[unsigned32(slots.rows[slot]), side] = box[side]
