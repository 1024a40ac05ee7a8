"""The contacts that began and that ended in each frame, by id."""

import numpy as np

from ....core import Frame
from ....core.frame import Array
from ....core.strategy import Capabilities
from ...verify.compare import Difference, to_pairs
from ..player import Player
from ..step import Step
from ..wording import Description, Wording
from ..workload import Answer, Wanted, Workload


def _without(pairs: Array, others: Array) -> Array:
    """The pairs of ids that are not among the others, in order. Neither list may hold one twice."""
    both = np.concatenate([pairs, others, others])
    both = both[np.lexsort(both.T[::-1])]
    differs = np.concatenate([[True], (both[1:] != both[:-1]).any(axis=1), [True]])
    return both[differs[:-1] & differs[1:]] if len(both) else both


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    ended, *ids = map(int, difference.values)
    both = " and ".join(str(each if names is None else names[each]) for each in ids)
    verb = "wrongly reported" if difference.kind == "extra" else difference.kind
    words = f"{verb} the {'end' if ended else 'beginning'} of the contact of boxes {both}"
    return Description(words, words)


class Events(Workload):
    name, answer_arrays = "events", 2
    wording = Wording(
        "events", in_a_game="began, ended = space.began(), space.ended()", describe=_describe
    )

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if not capabilities.touching:
            return (
                "it takes boxes that only touch to be apart, so its contacts begin at other times"
            )
        return super().obstacle(capabilities, dims, dtype)

    def ask(self, player: Player, step: Step) -> Answer:
        return player.log.advance(player.index.pairs(), step.frame.ids)[1:]

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.reference import true_pairs

        now, before = (
            np.empty((0, 2), np.int64)
            if frame is None
            else np.sort(frame.ids[to_pairs(true_pairs(frame))], axis=1)
            for frame in (step.frame, previous)
        )
        return _without(now, before), _without(before, now)

    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        for ended, (found, right) in enumerate(zip(answer, wanted.answer, strict=True)):
            if np.array_equal(found := found[np.lexsort(found.T[::-1])], right):
                continue
            faults = {
                "repeated": found[1:][(found[1:] == found[:-1]).all(axis=1)],
                "missed": _without(right, found),
                "extra": _without(found, right),
            }
            kind, pairs = next(item for item in faults.items() if len(item[1]))
            return Difference(kind, (), count=len(pairs), values=(ended, *pairs[0].tolist()))
        return None

    def count(self, answer: Answer) -> int:
        return len(answer[0]) + len(answer[1])
