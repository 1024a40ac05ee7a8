"""The first box along each of some segments, as used for line of sight and hitscan weapons."""

from collections.abc import Callable

import numpy as np

from ....core import Frame, Parameter
from ....core.frame import Array, periods_of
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
    ray, (reported, correct) = f"ray {difference.question}", difference.values
    if difference.kind == "invalid":  # The two values are then the reported row and time.
        words = (
            f"gave row {reported} and t = {correct} for {ray}. "
            "Give a row and 0 to 1, or -1 and infinity"
        )
        return Description(words, words)
    box = f"box {name_of_row(step, difference.rows[0], names)}"
    words = {
        "extra": f"reported {box} for {ray}, which does not hit it",
        "inexact": (
            f"gave t = {reported:.9g} for {ray} and {box}, where the first hit is at {correct:.9g}"
        ),
        "missed": f"missed {box}, which {ray} hits",
    }[difference.kind]
    if difference.kind == "missed" and reported <= 1:
        words += f" before t = {reported:.9g}"
    return Description(words, words)


class RaycastWorkload(QuestionWorkload):
    name = "raycast"
    wording = Wording("hits", "raycast()", "hit = space.raycast(start, end)", _describe)
    generator_settings = ("rays", "length", "across")
    parameters = (
        count_parameter("rays", 100),
        Parameter("length", float, None, "of a ray. Default: ten typical boxes", low=0, high=1e30),
        Parameter("across", bool, False, "each ray runs to another part of the scene"),
        *SOURCE_PARAMETERS,
    )
    input_names = ("ray_starts", "ray_ends", "ray_layers")
    recorded_as, answer_arrays = "rays", 2

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        places, layers, length = (
            PlaceSampler(scene, 1),
            layers_for(scene, self.settings),
            self.settings["length"],
        )
        recording = recorded_questions(scene, "rays") if self.settings["recorded"] else None

        def ask(frame: Frame) -> Arrays:
            starts, ends = (places.near_objects(frame, self.questions()) for _ in range(2))
            if recording:
                starts, ends = np.hsplit(next(recording), 2)
            elif self.settings["across"]:
                periods = periods_of(frame)  # In a world that wraps, a game aims the shortest way.
                ends = ends - geometry.laps_between(starts, ends, periods) * periods
            else:
                directions = places.rng.normal(size=starts.shape)
                directions /= np.linalg.norm(directions, axis=1, keepdims=True)
                ends = starts + directions * (10 * places.size if length is None else length)
            return self.named_inputs(
                places.to_scene_dtype(starts), places.to_scene_dtype(ends), layers(len(starts))
            )

        return ask

    def ask(self, player: Player, step: Step) -> Answer:
        inputs = step.inputs
        return player.index.raycast(
            inputs["ray_starts"], inputs["ray_ends"], inputs.get("ray_layers")
        )

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        from ...verify.reference import true_closest

        starts, ends, layers = (step.inputs.get(name) for name in self.input_names)
        assert starts is not None
        return tuple(part.ravel() for part in true_closest(step.frame, starts, ends, 1, layers))

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        (rows, times), (true_rows, true_times) = answer, expected.answer
        rays = np.flatnonzero((rows != true_rows) | (times != true_times))
        if not len(rays):
            return None
        frame, inputs = expected.step()
        starts, ends, layers = inputs["ray_starts"], inputs["ray_ends"], inputs.get("ray_layers")
        valid = np.where(
            rows == -1,
            np.isposinf(times),
            (rows >= 0) & (rows < len(frame)) & (times >= 0) & (times <= 1),
        )
        if not valid.all():
            ray = int(valid.argmin())
            return Difference("invalid", (), ray, values=(rows[ray].item(), times[ray].item()))
        hit = rays[rows[rays] >= 0]
        earliest, latest = geometry.ray_times_in(
            frame, starts[hit], ends[hit], frame.boxes[rows[hit]], expected.rounding
        )
        false_hits = np.isinf(earliest) | ~geometry.collide(frame, layers, hit, rows[hit])
        for kind, faults in (
            ("extra", false_hits),
            ("inexact", (times[hit] < earliest) | (times[hit] > latest)),
        ):
            if faults.any():
                ray = int(hit[faults.argmax()])
                values = times[ray].item(), true_times[ray].item()
                return Difference(kind, (int(rows[ray]),), ray, int(faults.sum()), values=values)
        all_rows = np.arange(len(frame))
        for ray in rays[
            (times[rays] > true_times[rays]) & (rows[rays] != true_rows[rays])
        ].tolist():
            # The ray may only graze the reference's box, and still surely hit another.
            same_ray = np.full(len(frame), ray)
            _, sure_times = geometry.ray_times_in(
                frame, starts[same_ray], ends[same_ray], frame.boxes, expected.rounding
            )
            sure_times[~geometry.collide(frame, layers, same_ray, all_rows)] = np.inf
            if sure_times.min() < times[ray]:
                return Difference(
                    "missed",
                    (int(sure_times.argmin()),),
                    ray,
                    values=(times[ray].item(), true_times[ray].item()),
                )
        return None

    def count(self, answer: Answer) -> int:
        return int(np.count_nonzero(answer[0] >= 0))
