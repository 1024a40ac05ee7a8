"""The k nearest boxes to each of some points, as used for targeting and flocking."""

from collections.abc import Callable

import numpy as np

from ....core import Frame, Parameter
from ....core.frame import Array, periods_of
from ....core.questions import check_k
from ....scenarios.scene import Scene
from ...verify import geometry
from ...verify.compare import Difference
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
    point, (row, reported, correct) = f"point {difference.question}", difference.values
    if difference.kind == "invalid":
        words = f"gave row {row} at {reported} for {point}. Places left over hold -1 and infinity"
        return Description(words, words)
    box = f"box {name_of_row(step, difference.rows[0], names)}"
    words = {
        "repeated": f"gave {box} twice for {point}",
        "extra": f"gave {box} for {point}, though their layers do not collide",
        "inexact": (
            f"gave {reported:.9g} as the distance of {box} from {point}, which is {correct:.9g}"
        ),
        "missed": f"missed {box}, which is {correct:.9g} from {point}, and gave "
        + (f"one at {reported:.9g} in its place" if row >= 0 else "none in its place"),
    }[difference.kind]
    return Description(words, words)


class NearestWorkload(QuestionWorkload):
    name = "nearest"
    wording = Wording("neighbours", "nearest()", "neighbours = space.nearest(point, k)", _describe)
    generator_settings = ("points",)
    parameters = (
        count_parameter("points", 100),
        Parameter("k", int, 1, "neighbours of each point", low=1, high=10_000),
        *SOURCE_PARAMETERS,
    )
    input_names = ("nearest_points", "nearest_k", "nearest_layers")  # k is the same in every row.
    recorded_as, answer_arrays = "points", 2

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        places, layers = PlaceSampler(scene, 2), layers_for(scene, self.settings)
        recording = recorded_questions(scene, "points") if self.settings["recorded"] else None
        check_k(self.settings["k"], self.questions())

        def ask(frame: Frame) -> Arrays:
            points = next(recording) if recording else places.near_objects(frame, self.questions())
            k = np.full(len(points), self.settings["k"])
            return self.named_inputs(places.to_scene_dtype(points), k, layers(len(points)))

        return ask

    def _arguments(self, inputs: Arrays) -> tuple[Array, int, Array | None]:
        k = inputs["nearest_k"].item(0) if len(inputs["nearest_k"]) else self.settings["k"]
        return inputs["nearest_points"], k, inputs.get("nearest_layers")

    def ask(self, player: Player, step: Step) -> Answer:
        return player.index.nearest(*self._arguments(step.inputs))

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.reference import true_closest

        points, k, layers = self._arguments(step.inputs)
        return true_closest(step.frame, points, None, k, layers)

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        (rows, lengths), (true_rows, true_lengths) = answer, expected.answer
        with np.errstate(invalid="ignore"):
            equal = (lengths == true_lengths) | (
                np.abs(lengths - true_lengths) < 1e-15 * true_lengths
            )
        suspects = np.flatnonzero(((rows != true_rows) | ~equal).any(axis=1))
        if not len(suspects):
            return None
        frame, inputs = expected.step()
        points, k, layers = self._arguments(inputs)
        point = np.repeat(suspects, k)
        row, reported = rows[suspects].ravel(), lengths[suspects].ravel()
        true_row, correct = true_rows[suspects].ravel(), true_lengths[suspects].ravel()

        def first_fault(kind: str, faults: Array, blamed: Array | None) -> Difference:
            index = int(faults.argmax())
            blamed_rows = () if blamed is None else (int(blamed[index]),)
            values = row[index].item(), reported[index].item(), correct[index].item()
            return Difference(
                kind, blamed_rows, int(point[index]), int(faults.sum()), values=values
            )

        valid = np.where(
            row == -1, np.isposinf(reported), (row >= 0) & (row < len(frame)) & (reported >= 0)
        )
        if not valid.all():
            return first_fault("invalid", ~valid, None)
        ordered = np.sort(rows[suspects], axis=1)
        repeated = (ordered >= 0) & (np.diff(ordered, axis=1, prepend=-1) == 0)
        if repeated.any():
            return first_fault("repeated", repeated.ravel(), ordered.ravel())
        actual = geometry.distances(points[point], frame.boxes[row], periods_of(frame))
        actual[row < 0] = np.inf
        slack = geometry.tolerance_in(frame, points[point], frame.boxes[row], frame.boxes[true_row])
        if (wrong_layer := (row >= 0) & ~geometry.collide(frame, layers, point, row)).any():
            return first_fault("extra", wrong_layer, row)
        if (inexact := (reported > actual + slack) | (reported < actual - slack)).any():
            correct = actual
            return first_fault("inexact", inexact, row)
        if (too_far := actual > correct + slack).any():
            return first_fault("missed", too_far, true_row)
        return None

    def count(self, answer: Answer) -> int:
        return int(np.count_nonzero(answer[0] >= 0))
