"""Find every pair of boxes that overlap."""

from ....core import Frame
from ...verify.compare import Difference
from ..player import Player
from ..step import Step
from ..wording import Wording
from ..workload import Answer, Expected, Workload
from .overlaps import compare_overlaps, describe_overlaps


class PairsWorkload(Workload):
    name = "pairs"
    wording = Wording(
        "pairs", in_a_game="for a, b in space.pairs(): ...", describe=describe_overlaps
    )

    def ask(self, player: Player, step: Step) -> Answer:
        return (player.index.pairs(),)

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.reference import true_pairs

        return (true_pairs(step.frame),)

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        return compare_overlaps(answer, expected, of_probes=False)
