"""The boxes within a radius of each of some points, as used for explosions and aggro."""

from collections.abc import Callable

import numpy as np

from ....core import Frame, Parameter
from ....core.frame import Array, periods_of
from ....scenarios.scene import Scene
from ...verify import geometry
from ...verify.compare import Difference, is_exact, to_keys, to_pairs
from ..player import Player
from ..questions import (
    SOURCE_PARAMETERS,
    PlaceSampler,
    QuestionWorkload,
    count_parameter,
    layers_for,
    recorded_questions,
)
from ..step import Arrays, Step
from ..wording import Description, Wording, name_of_row
from ..workload import Answer, Expected


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    verb = "reported" if difference.kind == "extra" else difference.kind
    words = (
        f"{verb} box {name_of_row(step, difference.rows[0], names)}, which is "
        f"{difference.values[0]:.9g} "
        f"from point {difference.question}, whose radius is {difference.values[1]:.9g}"
    )
    return Description(words, words)


class WithinWorkload(QuestionWorkload):
    name = "within"
    wording = Wording("hits", "within()", "near = space.within(point, radius)", _describe)
    generator_settings = ("points",)
    parameters = (
        count_parameter("points", 100),
        Parameter("radius", float, None, "Default: five typical boxes", low=0, high=1e30),
        *SOURCE_PARAMETERS,
    )
    input_names = ("within_points", "within_radii", "within_layers")
    recorded_as = "points"

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        places, layers, radius = (
            PlaceSampler(scene, 3),
            layers_for(scene, self.settings),
            self.settings["radius"],
        )
        recording = recorded_questions(scene, "points") if self.settings["recorded"] else None

        def ask(frame: Frame) -> Arrays:
            points = places.near_objects(frame, self.questions())
            points = next(recording) if recording else points
            radii = np.full(len(points), 5 * places.size if radius is None else radius)
            return self.named_inputs(
                places.to_scene_dtype(points), places.to_scene_dtype(radii), layers(len(points))
            )

        return ask

    def ask(self, player: Player, step: Step) -> Answer:
        return (player.index.within(*(step.inputs.get(name) for name in self.input_names)),)

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.reference import true_hits

        frame = step.frame
        points, radii = step.inputs["within_points"], step.inputs["within_radii"].astype(np.float64)
        with np.errstate(over="ignore"):
            reach = (radii + geometry.tolerance(np.dtype(float), points, radii))[:, None]
            squares = np.hstack([points - reach, points + reach])
        if any(frame.wrap):
            squares = geometry.widened(frame, np.nan_to_num(squares))
        keys = true_hits(frame, squares, step.inputs.get("within_layers"))
        point, row = to_pairs(keys).T
        lengths = geometry.distances(points[point], frame.boxes[row], periods_of(frame))
        return (keys[lengths <= radii[point]],)

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        (found,), (true_keys,) = answer, expected.answer
        if is_exact(found, true_keys, expected.scratch[0] if expected.scratch else None):
            return None
        (frame, inputs), keys = expected.step(), to_keys(found)
        faults = {
            "missed": np.setdiff1d(true_keys, keys),
            "extra": np.setdiff1d(keys, true_keys),
            "repeated": keys[1:][keys[1:] == keys[:-1]],
        }
        for kind, fault_keys in faults.items():
            point, row = to_pairs(fault_keys).T
            shapes = inputs["within_points"][point], frame.boxes[row], inputs["within_radii"][point]
            lengths, radii = geometry.distances(*shapes[:2], periods_of(frame)), shapes[2]
            grazed = np.abs(lengths - radii) <= geometry.tolerance_in(frame, *shapes)
            grazed &= kind != "repeated"
            if not expected.rounding:
                grazed &= ~geometry.is_exact_in(frame, *shapes)
                # A point in a box takes no arithmetic, unless the box is moved round the world.
                outside = geometry.distances(*shapes[:2]) > 0
                grazed &= outside | geometry.crosses_world_edge(frame, shapes[1]).any(axis=1)
            grazed &= geometry.collide(frame, inputs.get("within_layers"), point, row)
            if not grazed.all():
                index = int(grazed.argmin())
                values = lengths[index].item(), radii[index].item()
                return Difference(
                    kind, (int(row[index]),), int(point[index]), int((~grazed).sum()), values=values
                )
        return None
