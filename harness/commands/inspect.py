"""What a scene is like, in the terms that decide which broadphase suits it."""

import statistics
from typing import Any

import numpy as np

from ...core.frame import Array
from ...core.progress import watcher
from ...scenarios.scene import Scene
from ..verify.reference import true_pairs
from .measures import FrameChanges, changes_between, clustering, coverage, straddling_share

MEASURED_FRAMES = 24  # Sizes, clustering and pairs are measured on this many evenly spaced frames.


_PER_FRAME = {"coverage": coverage, "clustering": clustering, "straddling_share": straddling_share}


def inspect(scene: Scene) -> dict[str, Any]:
    count, dims = len(scene.frame_numbers), scene.dims
    measured = set(np.linspace(0, count - 1, MEASURED_FRAMES).round().astype(int).tolist())
    objects, changes, before = [], np.zeros(len(FrameChanges._fields)), None
    sides: list[Array] = [np.empty(0)]
    pairs, measured_objects, extremes = 0, 0, []
    values: dict[str, list[float]] = {name: [] for name in _PER_FRAME}
    by_layer = np.zeros(len(scene.layer_names))
    with watcher().task("Inspecting", count) as advance:
        for index, frame in enumerate(scene.frames()):
            objects.append(len(frame))
            if before is not None:
                changes += changes_between(before, frame)
            before = frame
            by_layer += np.bincount(frame.layers, minlength=len(by_layer)) / count
            if index in measured and len(frame):
                halves = frame.boxes[:, dims:].astype(np.float64) / 2 - frame.boxes[:, :dims] / 2
                longest = 2 * np.minimum(halves.max(axis=1), 1e300)
                sides.append(longest[:: len(frame) // 100_000 + 1])
                extremes += [float(longest.min()), float(longest.max())]
                for name, measure in _PER_FRAME.items():
                    if (value := measure(frame)) is not None:
                        values[name].append(value)
                pairs += len(true_pairs(frame))
                measured_objects += len(frame)
            advance(1)
    size = None
    if extremes:
        median, p99 = np.percentile(np.concatenate(sides), [50, 99]).tolist()
        size = {"min": min(extremes), "median": median, "p99": p99, "max": max(extremes)}
    stayed, moved, distance, came_or_went = changes.tolist()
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
        **{name: statistics.fmean(each) if each else None for name, each in values.items()},
        "speed": distance / moved if moved else None,
        "moving_share": moved / stayed if stayed else None,
        "churn": came_or_went / (2 * stayed + came_or_went) if stayed + came_or_went else None,
        "pairs_per_object": pairs / measured_objects if measured_objects else None,
    }
