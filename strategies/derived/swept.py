"""Fast movers: the pairs that touch at any time between two frames.

The strategy is given the box around each object's previous and current positions. Each pair that it
finds is then tested exactly: every side moves in a straight line, so each of the conditions for an
overlap holds from some time on or up to some time, and all must hold at once.

In a world that wraps, an object takes the shortest way from its previous position, and a pair's
time is that of the first touch between any of their copies.
"""

import numpy as np

from ...core import Capabilities, Frame, Strategy
from ...core.frame import layers_matter, unchecked_frame
from ...core.matching import NEW, rows_of_ids
from ..kernel.ids import same_ids
from ..kernel.jit import Array, inline, kernel, unsigned, unsigned32
from ..kernel.slots import Slots, box_of_row, make_slots
from .folding import fold, store_outward, wrapped_world
from .wrapped_queries import WrappedQueries
from .wrapping import with_wrapping

_ROUNDING_ULPS = 16  # This is twice what a strategy that declares `rounding` may be off by.
_NONE_NEW = np.empty(0, bool)
# This keeps a shift finite. At that distance, rounding has lost a box's position anyway.
_MAX_SHIFT_LAPS = 2.0**60


@kernel
def enclose_paths(now: Array, before: Array, like: Slots, saved: Array, paths: Array) -> None:
    """Write the box around each path, and copy `now` to `saved`. All four arrays are flat."""
    dims = len(like.columns) // 2
    for offset in range(0, len(now), 2 * dims):
        for side in range(2 * dims):
            a, b = now[unsigned(offset + side)], before[unsigned(offset + side)]
            saved[unsigned(offset + side)] = a
            paths[unsigned(offset + side)] = (
                (a if a < b else b) if side < dims else (a if a > b else b)
            )


@kernel
def keep_touching(
    now: Array, before: Array, new: Array, like: Slots, pairs: Array, times: Array
) -> int:
    """Move the pairs that touch to the front, each with its first time, and count them."""
    dims, kept = len(like.columns) // 2, 0
    for index in range(len(pairs)):
        a, b = unsigned32(pairs[index, 0]), unsigned32(pairs[index, 1])
        a0, a1 = box_of_row(before, a, like), box_of_row(now, a, like)
        b0, b1 = box_of_row(before, b, like), box_of_row(now, b, like)
        first, last, apart_at_end, apart_at_start = 0.0, 1.0, False, False
        for axis in range(dims):
            apart_at_start |= (a0[dims + axis] < b0[axis]) | (b0[dims + axis] < a0[axis])
            apart_at_end |= (a1[dims + axis] < b1[axis]) | (b1[dims + axis] < a1[axis])
        for axis in range(dims if apart_at_start else 0):  # Resting contacts need no division.
            # How far one box reaches past the other's low side, at the start and at the end.
            for start, end in (
                (
                    0.25 * a0[dims + axis] - 0.25 * b0[axis],
                    0.25 * a1[dims + axis] - 0.25 * b1[axis],
                ),
                (
                    0.25 * b0[dims + axis] - 0.25 * a0[axis],
                    0.25 * b1[dims + axis] - 0.25 * a1[axis],
                ),
            ):
                crosses = start / (start - end)
                first = max(first, (crosses if end >= 0 else 2.0) if start < 0 else 0.0)
                last = min(last, crosses if (end < 0) & (start >= 0) else 1.0)
        if len(new) and new[a] | new[b]:
            first, last = 1.0, 0.0 if apart_at_end else 1.0
        pairs[kept, 0], pairs[kept, 1], times[kept] = a, b, first
        kept += first <= last
    return kept


@inline
def _laps_apart(a: Array, b: Array, axis: int, period: float) -> float:
    """The whole laps that bring the centre of box `b` nearest to that of box `a`."""
    high_side = len(a) // 2 + axis
    if period == 0:
        return 0.0
    laps = np.rint(
        ((0.5 * a[axis] + 0.5 * a[high_side]) - (0.5 * b[axis] + 0.5 * b[high_side])) / period
    )
    return min(max(laps, -_MAX_SHIFT_LAPS), _MAX_SHIFT_LAPS)


@kernel
def enclose_shortest_paths(
    now: Array, before: Array, periods: Array, nearby: Array, paths: Array
) -> None:
    """Write the box around each path. `nearby` gets the nearest copy of each previous box."""
    dims = len(periods)
    for row in range(len(now)):
        for axis in range(dims):
            shift = _laps_apart(now[row], before[row], axis, periods[axis]) * periods[axis]
            low, high = before[row, axis] + shift, before[row, dims + axis] + shift
            nearby[row, axis], nearby[row, dims + axis] = low, high
            low, high = min(low, now[row, axis]), max(high, now[row, dims + axis])
            store_outward(paths, row, axis, low, high)


@inline
def _first_touch(boxes: tuple[Array, ...], shifts: tuple[float, ...]) -> float:
    """The time of first touch with the second box shifted, or 2 if never. See `keep_touching`."""
    a0, a1, b0, b1 = boxes
    dims, first, last = len(a0) // 2, 0.0, 1.0
    for axis in range(dims):
        high_side, shift = dims + axis, 0.25 * shifts[axis]
        for start, end in (
            (
                0.25 * a0[high_side] - 0.25 * b0[axis] - shift,
                0.25 * a1[high_side] - 0.25 * b1[axis] - shift,
            ),
            (
                0.25 * b0[high_side] - 0.25 * a0[axis] + shift,
                0.25 * b1[high_side] - 0.25 * a1[axis] + shift,
            ),
        ):
            if start < 0 and end < 0:
                return 2.0
            if start < 0:
                first = max(first, start / (start - end))
            elif end < 0:
                last = min(last, start / (start - end))
    return first if first <= last else 2.0


