"""One list for each layer, with brute force between the lists.

The idea: games know that bullets never hit bullets. Keep each layer apart, and visit only the
pairs of layers that collide.

The cost: the sum of |A|·|B| over colliding layers. One player against 10,000 bullets is 10,000
tests, which is less work than building any index.

What defeats it: a large layer that collides with itself or with another large one. Then each layer
needs an index of its own: try `layers:inner=grid`, which is in `layers.py`.
"""

import numpy as np

from ..core import Frame
from ..core.limits import MAX_LAYERS
from .kernel.closest import Closest, begin_question, scan_closest
from .kernel.compiled import Walking, masks_of
from .kernel.jit import Array, inline, kernel
from .kernel.slots import Sink, Slots, box_in_slot, box_of_row, scan, store


@kernel
def sort_into_lists(boxes: Array, layers: Array, count: int, start: Array, slots: Slots) -> None:
    """A counting sort: layer k gets the slots from start[k] up to start[k + 1]."""
    for layer in range(count + 1):
        start[layer] = 0
    for layer in layers:
        start[layer] += 1
    for layer in range(1, count + 1):
        start[layer] += start[layer - 1]
    for row in range(len(boxes) - 1, -1, -1):
        start[layers[row]] -= 1
        store(slots, start[layers[row]], row, box_of_row(boxes, row, slots))


@kernel
def find_pairs(slots: Slots, start: Array, masks: Array, sink: Sink) -> None:
    for a in range(len(masks)):
        for b in range(a, len(masks)):
            if not masks[a] >> b & 1:
                continue
            # The inner loop is the quick one, so it gets the longer list.
            short, long = a, b
            if start[a + 1] - start[a] > start[b + 1] - start[b]:
                short, long = b, a
            for slot in range(start[short], start[short + 1]):
                first = slot + 1 if a == b else start[long]
                box = box_in_slot(slots, slot)
                scan(slots, first, start[long + 1], slots.rows[slot], box, 0, sink)


@inline
def includes_layer(masks: Array, query_layers: Array, question: int, layer: int) -> bool:
    return len(query_layers) == 0 or masks[query_layers[question]] >> layer & 1 == 1


@kernel
def find_hits(slots: Slots, start: Array, masks: Array, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        box = box_of_row(probes, probe, slots)
        for layer in range(len(masks)):
            if includes_layer(masks, sink.asking_layers, probe, layer):
                scan(slots, start[layer], start[layer + 1], probe, box, 0, sink)


@kernel
def find_closest(slots: Slots, start: Array, masks: Array, closest: Closest) -> None:
    for question in range(len(closest.lines)):
        begin_question(closest, question, slots)
        for layer in range(len(masks)):
            if includes_layer(masks, closest.asking_layers, question, layer):
                scan_closest(slots, start[layer], start[layer + 1], closest, question)


class LayerLists(Walking):
    """One list per layer; layers that do not collide are never visited."""

    def __init__(self) -> None:
        super().__init__()
        self._start = np.zeros(MAX_LAYERS + 1, np.int64)

    def build(self, frame: Frame) -> None:
        self._partners = self.masks if len(self.masks) else masks_of(frame.collides.tobytes())
        slots = self.reserve(self.n, frame.boxes)
        sort_into_lists(frame.boxes, frame.layers, len(self._partners), self._start, slots)

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.slots, self._start, self._partners, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.slots, self._start, self._partners, probes, sink)

    def walk(self, closest: Closest) -> None:
        find_closest(self.slots, self._start, self._partners, closest)

    def insertions(self) -> int:
        return 0

    def build_visits(self) -> int:
        """Each object is visited once, to find its list."""
        return self.n

    def counters(self) -> dict[str, float]:
        used = np.flatnonzero(np.diff(self._start[: len(self._partners) + 1]))
        collides = self._partners[used, None] >> used & 1
        return super().counters() | {"layer_pairs": int(np.triu(collides).sum())}
