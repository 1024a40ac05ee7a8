"""Let what stands still sleep, as physics engines do.

The idea: pairs between two objects that have not moved are the same as last frame. So keep the
sleepers in an index that is not touched, and remember their pairs. Each frame, wake whatever has
changed, find the pairs among the awake, and look the awake up among the sleepers. Once the awake
that are resting again have cost as much as a rebuild would, put them back to sleep.

Objects are compared by row, so ids play no part. Both indexes are `strips`.

The cost: one comparison for each sleeper, and about three times the cost of `strips` for each
object that is awake.

What defeats it: scenes in which most things move, or in which rows shift as objects come and go.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core import Frame, Strategy
from ._base import EXACT, THREADS, layers_matter, not_updated
from ._jit import Array, kernel
from ._lanes import RUN, differing_bits, lowest_bit
from ._parts import Answer, to_frame_rows
from .strips import Strips

REORDER_FRAMES = 32  # the awake are listed in the sleepers' order, so that lookups stream


@kernel
def wake(now: Array, kept: Array, sides: tuple, awake: Array) -> int:
    """Returns how many rows it woke. The boxes come flat, and their width as a tuple's length."""
    width, whole, woken = len(sides), len(now) // RUN * RUN, 0
    for start in range(0, whole, RUN):
        changes = differing_bits(now, kept, start)
        while changes:
            box = np.uint64(lowest_bit(changes)) // np.uint64(width)
            changes &= ~((1 << width) - 1 << np.int64(box) * width)
            row = np.uint64(start) // np.uint64(width) + box
            woken += not awake[row]
            awake[row] = True
    for index in range(whole, len(now)):
        if now[index] != kept[index] and not awake[index // width]:
            awake[index // width] = True
            woken += 1
    return woken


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
def drop_awake(found: Array, awake: Array, rows: Array | None) -> int:
    """Keep the pairs that still sleep; or, given the index's `rows`, the hits on a sleeper."""
    kept = 0
    for index in range(len(found)):
        a, b = found[index, 0], found[index, 1]
        found[kept, 0], found[kept, 1] = a, b
        kept += not (awake[a] | awake[b] if rows is None else awake[rows[b]])
    return kept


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
        self._asleep_rows = self._awake_rows = np.empty(0, np.int32)
        self._still_pairs: Array | None = None
        self._n = self._order_age = self._known_awake = self._wasted = self._tests_before = 0

    def update(self, frame: Frame) -> None:
        boxes, n, sides = frame.boxes, len(frame), (0,) * frame.boxes.shape[1]
        kind = boxes.dtype, sides, frame.collides.tobytes()
        if kind != self._kind or not n <= len(self._kept) <= 4 * n + 64:
            self._kind = kind
            self._put_to_sleep(frame, np.empty(0, np.int32))
        else:
            self._tests_before = self.sleepers.tests
            if self._wake(frame):
                self._awake_rows = self._awake[:n].nonzero()[0].astype(np.int32)
                self._order_age = REORDER_FRAMES
        rows, self._order_age = self._awake_rows, self._order_age + 1
        if self._order_age > REORDER_FRAMES:
            order = self.sleepers.best_order(boxes.take(rows, axis=0))
            rows, self._order_age = rows.take(order), 0
        self._awake_rows = rows
        copies, moved = np.empty((len(rows), len(sides)), boxes.dtype), np.empty(len(rows), bool)
        self._wasted += len(rows) - gather(boxes, rows, self._kept, sides, copies, moved)
        if self._wasted > n // 2:
            rows, copies = rows[moved], copies[moved]
            self._put_to_sleep(frame, rows)
        self._n = n
        self._active = Frame._trusted(copies, rows, frame.layers.take(rows), frame.collides, None)
        self._movers.update(self._active)

    def _wake(self, frame: Frame) -> bool:
        """Whether the set of the awake may have changed."""
        n, sides = len(frame), self._kind[1]
        woken = wake(frame.boxes.reshape(-1), self._kept.reshape(-1), sides, self._awake)
        self._awake[n : self._n] = True
        if layers_matter(frame) and (changed := frame.layers != self._kept_layers[:n]).any():
            self._awake[:n] |= changed
            return True
        return woken > 0 or n != self._n

    def _put_to_sleep(self, frame: Frame, but: Array) -> None:
        n, room = len(frame), len(frame) + len(frame) // 8 + 8
        self._kept = np.empty((room, frame.boxes.shape[1]), frame.boxes.dtype)
        self._kept_layers, self._awake = np.empty(room, np.uint8), np.ones(room, bool)
        self._kept[:n], self._kept[n:], self._kept_layers[:n] = frame.boxes, 0, frame.layers
        self._awake[:n] = False
        self._awake[but], self._awake_rows, self._order_age = True, but, REORDER_FRAMES
        rows = self._asleep_rows = (~self._awake).nonzero()[0].astype(np.int32)
        if len(but):
            boxes = frame.boxes.take(rows, axis=0)
            frame = Frame._trusted(boxes, rows, frame.layers[rows], frame.collides, None)
        self.sleepers.update(frame)
        self._still_pairs, self._wasted, self._tests_before = None, 0, 0

    def pairs(self) -> Array:
        if not self._kind:
            raise not_updated()
        if self._still_pairs is None:
            self._still_pairs, self._known_awake = self.sleepers.pairs(), -1
            to_frame_rows(self._still_pairs, self._asleep_rows, self._asleep_rows, True)
        if (awake := len(self._awake) - self._n + len(self._awake_rows)) != self._known_awake:
            self._still_pairs = self._still_pairs[
                : drop_awake(self._still_pairs, self._awake, None)
            ]
            self._known_awake = awake
        among = self._movers.pairs()
        to_frame_rows(among, self._awake_rows, self._awake_rows, True)
        across = self.sleepers.hits(self._active.boxes, self._active.layers)
        across = self._with_sleepers(across, self._awake_rows, True)
        answer = Answer()
        for part in (self._still_pairs, among, across):
            answer.add(part)
        return answer.whole()

    def _with_sleepers(self, hits: Array, askers: Array, ordered: bool) -> Array:
        """Those that have woken are still in the sleepers' index, where they last slept."""
        hits = hits[: drop_awake(hits, self._awake, self._asleep_rows)]
        to_frame_rows(hits, askers, self._asleep_rows, ordered)
        return hits

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        awake, asleep = self._movers.query(probes, layers), self.sleepers.query(probes, layers)
        askers = np.arange(len(np.asarray(probes)), dtype=np.int32)
        to_frame_rows(awake, askers, self._awake_rows, False)
        return np.concatenate([awake, self._with_sleepers(asleep, askers, False)])

    def counters(self) -> dict[str, float]:
        tests = self._movers.tests + self.sleepers.tests - self._tests_before
        return {"tests": tests, "awake": len(self._awake_rows)}

    def cells(self) -> Array:
        return (self.sleepers if 2 * len(self._awake_rows) < self._n else self._movers).cells()

    def candidates(self, row: int) -> Array:
        boxes, awake, asleep = self._active.boxes, self._awake_rows, self._asleep_rows
        if not self._awake[row]:
            return awake[self.sleepers.askers_of(int(np.searchsorted(asleep, row)), boxes)]
        own = int(np.argmax(awake == row))
        met = asleep[self.sleepers.asked_by(boxes[own])]
        return np.union1d(awake[self._movers.candidates(own)], met[~self._awake[met]])

    def close(self) -> None:
        self.sleepers.close()
        self._movers.close()
