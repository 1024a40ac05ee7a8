"""The reference's arithmetic, in float64, and how far a strategy's results may differ from it.

A box is *grazed* if it is hit or missed by no more than `ULPS` units in the last place of the
largest coordinate involved, in the scene's precision. A grazed box may be reported or not. Small
whole numbers get no such tolerance. Where the world wraps, its sides are among the coordinates
involved.
"""

import numpy as np

from ...core import Frame
from ...core.frame import Array, periods_of

ULPS = 8
MAX_EXACT_INTEGER = 2048  # Products of whole numbers up to this are exact even in float32.


def tolerance(dtype: np.dtype, *coordinates: Array) -> Array:
    """Returns the rounding tolerance, as a length, for each row of the coordinates."""
    largest = np.abs(np.column_stack(coordinates).astype(np.float64)).max(axis=1)
    return ULPS * float(np.finfo(dtype).eps) * largest + float(np.finfo(dtype).tiny)


def are_small_integers(*coordinates: Array) -> Array:
    values = np.column_stack(coordinates)
    return np.asarray(
        ((values == np.rint(values)) & (np.abs(values) <= MAX_EXACT_INTEGER)).all(axis=1)
    )


def _with_world_sides(frame: Frame, coordinates: tuple[Array, ...]) -> tuple[Array, ...]:
    if frame.world is None or not any(frame.wrap):
        return coordinates
    sides = frame.world[np.tile(frame.wrap, 2)]
    return *coordinates, np.broadcast_to(sides, (len(coordinates[0]), len(sides)))


def tolerance_in(frame: Frame, *coordinates: Array) -> Array:
    return tolerance(frame.boxes.dtype, *_with_world_sides(frame, coordinates))


def is_exact_in(frame: Frame, *coordinates: Array) -> Array:
    return are_small_integers(*_with_world_sides(frame, coordinates))


def slack_in(frame: Frame, *coordinates: Array) -> Array:
    """Returns the tolerance for each row, or 0 where its coordinates are small whole numbers."""
    return np.where(is_exact_in(frame, *coordinates), 0, tolerance_in(frame, *coordinates))


def centres(boxes: Array) -> Array:
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return low + high


def laps_between(starts: Array, ends: Array, periods: Array) -> Array:
    """Returns the offset from each start to its end, rounded to whole laps on each axis."""
    with np.errstate(all="ignore"):
        laps = np.rint((ends - starts.astype(np.float64)) / periods)
    return np.where(np.isfinite(laps), laps, 0)


def shifted(boxes: Array, laps: Array, periods: Array) -> Array:
    with np.errstate(over="ignore"):
        return boxes + np.tile(laps * periods, 2)


def nearest_copies(boxes: Array, points: Array, periods: Array) -> Array:
    """Moves each box by whole laps, to lie as near to its point as it can."""
    return shifted(boxes, laps_between(centres(boxes), points, periods), periods)


def gaps(a: Array, b: Array) -> Array:
    """Returns the gap between two boxes on each axis, ignoring wrapping. An overlap is negative."""
    dims, a, b = a.shape[1] // 2, a.astype(np.float64), b.astype(np.float64)
    with np.errstate(over="ignore"):
        return np.maximum(a[:, :dims] - b[:, dims:], b[:, :dims] - a[:, dims:])


def crosses_world_edge(frame: Frame, boxes: Array) -> Array:
    """On each axis that wraps, whether a box reaches past a side of the world."""
    if frame.world is None:
        return np.zeros((len(boxes), frame.dims), bool)
    (low, high), (first, last) = np.hsplit(boxes, 2), np.split(frame.world, 2)
    return ((low < first) | (high > last)) & frame.wrap


def may_cross_seam(frame: Frame, a: Array, b: Array, slack: Array) -> Array:
    """On each axis, whether the way across the seam may be the shortest between two points."""
    with np.errstate(over="ignore"):
        return (np.abs(a - b) + slack[:, None] >= periods_of(frame) / 2) & frame.wrap


