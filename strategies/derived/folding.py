"""Bringing boxes into a world that wraps, and the test of two boxes there.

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
WIDE = 16  # It is about half the world wide or more, so it may meet a box in more than one way.
# A box as wide as the world stands out this share of it on each side, to hold the seam inside.
_OVERHANG_OF_WHOLE = 1 / 16


class WrappedWorld(NamedTuple):
    box: Array
    periods: Array  # its length along each axis that wraps, and 0 along the others


class Folded(NamedTuple):
    world: WrappedWorld
    given: Array  # the boxes as they were given
    boxes: Array  # one folded box for each of those, and then any further copies
    rows: Array  # for each folded box, the row that it was given in
    marks: Array
    all_marks: int  # those that any box has
    overhang: Array  # for each axis, how far outside the world a question must look


def wrapped_world(frame: Frame) -> WrappedWorld | None:
    """None if no axis of the frame wraps."""
    if True not in frame.wrap or frame.world is None:
        return None
    sides, periods = frame.world.tolist(), np.zeros(frame.dims)
    for axis, wraps in enumerate(frame.wrap):
        if wraps:
            periods[axis] = sides[frame.dims + axis] - sides[axis]
    return WrappedWorld(frame.world.copy(), periods)


def fold(given: Array, world: WrappedWorld) -> Folded:
    """Each box at the copy whose centre is in the world. The result keeps `given`."""
    return _folded(given, world, with_copies=False, are_points=False)


def fold_with_copies(given: Array, world: WrappedWorld, are_points: bool = False) -> Folded:
    """Every copy that reaches into the world: up to four of a box in 2D, and eight in 3D."""
    return _folded(given, world, with_copies=True, are_points=are_points)


def _folded(given: Array, world: WrappedWorld, with_copies: bool, are_points: bool) -> Folded:
    marks, overhang = np.empty(len(given), np.uint8), np.zeros(len(world.periods))
    count, all_marks = _mark(given, *world, with_copies, marks, overhang)
    boxes, rows = given, np.arange(count, dtype=np.int32)
    if with_copies or all_marks & MOVED:
        boxes = np.empty((count, given.shape[1]), given.dtype)
        boxes[: len(given)] = given
        marks = np.concatenate([marks, np.empty(count - len(given), np.uint8)])
        _place(given, *world, with_copies, are_points, boxes, rows, marks)
    return Folded(world, given, boxes, rows, marks, all_marks, overhang)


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
def rounding(boxes: Array, row: int, axis: int, world: Array) -> float:
    """A length that outweighs all rounding when a box is moved round the world."""
    dims = len(world) // 2
    in_box = max(abs(boxes[row, axis]), abs(boxes[row, dims + axis]))
    in_world = max(abs(world[axis]), abs(world[dims + axis]))
    return 2.0**-50 * in_box + 8.0 * np.finfo(boxes.dtype).eps * in_world


@inline
def store_outward(boxes: Array, row: int, axis: int, low: float, high: float) -> None:
    """Write two sides of a box, so that it is no smaller for the rounding."""
    limits, top = np.finfo(boxes.dtype), boxes.shape[1] // 2 + axis
    boxes[row, axis] = min(max(low, limits.min), limits.max)
    boxes[row, top] = min(max(high, limits.min), limits.max)
    if boxes[row, axis] > low:
        boxes[row, axis] = np.nextafter(boxes[row, axis], limits.min)
    if boxes[row, top] < high:
        boxes[row, top] = np.nextafter(boxes[row, top], limits.max)


@inline
def _moved_back(low: float, high: float, shift: float) -> tuple[float, float]:
    """Two sides, rounded outward. Otherwise two boxes that barely overlap might only touch."""
    new_low, new_high = low - shift, high - shift
    if new_low + shift > low:
        new_low = np.nextafter(new_low, -np.inf)
    if new_high + shift < high:
        new_high = np.nextafter(new_high, np.inf)
    return new_low, new_high


@kernel
def _mark(
    given: Array, world: Array, periods: Array, with_copies: bool, marks: Array, overhang: Array
) -> tuple[int, int]:
    """Mark each box, here with the axes on which it has a second copy. Count all the copies."""
    dims, count, all_marks = len(periods), 0, 0
    for row in range(len(given)):
        mark, copies = 0, 1
        for axis in range(dims):
            period, start, end = periods[axis], world[axis], world[dims + axis]
            if period == 0:
                continue
            low, high = np.float64(given[row, axis]), np.float64(given[row, dims + axis])
            width = high - low + 4 * rounding(given, row, axis, world)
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
def _place(
    given: Array,
    world: Array,
    periods: Array,
    with_copies: bool,
    are_points: bool,
    boxes: Array,
    rows: Array,
    marks: Array,
) -> None:
    """Write the copies of the boxes that are marked as moved."""
    dims, count = len(periods), len(given)
    for row in range(len(given)):
        if not marks[row] & MOVED:
            continue
        twice, others = marks[row] & SECOND_COPY, marks[row] & ~SECOND_COPY
        for copy in range(twice + 1):
            if copy & ~twice:
                continue
            place = row
            if copy:
                place, count = count, count + 1
            rows[place], marks[place] = row, others | copy
            for axis in range(dims):
                low, high = np.float64(given[row, axis]), np.float64(given[row, dims + axis])
                period, start, end = periods[axis], world[axis], world[dims + axis]
                if period:
                    first, last = _laps_of(low, high, start, end, with_copies)
                    if high - low >= period or last - first > 1:
                        low = start - _OVERHANG_OF_WHOLE * period
                        high = end + _OVERHANG_OF_WHOLE * period
                    else:
                        shift = (last if copy >> axis & 1 else first) * period
                        low, high = _moved_back(low, high, shift)
                        # The limits matter only for a box so far off that rounding loses its place.
                        low = min(max(low, start - period), end)
                        high = min(max(high, start), end + period)
                if are_points:
                    boxes[place, axis] = boxes[place, dims + axis] = high
                else:
                    store_outward(boxes, place, axis, low, high)


@inline
def meet(asking: Array, a: int, boxes: Array, b: int, periods: Array) -> bool:
    """Whether a box overlaps any copy of another."""
    dims = len(periods)
    for axis in range(dims):
        # They overlap if the second is moved by any length from `least` to `most`.
        least = np.float64(asking[a, axis]) - np.float64(boxes[b, dims + axis])
        most = np.float64(asking[a, dims + axis]) - np.float64(boxes[b, axis])
        if least <= 0 <= most:
            continue
        period = periods[axis]
        if period == 0:
            return False
        # If any whole number of laps lies between the two, the nearest to their middle does.
        shift = np.rint((0.5 * least + 0.5 * most) / period) * period
        if not (least <= shift <= most or most - least >= period):
            return False
    return True


@kernel
def keep_meeting(found: Array, asking: Array, boxes: Array, periods: Array, same: bool) -> int:
    """Move the candidates that really meet to the front, and count them."""
    kept = 0
    for index in range(len(found)):
        a, b = unsigned32(found[index, 0]), unsigned32(found[index, 1])
        found[kept, 0], found[kept, 1] = a, b
        kept += meet(asking, a, boxes, b, periods) and not (same and a == b)
    return kept


def without_repeats(found: Array) -> Array:
    keys = np.sort(np.ascontiguousarray(found).view(np.int64).ravel())
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    return keys[is_first].view(np.int32).reshape(-1, 2)


def each_pair_once(found: Array, asking: Folded, held: Folded) -> Array:
    """Two boxes can meet at two copies only if one of them is wide."""
    if not (asking.all_marks | held.all_marks) & WIDE:
        return found
    has_wide = (asking.marks[found[:, 0]] | held.marks[found[:, 1]]) & WIDE != 0
    return np.concatenate([found[~has_wide], without_repeats(found[has_wide])])
