"""Let what stands still sleep, as physics engines do.

The idea: pairs between two objects that have not moved are the same as last frame. So keep the
sleepers in an index that is not touched, and remember their pairs. Each frame, wake whatever has
changed, find the pairs among the awake, and look the awake up among the sleepers. Once the awake
that are resting again have cost as much as a rebuild would, put them back to sleep.

Objects are compared by row, so ids play no part. Both indexes are `strips`, and `nearby.py` spares
most of the lookups.

The cost: one comparison for each sleeper, and two or three times the cost of `strips` for each
object that is awake.

What defeats it: scenes in which most things move, or in which rows shift as objects come and go.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from ...core import Frame, LimitError, Strategy
from ...core.frame import unchecked_frame
from ..kernel.answers import JoinedPairs, to_frame_rows
from ..kernel.compiled import EXACT, THREADS, layers_matter, not_updated
from ..kernel.jit import Array, kernel
from ..kernel.vectors import RUN, differing_bits, lowest_bit
from .nearby import Nearby
from .strategy import Strips


@kernel
def wake(now: Array, kept: Array, sides: tuple, awake: Array, listed: Array, count: int) -> int:
    """Add what has moved to the `count` rows that are `listed`, and return the new count.

    The boxes come flat, and their width as a tuple's length.
    """
    width, whole = len(sides), len(now) // RUN * RUN
    for start in range(0, whole, RUN):
        changes = differing_bits(now, kept, start)
        while changes:
            box = np.uint64(lowest_bit(changes)) // np.uint64(width)
            changes &= ~((1 << width) - 1 << np.int64(box) * width)
            row = listed[count] = np.uint64(start) // np.uint64(width) + box
            count += not awake[row]
            awake[row] = True
    for index in range(whole, len(now)):
        if now[index] != kept[index] and not awake[index // width]:
            awake[index // width], listed[count] = True, index // width
            count += 1
    return count


@kernel
def gather(
    boxes: Array, rows: Array, kept: Array, sides: tuple, copies: Array, moved: Array
) -> int:
    """Copy the awake, and note which of them have moved in this frame. Returns how many have."""
    count = 0
    for index, row in enumerate(rows):
        differs = False
        for side in range(len(sides)):
            differs |= boxes[row, side] != kept[row, side]
            copies[index, side] = kept[row, side] = boxes[row, side]
        moved[index] = differs
        count += differs
    return count


@kernel
def drop_awake(found: Array, awake: Array, either: bool) -> int:
    """Keep the pairs whose second row sleeps; or, with `either`, whose rows both do."""
    kept = 0
    for index in range(len(found)):
        a, b = found[index, 0], found[index, 1]
        found[kept, 0], found[kept, 1] = a, b
        kept += not (awake[b] | (either and awake[a]))
    return kept


def _asleep(hits: Array, awake: Array) -> Array:
    """Those that have woken are still in the sleepers' index, where they last slept."""
    return hits[: drop_awake(hits, awake, False)]


