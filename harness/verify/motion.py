"""The right answer for boxes that move: which pairs touch between two frames, and when."""

import itertools
from typing import NamedTuple

import numpy as np

from ...core.frame import Array, Frame, periods_of, with_parts
from . import geometry
from .compare import to_pairs
from .reference import true_pairs

ROUNDING = 1e-12  # Two boxes that touch for less than this share of a frame may be reported or not.


class _Moves(NamedTuple):
    """Each array has a row for each object, or for one object of each pair."""

    before: Array
    now: Array
    # On each axis, whether it crossed the seam or reaches past it, so that its sides get rounded.
    rounded: Array


def true_impacts(frame: Frame, previous: Frame | None) -> tuple[Array, Array]:
    """The sorted keys of the pairs that may be reported, and four numbers for each.

    Those are the time of its first touch, the earliest and the latest time that may be given for
    that, and 1 if the pair must be reported.
    """
    moves, new = _moves(frame, previous)
    corners = np.stack([moves.before, moves.now])
    paths = np.hstack([corners.min(axis=0)[:, : frame.dims], corners.max(axis=0)[:, frame.dims :]])
    if any(frame.wrap):
        paths = geometry.widened(frame, paths)
    keys = true_pairs(with_parts(frame, boxes=paths))
    rows = to_pairs(keys).T
    late = new[rows[0]] | new[rows[1]]  # A new object exists only at the end of the frame.
    a, b = (
        _Moves(
            np.where(late[:, None], moves.now[own], moves.before[own]),
            moves.now[own],
            moves.rounded[own],
        )
        for own in rows
    )
    times = _round_the_world(frame, a, b) if any(frame.wrap) else _times(a, b)
    touch = np.isfinite(times[:, 1])
    times[late, :3] = 1, 1 - ROUNDING, 1 + ROUNDING
    return keys[touch], times[touch]


def _moves(frame: Frame, previous: Frame | None) -> tuple[_Moves, Array]:
    """And which objects are new. An object goes the shortest way round."""
    now = frame.boxes.astype(np.float64)
    before, new = now.copy(), np.ones(len(frame), bool)
    if previous is not None and previous.dims == frame.dims:
        _, old, own = np.intersect1d(previous.ids, frame.ids, return_indices=True)
        before[own], new[own] = previous.boxes[old], False
    if not any(frame.wrap):
        return _Moves(before, now, np.zeros((len(frame), frame.dims), bool)), new
    periods = periods_of(frame)
    laps = geometry.laps_between(geometry.centres(before), geometry.centres(now), periods)
    rounded = (laps != 0) | geometry.leave_world(frame, before) | geometry.leave_world(frame, now)
    return _Moves(geometry.shifted(before, laps, periods), now, rounded), new


def _times(a: _Moves, b: _Moves, slack: Array | None = None) -> Array:
    """The four numbers of each pair. The times are infinity where the two cannot have touched."""
    shapes = (a.before, b.before), (a.now, b.now)
    first, last = earliest, loose_last = latest, tight_last = geometry.touch_times(*shapes)
    if slack is not None:
        earliest, loose_last = geometry.touch_times(*shapes, slack)
        latest, tight_last = geometry.touch_times(*shapes, -slack)
    sure = (tight_last - latest > ROUNDING) | (tight_last == latest)
    latest = np.minimum(latest, np.maximum(loose_last, earliest))
    first = np.where(first <= last + ROUNDING, first, earliest)
    times = np.column_stack([first, earliest - ROUNDING, latest + ROUNDING, sure])
    times[earliest > loose_last + ROUNDING] = np.inf, np.inf, np.inf, 0
    return times


def _round_the_world(frame: Frame, a: _Moves, b: _Moves) -> Array:
    """As `_times`, where at each moment the two are measured by the shortest way round.

    Each object moves at most half a world, so along an axis that way changes at most twice.
    """
    periods = periods_of(frame)
    at_start = geometry.laps_between(
        geometry.centres(b.before), geometry.centres(a.before), periods
    )
    at_end = geometry.laps_between(geometry.centres(b.now), geometry.centres(a.now), periods)
    fewest, changes = np.minimum(at_start, at_end), np.abs(at_end - at_start)
    slack = geometry.slack_in(frame, a.before, a.now, b.before, b.now)[:, None]
    first, earliest, surely_by = np.full((3, len(slack)), np.inf)
    possibly_by = np.full(len(slack), -np.inf)
    for more in itertools.product(range(3), repeat=frame.dims):
        rows = np.flatnonzero((changes >= more).all(axis=1))
        if not len(rows):
            continue
        laps = fewest[rows] + more
        rounded = (laps != 0) | a.rounded[rows] | b.rounded[rows]
        own = _Moves(a.before[rows], a.now[rows], rounded)
        before, now = (geometry.shifted(each[rows], laps, periods) for each in (b.before, b.now))
        times = _times(own, _Moves(before, now, rounded), np.where(rounded, slack[rows], 0))
        possible = np.isfinite(times[:, 1])
        rows, (exact, early, late, sure) = rows[possible], times[possible].T
        first[rows] = np.minimum(first[rows], exact)
        earliest[rows] = np.minimum(earliest[rows], early)
        possibly_by[rows] = np.maximum(possibly_by[rows], late)
        surely_by[rows] = np.minimum(surely_by[rows], np.where(sure, late, np.inf))
    is_sure = np.isfinite(surely_by)
    return np.column_stack([first, earliest, np.where(is_sure, surely_by, possibly_by), is_sure])
