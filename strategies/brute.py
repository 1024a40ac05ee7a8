"""Test every box against every other.

The idea: none. Each box is tested against all that follow it, eight at a time.

The cost: n(n-1)/2 tests, whatever the scene, and nothing to build. It runs straight through
memory and hardly branches, so it wins up to a few hundred objects.

What defeats it: many objects. Ten times as many take a hundred times as long.
"""

from ..core import Frame
from .kernel.closest import Closest, begin_question, scan_closest
from .kernel.compiled import Walking
from .kernel.jit import Array, kernel
from .kernel.slots import Sink, Slots, box_in_slot, box_of_row, scan, store


@kernel
def copy_boxes(boxes: Array, slots: Slots) -> None:
    for row in range(len(boxes)):
        store(slots, row, row, box_of_row(boxes, row, slots))


@kernel
def find_pairs(slots: Slots, n: int, sink: Sink) -> None:
    for row in range(n):
        scan(slots, row + 1, n, row, box_in_slot(slots, row), 0, sink)


@kernel
def find_hits(slots: Slots, n: int, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        scan(slots, 0, n, probe, box_of_row(probes, probe, slots), 0, sink)


@kernel
def find_closest(slots: Slots, n: int, closest: Closest) -> None:
    for question in range(len(closest.lines)):
        begin_question(closest, question, slots)
        scan_closest(slots, 0, n, closest, question)


class Brute(Walking):
    """Every pair: the O(n²) baseline."""

    def build(self, frame: Frame) -> None:
        copy_boxes(frame.boxes, self.reserve(self.n, frame.boxes))

    def insertions(self) -> int:
        return 0

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.slots, self.n, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.slots, self.n, probes, sink)

    def walk(self, closest: Closest) -> None:
        find_closest(self.slots, self.n, closest)
