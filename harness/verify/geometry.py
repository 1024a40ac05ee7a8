"""The reference's arithmetic, in float64, and how far another's may differ from it.

A box that is only grazed may go either way, within `ULPS` units in the last place of the largest
coordinate involved, in the scene's precision. Small whole numbers get no such allowance.
"""

import numpy as np

from ...core import Frame
from ...core.frame import Array

ULPS = 8
EXACT_UP_TO = 2048  # products of such whole numbers are exact even in float32


def tolerance(dtype: np.dtype, *coordinates: Array) -> Array:
    """A length for each row."""
    largest = np.abs(np.column_stack(coordinates).astype(np.float64)).max(axis=1)
    return ULPS * float(np.finfo(dtype).eps) * largest + float(np.finfo(dtype).tiny)


def are_small_integers(*coordinates: Array) -> Array:
    values = np.column_stack(coordinates)
    return np.asarray(((values == np.rint(values)) & (np.abs(values) <= EXACT_UP_TO)).all(axis=1))


def distances(points: Array, boxes: Array) -> Array:
    low, high = np.hsplit(boxes.astype(np.float64), 2)
    with np.errstate(over="ignore"):
        return np.hypot.reduce(
            points - points.astype(np.float64).clip(low, high), axis=1, initial=0
        )


def collide(frame: Frame, layers: Array | None, questions: Array, rows: Array) -> Array:
    if layers is None or frame.collides.all():
        return np.ones(len(rows), bool)
    return frame.collides[layers[questions], frame.layers[rows]]


def ray_times(starts: Array, ends: Array, boxes: Array) -> tuple[Array, Array]:
    """For each ray and its box: the earliest time at which it may hit, and when it surely has.

    Either is infinity if there is no such time.
    """
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    start, step = (
        starts.astype(np.float64) / 2,
        ends.astype(np.float64) / 2 - starts / np.float64(2),
    )
    with np.errstate(all="ignore"):
        still, inside = step == 0, (low <= start) & (start <= high)
        a, b = (low - start) / step, (high - start) / step
        enter = np.where(still, np.where(inside, -np.inf, np.inf), np.minimum(a, b))
        leave = np.where(still, np.inf, np.maximum(a, b))
        error = np.where(
            still, 0, tolerance(boxes.dtype, starts, ends, boxes)[:, None] / np.abs(step)
        )
        slack = np.where(are_small_integers(starts, ends, boxes)[:, None], 0, error)
        possible = (enter - slack).max(axis=1).clip(0) <= (leave + slack).min(axis=1).clip(None, 1)
        # One axis is never compared with itself, or a flat box could not be surely hit.
        across = (enter + slack)[:, :, None] <= (leave - slack)[:, None, :]
        sure = (across | np.eye(starts.shape[1], dtype=bool)).all(axis=(1, 2))
        sure &= ((enter + slack <= 1) & (leave - slack >= 0)).all(axis=1)
        earliest, latest = ((enter + way * error).max(axis=1).clip(0) for way in (-1, 1))
    return np.where(possible, earliest, np.inf), np.where(sure, latest, np.inf)


def touch_times(before: tuple[Array, Array], now: tuple[Array, Array]) -> tuple[Array, Array]:
    """When two moving boxes begin and cease to overlap. They never do if the second is less."""
    dims = now[0].shape[1] // 2

    def depths(a: Array, b: Array) -> Array:
        a, b = a.astype(np.float64) / 4, b.astype(np.float64) / 4
        return np.hstack([a[:, dims:] - b[:, :dims], b[:, dims:] - a[:, :dims]])

    start, end = depths(*before), depths(*now)
    with np.errstate(all="ignore"):
        zero = -start / (end - start)
    begins = np.select([start >= 0, end >= 0], [0, zero], np.inf).max(axis=1)
    return begins, np.select([end >= 0, start >= 0], [1, zero], -np.inf).min(axis=1)
