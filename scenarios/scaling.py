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
        for boxes in (frame.boxes, *([] if frame.world is None else [frame.world[None]])):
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


def _crowding(boxes: Array, cell: float) -> float:
    """How many others share a small cell with each box: a cheap stand-in for its pairs."""
    _, held = np.unique(np.floor(_centres(boxes) / cell), axis=0, return_counts=True)
    return float((held * (held - 1)).sum() / max(len(boxes), 1))


def _typical_window(boxes: Array, share: float) -> Array:
    """The middle of the window that is most nearly as crowded as the whole."""
    if len(boxes) > 50_000:  # judge by a part, so that this stays quick
        boxes = boxes[:: len(boxes) // 50_000 + 1]
    low, high = np.hsplit(boxes.astype(np.float64), 2)
    cell = 3 * float(np.median((high - low).max(axis=1))) or 1.0
    whole, count = _crowding(boxes, cell), math.ceil(share * len(boxes))
    tried = _centres(boxes)[np.linspace(0, len(boxes) - 1, _WINDOWS_TRIED).astype(int)]
    return min(
        tried, key=lambda at: abs(_crowding(boxes[_nearest(boxes, at, count)], cell) - whole)
    )


def scaled(scene: Scene, n: int, source: str) -> Scene:
    if not scene.n:
        raise InputError(f"{source} holds no objects, so there is nothing to scale. Leave --n out.")
    dims, (bounds, all_ids) = scene.dims, survey(scene)
    whole, rest = divmod(n, scene.n)
    copies, span = whole + bool(rest), bounds[dims:] - bounds[:dims]
    pitch = np.where(span > 0, span, span.max() or 1) * (
        1 + 2.0**-10
    )  # so that copies do not touch
    shape = np.ones(dims, int)
    while shape.prod() < copies:  # keep the proportions, so that a corridor stays a corridor
        axis = 0 if span.max() > 8 * np.sort(span)[-2] else None
        shape[np.argmax(span) if axis == 0 else np.argmin(np.where(span > 0, shape, 1 << 60))] += 1
    places = np.array(list(itertools.islice(np.ndindex(*shape), copies)), float).reshape(-1, dims)
    offsets = np.tile(places * pitch, 2)
    fullest = next(frame for frame in scene.frames() if len(frame) == scene.n)
    focus = _typical_window(fullest.boxes, rest / scene.n) if rest else np.zeros(dims)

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
                raise InputError(f"{source} is too vast to tile. Leave --n out.") from None

    return replace(
        scene,
        n=n,
        rows=round(scene.rows * n / scene.n),
        frames=frames,
        world=f"recorded, scaled from {scene.n:,} objects",
        scaled_from=scene.n,
        id_names=scene.id_names if copies <= 1 else None,
    )
