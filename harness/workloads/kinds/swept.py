"""The pairs that touch at any time between two frames, and when: bullets through walls."""

import numpy as np

from ....core import Capabilities, Frame
from ....core.frame import Array
from ...verify import geometry
from ...verify.compare import Difference, to_pairs
from ..player import Player
from ..step import Step, replaced
from ..wording import Description, Wording, name_of_row
from ..workload import Answer, Wanted, Workload

ROUNDING = 1e-12  # Two boxes that touch for less than this share of a frame may be reported or not.


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    both = " and ".join(name_of_row(step, row, names) for row in difference.rows)
    words = {
        "missed": "missed boxes {}, which touch since the frame before",
        "extra": "reported boxes {}, which never touch since the frame before",
        "repeated": "repeated the pair of boxes {}",
        "inexact": "gave boxes {} a first touch at {:.9g}, and not {:.9g}",
    }[difference.kind].format(both, *difference.values)
    return Description(words, words)


class Swept(Workload):
    name = "swept"
    wording = Wording("pairs", in_a_game="for a, b, t in space.impacts(): ...", describe=_describe)
    sweeps, answer_arrays = True, 2

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if capabilities.pairs and capabilities.points:
            return "it holds only points, and a path is a box"
        return super().obstacle(capabilities, dims, dtype)

    def ask(self, player: Player, step: Step) -> Answer:
        return player.index.swept_pairs()

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        """Sorted keys, and for each the time of its first touch and that of its last."""
        from ...verify.reference import true_pairs

        frame = step.frame
        before, new = frame.boxes.astype(np.float64), np.ones(len(frame), bool)
        if previous is not None and previous.dims == frame.dims:
            _, old, own = np.intersect1d(previous.ids, frame.ids, return_indices=True)
            before[own], new[own] = previous.boxes[old], False
        corners = np.stack([before, frame.boxes])
        paths = np.hstack(
            [corners.min(axis=0)[:, : frame.dims], corners.max(axis=0)[:, frame.dims :]]
        )
        keys = true_pairs(replaced(step, boxes=paths).frame)
        a, b = to_pairs(keys).T
        now, late = (frame.boxes[a], frame.boxes[b]), (new[a] | new[b])[:, None]
        first, last = geometry.touch_times(
            (np.where(late, now[0], before[a]), np.where(late, now[1], before[b])), now
        )
        times = np.column_stack([np.where(late[:, 0] & (first == 0), 1, first), last])
        touch = first <= last + ROUNDING
        return keys[touch], times[touch]

    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        (pairs, times), (true_keys, spans) = answer, wanted.answer
        keys = pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]
        order = np.argsort(keys)
        keys, times = keys[order], times[order]
        first, last = spans.reshape(-1, 2).T
        sure = (last - first > ROUNDING) | (last == first)
        faults = (
            {}
            if np.array_equal(keys, true_keys)
            else {
                "missed": np.setdiff1d(true_keys[sure], keys),
                "extra": np.setdiff1d(keys, true_keys),
                "repeated": keys[1:][keys[1:] == keys[:-1]],
            }
        )
        for kind, own in faults.items():
            if len(own):
                return Difference(kind, tuple(to_pairs(own)[0].tolist()), count=len(own))
        right = first[np.searchsorted(true_keys, keys)]
        if (off := ~(np.abs(times - right) <= ROUNDING)).any():
            at = off.argmax()
            return Difference(
                "inexact", tuple(to_pairs(keys)[at].tolist()), values=(times[at], right[at])
            )
        return None
