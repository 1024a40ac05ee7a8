"""A few players roam the scene, and only they are tested against it."""

import itertools
from collections.abc import Callable

import numpy as np

from ...core.frame import Array, Frame, round_outward
from ...core.text import plural
from ...scenarios.scene import Scene
from .overlaps import Overlaps
from .questions import SOURCE, counting, layers_for, recorded, typical_size
from .step import Arrays, Step
from .workload import Answer, Player


class Query(Overlaps):
    name, found, subject = "query", "hits", "query()"
    in_a_game = "touched = space.query(box)"
    making_up = ("probes",)
    parameters = (counting("probes", 1), *SOURCE)
    input_names = ("probes", "probe_layers")
    capability, recorded_as = "query", "probes"

    @property
    def _is_plain(self) -> bool:
        return not (self.settings["recorded"] or self.settings["layer"])

    @property
    def caption(self) -> str:
        return f"query with {plural(self.questions(), 'probe')}" if self._is_plain else self.spec

    def flags(self) -> list[str]:
        return ["--probes", str(self.questions())] if self._is_plain else super().flags()

    def questioner(self, scene: Scene) -> Callable[[Frame], Arrays]:
        """Each probe is twice the median box, starts on an object, and circles near it."""
        dims, count, layers = scene.dims, self.questions(), layers_for(scene, self.settings)
        given = recorded(scene, "probes") if self.settings["recorded"] else None
        rng, numbers = np.random.default_rng(scene.seed or 0), itertools.count()
        phases = rng.uniform(0, 2 * np.pi, (count, dims))
        homes, half, placed = np.zeros((count, dims)), np.ones(dims), False
        reach = float(np.finfo(scene.dtype).max) / 16

        def ask(frame: Frame) -> Arrays:
            nonlocal homes, half, placed
            if len(frame) and not placed:
                boxes, placed = np.clip(frame.boxes.astype(np.float64), -reach, reach), True
                homes = boxes[rng.integers(len(boxes), size=count), :dims]
                half = np.median(boxes[:, dims:] - boxes[:, :dims], axis=0)
                if not half.any():
                    half += typical_size(boxes)
            centres = homes + 4 * half * np.sin(phases + next(numbers) / 16)
            probes = next(given) if given else np.hstack([centres - half, centres + half])
            return self.named_inputs(round_outward(probes, scene.dtype), layers(len(probes)))

        return ask

    def ask(self, player: Player, step: Step) -> Answer:
        return (player.index.query(step.inputs["probes"], step.inputs.get("probe_layers")),)

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ..verify.reference import true_hits

        return (true_hits(step.frame, step.inputs["probes"], step.inputs.get("probe_layers")),)

    def shapes(self, inputs: Arrays) -> Array:
        return inputs["probes"]

    def outlines(self, inputs: Arrays) -> list[Array]:
        x, y, far_x, far_y = 0, 1, (dims := inputs["probes"].shape[1] // 2), dims + 1
        return list(
            inputs["probes"][:, [x, y, far_x, y, far_x, far_y, x, far_y, x, y]].reshape(-1, 5, 2)
        )
