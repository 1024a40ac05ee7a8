"""Bringing boxes into a world that wraps, and testing two boxes for overlap there.

A box may be given at any of its copies. To *fold* it is to move it by a whole number of *laps*,
each the length of the world, so that it lies in the world. The move is worked out in float64 and
rounded outward, so an index of folded boxes finds every pair and perhaps a few more. Those are
tested again, on the boxes as they were given.
"""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ..kernel.jit import Array, inline, kernel, unsigned32

# A folded box has these marks. Bit k of SECOND_COPY says that it is the second copy along axis k.
SECOND_COPY = 7
MOVED = 8
WIDE = 16  # The box is about half the world wide or more, so it may meet another in several ways.
# A box as wide as the world is cut to overhang it by this share on each side, so that the seam lies
# inside the box.
_FULL_WIDTH_OVERHANG = 1 / 16


class WrappedWorld(NamedTuple):
    box: Array
    periods: Array  # its length along each axis that wraps, and 0 along the others


class Folded(NamedTuple):
    world: WrappedWorld
    given: Array  # the boxes as they were given
    boxes: Array  # one folded box for each of those, and then any further copies
    rows: Array  # for each folded box, the row that it was given in
    marks: Array
    all_marks: int  # the union of all the marks
    overhang: Array  # for each axis, how far outside the world a question must look


def wrapped_world(frame: Frame) -> WrappedWorld | None:
    """The frame's world and its periods, or None if no axis wraps."""
    if True not in frame.wrap or frame.world is None:
        return None
    sides, periods = frame.world.tolist(), np.zeros(frame.dims)
    for axis, wraps in enumerate(frame.wrap):
        if wraps:
            periods[axis] = sides[frame.dims + axis] - sides[axis]
    return WrappedWorld(frame.world.copy(), periods)


def fold(originals: Array, world: WrappedWorld) -> Folded:
    """Move each box to its copy whose centre is in the world. The result refers to `originals`."""
    return _folded(originals, world, with_copies=False, are_points=False)


def fold_with_copies(originals: Array, world: WrappedWorld, are_points: bool = False) -> Folded:
    """Every copy that reaches into the world: up to four of a box in 2D, and eight in 3D."""
    return _folded(originals, world, with_copies=True, are_points=are_points)


def _folded(originals: Array, world: WrappedWorld, with_copies: bool, are_points: bool) -> Folded:
    marks, overhang = np.empty(len(originals), np.uint8), np.zeros(len(world.periods))
    count, all_marks = _mark_boxes(originals, *world, with_copies, marks, overhang)
    boxes, rows = originals, np.arange(count, dtype=np.int32)
    if with_copies or all_marks & MOVED:
        boxes = np.empty((count, originals.shape[1]), originals.dtype)
        boxes[: len(originals)] = originals
        marks = np.concatenate([marks, np.empty(count - len(originals), np.uint8)])
        _write_copies(originals, *world, with_copies, are_points, boxes, rows, marks)
    return Folded(world, originals, boxes, rows, marks, all_marks, overhang)


@inline
def lap_of(coordinate: float, start: float, end: float) -> float:
    """Which copy of the world a coordinate is in. The world itself is 0, and excludes its end."""
    if start <= coordinate < end:
        return 0.0
    lap = np.floor((coordinate - start) / (end - start))
    return max(lap, 1.0) if coordinate >= end else min(lap, -1.0)


@inline
def _laps_of(
    low: float, high: float, start: float, end: float, with_copies: bool
) -> tuple[float, float]:
    """The laps by which the first and the last copy of a box are moved back."""
    if with_copies:
        return lap_of(low, start, end), lap_of(high, start, end)
    lap = lap_of(0.5 * low + 0.5 * high, start, end)
    return lap, lap


@inline
def rounding_margin(boxes: Array, row: int, axis: int, world: Array) -> float:
    """A bound on the rounding error of moving a box round the world."""
    dims = len(world) // 2
    in_box = max(abs(boxes[row, axis]), abs(boxes[row, dims + axis]))
    in_world = max(abs(world[axis]), abs(world[dims + axis]))
    return 2.0**-50 * in_box + 8.0 * np.finfo(boxes.dtype).eps * in_world


@inline
def store_outward(boxes: Array, row: int, axis: int, low: float, high: float) -> None:
    """Write a box's two sides on an axis, rounded outward so that the box does not shrink."""
    limits, high_side = np.finfo(boxes.dtype), boxes.shape[1] // 2 + axis
    boxes[row, axis] = min(max(low, limits.min), limits.max)
    boxes[row, high_side] = min(max(high, limits.min), limits.max)
    if boxes[row, axis] > low:
        boxes[row, axis] = np.nextafter(boxes[row, axis], limits.min)
    if boxes[row, high_side] < high:
        boxes[row, high_side] = np.nextafter(boxes[row, high_side], limits.max)


@inline
def _moved_back(low: float, high: float, shift: float) -> tuple[float, float]:
    """Shift two sides, rounding outward, or two boxes that barely overlap might only touch."""
    new_low, new_high = low - shift, high - shift
    if new_low + shift > low:
        new_low = np.nextafter(new_low, -np.inf)
    if new_high + shift < high:
        new_high = np.nextafter(new_high, np.inf)
    return new_low, new_high


