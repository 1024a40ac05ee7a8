"""The right answer, by a method and by code that no strategy shares.

Boxes are put in an order that keeps neighbours together, and a binary tree of enclosing boxes is
laid over that order. Two subtrees are opened only if their enclosing boxes overlap. The order
affects speed alone: the answer rests on min, max and <=, which never round.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from ...core import Frame
from ...core.frame import Array
from ...core.limits import MAX_PAIRS, too_many_pairs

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
    tree = _tree(frame.boxes, frame.layers, frame.collides)
    return _meet(tree, tree, same=True)


def true_hits(frame: Frame, probes: Array, layers: Array | None = None) -> Array:
    """What `query` should return, as sorted keys: probe row << 32 | box row."""
    collides = frame.collides
    if layers is None or collides.all():
        layers, collides = np.zeros(len(probes), np.uint8), np.ones((64, 64), bool)
    asking, asked = _tree(probes, layers, collides), _tree(frame.boxes, frame.layers, collides)
    return _meet(asking, asked, same=False)


def _meet(first: tuple[Array, ...], second: tuple[Array, ...], same: bool) -> Array:
    room = 4096 + 4 * len(first[2])
    while True:
        keys = np.empty(min(room, MAX_PAIRS), np.int64)
        count = _descend(*first, *second, same, np.empty((256, 2), np.int64), keys)
        if count >= 0:
            keys = keys[:count].copy()
            keys.sort()
            return keys
        if room >= MAX_PAIRS:
            raise too_many_pairs()
        room *= 8


def _tree(boxes: Array, layers: Array, collides: Array) -> tuple[Array, Array, Array]:
    """Node k has the children 2k and 2k + 1. The second half of the nodes are the boxes."""
    dims, order = boxes.shape[1] // 2, _curve_order(boxes)
    size = max(2, 1 << max(len(boxes) - 1, 0).bit_length())
    bounds = np.empty((2 * size, 2 * dims))
    bounds[size : size + len(boxes)] = boxes.take(order, axis=0)
    bounds[size + len(boxes) :] = [np.inf] * dims + [-np.inf] * dims
    bits = np.int64(1) << np.arange(len(collides))
    by_layer = np.stack([bits, (collides * bits).sum(axis=1)], axis=1)
    # Each node has the layers that it holds, and those that they collide with.
    sets = np.zeros((2 * size, 2), np.int64)
    sets[size : size + len(boxes)] = by_layer.take(layers[order], axis=0)
    _enclose(bounds, sets)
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
    same: bool,
    stack: Array,
    keys: Array,
) -> int:
    """Returns the number of keys written, or -1 if they do not fit."""
    dims, size_a, size_b = bounds_a.shape[1] // 2, len(bounds_a) // 2, len(bounds_b) // 2
    stack[0, 0] = stack[0, 1] = 1
    waiting, count = 1, 0
    while waiting:
        waiting -= 1
        a, b = stack[waiting, 0], stack[waiting, 1]
        ways_a, ways_b = 1 + (a < size_a), 1 + (b < size_b)
        for i in range(a * ways_a, a * ways_a + ways_a):
            for j in range(i if same and a == b else b * ways_b, b * ways_b + ways_b):
                meet = sets_a[i, 1] & sets_b[j, 0] != 0
                for axis in range(dims):
                    meet &= bounds_a[i, axis] <= bounds_b[j, dims + axis]
                    meet &= bounds_b[j, axis] <= bounds_a[i, dims + axis]
                if i < size_a or j < size_b:
                    stack[waiting, 0], stack[waiting, 1] = i, j
                    waiting += meet
                elif meet and not (same and i == j):
                    if count == len(keys):
                        return -1
                    first, second = rows_a[i - size_a], rows_b[j - size_b]
                    if same and second < first:
                        first, second = second, first
                    keys[count] = first << 32 | second
                    count += 1
    return count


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
    tree = _tree(frame.boxes, frame.layers, frame.collides)
    _closest(*tree, lines, ends is not None, wanted, np.empty((128, 2)), values, rows)
    return rows, values


@_compiled
def _measure(bounds: Array, node: int, line: Array, is_ray: bool) -> float:
    dims, length, first, last = line.shape[1], 0.0, 0.0, 1.0
    for axis in range(dims):
        low, high, start = bounds[node, axis], bounds[node, dims + axis], line[0, axis]
        if not is_ray:
            length = math.hypot(length, start - min(max(start, low), high))
        elif line[1, axis] / 2 == start / 2:
            last = last if low <= start <= high else -1.0
        else:
            step = line[1, axis] / 2 - start / 2
            a, b = (low / 2 - start / 2) / step, (high / 2 - start / 2) / step
            first, last = max(first, min(a, b)), min(last, max(a, b))
    return length if not is_ray else first if first <= last else np.inf


@_compiled
def _closest(
    bounds: Array,
    sets: Array,
    order: Array,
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
            left = _measure(bounds, 2 * node, lines[question], is_ray)
            right = _measure(bounds, 2 * node + 1, lines[question], is_ray)
            stack[waiting, 0], stack[waiting, 1] = 2 * node + (left < right), max(left, right)
            stack[waiting + 1, 0], stack[waiting + 1, 1] = (
                2 * node + (left >= right),
                min(left, right),
            )
            waiting += 2
