"""The right answer, by a method and by code that no strategy shares.

Boxes are put in an order that keeps neighbours together, and a binary tree of enclosing boxes is
laid over that order. Two subtrees are opened only if their enclosing boxes overlap. The order
affects speed alone: the answer rests on min, max and <=, which never round.

A world that wraps gets no copies here. Each box is in the tree once, and every test measures the
shortest way round. The inner nodes enclose their boxes as if those had been moved by whole laps
to one place, with a margin for the rounding of that move. The leaves keep the given coordinates.

Boxes that move get enclosing boxes at both ends of the frame too. Two subtrees are then opened only
if those come close to touching at some time in between.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from ...core import Frame
from ...core.frame import Array, periods_of
from ...core.limits import (
    MAX_LAPS,
    MAX_PAIRS,
    MAX_PATH_TESTS,
    too_many_laps,
    too_many_pairs,
    too_many_path_tests,
)

_MAX_UNSORTED = 8  # Up to this many boxes are not worth sorting.
_TIME_MARGIN = 1e-9  # This share of a frame is far more than any rounding of a time.
_STILL = np.empty((2, 0, 0))


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    if getattr(numba.core.config, "BOUNDSCHECK", False):  # pyright: ignore
        function.__qualname__ += "_checked"  # This gives it a cache file of its own.
    # The kernels allocate nothing, so they need no Numba runtime.
    options: Any = {"_nrt": False, "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder for the cache is writable.
        return numba.njit(**options)(function)


def true_pairs(frame: Frame) -> Array:
    """Returns the pairs of a frame as sorted keys: row i << 32 | row j, with i < j."""
    periods = periods_of(frame)
    tree = _tree(frame.boxes, frame.layers, frame.collides, periods)
    return _overlapping_keys(tree, tree, periods, is_self_test=True)


def pairs_that_may_touch(paths: Frame, before: Array, now: Array) -> Array:
    """Returns the pairs among the boxes around some paths, less those that surely never touch.

    The world must not wrap.
    """
    tree = bounds, masks, order = _tree(
        paths.boxes, paths.layers, paths.collides, periods_of(paths)
    )
    ends, size = np.stack([bounds, bounds]), len(bounds) // 2
    for end, boxes in zip(ends, (before, now), strict=True):
        end[size : size + len(order)] = boxes[order] / 4  # No difference of quarters overflows.
        _enclose(end, masks)
    return _overlapping_keys(tree, tree, periods_of(paths), is_self_test=True, ends=ends)


def true_hits(frame: Frame, probes: Array, layers: Array | None = None) -> Array:
    """Returns the right answer to `query`, as sorted keys: probe row << 32 | box row."""
    collides, periods = frame.collides, periods_of(frame)
    if layers is None or collides.all():
        layers, collides = np.zeros(len(probes), np.uint8), np.ones((64, 64), bool)
    probe_tree = _tree(probes, layers, collides, periods)
    box_tree = _tree(frame.boxes, frame.layers, collides, periods)
    return _overlapping_keys(probe_tree, box_tree, periods, is_self_test=False)


def _overlapping_keys(
    first: tuple[Array, ...],
    second: tuple[Array, ...],
    periods: Array,
    is_self_test: bool,
    ends: Array = _STILL,
) -> Array:
    stack, stack_size = np.ones((256, 2), np.int64), 1  # The stack starts with the two roots.
    chunks, total, tests_left = [], 0, MAX_PATH_TESTS
    while stack_size:
        keys = np.empty(4096 + 4 * len(first[2]) + total // 2, np.int64)
        stack_size, count, tests_left = _descend(
            *first, *second, periods, is_self_test, ends, tests_left, stack, stack_size, keys
        )
        chunks.append(keys[:count])
        total += count
        if total > MAX_PAIRS:
            raise too_many_pairs()
        if tests_left <= 0:
            raise too_many_path_tests()
    keys = np.concatenate(chunks)
    keys.sort()
    return keys


def _reduced_to_period(boxes: Array, periods: Array) -> Array:
    """Moves the boxes to begin within one period on each axis that wraps, and adds a margin."""
    dims, moved = len(periods), boxes.astype(np.float64)
    for axis in np.flatnonzero(periods):
        low, high, period = moved[:, axis], moved[:, dims + axis], periods[axis]
        with np.errstate(over="ignore", invalid="ignore"):
            largest = np.maximum(np.abs(low), np.abs(high)) + period
            margin = np.minimum(8 * np.finfo(np.float64).eps * largest, period)
            width, start = np.minimum(high - low, period), np.nan_to_num(low % period)
        moved[:, axis], moved[:, dims + axis] = start - margin, start + width + margin
    return moved


def _tree(
    boxes: Array, layers: Array, collides: Array, periods: Array
) -> tuple[Array, Array, Array]:
    """Returns the bounds and layer masks of the nodes, and the row of each leaf's box.

    Node k has the children 2k and 2k + 1. The second half of the nodes are the leaves.
    """
    reduced = _reduced_to_period(boxes, periods) if periods.any() else boxes
    dims, order = boxes.shape[1] // 2, _curve_order(reduced)
    size = max(2, 1 << max(len(boxes) - 1, 0).bit_length())
    bounds = np.empty((2 * size, 2 * dims))
    bounds[size : size + len(boxes)] = reduced.take(order, axis=0)
    bounds[size + len(boxes) :] = [np.inf] * dims + [-np.inf] * dims
    bits = np.int64(1) << np.arange(len(collides))
    by_layer = np.stack([bits, (collides * bits).sum(axis=1)], axis=1)
    # Each node has two masks: the layers that it holds, and the layers that those collide with.
    masks = np.zeros((2 * size, 2), np.int64)
    masks[size : size + len(boxes)] = by_layer.take(layers[order], axis=0)
    _enclose(bounds, masks)
    if periods.any():
        bounds[size : size + len(boxes)] = boxes.take(order, axis=0)
    return bounds, masks, order


def _curve_order(boxes: Array) -> Array:
    """Sorts in Z-order over the range of nearly all boxes, so that outliers do not coarsen it."""
    dims = boxes.shape[1] // 2
    if len(boxes) <= _MAX_UNSORTED:
        return np.arange(len(boxes))
    centres = 0.25 * boxes[:, :dims].astype(np.float64) + 0.25 * boxes[:, dims:]
    sample = np.sort(centres[:: len(boxes) // 2000 + 1], axis=0)
    low, high = sample[len(sample) // 100], sample[-1 - len(sample) // 100]
    width = max((high - low).max(), 1e-300)
    codes = np.empty(len(boxes), np.int64)
    with np.errstate(over="ignore"):
        fractions = np.clip((centres - low) / width / 4 + 0.375, 0, 0.999999)
    spread = sum(((np.arange(256) >> bit) & 1) << bit * dims for bit in range(8))
    _interleave((fractions * 2.0 ** (62 // dims)).astype(np.int64), spread, codes)
    return np.argsort(codes)


@_compiled
def _interleave(cells: Array, spread: Array, codes: Array) -> None:
    dims = cells.shape[1]
    for row in range(len(cells)):
        code = 0
        for axis in range(dims):
            for byte in range(6 - dims):
                code |= spread[cells[row, axis] >> 8 * byte & 255] << (8 * byte * dims + axis)
        codes[row] = code


@_compiled
def _enclose(bounds: Array, masks: Array) -> None:
    dims = bounds.shape[1] // 2
    for node in range(len(bounds) // 2 - 1, 0, -1):
        for side in range(2 * dims):
            a, b = bounds[2 * node, side], bounds[2 * node + 1, side]
            bounds[node, side] = a if (a < b) == (side < dims) else b
        for column in range(2):
            masks[node, column] = masks[2 * node, column] | masks[2 * node + 1, column]


@_compiled
def _may_touch(ends: Array, a: int, b: int) -> bool:
    dims, first, last = ends.shape[2] // 2, 0.0, 1.0
    for axis in range(dims):
        for one, other in ((a, b), (b, a)):
            start = ends[0, one, dims + axis] - ends[0, other, axis]
            end = ends[1, one, dims + axis] - ends[1, other, axis]
            if start < 0 and end < 0:
                return False
            if start < 0:
                first = max(first, start / (start - end))
            elif end < 0:
                last = min(last, start / (start - end))
    return first <= last + _TIME_MARGIN


@_compiled
def _descend(
    bounds_a: Array,
    masks_a: Array,
    rows_a: Array,
    bounds_b: Array,
    masks_b: Array,
    rows_b: Array,
    periods: Array,
    is_self_test: bool,
    ends: Array,
    tests_left: int,
    stack: Array,
    stack_size: int,
    keys: Array,
) -> tuple[int, int, int]:
    """Stops when `keys` is full, or when no tests of paths are left.

    Returns the length of the stack, the number of keys, and the number of tests that are left.
    """
    dims, size_a, size_b = bounds_a.shape[1] // 2, len(bounds_a) // 2, len(bounds_b) // 2
    count = 0
    while stack_size and count + 4 <= len(keys) and tests_left > 0:
        stack_size -= 1
        a, b = stack[stack_size, 0], stack[stack_size, 1]
        branches_a, branches_b = 1 + (a < size_a), 1 + (b < size_b)
        for i in range(a * branches_a, a * branches_a + branches_a):
            for j in range(
                i if is_self_test and a == b else b * branches_b, b * branches_b + branches_b
            ):
                meet = masks_a[i, 1] & masks_b[j, 0] != 0
                for axis in range(dims):
                    low_a, high_a = bounds_a[i, axis], bounds_a[i, dims + axis]
                    low_b, high_b = bounds_b[j, axis], bounds_b[j, dims + axis]
                    near, period = (low_a <= high_b) & (low_b <= high_a), periods[axis]
                    if period:
                        # The intervals meet if a whole number of laps lies between these
                        # differences.
                        near |= np.ceil((low_a - high_b) / period) * period <= high_a - low_b
                    meet &= near
                if ends.size and meet:
                    meet = _may_touch(ends, i, j)
                    tests_left -= 1
                if i < size_a or j < size_b:
                    stack[stack_size, 0], stack[stack_size, 1] = i, j
                    stack_size += meet
                elif meet and not (is_self_test and i == j):
                    first, second = rows_a[i - size_a], rows_b[j - size_b]
                    if is_self_test and second < first:
                        first, second = second, first
                    keys[count] = first << 32 | second
                    count += 1
    return stack_size, count, tests_left


def true_closest(
    frame: Frame, starts: Array, ends: Array | None, k: int, layers: Array | None
) -> tuple[Array, Array]:
    """Returns each ray's first hit and its time.

    If `ends` is None, it returns the k nearest boxes to each start, and their distances.
    """
    layer_masks = np.full(len(starts), -1, np.int64)
    if layers is not None and not frame.collides.all():
        layer_masks = (
            frame.collides[layers] * (np.int64(1) << np.arange(len(frame.collides)))
        ).sum(axis=1)
    values, rows = np.full((len(starts), k), np.inf), np.full((len(starts), k), -1, np.int32)
    lines = np.stack([starts, starts if ends is None else ends], axis=1).astype(np.float64)
    periods = periods_of(frame)
    half_lengths = np.abs(lines[:, 1] / 2 - lines[:, 0] / 2)
    if ((periods > 0) & (half_lengths > MAX_LAPS * periods / 2)).any():
        raise too_many_laps()
    tree = _tree(frame.boxes, frame.layers, frame.collides, periods)
    _closest(*tree, periods, lines, ends is not None, layer_masks, np.empty((128, 2)), values, rows)
    return rows, values


@_compiled
def _gap(point: float, low: float, high: float, period: float) -> float:
    """Returns the distance from a point to an interval, the shortest way round."""
    gap = max(low - point, point - high, 0.0)
    if period and gap:
        shift = np.rint((point - (low / 2 + high / 2)) / period) * period
        gap = min(gap, max(low + shift - point, point - (high + shift), 0.0))
    return gap


@_compiled
def _distance(bounds: Array, node: int, periods: Array, line: Array) -> float:
    dims, length = len(periods), 0.0
    for axis in range(dims):
        gap = _gap(line[0, axis], bounds[node, axis], bounds[node, dims + axis], periods[axis])
        length = math.hypot(length, gap)
    return length


@_compiled
def _next_inside(
    time: float, start: float, end: float, low: float, high: float, period: float
) -> float:
    """Returns the first time from `time` on at which a ray is within an interval on one axis."""
    step = end / 2 - start / 2  # Halves cannot overflow.
    if step == 0:
        return np.inf if _gap(start, low, high, period) else time
    if step < 0:
        start, step, low, high = -start, -step, -high, -low
    if not period:
        if (high / 2 - start / 2) / step < time:
            return np.inf
        return max(time, (low / 2 - start / 2) / step)
    # The estimate of the lap may be off by one, so the times themselves decide.
    lap = np.ceil((start + 2 * step * time - high) / period)
    for change in range(-1, 2):
        shift = (lap + change) * period
        if ((high + shift) / 2 - start / 2) / step >= time:
            return max(time, ((low + shift) / 2 - start / 2) / step)
    return time  # The coordinates are so large that rounding has swallowed the period.


@_compiled
def _first_hit(bounds: Array, node: int, periods: Array, line: Array, best: float) -> float:
    """Returns the time at which a ray enters a node.

    Each axis in turn advances the time until the ray is inside on that axis, and the loop ends when
    all axes agree. A time past the ray's end, or past the `best` so far, is returned as infinity.
    """
    dims, time, axis, agreed = len(periods), 0.0, 0, 0
    while agreed < dims:
        low, high = bounds[node, axis], bounds[node, dims + axis]
        later = _next_inside(time, line[0, axis], line[1, axis], low, high, periods[axis])
        if low > high or later > min(best, 1.0):  # An empty node has its sides the wrong way round.
            return np.inf
        agreed = agreed + 1 if later == time else 0
        time, axis = later, axis + 1 if axis + 1 < dims else 0
    return time


@_compiled
def _closest(
    bounds: Array,
    masks: Array,
    order: Array,
    periods: Array,
    lines: Array,
    is_ray: bool,
    layer_masks: Array,
    stack: Array,
    values: Array,
    rows: Array,
) -> None:
    size, last = len(bounds) // 2, values.shape[1] - 1
    for question in range(len(lines)):
        stack[0, 0], stack[0, 1], stack_size = 1, 0, 1
        while stack_size:
            stack_size -= 1
            node, value = int(stack[stack_size, 0]), stack[stack_size, 1]
            if value >= values[question, last] or not masks[node, 0] & layer_masks[question]:
                continue
            if node >= size:
                rank = last
                while rank and values[question, rank - 1] > value:
                    values[question, rank] = values[question, rank - 1]
                    rows[question, rank], rank = rows[question, rank - 1], rank - 1
                values[question, rank], rows[question, rank] = value, order[node - size]
                continue
            line, best = lines[question], values[question, last]
            if is_ray:
                left = _first_hit(bounds, 2 * node, periods, line, best)
                right = _first_hit(bounds, 2 * node + 1, periods, line, best)
            else:
                left = _distance(bounds, 2 * node, periods, line)
                right = _distance(bounds, 2 * node + 1, periods, line)
            stack[stack_size, 0], stack[stack_size, 1] = 2 * node + (left < right), max(left, right)
            stack[stack_size + 1, 0], stack[stack_size + 1, 1] = (
                2 * node + (left >= right),
                min(left, right),
            )
            stack_size += 2
