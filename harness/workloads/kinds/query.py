"""A few players roam the scene, and only they are tested against it."""

import itertools
from collections.abc import Callable

import numpy as np

from ....core.frame import Frame, round_outward
from ....scenarios.scene import Scene
from ...verify.compare import Difference
from ..player import Player
from ..questions import (
    SOURCE_PARAMETERS,
    QuestionWorkload,
    count_parameter,
    layers_for,
    recorded_questions,
    typical_size,
)
from ..step import Arrays, Step
from ..wording import Wording
from ..workload import Answer, Expected
from .overlaps import compare_overlaps, describe_overlaps


class QueryWorkload(QuestionWorkload):
    name = "query"
    wording = Wording("hits", "query()", "touched = space.query(box)", describe_overlaps)
    generator_settings = ("probes",)
    parameters = (count_parameter("probes", 1), *SOURCE_PARAMETERS)
    input_names = ("probes", "probe_layers")
    recorded_as = "probes"

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        """Each probe is twice the median box, starts on an object, and circles near it."""
        dims, count, layers = scene.dims, self.questions(), layers_for(scene, self.settings)
        recording = recorded_questions(scene, "probes") if self.settings["recorded"] else None
        rng, frame_numbers = np.random.default_rng(scene.seed or 0), itertools.count()
        phases = rng.uniform(0, 2 * np.pi, (count, dims))
        anchors, half_size, placed = np.zeros((count, dims)), np.ones(dims), False
        max_coordinate = float(np.finfo(scene.dtype).max) / 16

        def ask(frame: Frame) -> Arrays:
            nonlocal anchors, half_size, placed
            if len(frame) and not placed:
                placed = True
                boxes = np.clip(frame.boxes.astype(np.float64), -max_coordinate, max_coordinate)
                anchors = boxes[rng.integers(len(boxes), size=count), :dims]
                half_size = np.median(boxes[:, dims:] - boxes[:, :dims], axis=0)
                if not half_size.any():
                    half_size += typical_size(boxes)
            centres = anchors + 4 * half_size * np.sin(phases + next(frame_numbers) / 16)
            probes = (
                next(recording)
                if recording
                else np.hstack([centres - half_size, centres + half_size])
            )
            return self.named_inputs(round_outward(probes, scene.dtype), layers(len(probes)))

        return ask

    def ask(self, player: Player, step: Step) -> Answer:
        return (player.index.query(step.inputs["probes"], step.inputs.get("probe_layers")),)

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.reference import true_hits

        return (true_hits(step.frame, step.inputs["probes"], step.inputs.get("probe_layers")),)

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        return compare_overlaps(answer, expected, of_probes=True)
