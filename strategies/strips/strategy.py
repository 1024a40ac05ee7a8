"""Strips: cut the world one way, and sweep each strip the other way. The fastest here.

The idea: a sweep is quick but tests a whole slab of the world, and a grid tests little but jumps
about in memory. So deal the boxes into strips about a dozen boxes tall (in 3D, columns), copying
the few that touch two. Sort one strip at a time into buckets along x, while it fits in the cache. A
box's partners are then the few slots after it, which one vector test covers.

Strip and bucket numbers wrap round, as in a hash, so there are no bounds, and a crowd in a vast
world costs no more than a crowd. The strips' height follows the tests and copies of the frames
before.

The cost: O(n), with the boxes read and written about twice. The kernels are in `_strips.py`.

What defeats it: boxes that are long along the sweep among many that are not near them, and queries
in a strip that holds one very long box.
"""

import math

import numpy as np

from ...core import Frame, Parameter
from ..kernel.cells import cell_boxes
from ..kernel.compiled import THREADS, Compiled
from ..kernel.jit import Array
from ..kernel.sampling import EXTENT, MIDDLE, SAMPLES, TYPICAL, survey
from ..kernel.slots import FOUND, TESTS, Sink, Slots, make_slots, slots_for
from . import deal as _strips
from .deal import FARTHEST, FULL, NOTES, Dealt, Plan, Sorted
from .threads import WHOLE, Crew, Part, parts_for

FIRST_HEIGHT = {2: 16.0, 3: 10.0}  # in typical boxes
COPY_IN_TESTS = 100  # what one more copy of a box costs
BLOCK = 8192  # rows
MOST_COPIES = 6  # for each box, on average
REPLAN_FRAMES = 32
STAGED_FROM = 10_000_000  # bytes of boxes. Fewer are better left in the cache


def make_plan(boxes: Array, height: float, most_strips: int) -> Plan:
    """Sweep the longest axis in buckets a box wide, and cut the others `height` boxes apart."""
    dims, found = boxes.shape[1] // 2, np.zeros((3, 3))
    survey(boxes, found, np.empty((3, SAMPLES)))
    axes, huge = found.tolist(), 1e37 if boxes.itemsize == 4 else 1e300
    # Points have no size to go by, so they get a share of the distance between them.
    sizes = [a[TYPICAL] or a[EXTENT] / (len(boxes) + 1) ** (1 / dims) / 4 or 1 for a in axes]
    lengths = [min(a[EXTENT] / size, 1e12) for a, size in zip(axes, sizes, strict=True)]
    along = max(range(dims), key=lambda axis: lengths[axis] * (1 if axis else 2))
    order = [along, *(axis for axis in range(3) if axis != along)]
    most_bits = max(int(most_strips ** (1 / (dims - 1))).bit_length() - 1, 0)
    rulers, strips = [], [1, 1, 1]
    for place, axis in enumerate(order):
        width = sizes[axis]
        if 0 < place < dims:
            needed = lengths[axis] / height
            strips[place] = 1 << min(int(1.25 * needed + (needed > 0.8)).bit_length(), most_bits)
            width *= height * max(needed / strips[place], 1)
        origin = axes[axis][MIDDLE] - 0.382 * sizes[axis]  # so that no lattice lies on the cuts
        rulers.append(
            [min(max(origin, -huge), huge), 1 / min(max(width, 1 / huge), huge), FARTHEST]
        )
    return Plan(np.array(rulers, boxes.dtype), np.array(order, np.uint32), np.array(strips))


class _Bench:
    """What one thread works on. It grows as needed, and is kept from frame to frame."""

    def __init__(self, like: Array) -> None:
        self.copies = np.empty((3, 0), np.uint32)
        self.buckets = self.keys = np.empty(0, np.uint32)
        self.stage_boxes, self.stage_rows = like[:0].copy(), np.empty(0, np.int32)
        self.notes = np.empty(NOTES, np.int64)
        self.slots: Slots = make_slots(0, like)

    def for_dealing(self, boxes: Array, most_copies: int) -> tuple[Array, Array, Array]:
        self.copies = _at_least(self.copies, most_copies)
        staged = self.copies.shape[1] + 4 if boxes.nbytes >= STAGED_FROM else 0
        if len(self.stage_rows) != staged:
            self.stage_boxes = np.empty((staged, boxes.shape[1]), boxes.dtype)
            self.stage_rows = np.empty(staged, np.int32)
        return self.copies, self.stage_boxes, self.stage_rows


