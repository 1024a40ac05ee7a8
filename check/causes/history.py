"""Hypotheses about what a strategy keeps from earlier frames, and about ids and layers."""

from collections.abc import Iterator

import numpy as np

from ...core.matching import matching_rows
from ...harness.workloads.step import replaced, with_rows
from ..cases.case import (
    all_ids,
)
from ..shrinking.shrink import FEW
from ..shrinking.threshold import round_number_between
from .hypothesis import FailingCase, Hypothesis


def kept_state(fault: FailingCase) -> Iterator[Hypothesis]:
    if len(fault.case) > 1:
        yield Hypothesis(
            "the last frame passes alone, so something that is kept from an earlier frame is at "
            "fault",
            [fault.case[-1:]],
        )


def changes(fault: FailingCase) -> Iterator[Hypothesis]:
    """Yields hypotheses for a fault that is already known to need its earlier frames."""
    *earlier, last = fault.case
    if len(earlier) > FEW // 4:
        cause = f"it fails after {len(fault.case):,} frames in a row, and passes with one fewer"
        if limit := round_number_between(len(earlier) - 1, len(fault.case)):
            cause += f": is {limit} the limit of a counter or a pool?"
        yield Hypothesis(cause, [fault.case[1:]])
        return
    before, now = earlier[-1].frame, last.frame
    old, new = matching_rows(before.ids, now.ids)
    shared, unmoved = now.ids[new], before.boxes.copy()
    unmoved[old] = now.boxes[new]
    moved = shared[(before.boxes[old] != now.boxes[new]).any(axis=1)]
    reordered = shared[old != new] if len(shared) == len(now) == len(before) else shared[:0]
    for verb, ids, control in [
        ("moved or changed size", moved, replaced(earlier[-1], boxes=unmoved)),
        ("changed row", reordered, with_rows(earlier[-1], old)),
        ("is gone", np.setdiff1d(before.ids, shared), with_rows(earlier[-1], np.sort(old))),
    ]:
        if len(ids):
            others = f", as with {len(ids) - 1} more" if len(ids) > 1 else ""
            yield Hypothesis(f"box {ids.min()} {verb}{others}", [[*earlier[:-1], control, last]])


def ids_and_layers(fault: FailingCase) -> Iterator[Hypothesis]:
    case, ids = fault.case, all_ids(fault.case)
    if not np.array_equal(ids, np.arange(len(ids))):
        yield Hypothesis(
            f"it passes with the ids 0, 1, 2..., and these run from {ids[0]:,} to {ids[-1]:,}",
            [[replaced(step, ids=np.searchsorted(ids, step.frame.ids)) for step in case]],
            keeps_answer=False,
        )
    if not all(step.frame.collides.all() for step in case):
        yield Hypothesis(
            "it passes when all layers collide",
            [[replaced(step, collides=np.ones_like(step.frame.collides)) for step in case]],
            keeps_answer=False,
        )
