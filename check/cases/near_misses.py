"""Boxes that miss or overlap by the least amount that their precision can express."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...core import Frame
from ...core.frame import Array, first_bad_box
from ...harness.workloads.step import Step, replaced
from .case import Case, within
from .worlds import WIDEST_SCREEN, span_of

# Each scale is the size of a box and its position.
ORDINARY = [(10, 100), (1, 0), (1, -1), (16, 512), (10, 10_000), (0.01, 1), (1e-6, 0), (1e-20, 0)]
HUGE = [(100, 1e6), (1e3, -1e9), (1e6, 0), (1e12, 1e12)]


def _next_to(values: Array, direction: Array | int) -> Array:
    """Returns the adjacent floats in `direction`.

    Next to 0 it returns a tiny normal number, since a subnormal one would vanish in any division.
    """
    moved = np.nextafter(
        values, (np.sign(direction) * np.finfo(values.dtype).max).astype(values.dtype)
    )
    return np.where(direction == 0, values, np.where(values == 0, direction * 1e-30, moved)).astype(
        values.dtype
    )


def around_one_box(
    dims: int, dtype: str, scales: Iterable[tuple[float, Any]], world: Array | None
) -> Iterator[Case]:
    """Yields a box with one neighbour, on each side of each axis, and in both orders of rows."""
    if world is not None:
        span = min(span_of(world).min(), WIDEST_SCREEN)
        scales = [(span / parts, (world[:dims] + world[dims:]) / 2) for parts in (8, 100, 10_000)]
    for (size, position), overlap in itertools.product(scales, (False, True)):
        box = (np.tile(np.broadcast_to(position, dims), 2) + np.repeat([0, size], dims)).astype(
            dtype
        )
        frames = []
        for axis, direction in itertools.product(range(dims), (1, -1)):
            near, far = (axis, dims + axis)[::direction]
            other = box.copy()
            other[near] = _next_to(box[far], -direction if overlap else direction)
            other[far] = box[far] + direction * size
            frames += [np.array([box, other]), np.array([other, box])]
        valid = [boxes for boxes in frames if not first_bad_box(boxes)]
        ids = np.arange(2 * len(valid)).reshape(-1, 2)
        if valid:
            yield [Step(Frame(b, i, world=world), {}) for b, i in zip(valid, ids, strict=True)]


def nudged(cases: Iterable[Case], world: Array | None, seed: int) -> Iterator[Case]:
    """Sides are moved by one unit in the last place, so that what touched misses or overlaps."""
    rng = np.random.default_rng(seed)

    def nudge(step: Step) -> Step:
        boxes = step.frame.boxes
        moved = _next_to(boxes, rng.choice([-1, 0, 1], boxes.shape))
        if world is not None:
            moved = np.where([[within(box[None], world)] for box in moved], moved, boxes)
        sides = np.sort(moved.reshape(len(boxes), 2, -1), axis=1)
        return replaced(step, boxes=sides.reshape(boxes.shape))

    return (list(map(nudge, case)) for case in cases)