def _at_least(array: Array, length: int) -> Array:
    if array.shape[-1] >= length:
        return array
    return np.empty((*array.shape[:-1], length + length // 8), array.dtype)


class Strips(Compiled):
    """Horizontal strips, each sorted and swept in cache. The fastest."""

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
    _plan: Plan
    _dealt: Dealt

    def __init__(self, height: float | None = None, threads: int = 1) -> None:
        super().__init__()
        self.threads, self._fixed_height = threads, height
        self.keep = False  # whether pairs() leaves every strip sorted, for many queries to come
        self._kind: tuple = ()
        self._crew, self._parts = Crew(threads), [WHOLE]
        self._strips = np.empty((0, 6), np.int64)
        self._kept = False
        self._planned_tests = 0
        self._steps = 0  # changes of height in a row

    def build(self, frame: Frame) -> None:
        boxes, n = frame.boxes, self.n
        if self._kind != (boxes.shape[1], boxes.itemsize):
            self._kind = boxes.shape[1], boxes.itemsize
            self._height = self._fixed_height or FIRST_HEIGHT[frame.dims]
            self._benches = [_Bench(boxes) for _ in range(self.threads)]
            self.slots, self._planned_n, self._plan_age = self._benches[0].slots, 0, REPLAN_FRAMES
            self._dealt = Dealt(
                boxes[:0].copy(), np.empty(0, np.int32), np.empty((0, 0), np.uint32)
            )
        if (
            self._plan_age >= REPLAN_FRAMES
            or self.keep  # an index that is kept is built seldom, so its last plan is an old one
            or not 0.7 * self._planned_n <= n <= 1.4 * self._planned_n
        ):
            self._replan(boxes, n // 24)
        self._plan_age += 1
        self._kept, self._parts = False, parts_for(n, self.threads)
        while not self._deal(boxes):
            self._room *= 2
            if self._room > MOST_COPIES:  # tall boxes that the sample missed
                self._replan(boxes, self._count // 4)

    def _replan(self, boxes: Array, most_strips: int) -> None:
        self._plan = make_plan(boxes, self._height, most_strips)
        self._count = math.prod(self._plan.strips.tolist())
        self._planned_n, self._plan_age = self.n, 0
        self._room = MOST_COPIES / 2  # copies for each box

    def _deal(self, boxes: Array) -> bool:
        """False if there was no room for the copies. Room that is never written costs nothing."""
        dealt, whole, room = self._dealt, self._parts[0][2], int(self._room * self.n) + 256
        blocks = whole * (self.n // whole // max(BLOCK, 64 * self._count) + 1)
        if len(dealt.rows) < room:
            rows = _at_least(dealt.rows, room)
            dealt = Dealt(np.empty((len(rows), boxes.shape[1]), boxes.dtype), rows, dealt.start)
        if dealt.start.shape != (blocks, self._count + 1):
            dealt = dealt._replace(start=np.empty((blocks, self._count + 1), np.uint32))
        self._dealt = dealt

        def deal(thread: int, part: Part) -> int:
            bench = self._benches[thread]
            scratch = bench.for_dealing(boxes, room // blocks + 1)
            return _strips.deal(boxes, bench.slots, self._plan, dealt, scratch, part)

        made = self._crew.share_out(deal, self._parts)
        self._copies = sum(made)
        return FULL not in made

    def _make_room(self, keep: bool, threads: int) -> None:
        """Room to sort in: for all strips at once, or else for one at a time in each thread."""
        if len(self._strips) != self._count + 1:
            self._strips = np.empty((self._count + 1, 6), np.int64)
        buckets, slots, fullest = _strips.allot(self._dealt, self._strips, keep)
        for thread, bench in enumerate(self._benches[:threads]):
            bench.keys = _at_least(bench.keys, fullest)
            if thread == 0 or not keep:
                bench.buckets = _at_least(bench.buckets, buckets)
                bench.slots = slots_for(bench.slots, slots, self._dealt.boxes)
        self._kept = keep

    def _sweep(self, thread: int, part: Part, sink: Sink) -> None:
        own, shelf = self._benches[thread], self._benches[0 if self._kept else thread]
        done, scratch = Sorted(self._strips, shelf.buckets), (own.keys, own.notes)
        _strips.find_pairs(self._dealt, self._plan, done, shelf.slots, scratch, part, sink)

    def find_pairs(self, sink: Sink) -> None:
        shared, before = len(self._parts) > 1 and sink.watch is None, int(sink.tally[TESTS])
        self._make_room(self.keep, self.threads if shared else 1)
        if not (shared and self._sweep_in_threads(sink)):
            self._sweep(0, WHOLE, sink)
        if sink.watch is None:
            self._review(int(sink.tally[TESTS]) - before)

    def _review(self, tests: int) -> None:
        if self._plan_age == 1:
            self._planned_tests = tests
            if self._fixed_height is None:
                self._adapt(tests)
        elif tests > 4 * self._planned_tests + COPY_IN_TESTS * self.n:  # the scene has changed
            self._plan_age = REPLAN_FRAMES

    def _sweep_in_threads(self, sink: Sink) -> bool:
        """Each thread writes to its share of the buffer. False if one share was too small."""
        each = len(sink.pairs) // self.threads
        shares = [sink.pairs[k * each : (k + 1) * each] for k in range(self.threads)]
        # The tallies are long enough that no two share a cache line.
        sinks = [sink._replace(pairs=share, tally=np.zeros(32, np.int64)) for share in shares]
        self._crew.share_out(lambda own, part: self._sweep(own, part, sinks[own]), self._parts)
        if any(own.tally[FOUND] > len(own.pairs) for own in sinks):
            return False
        for own in sinks:
            found = own.tally[FOUND]
            sink.pairs[sink.tally[FOUND] :][:found] = own.pairs[:found]
            sink.tally[:] += own.tally[: len(sink.tally)]
        return True

    def _adapt(self, tests: int) -> None:
        """Taller strips mean fewer copies and more tests. The sum is least where they balance."""
        dims, floor = self._kind[0] // 2, self.n + 1
        balance = (COPY_IN_TESTS * (self._copies - self.n) + floor) / ((dims - 1) * tests + floor)
        # Strips come in powers of two, so the balance may lie between two plans. Steps shrink.
        factor = min(max(balance ** (1 / dims), 0.25), 4) ** 0.5**self._steps
        height = min(max(self._height * factor, 2), 2 * FIRST_HEIGHT[dims])
        if 0.7 < height / self._height < 1.4:
            self._steps = 0
        else:
            self._height, self._plan_age, self._steps = height, REPLAN_FRAMES, self._steps + 1

    def find_hits(self, probes: Array, sink: Sink) -> None:
        if not self._kept:
            self._make_room(True, 1)
        bench = self._benches[0]
        done, scratch = Sorted(self._strips, bench.buckets), (bench.keys, bench.notes)
        _strips.find_hits(self._dealt, self._plan, done, bench.slots, scratch, probes, sink)

    def counters(self) -> dict[str, float]:
        height = 1 / float(self._plan.rulers[1, 1])
        shape = {"strips": self._count, "strip_height": height, "pieces": self._copies}
        return super().counters() | shape

    def cells(self) -> Array:
        """The strips that hold a box, as far as the boxes reach."""
        dims, along = self._kind[0] // 2, self._plan.axes[0]
        runs = [self._dealt.boxes[block[0] : block[-1]] for block in self._dealt.start]
        boxes = np.concatenate(runs).astype(np.float64)
        origin, per_cell, _ = self._plan.rulers[np.argsort(self._plan.axes)][:dims].T.astype(float)
        places = np.floor((boxes[:, :dims] - origin) * per_cell) * (np.arange(dims) != along)
        cells = cell_boxes(np.unique(places, axis=0), 1 / per_cell, origin)
        if len(cells):
            cells[:, along], cells[:, dims + along] = (
                boxes[:, along].min(),
                boxes[:, dims + along].max(),
            )
        return cells

    def close(self) -> None:
        self._crew.close()
