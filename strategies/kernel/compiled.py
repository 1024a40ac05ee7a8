"""What the compiled strategies share around their kernels: layers, probes and the output buffer."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from ...core import Frame
from ...core.frame import Array, layers_matter
from ...core.limits import MAX_PAIRS, too_many_pairs
from ...core.questions import not_updated
from ...core.strategy import EXACT
from .answering import NO_LAYERS, NO_MASKS, Answering
from .box_test import LANES
from .closest import Closest, scatter_boxes
from .pair_buffers import PairBuffers
from .slots import FOUND, MET_ONCE, PROBING, TESTS, VISITS, Sink, Slots, slots_for

FEW_PAIRS = 256
_BITS = np.int64(1) << np.arange(64, dtype=np.int64)


class Compiled(Answering):
    """A strategy made of three kernels: `build`, `find_pairs` and `find_hits`."""

    capabilities = EXACT
    mode = MET_ONCE
    slots: Slots

    def __init__(self) -> None:
        self.n = -1
        self.layers, self.masks = NO_LAYERS, NO_MASKS
        self._most_found = 0
        self._few_found = np.empty((FEW_PAIRS, 2), np.int32)
        self._buffers = PairBuffers()
        self._tally = np.zeros(3, np.int64)

    @abstractmethod
    def build(self, frame: Frame) -> None: ...

    @abstractmethod
    def find_pairs(self, sink: Sink) -> None: ...

    @abstractmethod
    def find_hits(self, probes: Array, sink: Sink) -> None: ...

    def update(self, frame: Frame) -> None:
        self.n, sides = frame.boxes.shape
        self._tally[TESTS] = self._tally[VISITS] = 0
        if layers_matter(frame):
            self.layers = frame.layers.copy()
            self.masks = frame.collides @ _BITS[: len(frame.collides)]
        else:
            self.layers, self.masks = NO_LAYERS, NO_MASKS
        self.forget_boxes(sides // 2, len(self.masks))
        self.build(frame)

    def pairs(self) -> Array:
        if self.n < 0:
            raise not_updated()
        return self._collect(self.find_pairs, self.mode, self.layers)

    def hits(self, probes: Array, layers: Array | None) -> Array:
        if probes.itemsize < self.slots.columns[0].itemsize:
            probes = probes.astype(np.float64)
        asking = layers if layers is not None and len(self.masks) else NO_LAYERS
        return self._collect(lambda sink: self.find_hits(probes, sink), PROBING, asking)

    def runs_in_use(self) -> list[tuple[int, int]]:
        """Of slots, which between them hold every box."""
        return [(0, self.n)]

    def boxes_by_row(self) -> Array:
        columns = self.slots.columns
        boxes = np.empty((self.n, len(columns)), columns[0].dtype)
        for start, stop in self.runs_in_use():
            scatter_boxes(self.slots, start, stop, boxes)
        return boxes

    @property
    def tests(self) -> int:
        return int(self._tally[TESTS])

    def counters(self) -> dict[str, float]:
        visits = self._tally.item(VISITS) + self.visits_in_building()
        return {"tests": self.tests, "insertions": self.insertions(), "visits": visits}

    def insertions(self) -> int:
        """How often the latest update put a box in a cell or a list, or through a node."""
        return self.n

    def visits_in_building(self) -> int:
        """How often it looked at a box without moving it, as a sort does to compare two."""
        return 0

    def place_count(self) -> int:
        """The nodes or cells that its kernels `visit` are numbered below this."""
        return 0

    def places_visited(self, row: int) -> Array:
        return np.flatnonzero(self._watch(self.find_pairs, self.mode, row, -1, 0)[2])

    def candidates(self, row: int) -> Array:
        asked, asking, _ = self._watch(self.find_pairs, self.mode, row, row, self.n)
        tested = asked | asking
        tested[row] = False
        return np.flatnonzero(tested)

    def asked_by(self, probe: Array) -> Array:
        """The rows that a query tests one probe against."""
        watch = self._watch(lambda sink: self.find_hits(probe[None], sink), PROBING, 0, -1, 1)
        return np.flatnonzero(watch[0])

    def askers_of(self, row: int, probes: Array) -> Array:
        """The probes that a query tests against one row."""
        watch = self._watch(
            lambda sink: self.find_hits(probes, sink), PROBING, -1, row, len(probes)
        )
        return np.flatnonzero(watch[1])

    def _watch(
        self, search: Callable[[Sink], None], mode: int, asker: int, row: int, askers: int
    ) -> Array:
        """Run the real search again, keeping no pairs but noting the tests and the visits."""
        watch = np.zeros((3, max(self.n, askers, self.place_count())), bool)
        tally = np.array([0, 0, 0, asker, row])
        search(Sink(np.empty((0, 2), np.int32), tally, mode, NO_LAYERS, NO_LAYERS, NO_MASKS, watch))
        return watch

    def reserve(self, capacity: int, like: Array) -> Slots:
        self.slots = slots_for(getattr(self, "slots", None), capacity, like)
        return self.slots

    def _collect(self, search: Callable[[Sink], None], mode: int, asking: Array) -> Array:
        """Run a search, and once more with a larger buffer if its pairs did not fit.

        A large buffer is the caller's to keep. Its pages that are never written cost nothing.
        """
        tally = self._tally
        tests, visits = tally.item(TESTS), tally.item(VISITS)
        while True:
            found, most = self._few_found, self._most_found
            few = 2 * most + 4 * self.n + LANES <= FEW_PAIRS
            if not few:
                generous = min(2 * most + 4 * self.n, MAX_PAIRS) + FEW_PAIRS
                found = self._buffers.take(min(most + most // 4 + FEW_PAIRS, generous), generous)
            tally[FOUND] = 0
            search(Sink(found, tally, mode, asking, self.layers, self.masks, None))
            if (count := tally.item(FOUND)) > MAX_PAIRS:
                raise too_many_pairs()
            self._most_found = count if count >= most else most - most // 16
            if count + LANES <= len(found):  # a vector is written whole
                return found[:count].copy() if few or 16 * count <= len(found) else found[:count]
            tally[TESTS], tally[VISITS] = tests, visits


class Walking(Compiled):
    """One that also walks its own index for rays and for neighbours."""

    derived = ("within",)

    @abstractmethod
    def walk(self, closest: Closest) -> None: ...

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        asking = layers if layers is not None and len(self.masks) else NO_LAYERS
        if self.n:
            self.walk(
                closest._replace(
                    asking_layers=asking, layers=self.layers, masks=self.masks, tally=self._tally
                )
            )
