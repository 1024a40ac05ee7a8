"""Hypotheses about the one question that is left in a failing case."""

from collections.abc import Callable, Iterator

import numpy as np

from ...core.frame import Array
from ...harness.verify import geometry
from ...harness.workloads.step import replaced
from ...harness.workloads.workload import question_count
from ..cases.case import (
    Case,
    all_boxes,
    mapped,
)
from ..shrinking.threshold import round_number_between
from .hypothesis import FailingCase, Hypothesis

_NUDGES = 16


def hypotheses(fault: FailingCase) -> Iterator[Hypothesis]:
    """Yields hypotheses about the question, from the most specific to the most general."""
    workload = fault.question_workload
    if workload and workload.name in _BY_WORKLOAD and question_count(workload, fault.case[-1]) == 1:
        yield from _BY_WORKLOAD[workload.name](fault.case)


def grazing(fault: FailingCase) -> Iterator[Hypothesis]:
    sides = np.subtract(*np.hsplit(fault.boxes, 2)[::-1])
    if not fault.question_workload or fault.question_workload.name == "nearest":
        return
    if fault.failure.kind != "missed" or not sides.all():
        return
    outward = np.hstack([-sides, sides])
    smaller = fault.with_boxes(fault.boxes - outward / 1024)[-1]
    if fault.judge(smaller)[0] != fault.judge(fault.case[-1])[0]:
        yield Hypothesis(
            "the box is only grazed, and passes when it is larger: is there a < for a <=, or "
            "a step that rounds, such as multiplying by 1 / d in place of dividing?",
            [fault.with_boxes(fault.boxes + outward / 8)],
        )


def measure_rounding(fault: FailingCase) -> list[str]:
    """Tests for a rounding fault, by moving inexact numbers a few units in the last place."""
    values = np.unique(all_boxes(fault.case))
    # Exact values may lie on the lines of a grid, so they are not moved.
    is_inexact = values * 64 % 1 != 0
    if not fault.question_workload or not is_inexact.any():
        return []
    max_shift = 64 * float(np.finfo(fault.frame.boxes.dtype).eps * np.abs(values).max())
    shifts = np.random.default_rng(0).uniform(-max_shift, max_shift, (_NUDGES, len(values)))
    controls = []
    for moved in np.where(is_inexact, values + shifts, values):
        control = mapped(fault.case, lambda b, moved=moved: moved[np.searchsorted(values, b)])
        if fault.could_fail(control):
            controls.append(control)
    passed = sum(not fault.play(control).failure for control in controls)
    if not passed:
        return []
    return [
        f"it passes {passed} of {len(controls)} times when the decimals change by less "
        f"than {max_shift:.0e}: is one value computed in two ways that round differently?"
    ]


def _with_inputs(case: Case, **inputs: Array) -> Case:
    """Returns the case with a different question in its last step."""
    return [*case[:-1], replaced(case[-1], **inputs)]


