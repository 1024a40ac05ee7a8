"""What a scene is like, in the terms that decide which broadphase suits it."""

import statistics
from typing import Any

import numpy as np

from ...core import Frame
from ...core.frame import Array, periods_of
from ...core.matching import matching_rows
from ...core.progress import watcher
from ...scenarios.scene import Scene
from ..verify.reference import true_pairs

MEASURED_FRAMES = 24  # Sizes, clustering and pairs are measured on this many evenly spaced frames.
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


def _changes(before: Frame, now: Frame) -> tuple[int, int, int]:
    """Count the objects in both frames, those of them that moved, and those that came or went."""
    old, new = matching_rows(before.ids, now.ids)
    moved = (before.boxes[old] != now.boxes[new]).any(axis=1).sum()
    return len(new), int(moved), len(before) + len(now) - 2 * len(new)


def inspect(scene: Scene) -> dict[str, Any]:
    count, dims = len(scene.frame_numbers), scene.dims
    measured = set(np.linspace(0, count - 1, MEASURED_FRAMES).round().astype(int).tolist())
    objects, changes, before = [], np.zeros(3), None
    sides: list[Array] = [np.empty(0)]
    clusterings, pairs, measured_objects, extremes = [], 0, 0, []
    by_layer = np.zeros(len(scene.layer_names))
    with watcher().task("Inspecting", count) as advance:
        for index, frame in enumerate(scene.frames()):
            objects.append(len(frame))
            if before is not None:
                changes += _changes(before, frame)
            before = frame
            by_layer += np.bincount(frame.layers, minlength=len(by_layer)) / count
            if index in measured and len(frame):
                halves = frame.boxes[:, dims:].astype(np.float64) / 2 - frame.boxes[:, :dims] / 2
                longest = 2 * np.minimum(halves.max(axis=1), 1e300)
                sides.append(longest[:: len(frame) // 100_000 + 1])
                extremes += [float(longest.min()), float(longest.max())]
                if (value := clustering(frame)) is not None:
                    clusterings.append(value)
                pairs += len(true_pairs(frame))
                measured_objects += len(frame)
            advance(1)
    size = None
    if extremes:
        median, p99 = np.percentile(np.concatenate(sides), [50, 99]).tolist()
        size = {"min": min(extremes), "median": median, "p99": p99, "max": max(extremes)}
    stayed, moved, came_or_went = changes.tolist()
    return {
        "name": scene.name,
        "dims": dims,
        "dtype": scene.dtype,
        "world": scene.world,
        "wrap": list(scene.wrap or (False,) * dims),
        "frames": count,
        "objects": max(objects),
        "fewest_objects": min(objects),
        "layers": {
            name: mean_objects
            for name, mean_objects in zip(scene.layer_names, by_layer.tolist(), strict=True)
            if mean_objects
        },
        "size": size,
        "size_spread": min(size["max"] / size["median"], 1e300)
        if size and size["median"]
        else None,
        "clustering": statistics.fmean(clusterings) if clusterings else None,
        "moving_share": moved / stayed if stayed else None,
        "churn": came_or_went / (2 * stayed + came_or_went) if stayed + came_or_went else None,
        "pairs_per_object": pairs / measured_objects if measured_objects else None,
    }
