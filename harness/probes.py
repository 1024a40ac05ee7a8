"""The query workload: a few players roam the scene, and only they are tested against it."""

from collections.abc import Iterator

import numpy as np

from ..core.frame import round_outward
from ..scenarios.scene import Scene
from .frozen import Step


def steps_of(scene: Scene, probes: int | None) -> Iterator[Step]:
    """Each probe is twice the median box, starts on an object, and circles near it.

    If the scene has a layer called `player`, the probes are on it.
    """
    if probes is None:
        yield from map(Step, scene.frames())
        return
    names, dims = [name.casefold() for name in scene.layer_names], scene.dims
    layers = np.full(probes, names.index("player"), np.uint8) if "player" in names else None
    rng = np.random.default_rng(scene.seed or 0)
    phases = rng.uniform(0, 2 * np.pi, (probes, dims))
    homes, half, placed = np.zeros((probes, dims)), np.ones(dims), False
    reach = float(np.finfo(scene.dtype).max) / 16
    for index, frame in enumerate(scene.frames()):
        if len(frame) and not placed:
            boxes, placed = np.clip(frame.boxes.astype(np.float64), -reach, reach), True
            homes = boxes[rng.integers(len(boxes), size=probes), :dims]
            half = np.median(boxes[:, dims:] - boxes[:, :dims], axis=0)
        centres = homes + 4 * half * np.sin(phases + index / 16)
        roaming = np.hstack([centres - half, centres + half])
        yield Step(frame, round_outward(roaming, scene.dtype), layers)
