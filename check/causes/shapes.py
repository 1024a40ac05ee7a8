"""Hypotheses about the sizes and places of the boxes at fault."""

from collections.abc import Iterator

import numpy as np

from ...core.frame import Array, periods_of
from ...harness.workloads.kinds.circles import circles_of, measure
from ...harness.workloads.step import replaced
from ...strategies.foreign.declarations import how_to_declare
from ..cases.case import (
    all_boxes,
    all_ids,
    mapped,
    within,
)
from .hypothesis import FailingCase, Hypothesis, overlap_depths

_LARGE_SIZE_RATIO = 8
# Moving a box by one of these keeps its place within a cell of most grids.
_WHOLE_CELLS = (960, 1000, 1024, 4096)


def circles(fault: FailingCase) -> Iterator[Hypothesis]:
    if not fault.is_of_circles:
        return
    centres, radii = circles_of(fault.boxes)
    distance, radius_sum = measure((centres, radii), np.array([[0, 1]]), periods_of(fault.frame))

    def with_radii(cause: str, radii: Array) -> Hypothesis:
        boxes = np.hstack([centres - radii[:, None], centres + radii[:, None]])
        return Hypothesis(cause, [fault.with_boxes(boxes)])

    if distance == radius_sum:
        yield with_radii(
            "the circles only touch, and pass when they overlap: is there a < for a <=?",
            radii + (radius_sum or 1) / 16,
        )
    yield with_radii(
        "a box is not square, and passes when it is: is its shortest side used?", radii
    )
    yield with_radii(
        "the radii differ, and pass when they are equal: is one radius used for both?",
        np.full(2, radii.mean()),
    )


def _sides_and_unit(boxes: Array) -> tuple[Array, float]:
    """Returns the boxes' side lengths, and the size of the smallest box that is not a point."""
    low, high = np.hsplit(boxes, 2)
    longest = (high - low).max(axis=1)
    return high - low, longest[longest > 0].min() if longest.any() else 1


def _coincidence(boxes: Array) -> str | None:
    if len(boxes) < 2 or (boxes != boxes[0]).any():
        return None
    kind = "boxes" if _sides_and_unit(boxes)[0].any() else "points"
    return f"the {len(boxes)} {kind} are coincident"


def shared_point(fault: FailingCase) -> Iterator[Hypothesis]:
    """Tests whether a crash or a hang comes from boxes that all share a point."""
    boxes = fault.boxes
    if len(boxes) < 2 or fault.failure.difference or overlap_depths(boxes).min() < 0:
        return
    sides, unit = _sides_and_unit(boxes)
    shared = _coincidence(boxes) or f"all {len(boxes)} boxes share a point"
    apart = boxes + np.arange(len(boxes))[:, None] * 1.5 * max(sides.max(), unit)
    yield Hypothesis(
        f"{shared}, and pass when moved apart: does a node split without end?",
        [fault.with_boxes(apart)],
    )


def extents(fault: FailingCase) -> Iterator[Hypothesis]:
    boxes, dims = fault.boxes, fault.frame.dims
    (sides, unit), outward = _sides_and_unit(boxes), np.repeat([-1, 1], dims)
    if fault.is_pair and (coincident := _coincidence(boxes)):
        yield Hypothesis(coincident, [fault.with_boxes(boxes + np.outer([0, unit / 4], outward))])
    if (flat := np.tile(sides == 0, 2)).any():
        directions = [outward]
        if fault.question_workload:
            # Growing on only one side keeps whatever lies on the other face there.
            directions += [np.minimum(outward, 0), np.maximum(outward, 0)]
        yield Hypothesis(
            "a box has zero width, and passes when it has some",
            [fault.with_boxes(boxes + flat * direction * unit / 4) for direction in directions],
        )
    longest = sides.max(axis=1)
    if (
        fault.is_pair
        and len(fault.frame) == 2
        and longest.max() >= _LARGE_SIZE_RATIO * longest.min() > 0
    ):
        low, high = np.tile((boxes[longest.argmin()] + outward * unit).reshape(2, dims), 2)
        yield Hypothesis(
            f"one box is {longest.max() / longest.min():.3g} times as large as the other",
            [fault.with_boxes(boxes.clip(low, high))],
        )