def graze_across_seam(frame: Frame, a: Array, b: Array) -> Array:
    """Returns which pairs of boxes may meet or not, depending on how a move by laps rounds.

    A strategy may move a box that reaches past a side, even if the two boxes meet without a move.
    """
    gap = np.minimum(gaps(a, b), gaps(a, nearest_copies(b, centres(a), periods_of(frame))))
    slack = slack_in(frame, a, b)
    moved = may_cross_seam(frame, centres(a), centres(b), slack)
    slack = np.where(
        moved | crosses_world_edge(frame, a) | crosses_world_edge(frame, b), slack[:, None], 0
    )
    return np.asarray((gap <= slack).all(axis=1) & (gap > -slack).any(axis=1))


def graze(frame: Frame, a: Array, b: Array) -> Array:
    """Returns which pairs of boxes are within rounding of touching, even in small whole numbers."""
    gap = gaps(a, nearest_copies(b, centres(a), periods_of(frame))).max(axis=1)
    return np.abs(gap) <= tolerance_in(frame, a, b)


def widened(frame: Frame, boxes: Array) -> Array:
    """Widens boxes along the axes that wrap, so that two which graze across the seam overlap."""
    margin = 2 * slack_in(frame, boxes)[:, None] * frame.wrap
    with np.errstate(over="ignore"):
        return np.nan_to_num(boxes + np.hstack([-margin, margin]))