@kernel
def _mark_boxes(
    originals: Array, world: Array, periods: Array, with_copies: bool, marks: Array, overhang: Array
) -> tuple[int, int]:
    """Mark each box. Returns the total number of copies, and the union of the marks.

    At this stage, the SECOND_COPY bits are the axes on which a box has a second copy.
    """
    dims, count, all_marks = len(periods), 0, 0
    for row in range(len(originals)):
        mark, copies = 0, 1
        for axis in range(dims):
            period, start, end = periods[axis], world[axis], world[dims + axis]
            if period == 0:
                continue
            low, high = np.float64(originals[row, axis]), np.float64(originals[row, dims + axis])
            width = high - low + 4 * rounding_margin(originals, row, axis, world)
            if width >= 0.5 * period:
                mark |= WIDE
            if not with_copies:
                overhang[axis] = max(overhang[axis], 0.5 * min(width, period))
            first, last = _laps_of(low, high, start, end, with_copies)
            if high - low >= period or last - first > 1:
                mark |= MOVED
            elif first != last:
                mark |= MOVED | 1 << axis
                copies *= 2
            elif first != 0:
                mark |= MOVED
        marks[row] = mark
        all_marks |= mark
        count += copies
    return count, all_marks


@kernel
def _write_copies(
    originals: Array,
    world: Array,
    periods: Array,
    with_copies: bool,
    are_points: bool,
    boxes: Array,
    rows: Array,
    marks: Array,
) -> None:
    """Write the copies of the boxes that are marked as moved."""
    dims, count = len(periods), len(originals)
    for row in range(len(originals)):
        if not marks[row] & MOVED:
            continue
        copied_axes, other_marks = marks[row] & SECOND_COPY, marks[row] & ~SECOND_COPY
        for copy in range(copied_axes + 1):
            if copy & ~copied_axes:
                continue
            index = row
            if copy:
                index, count = count, count + 1
            rows[index], marks[index] = row, other_marks | copy
            for axis in range(dims):
                low = np.float64(originals[row, axis])
                high = np.float64(originals[row, dims + axis])
                period, start, end = periods[axis], world[axis], world[dims + axis]
                if period:
                    first, last = _laps_of(low, high, start, end, with_copies)
                    if high - low >= period or last - first > 1:
                        low = start - _FULL_WIDTH_OVERHANG * period
                        high = end + _FULL_WIDTH_OVERHANG * period
                    else:
                        shift = (last if copy >> axis & 1 else first) * period
                        low, high = _moved_back(low, high, shift)
                        # The clamps matter only for a box so far off that rounding loses its
                        # position.
                        low = min(max(low, start - period), end)
                        high = min(max(high, start), end + period)
                if are_points:
                    boxes[index, axis] = boxes[index, dims + axis] = high
                else:
                    store_outward(boxes, index, axis, low, high)


@inline
def overlaps_any_copy(queries: Array, a: int, boxes: Array, b: int, periods: Array) -> bool:
    """Whether a box overlaps any copy of another."""
    dims = len(periods)
    for axis in range(dims):
        # The boxes overlap if the second is moved by any length from `min_shift` to `max_shift`.
        min_shift = np.float64(queries[a, axis]) - np.float64(boxes[b, dims + axis])
        max_shift = np.float64(queries[a, dims + axis]) - np.float64(boxes[b, axis])
        if min_shift <= 0 <= max_shift:
            continue
        period = periods[axis]
        if period == 0:
            return False
        # If any whole number of laps lies in that range, the one nearest its middle does.
        shift = np.rint((0.5 * min_shift + 0.5 * max_shift) / period) * period
        if not (min_shift <= shift <= max_shift or max_shift - min_shift >= period):
            return False
    return True


@kernel
def keep_overlapping_copies(
    found: Array, queries: Array, boxes: Array, periods: Array, is_self_join: bool
) -> int:
    """Move the candidates that really overlap to the front, and count them."""
    kept = 0
    for index in range(len(found)):
        a, b = unsigned32(found[index, 0]), unsigned32(found[index, 1])
        found[kept, 0], found[kept, 1] = a, b
        kept += overlaps_any_copy(queries, a, boxes, b, periods) and not (is_self_join and a == b)
    return kept


def without_repeats(found: Array) -> Array:
    keys = np.sort(np.ascontiguousarray(found).view(np.int64).ravel())
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    return keys[is_first].view(np.int32).reshape(-1, 2)


def each_pair_once(found: Array, queries: Folded, indexed: Folded) -> Array:
    """Remove repeated pairs. Two boxes can meet at two copies only if one of them is WIDE."""
    if not (queries.all_marks | indexed.all_marks) & WIDE:
        return found
    has_wide = (queries.marks[found[:, 0]] | indexed.marks[found[:, 1]]) & WIDE != 0
    return np.concatenate([found[~has_wide], without_repeats(found[has_wide])])