def place(fault: FailingCase, bounds: Array | None) -> Iterator[Hypothesis]:
    dims, world, everything = fault.frame.dims, fault.frame.world, all_boxes(fault.case)
    low, high = everything[:, :dims].min(axis=0), everything[:, dims:].max(axis=0)
    if world is not None and not within(everything, world):
        wider = np.concatenate([np.minimum(low, world[:dims]), np.maximum(high, world[dims:])])
        yield Hypothesis(
            "a box lies outside the frame's world, which is only a hint",
            [[replaced(step, world=wider) for step in fault.case]],
        )
    if bounds is not None:
        return  # The other controls might leave the bounds from `--world`.
    if low.min() < 0:
        shifts = (k * np.ceil(-low.min() / k) for k in _WHOLE_CELLS)
        yield Hypothesis(
            "they pass when moved to where no coordinate is negative",
            [fault.translated(np.where(low < 0, shift, 0)) for shift in shifts],
        )
    if low.any():
        away = np.where(low < 0, -1, 1)
        yield Hypothesis(
            "they pass when moved to the origin: if its bounds are fixed, give them as --world",
            [fault.translated(k - low) for k in (0, 7, 23)],
            still_failing=[fault.translated(away * k) for k in (7, 23, 1000)],
        )


def gap(fault: FailingCase) -> Iterator[Hypothesis]:
    boxes, dims, spec = fault.boxes, fault.frame.dims, fault.tester.spec
    axis = int(overlap_depths(boxes).argmin())
    depth, size = overlap_depths(boxes)[axis], _sides_and_unit(boxes)[0].max() or 1
    upper = int(boxes[:, axis].argmax())
    move_upper = np.zeros_like(boxes)
    move_upper[upper, [axis, dims + axis]] = 1
    if depth < 0:
        single = mapped(fault.case, lambda each: each.astype(np.float32))
        if overlap_depths(single[-1].frame.boxes[fault.rows]).min() >= 0:
            yield Hypothesis(
                f"float32 cannot see their gap: {how_to_declare(spec, 'dtypes', ['float32'])}",
                [fault.with_boxes(each) for each in _one_float32_apart(boxes, upper, axis)],
            )
        yield Hypothesis(
            f"they are {-depth:.2g} apart along {'xyz'[axis]}, and pass when further apart: is "
            "there a tolerance? If a superset is meant, "
            f"{how_to_declare(spec, 'candidates', True)}",
            [fault.with_boxes(boxes + move_upper * (2 * size - 8 * depth))],
        )
    elif depth < size / 1000:
        description = "they only touch"
        if depth:
            description = f"they overlap by only {depth:.2g} along {'xyz'[axis]}"
        yield Hypothesis(
            f"{description}, and pass when they overlap more",
            [fault.with_boxes(boxes - move_upper * size / 8)],
        )


def _one_float32_apart(pair: Array, upper: int, axis: int) -> tuple[Array, Array]:
    """Returns the pair with float32's smallest gap: once in place, and once at zero.

    At zero, that gap is tiny.
    """
    dims, single = pair.shape[1] // 2, pair.astype(np.float32)
    at_zero = single.copy()
    at_zero[:, [axis, dims + axis]] -= single[1 - upper, dims + axis]
    for boxes in (single, at_zero):
        boxes[upper, axis] = np.nextafter(boxes[1 - upper, dims + axis], np.float32(np.inf))
        boxes[upper, dims + axis] = max(boxes[upper, axis], boxes[upper, dims + axis])
    return single, at_zero


def direction(fault: FailingCase) -> Iterator[Hypothesis]:
    if fault.failure.kind != "missed" or fault.frame.dims != 2 or len(all_ids(fault.case)) != 2:
        return
    first, second = (fault.boxes[:, :2] + fault.boxes[:, 2:]) / 2
    if (offset := second - first).all():
        level = [fault.boxes - np.outer([0, 1], np.tile(offset * axis, 2)) for axis in np.eye(2)]
        yield Hypothesis(
            f"they lie diagonally, y {'falls' if offset.prod() < 0 else 'rises'} as x rises, and "
            "pass side by side: is a corner neighbour left out?",
            list(map(fault.with_boxes, level)),
        )
