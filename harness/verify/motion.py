"""The right answer for boxes that move: which pairs touch between two frames, and when."""

import itertools
from typing import NamedTuple

import numpy as np

from ...core.frame import Array, Frame, periods_of, with_parts
from . import geometry
from .compare import to_pairs
from .reference import pairs_that_may_touch, true_pairs

ROUNDING = 1e-12  # Boxes that touch for less than this fraction of a frame may be reported or not.


class _Moves(NamedTuple):
    """Each array has a row for each object, or for one object of each pair."""

    before: Array
    now: Array
    # On each axis, whether the object crossed the seam or reaches past it, so that its sides get
    # rounded.
    rounded: Array


def true_impacts(frame: Frame, previous: Frame | None) -> tuple[Array, Array]:
    """Returns the sorted keys of the pairs that may be reported, and four numbers for each.

    The numbers are the time of the pair's first touch, the earliest and the latest time that a
    strategy may report for that, and 1 if the pair must be reported.
    """
    moves, new = _moves(frame, previous)
    corners = np.stack([moves.before, moves.now])
    paths = np.hstack([corners.min(axis=0)[:, : frame.dims], corners.max(axis=0)[:, frame.dims :]])
    if any(frame.wrap):
        keys = true_pairs(with_parts(frame, boxes=geometry.widened(frame, paths)))
    else:
        keys = pairs_that_may_touch(with_parts(frame, boxes=paths), moves.before, moves.now)
    rows = to_pairs(keys).T
    has_new = new[rows[0]] | new[rows[1]]  # A new object exists only at the end of the frame.
    a, b = (
        _Moves(
            np.where(has_new[:, None], moves.now[side_rows], moves.before[side_rows]),
            moves.now[side_rows],
            moves.rounded[side_rows],
        )
        for side_rows in rows
    )
    if any(frame.wrap):
        times = _wrapped_times(frame, a, b)
    else:
        times = _impact_times((a.before, b.before), (a.now, b.now))
    touch = np.isfinite(times[:, 1])
    times[has_new, :3] = 1, 1 - ROUNDING, 1 + ROUNDING
    return keys[touch], times[touch]


def _moves(frame: Frame, previous: Frame | None) -> tuple[_Moves, Array]:
    """Returns each object's move, by the shortest way round, and which objects are new."""
    now = frame.boxes.astype(np.float64)
    before, new = now.copy(), np.ones(len(frame), bool)
    if previous is not None and previous.dims == frame.dims:
        _, old_rows, rows = np.intersect1d(previous.ids, frame.ids, return_indices=True)
        before[rows], new[rows] = previous.boxes[old_rows], False
    if not any(frame.wrap):
        return _Moves(before, now, np.zeros((len(frame), frame.dims), bool)), new
    periods = periods_of(frame)
    laps = geometry.laps_between(geometry.centres(before), geometry.centres(now), periods)
    rounded = (
        (laps != 0)
        | geometry.crosses_world_edge(frame, before)
        | geometry.crosses_world_edge(frame, now)
    )
    return _Moves(geometry.shifted(before, laps, periods), now, rounded), new


def _impact_times(
    before: tuple[Array, Array], now: tuple[Array, Array], slack: Array | None = None
) -> Array:
    """Returns the four numbers that `true_impacts` describes for each pair.

    The times are infinity where the two boxes cannot have touched.
    """
    first, last = earliest, loose_last = latest, tight_last = geometry.touch_times(before, now)
    if slack is not None:
        earliest, loose_last = geometry.touch_times(before, now, slack)
        latest, tight_last = geometry.touch_times(before, now, -slack)
    sure = (tight_last - latest > ROUNDING) | (tight_last == latest)
    latest = np.minimum(latest, np.maximum(loose_last, earliest))
    first = np.where(first <= last + ROUNDING, first, earliest)
    times = np.column_stack([first, earliest - ROUNDING, latest + ROUNDING, sure])
    times[earliest > loose_last + ROUNDING] = np.inf, np.inf, np.inf, 0
    return times


def _wrapped_times(frame: Frame, a: _Moves, b: _Moves) -> Array:
    """Works like `_impact_times`, but measures each pair the shortest way round at each moment.

    Each object moves at most half a world, so along an axis the nearest copy changes at most twice.
    """
    periods = periods_of(frame)
    slack = geometry.slack_in(frame, a.before, a.now, b.before, b.now)
    rounded, nearest = a.rounded | b.rounded, []
    for ends in ((b.before, a.before), (b.now, a.now)):
        start, end = map(geometry.centres, ends)
        nearest.append(geometry.laps_between(start, end, periods))
        rounded |= geometry.may_cross_seam(frame, start, end, slack)
    min_laps, changes = np.min(nearest, axis=0), np.ptp(nearest, axis=0)
    reach = np.where(rounded, slack[:, None], 0)
    first, earliest, surely_by = np.full((3, len(slack)), np.inf)
    possibly_by = np.full(len(slack), -np.inf)
    for extra_laps in itertools.product(range(3), repeat=frame.dims):
        rows = np.flatnonzero((changes >= extra_laps).all(axis=1))
        if not len(rows):
            continue
        laps = min_laps[rows] + extra_laps
        before = a.before[rows], geometry.shifted(b.before[rows], laps, periods)
        now = a.now[rows], geometry.shifted(b.now[rows], laps, periods)
        times = _impact_times(before, now, reach[rows])
        possible = np.isfinite(times[:, 1])
        rows, (exact, early, late, sure) = rows[possible], times[possible].T
        first[rows] = np.minimum(first[rows], exact)
        earliest[rows] = np.minimum(earliest[rows], early)
        possibly_by[rows] = np.maximum(possibly_by[rows], late)
        surely_by[rows] = np.minimum(surely_by[rows], np.where(sure, late, np.inf))
    is_sure = np.isfinite(surely_by)
    return np.column_stack([first, earliest, np.where(is_sure, surely_by, possibly_by), is_sure])
