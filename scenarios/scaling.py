"""Scaling a recorded scene to more or fewer objects, at the same density and with the same motion.

For more objects, copies of the scene are tiled side by side. For fewer, and for a last partial
copy, the scene is cropped to a window. Dropping objects at random instead would lower the density,
and with it the number of pairs.

Along an axis that wraps, copies lie exactly one world apart, so that they meet as the world's sides
did. The copies must fill a whole grid, so any other count is made by tiling a larger grid and
cropping it. The window then becomes the world, and its own sides join.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core import Frame, InputError
from ..core.frame import Array, periods_of, with_parts
from .scene import Scene

_WINDOW_CANDIDATES = 24


def survey(scene: Scene) -> tuple[Array, Array]:
    """Return the box that bounds the world and every frame, and the sorted ids of all frames."""
    dims, ids, pending_ids = scene.dims, np.empty(0, np.int64), []
    low, high = np.full(dims, np.inf), np.full(dims, -np.inf)
    for frame in scene.frames():
        parts = [frame.boxes]
        if frame.world is not None:
            parts.append(frame.world[None])
        for boxes in parts:
            low = np.minimum(low, boxes[:, :dims].min(axis=0, initial=np.inf))
            high = np.maximum(high, boxes[:, dims:].max(axis=0, initial=-np.inf))
        if not pending_ids or not np.array_equal(pending_ids[-1], frame.ids):
            pending_ids.append(frame.ids.copy())
        if len(pending_ids) > 64:
            ids, pending_ids = np.unique(np.concatenate([ids, *pending_ids])), []
    bounds = np.concatenate([low, high]) if np.isfinite(low).all() else np.zeros(2 * dims)
    return bounds, np.unique(np.concatenate([ids, *pending_ids]))


def _centres(boxes: Array) -> Array:
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return low + high


def _nearest_rows(boxes: Array, focus: Array, count: int) -> Array:
    distance = np.abs(_centres(boxes) / 2 - focus / 2).max(axis=1)
    return np.sort(np.argsort(distance, kind="stable")[:count])


def crowding(boxes: Array, cell: float | None = None) -> float:
    """Return the mean number of other boxes in a box's cell, as a cheap proxy for its pairs."""
    cell = cell or 3 * _typical_size(boxes) or 1.0
    _, counts = np.unique(np.floor(_centres(boxes) / cell), axis=0, return_counts=True)
    return float((counts * (counts - 1)).sum() / max(len(boxes), 1))