def lengths_of(vectors: Array) -> Array:
    """Returns each vector's length. If that and the vector are whole numbers, it is exact.

    `hypot` may miss such a length by a unit in the last place, in 3D or on Windows. So it is used
    only where the squares would overflow or vanish.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        extreme = ~((lengths > 1e-150) & (lengths < 1e150))
        lengths[extreme] = np.hypot.reduce(vectors[extreme], axis=1, initial=0)
    return lengths


def distances(points: Array, boxes: Array, periods: Array | None = None) -> Array:
    """Returns the distance from each point to its box: the shortest way round, with `periods`."""
    points = points.astype(np.float64)

    def gaps_to(boxes: Array) -> Array:
        return np.abs(points - points.clip(*np.hsplit(boxes.astype(np.float64), 2)))

    with np.errstate(over="ignore"):
        axis_gaps = gaps_to(boxes)
        if periods is not None and periods.any():
            axis_gaps = np.minimum(axis_gaps, gaps_to(nearest_copies(boxes, points, periods)))
        return lengths_of(axis_gaps)


def collide(frame: Frame, layers: Array | None, questions: Array, rows: Array) -> Array:
    if layers is None or frame.collides.all():
        return np.ones(len(rows), bool)
    return frame.collides[layers[questions], frame.layers[rows]]


def ray_times_in(
    frame: Frame, starts: Array, ends: Array, boxes: Array, rounding: bool = False
) -> tuple[Array, Array]:
    """For each ray and its box, returns the earliest and the latest time allowed for the hit.

    The first is infinity if the ray cannot hit, and the second if it is not sure to hit. Where the
    world wraps, the ray is followed through each lap. With `rounding`, every side may be off by the
    tolerance, even in small whole numbers.
    """
    allowance, periods = tolerance_in(frame, starts, ends, boxes), periods_of(frame)
    exact = is_exact_in(frame, starts, ends, boxes) & (not rounding)
    if not any(frame.wrap):
        return _ray_times(starts, ends, boxes, allowance, exact, rounding * allowance[:, None] / 2)
    earliest, latest = np.full((2, len(boxes)), np.inf)
    with np.errstate(all="ignore"):
        directions = np.where(frame.wrap, ends - starts.astype(np.float64), 0)
        far_sides = np.where(directions > 0, boxes[:, frame.dims :], boxes[:, : frame.dims])
        # Begin behind the start, since even a lap that the ray has just left may be grazed.
        laps = np.where(
            directions == 0,
            laps_between(centres(boxes), starts, periods),
            laps_between(far_sides, starts, periods) - np.sign(directions),
        )
        moved = may_cross_seam(frame, centres(boxes), starts, allowance)
        moved |= crosses_world_edge(frame, boxes) | crosses_world_edge(frame, np.tile(starts, 2))
        side_error = np.where((moved | rounding) & ~exact[:, None], allowance[:, None] / 2, 0)
        max_laps = np.abs(laps_between(starts, ends, periods)).sum(axis=1).max(initial=0)
        rows = np.arange(len(boxes))
        for _ in range(int(max_laps) + 4 * frame.dims):
            copies = shifted(boxes[rows], laps[rows], periods)
            first, sure = _ray_times(
                starts[rows], ends[rows], copies, allowance[rows], exact[rows], side_error[rows]
            )
            earliest[rows], latest[rows] = np.minimum(earliest[rows], first), sure
            # The axis on which the ray leaves this lap first goes on to its next lap.
            exit_times = (far_sides[rows] + laps[rows] * periods - starts[rows]) / directions[rows]
            exit_times[directions[rows] == 0] = np.inf
            axes = exit_times.argmin(axis=1)
            laps[rows, axes] += np.sign(directions[rows, axes])
            rows = rows[np.isinf(sure) & (exit_times.min(axis=1) <= 1)]
            if not len(rows):
                break
    return earliest, latest


def _ray_times(
    starts: Array,
    ends: Array,
    boxes: Array,
    allowance: Array,
    exact: Array,
    side_error: Array | int = 0,
) -> tuple[Array, Array]:
    """`side_error` is how far each side may be off. It matters for a ray parallel to a side."""
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    start, step = (
        starts.astype(np.float64) / 2,
        ends.astype(np.float64) / 2 - starts / np.float64(2),
    )
    with np.errstate(all="ignore"):
        parallel, inside = step == 0, (low - side_error <= start) & (start <= high + side_error)
        a, b = (low - start) / step, (high - start) / step
        enter = np.where(parallel, np.where(inside, -np.inf, np.inf), np.minimum(a, b))
        leave = np.where(parallel, np.inf, np.maximum(a, b))
        error = np.where(parallel, 0, allowance[:, None] / np.abs(step))
        slack = np.where(exact[:, None], 0, error)
        possible = (enter - slack).max(axis=1).clip(0) <= (leave + slack).min(axis=1).clip(None, 1)
        # An axis is never compared with itself, or a hit on a flat box could never be certain.
        across = (enter + slack)[:, :, None] <= (leave - slack)[:, None, :]
        sure = (across | np.eye(starts.shape[1], dtype=bool)).all(axis=(1, 2))
        sure &= ((enter + slack <= 1) & (leave - slack >= 0)).all(axis=1)
        sure &= (~parallel | ((low + side_error <= start) & (start <= high - side_error))).all(
            axis=1
        )
        earliest, latest = ((enter + sign * error).max(axis=1).clip(0) for sign in (-1, 1))
    return np.where(possible, earliest, np.inf), np.where(sure, latest, np.inf)


def touch_times(
    before: tuple[Array, Array], now: tuple[Array, Array], reach: Array | None = None
) -> tuple[Array, Array]:
    """Returns when two moving boxes begin and cease to overlap.

    They never overlap if the second time is less than the first. With a `reach` for each axis, a
    gap of up to that counts as an overlap.
    """
    dims = now[0].shape[1] // 2
    extra = 0 if reach is None else np.tile(reach, 2) / 4

    def depths(a: Array, b: Array) -> Array:
        a, b = a.astype(np.float64) / 4, b.astype(np.float64) / 4
        return np.hstack([a[:, dims:] - b[:, :dims], b[:, dims:] - a[:, :dims]]) + extra

    start, end = depths(*before), depths(*now)
    with np.errstate(all="ignore"):
        zero = -start / (end - start)
    begins = np.select([start >= 0, end >= 0], [0, zero], np.inf).max(axis=1)
    return begins, np.select([end >= 0, start >= 0], [1, zero], -np.inf).min(axis=1)
