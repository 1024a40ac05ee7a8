"""Strips: cut the world one way, and sweep each strip the other way. The fastest here.

The idea: a sweep is quick but tests a whole slab of the world, and a grid tests little but has
neighbours on all sides. So cut the world into strips many boxes tall (in 3D, columns), copying the
few boxes that touch two, and sort each strip into buckets along x. A box's partners are then the
few slots after it, which one vector test covers.

No cell suits every box, so boxes that are far larger than the rest get a *part* of their own, with
larger cells. So do crowded layers that do not collide with themselves. The phases have a file each:

    groups.py     which layers to keep apart
    plan.py       the cells of a part
    sort.py       boxes into slots, which `index.py` describes
    meetings.py   which of two parts is looked up in the other
    sweep.py      the pairs within a part
    look_up.py    the pairs between two parts, and queries

`build.py` runs the first three, and `runs.py` has the inner loop of the last two.

The cost: O(n + pairs). It is rebuilt in every frame, so motion and the order of rows do not matter.

What defeats it: boxes of very many sizes or shapes in one place, since each part is looked up in
every other.
"""

from functools import partial

import numpy as np

from ...core import Frame, Parameter
from ...core.strategy import THREADS
from ..kernel.cells import cell_boxes
from ..kernel.compiled import Compiled
from ..kernel.jit import Array
from ..kernel.slots import FOUND, Sink, Slots
from ..kernel.vectors import WIDTH
from . import look_up
from .build import build
from .index import FULL, MOST_PARTS, PART, Index, Share
from .meetings import arrange_meetings
from .plan import make_sample
from .runs import make_lists
from .sort import fetch_boxes, make_scratch
from .threads import THREADED_FROM, Threads

_WHOLE = (0, 1)