def _typical_window(frame: Frame, share: float) -> Array:
    """Return the centre of the window that keeps the most layers, then best matches the density."""
    layers, first_rows, counts = np.unique(frame.layers, return_index=True, return_counts=True)
    rare_rows = first_rows[np.argsort(counts)[:4]] if len(layers) > 1 else first_rows[:0]
    # A large frame is sampled, for speed. The sample includes the rarest layers.
    rows = np.union1d(np.arange(0, len(frame), len(frame) // 50_000 + 1), rare_rows)
    boxes = frame.boxes[rows]
    cell = 3 * _typical_size(boxes) or 1.0
    overall_crowding, count = crowding(boxes, cell), math.ceil(share * len(boxes))

    def cost(centre: Array) -> tuple[int, float]:
        inside = _nearest_rows(boxes, centre, count)
        layers_kept = len(np.unique(frame.layers[rows[inside]]))
        return -layers_kept, abs(crowding(boxes[inside], cell) - overall_crowding)

    candidates = rows[np.linspace(0, len(rows) - 1, _WINDOW_CANDIDATES).astype(int)]
    return min(_centres(frame.boxes[np.append(candidates, rare_rows)]), key=cost)


def _typical_size(boxes: Array) -> float:
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return 2 * float(np.median((high - low).max(axis=1)))


def _float_spacing(coordinate: float, dtype: str) -> float:
    """Estimate the gap between adjacent floats near `coordinate`."""
    return float(coordinate) * float(np.finfo(dtype).eps)


def _laps(frame: Frame) -> Array:
    """Return how many whole laps outside the world each box's centre lies, along each axis."""
    periods = periods_of(frame)
    laps = np.zeros((len(frame), frame.dims))
    if frame.world is not None:
        positions = _centres(frame.boxes) - frame.world[: frame.dims]
        np.divide(positions, periods, out=laps, where=periods > 0)
    return np.floor(laps)


def _wrapped_into_world(frame: Frame) -> Frame:
    """Move boxes by whole laps, so that every centre is inside the world on the axes that wrap."""
    shifts = np.tile(_laps(frame) * periods_of(frame), 2)
    return with_parts(frame, boxes=(frame.boxes - shifts).astype(frame.boxes.dtype))


class _Crossings:
    """Counts seam crossings. An object that crosses enters the next copy, and must keep its id."""

    def __init__(self, all_ids: Array, dims: int) -> None:
        self._all_ids = all_ids
        self._last_centres = np.full((len(all_ids), dims), np.nan)  # An unseen id has NaN.
        self._laps = np.zeros((len(all_ids), dims), np.int64)

    def count(self, frame: Frame) -> Array:
        """Return the laps that each row has made so far. Call this once per frame, in order."""
        indices, centres = np.searchsorted(self._all_ids, frame.ids), _centres(frame.boxes)
        periods, jumps = periods_of(frame), np.zeros(centres.shape)
        np.divide(self._last_centres[indices] - centres, periods, out=jumps, where=periods > 0)
        self._laps[indices] += np.rint(np.nan_to_num(jumps)).astype(np.int64)
        self._last_centres[indices] = centres
        return self._laps[indices]


def _window_as_world(frame: Frame, focus: Array, count: int) -> Array | None:
    """Return the part of the world that holds the `count` boxes nearest to the focus."""
    if frame.world is None or not count:
        return frame.world
    distances = np.sort(np.abs(_centres(frame.boxes) - focus).max(axis=1))
    radius = distances[count - 1 : count + 1].mean()
    world_low, world_high = np.split(frame.world, 2)
    low, high = np.maximum(focus - radius, world_low), np.minimum(focus + radius, world_high)
    return np.concatenate([low, high]) if (low < high).all() else frame.world


def scaled(scene: Scene, n: int, source: str) -> Scene:
    if not scene.n:
        raise InputError(f"{source} holds no objects, so there is nothing to scale. Leave --n out.")
    wraps, original = any(scene.wrap), scene
    if wraps:
        scene = replace(scene, frames=lambda: map(_wrapped_into_world, original.frames()))
    dims, (bounds, all_ids) = scene.dims, survey(scene)
    full_copies, remainder = divmod(n, scene.n)
    copies = full_copies + 1 if remainder else full_copies
    span = bounds[dims:] - bounds[:dims]
    shape = np.ones(dims, int)
    while shape.prod() < copies:  # Keep the proportions, so that a corridor stays a corridor.
        is_corridor = span.max() > 8 * np.sort(span)[-2]
        if is_corridor:
            shape[np.argmax(span)] += 1
        else:
            shape[np.argmin(np.where(span > 0, shape, 1 << 60))] += 1
    world_description = f"recorded, scaled from {scene.n:,} objects"
    if wraps and full_copies and n < (filled := int(shape.prod()) * scene.n):
        cropped = scaled(scaled(original, filled, source), n, source)
        return replace(cropped, world=world_description, scaled_from=scene.n)
    fullest = next(frame for frame in scene.frames() if len(frame) == scene.n)
    with np.errstate(over="ignore"):
        spacing = _float_spacing(np.abs(bounds).max() + (span * (shape - 1)).max(), scene.dtype)
    original_spacing = _float_spacing(np.median(np.abs(fullest.boxes)), scene.dtype)
    size = _typical_size(fullest.boxes) or 1e300
    too_large = InputError(f"{source} is too large to tile in {scene.dtype}. Ask for a lower --n.")
    # Far from the origin, rounding would change the scene's pairs.
    if copies > 1 and spacing > max(size / 4, 4 * original_spacing):
        raise too_large
    pitch = np.where(span > 0, span, span.max() or 1)
    pitch += np.maximum(pitch * 2.0**-10, 4 * spacing)  # The gap keeps copies from touching.
    tiles = np.array(list(itertools.islice(np.ndindex(*shape), copies)), int).reshape(-1, dims)
    focus = _typical_window(fullest, remainder / scene.n) if remainder else np.zeros(dims)
    notes = ()
    if n and not full_copies:
        kept = fullest.layers[_nearest_rows(fullest.boxes, focus, remainder)]
        if len(lost := np.setdiff1d(fullest.layers, kept)):
            names = ", ".join(scene.layer_names[layer] for layer in lost)
            notes = (f"{source}: a window of {n:,} objects leaves out all of: {names}.",)
    window = _window_as_world(fullest, focus, remainder) if wraps and not full_copies else None

    def frames() -> Iterator[Frame]:
        crossings = _Crossings(all_ids, dims) if wraps and copies > 1 else None
        for frame in scene.frames():
            steps = np.where(frame.wrap, periods_of(frame), pitch)
            offsets = np.tile(tiles * steps, 2)
            part = _nearest_rows(frame.boxes, focus, round(len(frame) * remainder / scene.n))
            rows = np.concatenate([np.tile(np.arange(len(frame)), full_copies), part])
            copy = np.concatenate(
                [np.repeat(np.arange(full_copies), len(frame)), np.full(len(part), full_copies)]
            )
            with np.errstate(over="ignore", invalid="ignore"):
                boxes = (frame.boxes[rows] + offsets[copy]).astype(scene.dtype)
            ids = frame.ids[rows]
            if crossings:
                origin_tiles = tiles[copy] - crossings.count(frame)[rows]
                copy = np.ravel_multi_index(tuple(origin_tiles.T), shape, "wrap")
            if copies > 1:
                ids = np.searchsorted(all_ids, frame.ids)[rows] + copy * len(all_ids)
            world = window
            if frame.world is not None and full_copies:
                world = frame.world + np.concatenate([np.zeros(dims), (shape - 1) * steps])
            try:
                yield Frame(boxes, ids, frame.layers[rows], frame.collides, world, frame.wrap)
            except InputError:
                raise too_large from None

    return replace(
        scene,
        n=n,
        rows=round(scene.rows * n / scene.n),
        frames=frames,
        world=world_description,
        scaled_from=scene.n,
        notes=(*scene.notes, *notes),
        id_names=scene.id_names if copies <= 1 else None,
    )
