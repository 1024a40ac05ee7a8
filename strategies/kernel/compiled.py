"""What the compiled strategies share around their kernels: layers, probes and the output buffer."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ...core.limits import MAX_LAYERS
from ...core.questions import not_updated
from ...core.strategy import EXACT, Trace
from .closest import Closest, scatter_boxes
from .derived_queries import NO_LAYERS, NO_MASKS, DerivedQueries
from .pair_buffers import PairBuffers, clear
from .slots import EACH_PAIR_ONCE, PROBING, TESTS, VISITS, Sink, Slots, make_slots

_BITS = np.int64(1) << np.arange(MAX_LAYERS, dtype=np.int64)


@lru_cache(maxsize=16)
def masks_of(collides: bytes) -> Array:
    """Turn the bytes of `Frame.collides` into masks. Bit b of masks[a]: a collides with b."""
    count = math.isqrt(len(collides))
    return np.frombuffer(collides, bool).reshape(count, count) @ _BITS[:count]


class Compiled(DerivedQueries):
    """A strategy made of three kernels: `build`, `find_pairs` and `find_hits`."""

    capabilities = EXACT
    mode = EACH_PAIR_ONCE
    slots: Slots
    _trace: Array | None = None  # While `trace` runs, every search is recorded in this.
    _room, _like = -1, None  # the capacity of the slots, and the item size and width of their boxes

    def __init__(self) -> None:
        self.n, self.sides = -1, 0  # This is the shape of the latest frame's boxes.
        self.layers, self.masks = NO_LAYERS, NO_MASKS
        self._buffers = PairBuffers()
        self._tally = np.zeros(3, np.int64)

    @abstractmethod
    def build(self, frame: Frame) -> None: ...

    @abstractmethod
    def find_pairs(self, sink: Sink) -> None: ...

    @abstractmethod
    def find_hits(self, probes: Array, sink: Sink) -> None: ...

    def update(self, frame: Frame) -> None:
        self.n, self.sides = frame.boxes.shape
        clear(self._tally)
        collides = frame.collides.tobytes()
        if 0 in collides:
            self.layers, self.masks = frame.layers.copy(), masks_of(collides)
        else:
            self.layers, self.masks = NO_LAYERS, NO_MASKS
        self.reset_derived(self.sides // 2, len(self.masks))
        self.build(frame)

    def pairs(self) -> Array:
        if self.n < 0:
            raise not_updated()
        return self._buffers.collect(
            self.find_pairs, self.n, self._tally, self.mode, self.layers, self.layers, self.masks
        )

    def hits(self, probes: Array, layers: Array | None) -> Array:
        if probes.itemsize < self.slots.columns[0].itemsize:
            probes = probes.astype(np.float64)
        query_layers = layers if layers is not None and len(self.masks) else NO_LAYERS
        if self._trace is not None:
            for k in range(len(probes)):
                search = partial(self.find_hits, probes[k : k + 1])
                self._trace |= self._watch(search, PROBING, 0, -1, 1, query_layers[k : k + 1])
        search = partial(self.find_hits, probes)
        return self._buffers.collect(
            search, self.n, self._tally, PROBING, query_layers, self.layers, self.masks
        )

    def used_slot_ranges(self) -> list[tuple[int, int]]:
        """The (start, stop) ranges of slots that together hold every box."""
        return [(0, self.n)]

    def boxes_by_row(self) -> Array:
        columns = self.slots.columns
        boxes = np.empty((self.n, len(columns)), columns[0].dtype)
        for start, stop in self.used_slot_ranges():
            scatter_boxes(self.slots, start, stop, boxes)
        return boxes

    @property
    def tests(self) -> int:
        return int(self._tally[TESTS])

    def counters(self) -> dict[str, float]:
        visits = self._tally.item(VISITS) + self.build_visits()
        return {"tests": self.tests, "insertions": self.insertions(), "visits": visits}

    def insertions(self) -> int:
        """How often the latest update put a box in a cell or a list, or through a node."""
        return self.n

    def build_visits(self) -> int:
        """How often the update looked at a box without moving it, as in a sort's comparison."""
        return 0

    def region_count(self) -> int:
        """An upper bound on the node or cell numbers that the kernels pass to `visit`."""
        return 0

    def region_boxes(self, regions: Array) -> Array | None:
        """The boxes of those nodes or cells, or None if the kernels do not record their visits."""
        return None

    def visited(self, row: int) -> Array | None:
        if not self.region_count():
            return None
        watch = self._watch(self.find_pairs, self.mode, row, -1, 0)
        return self.region_boxes(np.flatnonzero(watch[2]))

    def trace(self, ask: Callable[[], object]) -> Trace:
        self._trace = watch = np.zeros((3, max(self.n, 1, self.region_count())), bool)
        try:
            ask()
        finally:
            self._trace = None
        return Trace(np.flatnonzero(watch[0]), self.region_boxes(np.flatnonzero(watch[2])))

    def candidates(self, row: int) -> Array:
        tested_by_row, testing_row, _ = self._watch(self.find_pairs, self.mode, row, row, self.n)
        tested = tested_by_row | testing_row
        tested[row] = False
        return np.flatnonzero(tested)

    def rows_tested_by(self, probe: Array) -> Array:
        """The rows that a query for `probe` tests."""
        watch = self._watch(lambda sink: self.find_hits(probe[None], sink), PROBING, 0, -1, 1)
        return np.flatnonzero(watch[0])

    def probes_that_test(self, row: int, probes: Array) -> Array:
        """The probes that a query tests against `row`."""
        watch = self._watch(
            lambda sink: self.find_hits(probes, sink), PROBING, -1, row, len(probes)
        )
        return np.flatnonzero(watch[1])

    def _watch(
        self,
        search: Callable[[Sink], None],
        mode: int,
        query: int,
        row: int,
        query_count: int,
        query_layers: Array = NO_LAYERS,
    ) -> Array:
        """Run a search again, keeping no pairs but recording its tests and visits.

        `record_tests` and `record_visits` in `slots.py` describe the three rows of the result.
        """
        watch = np.zeros((3, max(self.n, query_count, self.region_count())), bool)
        tally = np.array([0, 0, 0, query, row])
        no_pairs = np.empty((0, 2), np.int32)
        search(Sink(no_pairs, tally, mode, query_layers, self.layers, self.masks, watch))
        return watch

    def reserve(self, capacity: int, like: Array) -> Slots:
        """Return slots for `capacity` boxes of the type of `like`, reallocating only if needed."""
        box_type = like.itemsize, self.sides
        if capacity > self._room or box_type != self._like:
            self._room, self._like = capacity + capacity // 8, box_type
            self.allocate(self._room, like)
        return self.slots

    def allocate(self, capacity: int, like: Array) -> None:
        """Allocate new slots. A subclass also allocates whatever must grow with them."""
        self.slots = make_slots(capacity, like)


class Walking(Compiled):
    """A compiled strategy that also walks its own index for rays and for neighbours."""

    derived = ("within",)

    @abstractmethod
    def walk(self, closest: Closest) -> None: ...

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        query_layers = layers if layers is not None and len(self.masks) else NO_LAYERS
        if self.n:
            self.walk(
                closest._replace(
                    asking_layers=query_layers,
                    layers=self.layers,
                    masks=self.masks,
                    tally=self._tally,
                    watch=self._trace,
                )
            )