def _aligned(lines: int, length: int, dtype: np.dtype) -> Array:
    """Zeros that begin on a cache line, as the vectors that are stored in them then do."""
    memory = np.zeros(lines * length + WIDTH, dtype)
    return memory[-memory.ctypes.data % 64 // dtype.itemsize :][: lines * length].reshape(lines, -1)


def _slots(capacity: int, like: Array) -> Slots:
    capacity = capacity // 1024 * 1024 + 1104  # so that the columns do not share cache sets
    rows, marks = _aligned(2, capacity, np.dtype(np.int32))
    return Slots(tuple(_aligned(like.shape[1], capacity + 2 * WIDTH, like.dtype)), rows, marks)


def _rounded_inward(probes: Array, dtype: np.dtype) -> Array:
    """Boxes that overlap the same boxes of that precision as the probes. Some are inside out."""
    with np.errstate(over="ignore"):
        rounded = probes.astype(dtype)
        (low, high), (exact_low, exact_high) = np.hsplit(rounded, 2), np.hsplit(probes, 2)
        np.nextafter(low, np.inf, out=low, where=low < exact_low)
        np.nextafter(high, -np.inf, out=high, where=high > exact_high)
    return rounded


class Strips(Compiled):
    """Horizontal strips, each sorted and swept. The fastest."""

    parameters = (
        Parameter(
            "height",
            float,
            None,
            "of a strip, in typical boxes",
            low=1,
            high=256,
            tries=(3, 5, 8, 12, 16, 24, 40),
        ),
        THREADS,
    )

    def __init__(self, height: float | None = None, threads: int = 1) -> None:
        super().__init__()
        self.threads, self._height, self._threads = threads, float(height or 0), Threads(threads)
        self._lists = [make_lists() for _ in range(threads)]
        self._kind, self._most_boxes, self._parts = (), 0, 0

    def _make_room(self, boxes: Array, slots: int) -> None:
        """Generously: room that is never written costs nothing, and new room is slow at first."""
        if self._kind != (kind := (boxes.shape[1], boxes.itemsize)):
            self._kind, self._sample, self._askers = kind, make_sample(boxes), _slots(0, boxes)
        self.slots, self._most_boxes = _slots(slots, boxes), 5 * self.n // 2
        start = np.empty(slots + 8192, np.uint32)
        self._index = Index(np.zeros(MOST_PARTS, PART), start, self.slots)
        self._scratch = make_scratch(self._most_boxes, len(self.slots.rows))

    def build(self, frame: Frame) -> None:
        boxes = frame.boxes
        if self._kind != (boxes.shape[1], boxes.itemsize) or self.n > self._most_boxes:
            self._make_room(boxes, 4 * self.n)
            # With no parts this does nothing but compile, which must not wait for a later frame.
            arrange_meetings(boxes, self.layers, self._index, 0, self._sample, self._scratch)
        self._threaded = self.threads > 1 and self.n >= THREADED_FROM
        while (parts := self._try_to_build(boxes)) == FULL:
            self._make_room(boxes, 2 * len(self.slots.rows))
        self._parts = parts

    def _try_to_build(self, boxes: Array) -> int:
        layers, index, sample, scratch = self.layers, self._index, self._sample, self._scratch
        parts = build(
            boxes, layers, self.masks, index, sample, scratch, self._height, not self._threaded
        )
        if parts != FULL and self._threaded:
            self._threads.share_out(partial(fetch_boxes, boxes, layers, index, (0, parts)))
        if parts <= 1:
            return parts
        return arrange_meetings(boxes, layers, index, parts, sample, scratch)

    def runs_in_use(self) -> list[tuple[int, int]]:
        return self._index.parts[: self._parts][["first_slot", "stop_slot"]].tolist()

    def _search(self, share: Share, sink: Sink) -> None:
        look_up.find_pairs(self._index, self._parts, share, self._lists[share[0]], sink)

    def find_pairs(self, sink: Sink) -> None:
        if not (self._threaded and sink.watch is None and self._search_in_threads(sink)):
            self._search(_WHOLE, sink)

    def _search_in_threads(self, sink: Sink) -> bool:
        """Each thread writes to its share of the buffer. False if one share was too small."""
        shares = np.array_split(sink.pairs, self.threads)
        # The tallies are long enough that no two share a cache line.
        sinks = [sink._replace(pairs=share, tally=np.zeros(32, np.int64)) for share in shares]
        self._threads.share_out(lambda share: self._search(share, sinks[share[0]]))
        if any(own.tally[FOUND] + WIDTH > len(own.pairs) for own in sinks):
            return False
        for own in sinks:
            found = own.tally[FOUND]
            sink.pairs[sink.tally[FOUND] :][:found] = own.pairs[:found]
            sink.tally[:] += own.tally[: len(sink.tally)]
        return True

    def find_hits(self, probes: Array, sink: Sink) -> None:
        like = self.slots.columns[0]
        if probes.itemsize > like.itemsize:
            probes = _rounded_inward(probes, like.dtype)
        if len(self._askers.rows) < len(probes) + WIDTH:
            self._askers = _slots(2 * len(probes), probes)
        look_up.find_hits(self._index, self._parts, probes, self._askers, self._lists[0], sink)

    def counters(self) -> dict[str, float]:
        parts = self._index.parts[: self._parts]
        strips = (parts["high"] - parts["low"] + 1.0)[:, 1:].prod(axis=1).sum()
        height = 1 / parts["per_cell"][parts["boxes"].argmax(), 1] if len(parts) else 0
        shape = {"parts": len(parts), "strips": strips, "strip_height": height}
        return super().counters() | shape | {"pieces": sum(b - a for a, b in self.runs_in_use())}

    def cells(self) -> Array:
        """The strips that hold a box, as far as the boxes of their part reach along x."""
        dims, found = len(self.slots.columns) // 2, []
        for part in self._index.parts[: self._parts]:
            if part["farthest"]:
                own = slice(part["first_slot"], part["stop_slot"])
                boxes = np.stack([side[own] for side in self.slots.columns], axis=1).astype(float)
                origin, per_cell = part["origin"][:dims], part["per_cell"][:dims]
                places = np.floor((boxes[:, :dims] - origin) * per_cell) * (np.arange(dims) > 0)
                found.append(cells := cell_boxes(np.unique(places, axis=0), 1 / per_cell, origin))
                cells[:, 0], cells[:, dims] = boxes[:, 0].min(), boxes[:, dims].max()
        return np.concatenate([np.empty((0, 2 * dims)), *found])

    def close(self) -> None:
        self._threads.close()
