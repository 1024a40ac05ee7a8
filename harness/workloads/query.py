"""A few players roam the scene, and only they are tested against it."""

from collections.abc import Iterator

import numpy as np

from ...core import Parameter
from ...core.frame import Array, Frame, round_outward
from ...core.limits import MAX_OBJECTS
from ...core.strategy import Capabilities, Strategy
from ...core.text import plural
from ...scenarios.scene import Scene
from .overlaps import Overlaps
from .step import Arrays, Step
from .workload import Answer


class Query(Overlaps):
    name, found, subject = "query", "hits", "query()"
    parameters = (Parameter("probes", int, 1, "boxes to ask about", low=1, high=MAX_OBJECTS),)
    input_names = ("probes", "probe_layers")
    capability = "query"

    @property
    def caption(self) -> str:
        return f"query with {plural(self.questions(), 'probe')}"

    def flags(self) -> list[str]:
        return ["--probes", str(self.questions())]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        return capabilities.obstacle(dims, dtype, query=True)

    def questions(self) -> int:
        return self.settings["probes"]

    def inputs(self, scene: Scene) -> Iterator[Step]:
        """Each probe is twice the median box, starts on an object, and circles near it.

        If the scene has a layer called `player`, the probes are on it.
        """
        names, dims, count = (
            [name.casefold() for name in scene.layer_names],
            scene.dims,
            self.questions(),
        )
        layers = np.full(count, names.index("player"), np.uint8) if "player" in names else None
        rng = np.random.default_rng(scene.seed or 0)
        phases = rng.uniform(0, 2 * np.pi, (count, dims))
        homes, half, placed = np.zeros((count, dims)), np.ones(dims), False
        reach = float(np.finfo(scene.dtype).max) / 16
        for index, frame in enumerate(scene.frames()):
            if len(frame) and not placed:
                boxes, placed = np.clip(frame.boxes.astype(np.float64), -reach, reach), True
                homes = boxes[rng.integers(len(boxes), size=count), :dims]
                half = np.median(boxes[:, dims:] - boxes[:, :dims], axis=0)
            centres = homes + 4 * half * np.sin(phases + index / 16)
            probes = round_outward(np.hstack([centres - half, centres + half]), scene.dtype)
            yield Step(frame, self.made_up_inputs(probes, layers))

    def made_up_inputs(self, boxes: Array, layers: Array | None) -> Arrays:
        return {"probes": boxes} if layers is None else {"probes": boxes, "probe_layers": layers}

    def ask(self, strategy: Strategy, inputs: Arrays) -> Answer:
        return (strategy.query(inputs["probes"], inputs.get("probe_layers")),)

    def reference(self, frame: Frame, inputs: Arrays) -> Answer:
        from ..verify.reference import true_hits

        return (true_hits(frame, inputs["probes"], inputs.get("probe_layers")),)
