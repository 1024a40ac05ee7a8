"""Fits a case to a strategy's flags and declarations, so that it gets only input it accepts."""

import numpy as np

from ...core import Capabilities
from ...core.frame import Array, with_parts
from ...harness.workloads.step import Step, arrays_of, coordinates_of, replaced
from ..cases.case import Case, as_points, wraps
from ..cases.question_generator import clamped
from ..cases.worlds import span_of


def conformed(case: Case, capabilities: Capabilities, world: Array | None) -> Case:
    """A case that already conforms is unchanged. If the world wraps, boxes may cross its sides."""
    bounds = None if wraps(case) else world
    if capabilities.points:
        case = as_points(case)
    if world is not None:
        case = [Step(with_parts(s.frame, world=world), s.inputs) for s in case]
    if bounds is not None:
        case = [_clipped(step, bounds) for step in case]
    if capabilities.positive:
        case = [_with_sizes(step, bounds) for step in case]
    return case


def are_equal(case: Case, other: Case) -> bool:
    return all(
        a.keys() == b.keys() and all(np.array_equal(a[name], b[name]) for name in a)
        for a, b in zip(map(arrays_of, case), map(arrays_of, other), strict=True)
    )


def _clipped(step: Step, world: Array) -> Step:
    changed = {}
    for name, shapes in coordinates_of(step).items():
        low, high = np.tile(world.reshape(2, -1), shapes.shape[1] // step.frame.dims)
        if ((shapes < low) | (shapes > high)).any():
            changed[name] = clamped(shapes, world, shapes.dtype)
    return replaced(step, **changed) if changed else step


def _with_sizes(step: Step, world: Array | None) -> Step:
    shapes = coordinates_of(step)
    names = shapes.keys() & {"boxes", "probes"}
    return replaced(step, **{name: _thickened(shapes[name], world) for name in names})


def _thickened(boxes: Array, world: Array | None) -> Array:
    """A flat box grows upward, or downward where it lies on the world's far side."""
    low, high = np.hsplit(boxes, 2)
    if not (is_flat := low == high).any():
        return boxes
    size = 1.0 if world is None else min(1.0, 2.0 ** np.floor(np.log2(span_of(world).min() / 64)))
    with np.errstate(over="ignore"):
        growth = np.maximum(size, 4 * np.finfo(boxes.dtype).eps * np.abs(low))
        above, below = (clamped(low + sign * growth, world, boxes.dtype) for sign in (1, -1))
    has_room = above > low
    return np.hstack(
        [np.where(is_flat & ~has_room, below, low), np.where(is_flat & has_room, above, high)]
    )