class Sleeping(Strategy):
    """Remembers the pairs among what stands still, and searches only around what moves."""

    capabilities = EXACT
    parameters = (THREADS,)

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.sleepers, self._movers = Strips(threads=threads), Strips(threads=threads)
        self.sleepers.keep = True
        self._kind: tuple = ()
        self._kept, self._kept_layers = np.empty((0, 0)), np.empty(0, np.uint8)
        self._awake = np.empty(0, bool)  # by row. A row that is gone counts as awake
        self._listed = np.empty(0, np.int32)  # begins with the awake, in the order that they woke
        self._still_pairs: Array | None = None
        self._n = self._count = self._known_awake = self._wasted = self._tests_before = 0

    def update(self, frame: Frame) -> None:
        boxes, n, sides = frame.boxes, len(frame), (0,) * frame.boxes.shape[1]
        kind = boxes.dtype, sides, frame.collides.tobytes()
        if kind != self._kind or not n < len(self._kept) <= 4 * n + 64:
            self._kind = kind
            self._put_to_sleep(frame, np.empty(0, np.int32))
        else:
            self._tests_before = self.sleepers.tests
            self._wake(frame)
        rows = self._listed[: self._count]
        copies, moved = np.empty((len(rows), len(sides)), boxes.dtype), np.empty(len(rows), bool)
        self._wasted += len(rows) - gather(boxes, rows, self._kept, sides, copies, moved)
        if self._wasted > n // 2:
            rows, copies = rows[moved], copies[moved]
            self._put_to_sleep(frame, rows)
        self._n, self._nearby.tests = n, 0
        self._active = unchecked_frame(copies, rows, frame.layers.take(rows), frame.collides, None)
        self._movers.update(self._active)

    def _wake(self, frame: Frame) -> None:
        n, now, kept = len(frame), frame.boxes.reshape(-1), self._kept.reshape(-1)
        if n < self._n:
            rows, self._count = self._listed[: self._count], 0
            self._awake[n : self._n] = True
            self._list(rows[rows < n])
        elif n > self._n:
            self._list(np.arange(self._n, n))
        self._count = wake(now, kept, self._kind[1], self._awake, self._listed, self._count)
        if layers_matter(frame) and (changed := frame.layers != self._kept_layers[:n]).any():
            self._list(np.flatnonzero(changed & ~self._awake[:n]))
            self._kept_layers[:n] = frame.layers

    def _list(self, rows: Array) -> None:
        self._awake[rows], self._listed[self._count :][: len(rows)] = True, rows
        self._count += len(rows)

    def _put_to_sleep(self, frame: Frame, but: Array) -> None:
        n, room = len(frame), len(frame) + len(frame) // 8 + 8
        self._kept = np.empty((room, frame.boxes.shape[1]), frame.boxes.dtype)
        self._kept_layers, self._awake = np.zeros(room, np.uint8), np.ones(room, bool)
        self._kept[:n], self._kept[n:], self._kept_layers[:n] = frame.boxes, 0, frame.layers
        self._awake[:n], self._listed, self._count = False, np.empty(room, np.int32), 0
        self._list(but)
        sleepers, awake = self.sleepers, self._awake
        sleepers.update(frame)
        self._nearby = Nearby(lambda *asked: _asleep(sleepers.hits(*asked), awake), self._kept)
        self._still_pairs, self._wasted, self._tests_before = None, 0, 0

    def pairs(self) -> Array:
        return self._searching(self._pairs)

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        return self._searching(lambda: self._hits(probes, layers))

    def _searching(self, search: Callable[[], Array]) -> Array:
        """Where the awake once slept counts towards the limit on pairs, until the index is new."""
        if not self._kind:
            raise not_updated()
        with suppress(LimitError):
            return search()
        n, rules = self._n, np.frombuffer(self._kind[2], bool)
        collides = rules.reshape(-1, math.isqrt(len(rules)))
        now = unchecked_frame(self._kept[:n], np.arange(n), self._kept_layers[:n], collides, None)
        self._put_to_sleep(now, self._active.ids)
        return search()

    def _pairs(self) -> Array:
        answer, among, rows = JoinedPairs(), self._movers.pairs(), self._active.ids
        to_frame_rows(among, rows, rows, True)
        answer.add(among)
        if self._count < self._n:
            answer.add(self._pairs_of_sleepers())
            hits = _asleep(self._nearby.hits(self._active.boxes, self._active.layers), self._awake)
            to_frame_rows(hits, rows, None, True)
            answer.add(hits)
        return answer.whole()

    def _pairs_of_sleepers(self) -> Array:
        if self._still_pairs is None:
            self._still_pairs, self._known_awake = self.sleepers.pairs(), -1
        if (awake := len(self._awake) - self._n + self._count) != self._known_awake:
            kept = drop_awake(self._still_pairs, self._awake, True)
            self._still_pairs, self._known_awake = self._still_pairs[:kept], awake
        return self._still_pairs

    def _hits(self, probes: ArrayLike, layers: ArrayLike | None) -> Array:
        awake, asleep = self._movers.query(probes, layers), self.sleepers.query(probes, layers)
        awake[:, 1] = self._active.ids.take(awake[:, 1])
        return np.concatenate([awake, _asleep(asleep, self._awake)])

    def counters(self) -> dict[str, float]:
        searched = self._movers.tests + self.sleepers.tests - self._tests_before
        return {"tests": searched + self._nearby.tests, "awake": self._count}

    def cells(self) -> Array:
        return (self.sleepers if 2 * self._count < self._n else self._movers).cells()

    def candidates(self, row: int) -> Array:
        boxes, rows = self._active.boxes, self._active.ids
        if self._count == self._n:
            return np.sort(rows[self._movers.candidates(int(np.argmax(rows == row)))])
        near, strays = self._nearby.tested(boxes, self._active.layers)
        if not self._awake[row]:
            askers = strays[self.sleepers.askers_of(row, boxes[strays])]
            return np.union1d(rows[askers], rows[near[near[:, 1] == row, 0]])
        own = int(np.argmax(rows == row))
        met = self.sleepers.asked_by(boxes[own]) if own in strays else near[near[:, 0] == own, 1]
        return np.union1d(rows[self._movers.candidates(own)], met[~self._awake[met]])

    def validate(self, frame: Frame) -> None:
        """The awake are listed once each, and what is kept of each box is up to date."""
        n, listed = len(frame), self._listed[: self._count]
        assert np.array_equal(np.sort(listed), np.flatnonzero(self._awake[:n]))
        assert np.array_equal(self._kept[:n], frame.boxes)
        assert self._awake[n:].all()

    def close(self) -> None:
        self.sleepers.close()
        self._movers.close()
