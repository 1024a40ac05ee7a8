"""Find every pair of boxes that overlap."""

from collections.abc import Iterator

from ...core import Frame, Strategy
from ...scenarios.scene import Scene
from .overlaps import Overlaps
from .step import Arrays, Step
from .workload import Answer


class Pairs(Overlaps):
    name = found = "pairs"

    @property
    def caption(self) -> str:
        return ""

    def flags(self) -> list[str]:
        return []

    def inputs(self, scene: Scene) -> Iterator[Step]:
        return (Step(frame, {}) for frame in scene.frames())

    def ask(self, strategy: Strategy, inputs: Arrays) -> Answer:
        return (strategy.pairs(),)

    def reference(self, frame: Frame, inputs: Arrays) -> Answer:
        from ..verify.reference import true_pairs

        return (true_pairs(frame),)

    def brute_force_tests(self, n: int) -> float:
        return n * (n - 1) / 2
