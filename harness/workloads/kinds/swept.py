"""The pairs that touch at any time between two frames, and when. This catches tunnelling."""

from collections.abc import Callable

import numpy as np

from ....core import Capabilities, Frame
from ....core.frame import Array
from ....scenarios.scene import Scene, require_identities
from ...verify.compare import Difference, to_pairs
from ..player import Player
from ..step import Arrays, Step
from ..wording import Description, Wording, name_of_row
from ..workload import Answer, Expected, Workload


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    both = " and ".join(name_of_row(step, row, names) for row in difference.rows)
    words = {
        "missed": "missed boxes {}, which touch since the frame before",
        "extra": "reported boxes {}, which never touch since the frame before",
        "repeated": "repeated the pair of boxes {}",
        "inexact": "gave boxes {} a first touch at {:.9g}, and not {:.9g}",
    }[difference.kind].format(both, *difference.values)
    return Description(words, words)


class SweptWorkload(Workload):
    name = "swept"
    wording = Wording("pairs", in_a_game="for a, b, t in space.impacts(): ...", describe=_describe)
    sweeps, answer_arrays = True, 2

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if capabilities.pairs and capabilities.points:
            return "it holds only points, and a path is a box"
        return super().obstacle(capabilities, dims, dtype)

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        require_identities(scene, self.name)
        return super().input_generator(scene)

    def ask(self, player: Player, step: Step) -> Answer:
        return player.index.swept_pairs()

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.motion import true_impacts

        return true_impacts(step.frame, previous)

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        (pairs, times), (true_keys, spans) = answer, expected.answer
        keys = pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
        order = np.argsort(keys)
        keys, times = keys[order], times[order]
        first, earliest, latest, sure = spans.reshape(-1, 4).T
        faults = (
            {}
            if np.array_equal(keys, true_keys)
            else {
                "missed": np.setdiff1d(true_keys[sure > 0], keys),
                "extra": np.setdiff1d(keys, true_keys),
                "repeated": keys[1:][keys[1:] == keys[:-1]],
            }
        )
        for kind, fault_keys in faults.items():
            if len(fault_keys):
                return Difference(
                    kind, tuple(to_pairs(fault_keys)[0].tolist()), count=len(fault_keys)
                )
        indices = np.searchsorted(true_keys, keys)
        if (inexact := ~((earliest[indices] <= times) & (times <= latest[indices]))).any():
            index = inexact.argmax()
            values = times.item(index), first.item(indices[index])
            return Difference("inexact", tuple(to_pairs(keys)[index].tolist()), values=values)
        return None
