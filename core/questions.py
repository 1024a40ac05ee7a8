"""Validating the arguments of a strategy's queries: points, radii, counts and layers."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, LimitError, quote
from .frame import Array, as_layers, for_kernels
from .limits import MAX_PAIRS, check_objects
from .native import are_finite

CALLS = ("raycast", "nearest", "within")


def _as_floats(values: ArrayLike, name: str) -> Array:
    try:
        floats = np.asarray(values, np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(
            f"{name} is {quote(values)}. Give numbers, in rows of one length."
        ) from None
    if not are_finite(floats):
        raise InputError(f"{name} holds NaN or infinity. Give finite numbers.")
    return floats


def as_points(values: ArrayLike, name: str, dims: int) -> Array:
    points = _as_floats(values, name)
    if points.shape == (0,):
        points = points.reshape(0, dims)
    if points.shape[1:] != (dims,):
        raise InputError(
            f"{name} has shape {points.shape}. Give (n, {dims}): a row for each point."
        )
    check_objects(len(points), name)
    return points


def as_centres(values: ArrayLike) -> Array:
    """Convert to an array of points, which may be 2D or 3D."""
    centres = _as_floats(values, "centres")
    return as_points(centres, "centres", 3 if centres.shape[1:] == (3,) else 2)


def as_ends(values: ArrayLike, starts: Array) -> Array:
    ends = as_points(values, "ends", starts.shape[1])
    if len(starts) != len(ends):
        raise InputError(
            f"there are {len(starts)} starts and {len(ends)} ends. Give one of each for a ray."
        )
    return ends


def as_moves(values: ArrayLike, boxes: Array) -> Array:
    moves = as_points(values, "moves", boxes.shape[1] // 2)
    if len(boxes) != len(moves):
        raise InputError(
            f"there are {len(boxes)} boxes and {len(moves)} moves. Give a move for each box."
        )
    return moves


def first_hits(count: int, hits: Array, times: Array, normals: Array) -> tuple[Array, Array, Array]:
    """Keep the first hit of each cast. A miss gets row -1, time infinity and a zero normal."""
    first_rows, first_times = np.full(count, -1, np.int32), np.full(count, np.inf)
    first_normals = np.zeros((count, normals.shape[1]))
    questions, first_indices = np.unique(hits[:, 0], return_index=True)
    first_rows[questions] = hits[first_indices, 1]
    first_times[questions] = times[first_indices]
    first_normals[questions] = normals[first_indices]
    return first_rows, first_times, first_normals


def as_radii(values: ArrayLike, count: int, name: str = "radius") -> Array:
    radii = _as_floats(values, name)
    if radii.shape not in ((), (count,)):
        raise InputError(
            f"{name} has shape {radii.shape}, where the points number {count:,}. "
            "Give one number, or one for each point."
        )
    if np.count_nonzero(radii < 0):
        raise InputError(
            f"{name} is {quote(values)}. Give one number from 0 up, or one for each point."
        )
    return for_kernels(radii) if radii.ndim else np.full(count, radii)


def check_k(k: object, count: int) -> None:
    if not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k is {quote(k)}. Give a whole number from 1 up.")
    if int(k) * max(count, 1) > MAX_PAIRS:
        raise LimitError(
            f"{count:,} points with k = {k:,} is past the limit of {MAX_PAIRS:,} answers. Lower k."
        )


def not_updated() -> RuntimeError:
    return RuntimeError("call update(frame) before asking anything")


def probe_layers(layers: ArrayLike, probe_count: int, layer_count: int) -> Array:
    """Validate the layers of queries, for a frame whose `collides` has `layer_count` rows."""
    checked = as_layers(layers, probe_count)
    if probe_count and checked.item(checked.argmax()) >= layer_count:
        raise InputError(
            f"a probe is on layer {checked.max()}, but the frame's collides table ends at layer "
            f"{layer_count - 1}. Give the table a row for each layer."
        )
    return checked
