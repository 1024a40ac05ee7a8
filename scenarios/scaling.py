"""A recorded scene with more or fewer objects, at the same density and with the same motion.

More: copies side by side. Fewer, and for the last part of a copy: what lies in a window. To drop
objects at random instead would thin the crowd, and with it the pairs.

On an axis that wraps, copies lie exactly one world apart, so that they meet as its sides did. They
must fill the world, so a count in between is a window of more copies. A window becomes the world,
and its own sides join.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core import Frame, InputError
from ..core.frame import Array, periods_of, with_parts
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


def _laps(frame: Frame) -> Array:
    """How many whole worlds away from the world each box's centre is given."""
    periods = periods_of(frame)
    laps = np.zeros((len(frame), frame.dims))
    if frame.world is not None:
        along = _centres(frame.boxes) - frame.world[: frame.dims]
        np.divide(along, periods, out=laps, where=periods > 0)
    return np.floor(laps)


def _brought_home(frame: Frame) -> Frame:
    """With every centre inside the world, along the axes that wrap."""
    shifts = np.tile(_laps(frame) * periods_of(frame), 2)
    return with_parts(frame, boxes=(frame.boxes - shifts).astype(frame.boxes.dtype))


class _Crossings:
    """An object that crosses a seam goes on into the next copy, and so its id must too."""

    def __init__(self, all_ids: Array, dims: int) -> None:
        self._all_ids = all_ids
        self._last = np.full((len(all_ids), dims), np.nan)  # each centre when it was last seen
        self._laps = np.zeros((len(all_ids), dims), np.int64)

    def count(self, frame: Frame) -> Array:
        """The laps that each row has made so far. Call it for one frame after another."""
        known, centres = np.searchsorted(self._all_ids, frame.ids), _centres(frame.boxes)
        periods, jumps = periods_of(frame), np.zeros(centres.shape)
        np.divide(self._last[known] - centres, periods, out=jumps, where=periods > 0)
        self._laps[known] += np.rint(np.nan_to_num(jumps)).astype(np.int64)
        self._last[known] = centres
        return self._laps[known]


def _window_as_world(frame: Frame, focus: Array, count: int) -> Array | None:
    """The part of the world that holds the `count` boxes nearest to the focus."""
    if frame.world is None or not count:
        return frame.world
    distances = np.sort(np.abs(_centres(frame.boxes) - focus).max(axis=1))
    reach = distances[count - 1 : count + 1].mean()
    world_low, world_high = np.split(frame.world, 2)
    low, high = np.maximum(focus - reach, world_low), np.minimum(focus + reach, world_high)
    return np.concatenate([low, high]) if (low < high).all() else frame.world


def scaled(scene: Scene, n: int, source: str) -> Scene:
    if not scene.n:
        raise InputError(f"{source} holds no objects, so there is nothing to scale. Leave --n out.")
    wraps, given = any(scene.wrap), scene
    if wraps:
        scene = replace(scene, frames=lambda: map(_brought_home, given.frames()))
    dims, (bounds, all_ids) = scene.dims, survey(scene)
    whole, rest = divmod(n, scene.n)
    copies = whole + 1 if rest else whole
    span = bounds[dims:] - bounds[:dims]
    shape = np.ones(dims, int)
    while shape.prod() < copies:  # keep the proportions, so that a corridor stays a corridor
        axis = 0 if span.max() > 8 * np.sort(span)[-2] else None
        shape[np.argmax(span) if axis == 0 else np.argmin(np.where(span > 0, shape, 1 << 60))] += 1
    world_in_words = f"recorded, scaled from {scene.n:,} objects"
    if wraps and whole and n < (filled := int(shape.prod()) * scene.n):
        part_of_more = scaled(scaled(given, filled, source), n, source)
        return replace(part_of_more, world=world_in_words, scaled_from=scene.n)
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
    places = np.array(list(itertools.islice(np.ndindex(*shape), copies)), int).reshape(-1, dims)
    focus, notes = _typical_window(fullest, rest / scene.n) if rest else np.zeros(dims), ()
    if n and not whole:
        kept = fullest.layers[_nearest(fullest.boxes, focus, rest)]
        if len(lost := np.setdiff1d(fullest.layers, kept)):
            names = ", ".join(scene.layer_names[layer] for layer in lost)
            notes = (f"{source}: a window of {n:,} objects leaves out all of: {names}.",)
    window = _window_as_world(fullest, focus, rest) if wraps and not whole else None

    def frames() -> Iterator[Frame]:
        crossings = _Crossings(all_ids, dims) if wraps and copies > 1 else None
        for frame in scene.frames():
            apart = np.where(frame.wrap, periods_of(frame), pitch)
            offsets = np.tile(places * apart, 2)
            part = _nearest(frame.boxes, focus, round(len(frame) * rest / scene.n))
            rows = np.concatenate([np.tile(np.arange(len(frame)), whole), part])
            copy = np.concatenate(
                [np.repeat(np.arange(whole), len(frame)), np.full(len(part), whole)]
            )
            with np.errstate(over="ignore", invalid="ignore"):
                boxes = (frame.boxes[rows] + offsets[copy]).astype(scene.dtype)
            ids = frame.ids[rows]
            if crossings:
                came_from = places[copy] - crossings.count(frame)[rows]
                copy = np.ravel_multi_index(tuple(came_from.T), shape, "wrap")
            if copies > 1:
                ids = np.searchsorted(all_ids, frame.ids)[rows] + copy * len(all_ids)
            world = window
            if frame.world is not None and whole:
                world = frame.world + np.concatenate([np.zeros(dims), (shape - 1) * apart])
            try:
                yield Frame(boxes, ids, frame.layers[rows], frame.collides, world, frame.wrap)
            except InputError:
                raise too_vast from None

    return replace(
        scene,
        n=n,
        rows=round(scene.rows * n / scene.n),
        frames=frames,
        world=world_in_words,
        scaled_from=scene.n,
        notes=(*scene.notes, *notes),
        id_names=scene.id_names if copies <= 1 else None,
    )
