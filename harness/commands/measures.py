"""The properties of one frame, or of two in a row, that `cbench inspect` reports."""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ...core.frame import Array, periods_of
from ...core.matching import matching_rows

_MAX_CHANCE = 0.6  # Split lines count down to the depth where this share would straddle by chance.
_MAX_DEPTH = 20


class FrameChanges(NamedTuple):
    stayed: int = 0
    moved: int = 0
    distance: float = 0  # This is the sum over the objects that moved.
    came_or_went: int = 0


def changes_between(before: Frame, now: Frame) -> FrameChanges:
    old, new = matching_rows(before.ids, now.ids)
    was, boxes = before.boxes[old].astype(np.float64), now.boxes[new]
    moved = (was != boxes).any(axis=1)
    low, high = np.hsplit(boxes[moved] / 4 - was[moved] / 4, 2)
    half_steps, half_periods = low + high, periods_of(now) / 2
    for axis in np.flatnonzero(half_periods):  # An object goes the shortest way round.
        laps = np.rint(half_steps[:, axis] / half_periods[axis])
        half_steps[:, axis] -= laps * half_periods[axis]
    distance = 2 * float(np.hypot.reduce(half_steps.clip(-1e290, 1e290), axis=1).sum())
    return FrameChanges(len(new), int(moved.sum()), distance, len(before) + len(now) - 2 * len(new))


def _in_world_units(frame: Frame) -> tuple[Array, Array] | None:
    """The boxes' corners, where the world, or else the box around them, runs from 0 to 1."""
    low, high = np.hsplit(frame.boxes.astype(np.float64) / 2, 2)
    start, end = low.min(axis=0), high.max(axis=0)
    if frame.world is not None:
        start, end = np.split(frame.world / 2, 2)
    if not (end > start).all():
        return None
    with np.errstate(over="ignore"):
        low, high = ((np.array([low, high]) - start) / (end - start)).clip(-1e9, 1e9)
    return low, high


def coverage(frame: Frame) -> float | None:
    corners = _in_world_units(frame)
    return None if corners is None else float((corners[1] - corners[0]).prod(axis=1).sum())


def straddling_share(frame: Frame) -> float | None:
    """The share of boxes on a quadtree's split lines, beyond those that lie there by chance."""
    if (corners := _in_world_units(frame)) is None:
        return None
    (low, high), share = corners, None
    for depth in range(1, _MAX_DEPTH):
        cells = 2**depth
        chance = 1 - (1 - (high - low) * (cells - 1)).clip(0).prod(axis=1).mean()
        if chance > _MAX_CHANCE:
            break
        first, last = (np.floor(each * cells).clip(0, cells - 1) for each in (low, high))
        share = max(((first != last).any(axis=1).mean() - chance) / (1 - chance), 0)
    return None if share is None else float(share)


_BOXES_PER_CELL = 8


def clustering(frame: Frame) -> float | None:
    """Morisita's index: how much likelier two boxes are to share a cell than if evenly spread."""
    n, dims = len(frame), frame.dims
    if n < 2 * _BOXES_PER_CELL:
        return None
    # All coordinates are halved, so that their differences cannot overflow.
    centres = frame.boxes[:, :dims].astype(np.float64) / 4 + frame.boxes[:, dims:] / 4
    if frame.world is not None:
        periods = periods_of(frame) / 2
        for axis in np.flatnonzero(periods):
            start = frame.world[axis] / 2
            centres[:, axis] = start + (centres[:, axis] - start) % periods[axis]
    low, high = centres.min(axis=0), centres.max(axis=0)
    if frame.world is not None:
        low, high = (
            np.minimum(low, frame.world[:dims] / 2),
            np.maximum(high, frame.world[dims:] / 2),
        )
    has_extent = high > low
    if not has_extent.any():
        return None
    cells_per_axis = max(round((n / _BOXES_PER_CELL) ** (1 / has_extent.sum())), 2)
    shares = (centres - low)[:, has_extent] / (high - low)[has_extent]
    coordinates = np.minimum(shares * cells_per_axis, cells_per_axis - 1).astype(np.int64)
    cells = coordinates @ cells_per_axis ** np.arange(has_extent.sum())
    occupancy = np.bincount(cells).astype(float)
    return float(
        cells_per_axis ** has_extent.sum() * (occupancy * (occupancy - 1)).sum() / (n * (n - 1))
    )