@inline
def _nearest_copies(
    boxes: tuple[Array, ...], periods: Array, axis: int
) -> tuple[float, int, float]:
    """Which copies of the second box are ever nearest: the first lap, the count and the period.

    Along one axis, if any copy overlaps the first box, the one whose centre is nearest does.
    """
    if axis >= len(periods):
        return 0.0, 1, 0.0
    a0, a1, b0, b1 = boxes
    period = periods[axis]
    at_start, at_end = _laps_apart(a0, b0, axis, period), _laps_apart(a1, b1, axis, period)
    return min(at_start, at_end), int(min(abs(at_end - at_start), 2.0)) + 1, period


@kernel
def keep_touching_copies(
    now: Array, before: Array, new: Array, periods: Array, pairs: Array, times: Array
) -> int:
    """`keep_touching` for a world that wraps. Both frames are float64."""
    kept = 0
    for index in range(len(pairs)):
        a, b = unsigned32(pairs[index, 0]), unsigned32(pairs[index, 1])
        has_new_object = len(new) > 0 and new[a] | new[b]
        start = now if has_new_object else before
        boxes, first = (start[a], now[a], start[b], now[b]), 2.0
        x0, xs, width = _nearest_copies(boxes, periods, 0)
        y0, ys, height = _nearest_copies(boxes, periods, 1)
        z0, zs, depth = _nearest_copies(boxes, periods, 2)
        for z in range(zs):
            for y in range(ys):
                for x in range(xs):
                    shifts = (x0 + x) * width, (y0 + y) * height, (z0 + z) * depth
                    first = min(first, _first_touch(boxes, shifts))
        pairs[kept, 0], pairs[kept, 1], times[kept] = a, b, 1.0 if has_new_object else first
        kept += first <= 1
    return kept


def _padded(paths: Array, frame: Frame, has_rounding: bool) -> Array:
    """Pad paths so that those which only touch overlap. A side inside the world stays inside."""
    precision, outward = np.finfo(paths.dtype), np.repeat([-1, 1], frame.dims).astype(paths.dtype)
    padded = paths
    if has_rounding:
        margins = _ROUNDING_ULPS * precision.eps * np.abs(paths).max(axis=1, keepdims=True)
        with np.errstate(over="ignore"):
            padded = paths + outward * margins
    padded = np.nextafter(padded, outward * precision.max)
    if frame.world is None:
        return padded
    low, high = np.tile(frame.world.reshape(2, -1), 2)
    is_inside = (low <= paths) & (paths <= high) & ~np.tile(frame.wrap, 2)
    return np.where(is_inside & ((padded < low) | (padded > high)), paths, padded)


class Swept(WrappedQueries):
    """Wraps a strategy. All calls but `swept_pairs` answer for the present frame alone."""

    capabilities = Capabilities(wrap=True)

    def __init__(self, inner: Strategy) -> None:
        self._inner = with_wrapping(inner)
        self._ids = np.empty(0, np.int64)
        self._now = self._before = self._paths = np.empty((0, 0))

    def update(self, frame: Frame) -> None:
        boxes, before, spare, self._new = frame.boxes, self._now, self._before, _NONE_NEW
        if before.shape[1] != boxes.shape[1] or not len(before):
            before, self._ids = boxes[:0], self._ids[:0]
        if before.dtype != boxes.dtype:  # float64 holds both exactly
            before, boxes = before.astype(np.float64), boxes.astype(np.float64)
        if not same_ids(self._ids, frame.ids):
            rows, self._ids = rows_of_ids(self._ids, frame.ids), frame.ids.copy()
            before = before.take(rows, axis=0) if len(before) else np.empty_like(boxes)
            self._new = rows == NEW
            before[self._new] = boxes[self._new]
        if (spare.shape, spare.dtype) != (boxes.shape, boxes.dtype):
            spare, self._paths, self._like = (
                np.empty_like(boxes),
                np.empty_like(boxes),
                make_slots(0, boxes),
            )
        paths, self.folded = self._paths, None
        if world := wrapped_world(frame):
            spare[:], self._nearby = boxes, np.empty(boxes.shape)
            enclose_shortest_paths(boxes, before, world.periods, self._nearby, paths)
            self.folded = fold(spare, world)
        else:
            enclose_paths(boxes.ravel(), before.ravel(), self._like, spare.ravel(), paths.ravel())
        self._now, self._before = spare, before
        if not self._inner.capabilities.touching or self._inner.capabilities.rounding:
            paths = _padded(paths, frame, self._inner.capabilities.rounding)
        self.reset_derived(frame.dims, len(frame.collides) if layers_matter(frame) else 0)
        self._inner.update(
            unchecked_frame(paths, frame.ids, frame.layers, frame.collides, frame.world, frame.wrap)
        )

    def swept_pairs(self) -> tuple[Array, Array]:
        """Pairs of rows, and for each the time of the first touch, from 0 to 1."""
        pairs = self._inner.pairs()
        times = np.empty(len(pairs))
        if self.folded is None:
            kept = keep_touching(self._now, self._before, self._new, self._like, pairs, times)
        else:
            now, periods = self._now.astype(np.float64, copy=False), self.folded.world.periods
            kept = keep_touching_copies(now, self._nearby, self._new, periods, pairs, times)
        return pairs[:kept], times[:kept]

    def pairs(self) -> Array:
        return self.overlapping(self._inner.pairs(), self._now, self._now)

    def hits(self, probes: Array, layers: Array | None) -> Array:
        return self.overlapping(self._inner.query(probes, layers), probes, self._now)

    def boxes_by_row(self) -> Array:
        return self._now
