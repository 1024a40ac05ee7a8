"""A few players roam the scene, and only they are tested against it."""

import itertools
from collections.abc import Callable

import numpy as np

from ....core.frame import Frame, round_outward
from ....scenarios.scene import Scene
from ...verify.compare import Difference
from ..player import Player
from ..questions import SOURCE, QuestionWorkload, counting, layers_for, recorded, typical_size
from ..step import Arrays, Step
from ..wording import Wording
from ..workload import Answer, Wanted
from .overlaps import compare_overlaps, describe_overlaps


class QueryWorkload(QuestionWorkload):
    name = "query"
    wording = Wording("hits", "query()", "touched = space.query(box)", describe_overlaps)
    making_up = ("probes",)
    parameters = (counting("probes", 1), *SOURCE)
    input_names = ("probes", "probe_layers")
    recorded_as = "probes"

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
        from ...verify.reference import true_hits

        return (true_hits(step.frame, step.inputs["probes"], step.inputs.get("probe_layers")),)

    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        return compare_overlaps(answer, wanted, of_probes=True)
