"""Find every pair of boxes that overlap."""

from ...core import Frame
from .overlaps import Overlaps
from .step import Step
from .workload import Answer, Player


class Pairs(Overlaps):
    name = found = "pairs"
    in_a_game = "for a, b in space.pairs(): ..."

    @property
    def caption(self) -> str:
        return ""

    def flags(self) -> list[str]:
        return []

    def ask(self, player: Player, step: Step) -> Answer:
        return (player.index.pairs(),)

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ..verify.reference import true_pairs

        return (true_pairs(step.frame),)
