"""Let what stands still sleep, as physics engines do.

The idea: two objects that have not moved overlap just as they did. So keep a *snapshot* of one
frame, with its index and its pairs. An object *sleeps* while it is as the snapshot has it, in
whichever row. Each frame, find the pairs among the awake, look the awake up in the snapshot, and
add the snapshot's own pairs between sleepers. Both indexes are `strips`.

The cost: one comparison for each sleeper, and about three times the cost of `strips` for each
object that is awake. Now and then a new snapshot lets those sleep that have come to rest.

What defeats it: scenes in which most things move, and rows that are shuffled in every frame.
"""

import numpy as np

from ...core import Frame, LimitError
from ...core.frame import unchecked_frame
from ...core.limits import MAX_PAIRS, too_many_pairs
from ...core.questions import not_updated
from ...core.strategy import EXACT, THREADS
from ..kernel.answering import Answering
from ..kernel.jit import Array, kernel, unsigned, unsigned32
from ..strips.strategy import Strips
from .snapshot import NOWHERE, Snapshot

MOST_AWAKE = 1 / 3  # with more, a new snapshot is quicker
FEW_AWAKE = 1 / 16  # with fewer, a new snapshot would be a stall among very short frames
PATIENCE = 8  # between those, one is taken when the awake of all frames add up to this many n


@kernel
def append_pairs(
    found: Array, first: Array, second: Array, ordered: bool, pairs: Array, count: int
) -> int:
    """Turn places in two lists into the rows that they hold, and leave out what has none."""
    for index in range(len(found)):
        a, b = first[unsigned32(found[index, 0])], second[unsigned32(found[index, 1])]
        at = unsigned(count)
        pairs[at, 0], pairs[at, 1] = (min(a, b), max(a, b)) if ordered else (a, b)
        count += a | b >= 0
    return count


@kernel
def place_boxes(boxes: Array, rows: Array, by_row: Array) -> None:
    for place in range(len(rows)):
        for side in range(boxes.shape[1] if rows[place] != NOWHERE else 0):
            by_row[unsigned32(rows[place]), side] = boxes[place, side]


def _joined(ordered: bool, *parts: tuple[Array, Array, Array]) -> Array:
    pairs, count = np.empty((sum([len(part[0]) for part in parts]), 2), np.int32), 0
    for part in parts:
        count = append_pairs(*part, ordered, pairs, count)
    if count > MAX_PAIRS:
        raise too_many_pairs()
    return pairs[:count]


