"""Hypotheses about how many objects or questions a fault needs."""

from collections.abc import Iterator

import numpy as np

from ...core.frame import Frame
from ...core.text import plural
from ...harness.workloads.kinds.pairs import PairsWorkload
from ...harness.workloads.step import Step, with_rows
from ...harness.workloads.workload import question_count
from ..cases.case import (
    all_ids,
    first_rows,
    max_objects,
    with_objects,
    with_questions,
)
from ..shrinking.shrink import FEW
from ..shrinking.threshold import round_number_between
from .hypothesis import FailingCase, Hypothesis


def emptiness(fault: FailingCase) -> Iterator[Hypothesis]:
    frame, corners = fault.frame, np.repeat([[10, 20], [15, 25]], fault.frame.dims, axis=1)
    if fault.tester.capabilities.points:
        corners = np.tile(corners[:, : frame.dims], 2)
    two = Step(Frame(corners.astype(frame.boxes.dtype)), fault.case[-1].inputs)
    cause = "there is only one box" if len(frame) else "the frame is empty"
    yield Hypothesis(cause, [fault.tester.conformed([*fault.case[:-1], two])])


def other_objects(fault: FailingCase) -> Iterator[Hypothesis]:
    others = len(all_ids(fault.case)) - 2
    if fault.is_pair and others:
        yield Hypothesis(
            f"the pair passes without the {plural(others, 'other object')}",
            [with_objects(fault.case, fault.frame.ids[fault.rows])],
        )


def question_limit(fault: FailingCase) -> Iterator[Hypothesis]:
    if (
        not fault.question_workload
        or (count := question_count(fault.question_workload, fault.case[-1])) <= FEW // 4
    ):
        return
    cause = f"it takes {count:,} questions, and passes without the first or the last of them"
    if limit := round_number_between(count - 2, count):
        cause += f": is {limit} the limit of a counter or a buffer?"
    parts = slice(1, None), slice(None, -1)
    controls = [with_questions(fault.case, fault.question_workload, kept) for kept in parts]
    yield Hypothesis(cause, controls, keeps_answer=False)


def measure_object_limit(fault: FailingCase) -> tuple[list[str], int | None]:
    """Returns the likely causes and the count, if many objects fail and one fewer passes."""
    case = fault.case
    if (count := max_objects(case)) <= FEW // 4:
        return [], None
    fewer = fault.play(first_rows(case, count - 1))
    if fewer.failure:
        return [], None
    others = np.setdiff1d(np.arange(count), fault.rows)
    if count - 1 in fault.rows and len(others) and len(case) == 1:
        # Dropping the last row removed a box at fault, so the case must also pass when a different
        # box is dropped.
        without_another = with_rows(case[0], np.arange(count) != others[-1])
        if fault.play([without_another]).failure:
            return [], None
    cause = f"it fails with {count:,} objects, and passes with the first {count - 1:,} of them"
    if limit := round_number_between(count - 3, count):
        return [f"{cause}: is {limit} the limit of a row's type, an array or a key?"], count
    workload, causes = fault.failure.workload or PairsWorkload, [cause]
    before = fewer.most_found.get(workload.name, 0)
    after = fault.play(case).most_found.get(workload.name, 0)
    if limit := round_number_between(before, after):
        causes.append(
            f"that takes the {workload.wording.found} from {before:,} to {after:,}: is {limit} "
            "the size of a buffer?"
        )
    return causes, count
