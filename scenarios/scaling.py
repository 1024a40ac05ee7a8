"""A recorded scene with more or fewer objects, at the same density and with the same motion.

More: copies side by side. Fewer, and for the last part of a copy: what lies in a window. To drop
objects at random instead would thin the crowd, and with it the pairs.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core import Frame, InputError
from ..core.frame import Array
from .scene import Scene

_WINDOWS_TRIED = 24


def survey(scene: Scene) -> tuple[Array, Array]:
    """The box around the world and every frame, and every id."""
    dims, ids, fresh = scene.dims, np.empty(0, np.int64), []
    low, high = np.full(dims, np.inf), np.full(dims, -np.inf)
    for frame in scene.frames():
        parts = [frame.boxes]
        if frame.world is not None:
            parts.append(frame.world[None])
        for boxes in parts:
            low = np.minimum(low, boxes[:, :dims].min(axis=0, initial=np.inf))
            high = np.maximum(high, boxes[:, dims:].max(axis=0, initial=-np.inf))
        if not fresh or not np.array_equal(fresh[-1], frame.ids):
            fresh.append(frame.ids.copy())
        if len(fresh) > 64:
            ids, fresh = np.unique(np.concatenate([ids, *fresh])), []
    bounds = np.concatenate([low, high]) if np.isfinite(low).all() else np.zeros(2 * dims)
    return bounds, np.unique(np.concatenate([ids, *fresh]))


def _centres(boxes: Array) -> Array:
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return low + high


def _nearest(boxes: Array, focus: Array, count: int) -> Array:
    distance = np.abs(_centres(boxes) / 2 - focus / 2).max(axis=1)
    return np.sort(np.argsort(distance, kind="stable")[:count])


def crowding(boxes: Array, cell: float | None = None) -> float:
    """How many others share a small cell with each box: a cheap stand-in for its pairs."""
    cell = cell or 3 * _typical_size(boxes) or 1.0
    _, held = np.unique(np.floor(_centres(boxes) / cell), axis=0, return_counts=True)
    return float((held * (held - 1)).sum() / max(len(boxes), 1))


def _typical_window(frame: Frame, share: float) -> Array:
    """The middle of the window that keeps most layers, and is about as crowded as the whole."""
    layers, firsts, held = np.unique(frame.layers, return_index=True, return_counts=True)
    rare = firsts[np.argsort(held)[:4]] if len(layers) > 1 else firsts[:0]
    rows = np.union1d(np.arange(0, len(frame), len(frame) // 50_000 + 1), rare)  # to stay quick
    boxes = frame.boxes[rows]
    cell = 3 * _typical_size(boxes) or 1.0
    whole, count = crowding(boxes, cell), math.ceil(share * len(boxes))

    def badness(at: Array) -> tuple[int, float]:
        inside = _nearest(boxes, at, count)
        kept = len(np.unique(frame.layers[rows[inside]]))
        return -kept, abs(crowding(boxes[inside], cell) - whole)

    spread = rows[np.linspace(0, len(rows) - 1, _WINDOWS_TRIED).astype(int)]
    return min(_centres(frame.boxes[np.append(spread, rare)]), key=badness)


def _typical_size(boxes: Array) -> float:
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return 2 * float(np.median((high - low).max(axis=1)))


def _grain(coordinate: float, dtype: str) -> float:
    """About the gap between neighbouring numbers of that size."""
    return float(coordinate) * float(np.finfo(dtype).eps)


def scaled(scene: Scene, n: int, source: str) -> Scene:
    if not scene.n:
        raise InputError(f"{source} holds no objects, so there is nothing to scale. Leave --n out.")
    dims, (bounds, all_ids) = scene.dims, survey(scene)
    whole, rest = divmod(n, scene.n)
    copies = whole + 1 if rest else whole
    span = bounds[dims:] - bounds[:dims]
    shape = np.ones(dims, int)
    while shape.prod() < copies:  # keep the proportions, so that a corridor stays a corridor
        axis = 0 if span.max() > 8 * np.sort(span)[-2] else None
        shape[np.argmax(span) if axis == 0 else np.argmin(np.where(span > 0, shape, 1 << 60))] += 1
    fullest = next(frame for frame in scene.frames() if len(frame) == scene.n)
    with np.errstate(over="ignore"):
        grain = _grain(np.abs(bounds).max() + (span * (shape - 1)).max(), scene.dtype)
    own_grain = _grain(np.median(np.abs(fullest.boxes)), scene.dtype)
    size = _typical_size(fullest.boxes) or 1e300
    too_vast = InputError(f"{source} is too vast to tile in {scene.dtype}. Ask for a lower --n.")
    if copies > 1 and grain > max(size / 4, 4 * own_grain):  # rounding would change its pairs
        raise too_vast
    pitch = np.where(span > 0, span, span.max() or 1)
    pitch += np.maximum(pitch * 2.0**-10, 4 * grain)  # so that copies do not touch
    places = np.array(list(itertools.islice(np.ndindex(*shape), copies)), float).reshape(-1, dims)
    offsets = np.tile(places * pitch, 2)
    focus, notes = _typical_window(fullest, rest / scene.n) if rest else np.zeros(dims), ()
    if n and not whole:
        kept = fullest.layers[_nearest(fullest.boxes, focus, rest)]
        if len(lost := np.setdiff1d(fullest.layers, kept)):
            names = ", ".join(scene.layer_names[layer] for layer in lost)
            notes = (f"{source}: a window of {n:,} objects leaves out all of: {names}.",)

    def frames() -> Iterator[Frame]:
        for frame in scene.frames():
            part = _nearest(frame.boxes, focus, round(len(frame) * rest / scene.n))
            rows = np.concatenate([np.tile(np.arange(len(frame)), whole), part])
            copy = np.concatenate(
                [np.repeat(np.arange(whole), len(frame)), np.full(len(part), whole)]
            )
            with np.errstate(over="ignore", invalid="ignore"):
                boxes = (frame.boxes[rows] + offsets[copy]).astype(scene.dtype)
            ids = frame.ids[rows]
            if copies > 1:
                ids = np.searchsorted(all_ids, frame.ids)[rows] + copy * len(all_ids)
            world = None
            if frame.world is not None and whole:
                world = frame.world + np.concatenate([np.zeros(dims), (shape - 1) * pitch])
            try:
                yield Frame(boxes, ids, frame.layers[rows], frame.collides, world)
            except InputError:
                raise too_vast from None

    return replace(
        scene,
        n=n,
        rows=round(scene.rows * n / scene.n),
        frames=frames,
        world=f"recorded, scaled from {scene.n:,} objects",
        scaled_from=scene.n,
        notes=(*scene.notes, *notes),
        id_names=scene.id_names if copies <= 1 else None,
    )