class Sleeping(Answering):
    """Remembers the pairs of what stands still, and searches only around what moves."""

    capabilities = EXACT
    adapts = True
    parameters = (THREADS,)

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.sleepers, self._movers = Strips(threads=threads), Strips()
        self.snapshot: Snapshot | None = None
        self._own_pairs: Array | None = None  # of the snapshot, once they have been asked for
        self._awake: Array = np.empty(0, np.int32)  # rows; `_moved` is the frame of just those
        self._awake_so_far = self._tests_before = 0

    def update(self, frame: Frame) -> None:
        if not self.follow(frame):
            self.take_snapshot(frame)

    def follow(self, frame: Frame) -> bool:
        """Update, unless the frame has too little in common with the snapshot."""
        self.forget_boxes(frame.dims, len(self.sleepers.masks))
        n, snapshot = len(frame), self.snapshot
        if snapshot is None or (rows := snapshot.match(frame, int(MOST_AWAKE * n))) is None:
            return False
        self._awake_so_far += len(rows)
        if len(rows) > FEW_AWAKE * n and self._awake_so_far > PATIENCE * n:
            self.take_snapshot(frame)
            return True
        self._tests_before, self._awake = self.sleepers.tests, rows
        if len(rows):
            boxes, layers = frame.boxes.take(rows, axis=0), frame.layers.take(rows)
            self._moved = unchecked_frame(
                boxes, frame.ids.take(rows), layers, snapshot.frame.collides, None
            )
            self._movers.update(self._moved)
        return True

    def take_snapshot(self, frame: Frame) -> None:
        self.sleepers.update(frame)
        self.forget_boxes(frame.dims, len(self.sleepers.masks))
        self.snapshot = Snapshot(frame, self.snapshot)
        self._own_pairs, self._awake = None, np.empty(0, np.int32)
        self._awake_so_far = self._tests_before = 0

    def _taken(self) -> Snapshot:
        if self.snapshot is None:
            raise not_updated()
        return self.snapshot

    def pairs(self) -> Array:
        try:
            return self._pairs()
        except LimitError:  # perhaps only because of objects that have left the snapshot
            self.take_snapshot(self._whole_frame())
            return self._pairs()

    def _pairs(self) -> Array:
        snapshot, awake = self._taken(), self._awake
        if self._own_pairs is None:
            self._own_pairs = self.sleepers.pairs()
        parts = [(self._own_pairs, snapshot.row_of, snapshot.row_of)]
        if len(awake):
            hits = self.sleepers.hits(self._moved.boxes, self._moved.layers)
            parts += [(self._movers.pairs(), awake, awake), (hits, awake, snapshot.row_of)]
        pairs = _joined(True, *parts)
        if sum([len(part[0]) for part in parts]) > 2 * (len(pairs) + snapshot.rows):
            self.take_snapshot(self._whole_frame())  # it holds a crowd that has since dispersed
        return pairs

    def _whole_frame(self) -> Frame:
        """The latest frame, put together from the sleepers and the awake."""
        snapshot, n = self._taken(), self._taken().rows
        kept, asleep = snapshot.frame, np.flatnonzero(snapshot.row_of >= 0)
        ids, layers, rows = np.empty(n, np.int64), np.empty(n, np.uint8), snapshot.row_of[asleep]
        ids[rows], layers[rows] = kept.ids[asleep], kept.layers[asleep]
        if len(rows := self._awake):
            ids[rows], layers[rows] = self._moved.ids, self._moved.layers
        return unchecked_frame(self.boxes_by_row(), ids, layers, kept.collides, None)

    def hits(self, probes: Array, layers: Array | None) -> Array:
        row_of, hits = self._taken().row_of, self.sleepers.hits(probes, layers)
        each = np.arange(len(probes), dtype=np.int32)
        parts = [(hits, each, row_of)]
        if len(self._awake):
            parts.append((self._movers.hits(probes, layers), each, self._awake))
        return _joined(False, *parts)

    def boxes_by_row(self) -> Array:
        snapshot = self._taken()
        boxes = np.empty((snapshot.rows, 2 * self.dims), snapshot.frame.boxes.dtype)
        place_boxes(snapshot.frame.boxes, snapshot.row_of, boxes)
        if len(self._awake):
            place_boxes(self._moved.boxes, self._awake, boxes)
        return boxes

    def counters(self) -> dict[str, float]:
        tests = (
            self.sleepers.tests
            - self._tests_before
            + (self._movers.tests if len(self._awake) > 0 else 0)
        )
        return {"tests": tests, "awake": len(self._awake)}

    def cells(self) -> Array:
        return self.sleepers.cells()

    def candidates(self, row: int) -> Array:
        row_of, awake = self._taken().row_of, self._awake
        if row in awake:
            own = int(np.argmax(awake == row))
            met = [
                awake[self._movers.candidates(own)],
                row_of[self.sleepers.asked_by(self._moved.boxes[own])],
            ]
        else:
            own = int(np.argmax(row_of == row))
            met = [row_of[self.sleepers.candidates(own)]]
            if len(awake):
                met.append(awake[self.sleepers.askers_of(own, self._moved.boxes)])
        return np.setdiff1d(np.concatenate(met), [NOWHERE])

    def validate(self, frame: Frame) -> None:
        """Each row is awake or has one sleeper, and holds what that does."""
        row_of, whole = self._taken().row_of, self._whole_frame()
        rows = np.concatenate([row_of[row_of >= 0], self._awake])
        assert np.array_equal(np.sort(rows), np.arange(len(frame)))
        for name in ("boxes", "ids", "layers", "collides"):
            assert np.array_equal(getattr(whole, name), getattr(frame, name))

    def close(self) -> None:
        self.sleepers.close()
