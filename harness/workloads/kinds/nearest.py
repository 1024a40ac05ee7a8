"""The k nearest boxes to each of some points: targeting, and flocking."""

from collections.abc import Callable

import numpy as np

from ....core import Frame, Parameter
from ....core.frame import Array, periods_of
from ....core.questions import check_k
from ....scenarios.scene import Scene
from ...verify import geometry
from ...verify.compare import Difference
from ..player import Player
from ..questions import SOURCE, Places, QuestionWorkload, counting, layers_for, recorded
from ..step import Arrays, Step
from ..wording import Description, Wording, name_of_row
from ..workload import Answer, Wanted


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    point, (row, given, right) = f"point {difference.question}", difference.values
    if difference.kind == "invalid":
        words = f"gave row {row} at {given} for {point}. Places left over hold -1 and infinity"
        return Description(words, words)
    box = f"box {name_of_row(step, difference.rows[0], names)}"
    words = {
        "repeated": f"gave {box} twice for {point}",
        "extra": f"gave {box} for {point}, though their layers do not collide",
        "inexact": (
            f"gave {given:.9g} as the distance of {box} from {point}, which is {right:.9g}"
        ),
        "missed": f"missed {box}, which is {right:.9g} from {point}, and gave "
        + (f"one at {given:.9g} in its place" if row >= 0 else "none in its place"),
    }[difference.kind]
    return Description(words, words)


class NearestWorkload(QuestionWorkload):
    name = "nearest"
    wording = Wording("neighbours", "nearest()", "neighbours = space.nearest(point, k)", _describe)
    making_up = ("points",)
    parameters = (
        counting("points", 100),
        Parameter("k", int, 1, "neighbours of each point", low=1, high=10_000),
        *SOURCE,
    )
    input_names = ("nearest_points", "nearest_k", "nearest_layers")  # k is alike in every row
    recorded_as, answer_arrays = "points", 2

    def questioner(self, scene: Scene) -> Callable[[Frame], Arrays]:
        places, layers = Places(scene, 2), layers_for(scene, self.settings)
        given = recorded(scene, "points") if self.settings["recorded"] else None
        check_k(self.settings["k"], self.questions())

        def ask(frame: Frame) -> Arrays:
            points = next(given) if given else places.near_objects(frame, self.questions())
            k = np.full(len(points), self.settings["k"])
            return self.named_inputs(places.stored(points), k, layers(len(points)))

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

    def compare(self, answer: Answer, wanted: Wanted) -> Difference | None:
        (rows, lengths), (true_rows, true_lengths) = answer, wanted.answer
        with np.errstate(invalid="ignore"):
            alike = (lengths == true_lengths) | (
                np.abs(lengths - true_lengths) < 1e-15 * true_lengths
            )
        asked = np.flatnonzero(((rows != true_rows) | ~alike).any(axis=1))
        if not len(asked):
            return None
        frame, inputs = wanted.step()
        points, k, layers = self._arguments(inputs)
        point, row, given = np.repeat(asked, k), rows[asked].ravel(), lengths[asked].ravel()
        true_row, right = true_rows[asked].ravel(), true_lengths[asked].ravel()

        def first(kind: str, faults: Array, blamed: Array | None) -> Difference:
            at = int(faults.argmax())
            own = () if blamed is None else (int(blamed[at]),)
            values = row[at].item(), given[at].item(), right[at].item()
            return Difference(kind, own, int(point[at]), int(faults.sum()), values=values)

        sound = np.where(
            row == -1, np.isposinf(given), (row >= 0) & (row < len(frame)) & (given >= 0)
        )
        if not sound.all():
            return first("invalid", ~sound, None)
        ordered = np.sort(rows[asked], axis=1)
        twice = (ordered >= 0) & (np.diff(ordered, axis=1, prepend=-1) == 0)
        if twice.any():
            return first("repeated", twice.ravel(), ordered.ravel())
        real = geometry.distances(points[point], frame.boxes[row], periods_of(frame))
        real[row < 0] = np.inf
        slack = geometry.tolerance_in(frame, points[point], frame.boxes[row], frame.boxes[true_row])
        if (false := (row >= 0) & ~geometry.collide(frame, layers, point, row)).any():
            return first("extra", false, row)
        if (off := (given > real + slack) | (given < real - slack)).any():
            right = real
            return first("inexact", off, row)
        return first("missed", late, true_row) if (late := real > right + slack).any() else None

    def count(self, answer: Answer) -> int:
        return int(np.count_nonzero(answer[0] >= 0))
