"""The contacts that began and that ended in each frame, by id."""

from collections.abc import Callable

import numpy as np

from ....core import Frame
from ....core.frame import Array, with_parts
from ....core.strategy import Capabilities
from ....scenarios.scene import Scene, require_identities
from ...verify import geometry
from ...verify.compare import Difference, to_pairs
from ..player import Player
from ..step import Arrays, Step
from ..wording import Description, Wording
from ..workload import Answer, Expected, Workload


def _without(pairs: Array, others: Array) -> Array:
    """Returns the pairs of ids that are not in `others`, sorted. `pairs` must have no repeats."""
    both = np.concatenate([pairs, others, others])
    both = both[np.lexsort(both.T[::-1])]
    differs = np.concatenate([[True], (both[1:] != both[:-1]).any(axis=1), [True]])
    return both[differs[:-1] & differs[1:]] if len(both) else both


def _contacts(frame: Frame | None) -> Array:
    from ...verify.reference import true_pairs

    if frame is None:
        return np.empty((0, 2), np.int64)
    return np.sort(frame.ids[to_pairs(true_pairs(frame))], axis=1)


def _grazes(frame: Frame | None) -> Array:
    """Returns the pairs of ids whose contact depends on how a move across the seam rounds."""
    from ...verify.reference import true_pairs

    if frame is None or not any(frame.wrap):
        return np.empty((0, 2), np.int64)
    pairs = to_pairs(true_pairs(with_parts(frame, boxes=geometry.widened(frame, frame.boxes))))
    grazed = geometry.graze_across_seam(frame, *frame.boxes[pairs.T])
    return np.sort(frame.ids[pairs[grazed]], axis=1)


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    ended, *ids = map(int, difference.values)
    both = " and ".join(str(each if names is None else names[each]) for each in ids)
    verb = "wrongly reported" if difference.kind == "extra" else difference.kind
    words = f"{verb} the {'end' if ended else 'beginning'} of the contact of boxes {both}"
    return Description(words, words)


class EventsWorkload(Workload):
    name, answer_arrays, reference_extras = "events", 2, 1
    wording = Wording(
        "events", in_a_game="began, ended = space.began(), space.ended()", describe=_describe
    )

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if not capabilities.touching:
            return (
                "it takes boxes that only touch to be apart, so its contacts begin at other times"
            )
        if capabilities.rounding:
            return "it may miss contacts within rounding error, so they begin at other times"
        return super().obstacle(capabilities, dims, dtype)

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        require_identities(scene, self.name)
        return super().input_generator(scene)

    def ask(self, player: Player, step: Step) -> Answer:
        return player.log.advance(player.index.pairs(), step.frame.ids)[1:]

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        """Returns the contacts that began, those that ended, and those that may go either way."""
        now, before = _contacts(step.frame), _contacts(previous)
        ambiguous = np.concatenate([_grazes(step.frame), _grazes(previous)])
        return _without(now, before), _without(before, now), ambiguous

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        *references, ambiguous = expected.answer
        for ended, (found, reference) in enumerate(zip(answer, references, strict=True)):
            if np.array_equal(found := found[np.lexsort(found.T[::-1])], reference):
                continue
            faults = {
                "repeated": found[1:][(found[1:] == found[:-1]).all(axis=1)],
                "missed": _without(reference, np.concatenate([found, ambiguous])),
                "extra": _without(found, np.concatenate([reference, ambiguous])),
            }
            for kind, pairs in faults.items():
                if len(pairs):
                    values = ended, *pairs[0].tolist()
                    return Difference(kind, (), count=len(pairs), values=values)
        return None

    def count(self, answer: Answer) -> int:
        return len(answer[0]) + len(answer[1])
