"""The right answer, by a method and by code that no strategy shares.

Boxes are put in an order that keeps neighbours together, and a binary tree of enclosing boxes is
laid over that order. Two subtrees are opened only if their enclosing boxes overlap. The order
affects speed alone: the answer rests on min, max and <=, which never round.

A world that wraps gets no copies here. Each box is in the tree once, and every test measures the
shortest way round. The inner nodes enclose their boxes as if those had been moved by whole worlds
to one place, with a margin for the rounding of that move. The leaves keep the given coordinates.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from ...core import Frame
from ...core.frame import Array, periods_of
from ...core.limits import MAX_LAPS, MAX_PAIRS, too_many_laps, too_many_pairs

_FEW = 8  # boxes that are not worth ordering


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    if getattr(numba.core.config, "BOUNDSCHECK", False):  # pyright: ignore
        function.__qualname__ += "_checked"  # This gives it a cache file of its own.
    options: Any = {"_nrt": False, "no_cfunc_wrapper": True}  # they allocate nothing
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder for the cache is writable.
        return numba.njit(**options)(function)


def true_pairs(frame: Frame) -> Array:
    """The pairs of a frame as sorted keys: row i << 32 | row j, with i < j."""
    periods = periods_of(frame)
    tree = _tree(frame.boxes, frame.layers, frame.collides, periods)
    return _meet(tree, tree, periods, same=True)


def true_hits(frame: Frame, probes: Array, layers: Array | None = None) -> Array:
    """What `query` should return, as sorted keys: probe row << 32 | box row."""
    collides, periods = frame.collides, periods_of(frame)
    if layers is None or collides.all():
        layers, collides = np.zeros(len(probes), np.uint8), np.ones((64, 64), bool)
    asking = _tree(probes, layers, collides, periods)
    asked = _tree(frame.boxes, frame.layers, collides, periods)
    return _meet(asking, asked, periods, same=False)


def _meet(first: tuple[Array, ...], second: tuple[Array, ...], periods: Array, same: bool) -> Array:
    stack, waiting = np.ones((256, 2), np.int64), 1  # It starts with the two roots.
    pieces, total = [], 0
    while waiting:
        keys = np.empty(4096 + 4 * len(first[2]) + total // 2, np.int64)
        waiting, count = _descend(*first, *second, periods, same, stack, waiting, keys)
        pieces.append(keys[:count])
        total += count
        if total > MAX_PAIRS:
            raise too_many_pairs()
    keys = np.concatenate(pieces)
    keys.sort()
    return keys


def _gathered(boxes: Array, periods: Array) -> Array:
    """Along each axis that wraps, the boxes moved to begin within one period, with a margin."""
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
    """Node k has the children 2k and 2k + 1. The second half of the nodes are the boxes."""
    gathered = _gathered(boxes, periods) if periods.any() else boxes
    dims, order = boxes.shape[1] // 2, _curve_order(gathered)
    size = max(2, 1 << max(len(boxes) - 1, 0).bit_length())
    bounds = np.empty((2 * size, 2 * dims))
    bounds[size : size + len(boxes)] = gathered.take(order, axis=0)
    bounds[size + len(boxes) :] = [np.inf] * dims + [-np.inf] * dims
    bits = np.int64(1) << np.arange(len(collides))
    by_layer = np.stack([bits, (collides * bits).sum(axis=1)], axis=1)
    # Each node has the layers that it holds, and those that they collide with.
    sets = np.zeros((2 * size, 2), np.int64)
    sets[size : size + len(boxes)] = by_layer.take(layers[order], axis=0)
    _enclose(bounds, sets)
    if periods.any():
        bounds[size : size + len(boxes)] = boxes.take(order, axis=0)
    return bounds, sets, order


def _curve_order(boxes: Array) -> Array:
    """Z-order over the range that holds nearly all boxes, so that strays do not coarsen it."""
    dims = boxes.shape[1] // 2
    if len(boxes) <= _FEW:
        return np.arange(len(boxes))
    centres = 0.25 * boxes[:, :dims].astype(np.float64) + 0.25 * boxes[:, dims:]
    sample = np.sort(centres[:: len(boxes) // 2000 + 1], axis=0)
    low, high = sample[len(sample) // 100], sample[-1 - len(sample) // 100]
    width = max((high - low).max(), 1e-300)
    codes = np.empty(len(boxes), np.int64)
    with np.errstate(over="ignore"):
        shares = np.clip((centres - low) / width / 4 + 0.375, 0, 0.999999)
    spread = sum(((np.arange(256) >> bit) & 1) << bit * dims for bit in range(8))
    _interleave((shares * 2.0 ** (62 // dims)).astype(np.int64), spread, codes)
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
def _enclose(bounds: Array, sets: Array) -> None:
    dims = bounds.shape[1] // 2
    for node in range(len(bounds) // 2 - 1, 0, -1):
        for side in range(2 * dims):
            a, b = bounds[2 * node, side], bounds[2 * node + 1, side]
            bounds[node, side] = a if (a < b) == (side < dims) else b
        for column in range(2):
            sets[node, column] = sets[2 * node, column] | sets[2 * node + 1, column]


@_compiled
def _descend(
    bounds_a: Array,
    sets_a: Array,
    rows_a: Array,
    bounds_b: Array,
    sets_b: Array,
    rows_b: Array,
    periods: Array,
    same: bool,
    stack: Array,
    waiting: int,
    keys: Array,
) -> tuple[int, int]:
    """Stops when `keys` is full. Returns the length of the stack, and the number of keys."""
    dims, size_a, size_b = bounds_a.shape[1] // 2, len(bounds_a) // 2, len(bounds_b) // 2
    count = 0
    while waiting and count + 4 <= len(keys):
        waiting -= 1
        a, b = stack[waiting, 0], stack[waiting, 1]
        ways_a, ways_b = 1 + (a < size_a), 1 + (b < size_b)
        for i in range(a * ways_a, a * ways_a + ways_a):
            for j in range(i if same and a == b else b * ways_b, b * ways_b + ways_b):
                meet = sets_a[i, 1] & sets_b[j, 0] != 0
                for axis in range(dims):
                    low_a, high_a = bounds_a[i, axis], bounds_a[i, dims + axis]
                    low_b, high_b = bounds_b[j, axis], bounds_b[j, dims + axis]
                    near, period = (low_a <= high_b) & (low_b <= high_a), periods[axis]
                    if period:
                        # They meet if a whole number of worlds lies between these differences.
                        near |= np.ceil((low_a - high_b) / period) * period <= high_a - low_b
                    meet &= near
                if i < size_a or j < size_b:
                    stack[waiting, 0], stack[waiting, 1] = i, j
                    waiting += meet
                elif meet and not (same and i == j):
                    first, second = rows_a[i - size_a], rows_b[j - size_b]
                    if same and second < first:
                        first, second = second, first
                    keys[count] = first << 32 | second
                    count += 1
    return waiting, count


def true_closest(
    frame: Frame, starts: Array, ends: Array | None, k: int, layers: Array | None
) -> tuple[Array, Array]:
    """Rays' first hits and their times; or with no `ends`, the k nearest and their distances."""
    wanted = np.full(len(starts), -1, np.int64)
    if layers is not None and not frame.collides.all():
        wanted = (frame.collides[layers] * (np.int64(1) << np.arange(len(frame.collides)))).sum(
            axis=1
        )
    values, rows = np.full((len(starts), k), np.inf), np.full((len(starts), k), -1, np.int32)
    lines = np.stack([starts, starts if ends is None else ends], axis=1).astype(np.float64)
    periods = periods_of(frame)
    half_ways = np.abs(lines[:, 1] / 2 - lines[:, 0] / 2)
    if ((periods > 0) & (half_ways > MAX_LAPS * periods / 2)).any():
        raise too_many_laps()
    tree = _tree(frame.boxes, frame.layers, frame.collides, periods)
    _closest(*tree, periods, lines, ends is not None, wanted, np.empty((128, 2)), values, rows)
    return rows, values


