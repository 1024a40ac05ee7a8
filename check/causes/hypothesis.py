"""A suspected cause of a fault, and the controlled experiment that confirms it.

Each hypothesis comes with *controls*, which are the failing case without the suspected cause. It is
confirmed only if they all pass, and if the fault could have shown in them. So two boxes at fault
must still overlap, or still be apart. A question must have the same right answer, and the wrong
answer must still be wrong.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...core.frame import Array, Frame, first_bad_box, periods_of, with_parts
from ...harness.verify import geometry
from ...harness.workloads.kinds.circles import CirclesWorkload, circles_of, graze, measure
from ...harness.workloads.kinds.pairs import PairsWorkload
from ...harness.workloads.step import Step, replaced
from ..cases.case import Case, Failure, PlayResult, all_boxes, mapped
from ..trials.jobs import Judge
from ..trials.tester import Tester


class Hypothesis(NamedTuple):
    cause: str
    controls: Sequence[Case] = ()
    # Whether the controls must have the same right answer. With a different k, for example, they
    # cannot.
    keeps_answer: bool = True
    # These cases share the controls' side effects but keep the suspected cause, so they must still
    # fail.
    still_failing: Sequence[Case] = ()


class FailingCase:
    """A shrunk case, the boxes at fault in its last frame, and the means to play variants of it."""

    def __init__(
        self, tester: Tester, case: Case, failure: Failure, play: Callable[[Case], PlayResult]
    ) -> None:
        self.tester, self.case, self.failure, self.play = tester, case, failure, play
        self.frame, workload, difference = case[-1].frame, failure.workload, failure.difference
        # This is the workload at fault, if it is one that asks questions.
        self.question_workload = workload if workload and workload.input_names else None
        blames_rows = difference is not None and difference.kind != "invalid" and difference.rows
        self.rows = list(difference.rows if difference and blames_rows else range(len(self.frame)))
        self.is_pair = (
            bool(blames_rows) and len(self.rows) == 2 and isinstance(workload, PairsWorkload)
        )
        self.is_of_circles = bool(blames_rows) and isinstance(workload, CirclesWorkload)
        self.boxes = self.frame.boxes[self.rows].astype(np.float64)

    def confirmed(
        self, hypotheses: Iterable[Hypothesis], max_count: int | None = None
    ) -> list[str]:
        """Returns the causes that their experiments confirm, and stops at `max_count` of them."""
        return [each.cause for each in islice(filter(self._confirms, hypotheses), max_count)]

    def _confirms(self, hypothesis: Hypothesis) -> bool:
        for control in hypothesis.controls:
            if hypothesis.keeps_answer and not self.could_fail(control):
                return False
            if self.play(control).failure:
                return False
        return all(self.play(case).failure for case in hypothesis.still_failing)

    def could_fail(self, control: Case) -> bool:
        if first_bad_box(all_boxes(control)) or not self.tester.allows(control):
            return False
        frame = control[-1].frame
        if self.question_workload and np.array_equal(frame.ids, self.frame.ids):
            return self.judge(control[-1]) == self.judge(self.case[-1])
        pair = frame.boxes[np.isin(frame.ids, self.frame.ids[self.rows])]
        if self.is_of_circles and len(pair) == 2:
            original = self.frame.boxes[self.rows]
            return _circles_touch(frame, pair) == _circles_touch(self.frame, original)
        if not self.is_pair or len(pair) != 2:
            return True
        return _boxes_overlap(frame, pair) == _boxes_overlap(self.frame, self.boxes)

    def judge(self, step: Step) -> tuple[list[int], str | None]:
        """Returns the rows of the step's right answer, and the kind of fault in the saved answer.

        The saved answer is the one that the strategy gave in the failing case.
        """
        assert self.question_workload
        rows, fault = self.tester.workers.run_trusted(
            Judge(self.question_workload, step, self.failure.answer)
        )
        return rows, fault and fault.kind

    def with_boxes(self, boxes: Array) -> Case:
        """Returns the case with `boxes` in place of the boxes at fault."""
        changed = self.frame.boxes.copy()
        with np.errstate(over="ignore"):
            changed[self.rows] = boxes
        return [*self.case[:-1], replaced(self.case[-1], boxes=changed)]

    def translated(self, by: Array | float) -> Case:
        shift = np.tile(np.broadcast_to(by, self.frame.dims), 2)
        return mapped(self.case, lambda boxes: boxes + shift)


def overlap_depths(boxes: Array) -> Array:
    """Returns how far all the boxes overlap on each axis. A gap is negative."""
    low, high = np.hsplit(boxes.astype(np.float64), 2)
    return high.min(axis=0) - low.max(axis=0)


def _boxes_overlap(frame: Frame, pair: Array) -> bool | None:
    """Whether two boxes overlap, the shortest way round. Returns None if rounding may decide it."""
    if not any(frame.wrap):
        return bool(overlap_depths(pair).min() >= 0)
    first, second = pair[:1], pair[1:]
    if geometry.graze_across_seam(frame, first, second)[0]:
        return None
    second = geometry.nearest_copies(second, geometry.centres(first), periods_of(frame))
    return bool(geometry.gaps(first, second).max() <= 0)


def _circles_touch(frame: Frame, pair: Array) -> bool | None:
    """Whether the circles of two boxes touch. Returns None if rounding may decide it."""
    both = np.array([[0, 1]])
    if graze(with_parts(frame, boxes=pair), both)[0]:
        return None
    return bool(np.less_equal(*measure(circles_of(pair), both, periods_of(frame))))
