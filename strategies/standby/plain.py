"""Every call in plain NumPy: right from the first frame, and several times slower than a kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core import Frame, Strategy
from ...core.frame import Array, as_boxes, parts_of, unchecked_frame
from ...core.limits import MAX_LAYERS, MAX_PAIRS, too_many_pairs
from ...core.questions import as_points, as_radii, as_segments, check_k, not_updated, probe_layers

_AT_ONCE = 1 << 18  # candidates


def _sweep_axis(boxes: Array) -> int:
    sample = boxes[:: len(boxes) // 64 + 1] / 4
    low, high = np.hsplit(sample.astype(np.float64), 2)
    spread, size = np.ptp(low, axis=0), (high - low).mean(axis=0)
    return int(np.argmax(spread / (size + 1e-3 * spread + 1e-300)))


def _runs(asking: Array, asked: Array, first: Array, stop: Array) -> Iterator[Array]:
    """The overlaps of each asking box with its run of the asked ones. Both hold a side in a row."""
    counts, dims = np.maximum(stop - first, 0), len(asking) // 2
    ends, begin = counts.cumsum(), 0
    while begin < len(counts):
        before = ends[begin] - counts[begin]
        end = max(int(ends.searchsorted(before + _AT_ONCE)), begin + 1)
        part = slice(begin, end)
        a = np.arange(begin, begin + len(counts[part])).repeat(counts[part])
        b = np.arange(before, before + len(a)) + (stop - ends)[part].repeat(counts[part])
        for axis in range(1, dims):
            meet = np.flatnonzero(
                (asking[axis][a] <= asked[dims + axis][b])
                & (asked[axis][b] <= asking[dims + axis][a])
            )
            a, b = a[meet], b[meet]
        yield np.stack([a, b])
        begin = end


def overlaps(boxes: Array, others: Array | None = None) -> Iterator[tuple[Array, Array]]:
    """Sweep and prune, a piece at a time: rows of `boxes`, and of `others` or again of `boxes`."""
    if not len(boxes) or (others is not None and not len(others)):
        return
    dims, axis = boxes.shape[1] // 2, _sweep_axis(boxes if others is None else others)
    sides = [(axis + k) % dims + half for half in (0, dims) for k in range(dims)]

    def in_order(some: Array) -> tuple[Array, Array]:
        order = some[:, axis].argsort()
        return order, some.T[sides].take(order, axis=1)

    rows, own = in_order(boxes)
    their_rows, theirs = (rows, own) if others is None else in_order(others)
    first = np.arange(1, len(rows) + 1) if others is None else theirs[0].searchsorted(own[0])
    for a, b in _runs(own, theirs, first, theirs[0].searchsorted(own[dims], "right")):
        yield rows[a], their_rows[b]
    if others is not None:
        first, stop = (own[0].searchsorted(theirs[side], "right") for side in (0, dims))
        for b, a in _runs(theirs, own, first, stop):
            yield rows[a], their_rows[b]


def first_touches(start: Array, end: Array) -> Array:
    """When in 0 to 1 all of a row's values are first 0 or more, going from `start` to `end`."""
    with np.errstate(all="ignore"):
        zero = start / (start - end)
    opens = np.where(start < 0, np.where(end < 0, np.inf, zero), 0).max(axis=1)
    return np.where(opens <= np.where((end < 0) & (start >= 0), zero, 1).min(axis=1), opens, np.inf)


def reach_past(a: Array, b: Array) -> Array:
    """How far each of two boxes reaches past the other's low sides, quartered against overflow."""
    (a_low, a_high), (b_low, b_high) = (
        np.split(x.astype(np.float64) / 4, 2, axis=-1) for x in (a, b)
    )
    return np.concatenate([a_high - b_low, b_high - a_low], axis=-1)


class Plain(Strategy):
    """Sweep and prune in NumPy, and brute force for rays and neighbours."""

    _frame: Frame | None = None

    def update(self, frame: Frame) -> None:
        parts: dict[str, Any] = {
            name: part if part is None else part.copy() for name, part in parts_of(frame).items()
        }
        self._frame = unchecked_frame(**parts)

    @property
    def frame(self) -> Frame:
        if self._frame is None:
            raise not_updated()
        return self._frame

    def _asking(self, layers: ArrayLike | None, count: int) -> Array | None:
        known = MAX_LAYERS if self.frame.collides.all() else len(self.frame.collides)
        checked = None if layers is None else probe_layers(layers, count, known)
        return None if self.frame.collides.all() else checked

    def _joined(self, found: Iterator[tuple[Array, Array]], asking: Array | None) -> Array:
        parts, count = [np.empty((0, 2), np.int32)], 0
        for a, b in found:
            kept = (
                slice(None)
                if asking is None
                else self.frame.collides[asking[a], self.frame.layers[b]]
            )
            parts.append(np.column_stack([a[kept], b[kept]]).astype(np.int32))
            if (count := count + len(parts[-1])) > MAX_PAIRS:
                raise too_many_pairs()
        return np.concatenate(parts)

    def pairs(self) -> Array:
        return np.sort(self._joined(overlaps(self.frame.boxes), self.frame.layers), axis=1)

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        boxes = as_boxes(probes, "probes", self.frame.dims)
        return self._joined(overlaps(boxes, self.frame.boxes), self._asking(layers, len(boxes)))

    def _keys(self, lines: Array, layers: ArrayLike | None) -> Iterator[Array]:
        """For each ray or point, how close each box is."""
        frame, asking = self.frame, self._asking(layers, len(lines))
        low, high = np.hsplit(frame.boxes.astype(np.float64), 2)
        for number, line in enumerate(lines):
            if len(line) == frame.dims:
                with np.errstate(over="ignore"):
                    keys = np.hypot.reduce(np.maximum(low - line, line - high).clip(0), axis=1)
            else:
                keys = first_touches(
                    *(reach_past(np.tile(p, 2), frame.boxes) for p in line.reshape(2, -1))
                )
            yield (
                keys
                if asking is None
                else np.where(frame.collides[asking[number]][frame.layers], keys, np.inf)
            )

    def _closest(self, lines: Array, k: int, layers: ArrayLike | None) -> tuple[Array, Array]:
        rows, best = np.zeros((len(lines), k), np.int32), np.full((len(lines), k), np.inf)
        for number, keys in enumerate(self._keys(lines, layers)):
            order = keys.argsort()[:k]
            rows[number, : len(order)], best[number, : len(order)] = order, keys[order]
        rows[np.isinf(best)] = -1
        return rows, best

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        rows, times = self._closest(as_segments(starts, ends, self.frame.dims), 1, layers)
        return rows[:, 0], times[:, 0]

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        check_k(k, len(points := as_points(points, "points", self.frame.dims)))
        return self._closest(points, k, layers)

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        radii = as_radii(radius, len(points := as_points(points, "points", self.frame.dims)))
        each = (
            np.flatnonzero(keys <= own)
            for keys, own in zip(self._keys(points, layers), radii, strict=True)
        )
        return self._joined(((np.full(len(rows), k), rows) for k, rows in enumerate(each)), None)