@_compiled
def _gap(point: float, low: float, high: float, period: float) -> float:
    """How far a point lies from an interval, by the shortest way."""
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
    """On one axis, the first time from `time` on at which a ray is within an interval."""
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
    """Each axis in turn puts the time off until the ray is inside on it, and it ends when all are.

    A time past the ray's end, or past the `best` so far, is given as infinity.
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
    sets: Array,
    order: Array,
    periods: Array,
    lines: Array,
    is_ray: bool,
    wanted: Array,
    stack: Array,
    values: Array,
    rows: Array,
) -> None:
    size, last = len(bounds) // 2, values.shape[1] - 1
    for question in range(len(lines)):
        stack[0, 0], stack[0, 1], waiting = 1, 0, 1
        while waiting:
            waiting -= 1
            node, value = int(stack[waiting, 0]), stack[waiting, 1]
            if value >= values[question, last] or not sets[node, 0] & wanted[question]:
                continue
            if node >= size:
                place = last
                while place and values[question, place - 1] > value:
                    values[question, place] = values[question, place - 1]
                    rows[question, place], place = rows[question, place - 1], place - 1
                values[question, place], rows[question, place] = value, order[node - size]
                continue
            line, best = lines[question], values[question, last]
            if is_ray:
                left = _first_hit(bounds, 2 * node, periods, line, best)
                right = _first_hit(bounds, 2 * node + 1, periods, line, best)
            else:
                left = _distance(bounds, 2 * node, periods, line)
                right = _distance(bounds, 2 * node + 1, periods, line)
            stack[waiting, 0], stack[waiting, 1] = 2 * node + (left < right), max(left, right)
            stack[waiting + 1, 0], stack[waiting + 1, 1] = (
                2 * node + (left >= right),
                min(left, right),
            )
            waiting += 2