def _ray_hypotheses(case: Case) -> Iterator[Hypothesis]:
    step = case[-1]
    starts, ends, boxes = step.inputs["ray_starts"], step.inputs["ray_ends"], step.frame.boxes
    direction, (low, high) = ends - starts, np.hsplit(boxes, 2)
    is_constant = direction == 0
    length = np.abs(direction).max() or np.ptp(boxes, axis=0).max(initial=0) or 1

    def ray(start: Array, end: Array) -> Case:
        return _with_inputs(
            case, ray_starts=start.astype(starts.dtype), ray_ends=end.astype(ends.dtype)
        )

    if (np.signbit([starts, ends]) & (np.array([starts, ends]) == 0)).any():
        cause = "a zero in the ray is negative, and it passes with a positive one"
        yield Hypothesis(cause, [ray(starts + 0.0, ends + 0.0)])
    on_face = is_constant & ((starts == low) | (starts == high)) & (low < high)
    for row in np.flatnonzero(on_face.any(axis=1))[:1]:
        middle = np.where(on_face[row], low[row] / 2 + high[row] / 2, starts)
        yield Hypothesis(
            "the ray runs along a face, and passes when it runs through the box: does 0 "
            "times infinity give NaN?",
            [ray(middle, middle + direction)],
        )
    if is_constant.all():
        controls = [ray(starts, ends + sign * length / 64) for sign in (1, -1)]
        yield Hypothesis("the ray has no length, and passes when it has some", controls)
        return
    if is_constant.any():
        # The ray turns about the point nearest to a box, so that it still hits what it hit.
        centre = (low / 2 + high / 2)[:1] if len(boxes) else starts
        pivot = (((centre - starts) * direction).sum() / (direction * direction).sum()).clip(0, 1)
        tilts = [sign * np.where(is_constant, length / 64, 0) for sign in (1, -1)]
        controls = [ray(starts - pivot * tilt, ends + (1 - pivot) * tilt) for tilt in tilts]
        yield Hypothesis("the ray is parallel to an axis, and passes when it is tilted", controls)
    beyond = direction * 2 * max(np.ptp(boxes) if len(boxes) else 0, length) / length
    earlier, further = ray(starts - beyond, ends), ray(starts, ends + beyond)
    starts_in, ends_in = ((geometry.distances(each, boxes) == 0).any() for each in (starts, ends))
    if starts_in:
        cause = "the ray starts in or on a box, and passes when it starts outside"
        yield Hypothesis(cause, [earlier], still_failing=[further])
    if ends_in:
        cause = "the ray ends in or on a box, and passes when it goes on beyond"
        yield Hypothesis(cause, [further], still_failing=[earlier])
    else:
        place = ", ".join(f"{value:g}" for value in ends[0])
        yield Hypothesis(
            f"it passes when the ray ends a little before or after ({place}): is that on the "
            "edge or the corner of a cell?",
            [
                ray(starts, ends + direction * fraction)
                for fraction in (-1 / 61, -1 / 127, 1 / 131, 1 / 67)
            ],
        )


def _nearest_hypotheses(case: Case) -> Iterator[Hypothesis]:
    step = case[-1]
    k, count = step.inputs["nearest_k"], len(step.frame)
    if 0 < count < k[0]:
        cause = "k is above the number of boxes, and it passes when it is not"
        yield Hypothesis(cause, [_with_inputs(case, nearest_k=0 * k + count)], keeps_answer=False)
    elif limit := round_number_between(k[0] - 1, k[0]):
        cause = f"it fails with k = {k[0]:,}, and passes with one less: is {limit} a limit?"
        yield Hypothesis(cause, [_with_inputs(case, nearest_k=k - 1)], keeps_answer=False)


def _within_hypotheses(case: Case) -> Iterator[Hypothesis]:
    step = case[-1]
    radii = step.inputs["within_radii"]
    if (geometry.distances(step.inputs["within_points"], step.frame.boxes) == radii).any():
        cause = "a box lies exactly at the radius, and it passes when that is a little longer"
        yield Hypothesis(
            cause,
            [
                _with_inputs(
                    case, within_radii=np.where(radii, radii * 1.01, 0.01).astype(radii.dtype)
                )
            ],
        )


def _probe_hypotheses(case: Case) -> Iterator[Hypothesis]:
    step = case[-1]
    probes = step.inputs["probes"]
    flat = np.tile(np.equal(*np.hsplit(probes, 2)), 2)
    if flat.any():
        size = np.ptp(np.vstack([probes, step.frame.boxes]), axis=0).max() / 64 or 1
        growths = [np.repeat(growth, step.frame.dims) for growth in ((-size, 0), (0, size))]
        controls = [
            _with_inputs(case, probes=(probes + flat * growth).astype(probes.dtype))
            for growth in growths
        ]
        yield Hypothesis("the probe has zero width, and passes when it has some", controls)


_BY_WORKLOAD: dict[str, Callable[[Case], Iterator[Hypothesis]]] = {
    "query": _probe_hypotheses,
    "raycast": _ray_hypotheses,
    "nearest": _nearest_hypotheses,
    "within": _within_hypotheses,
}
