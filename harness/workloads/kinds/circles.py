"""The pairs of circles or spheres that touch. Each is the largest that fits in its box."""

from collections.abc import Callable

import numpy as np

from ....core import Capabilities, Frame, Parameter
from ....core.frame import Array, periods_of, round_outward
from ....scenarios.scene import Scene
from ...verify import geometry
from ...verify.compare import Difference, find_mismatch, is_exact, to_pairs
from ..player import Player
from ..step import Arrays, Step
from ..wording import Description, Wording, name_of_row
from ..workload import Answer, Expected, Workload
from .overlaps import describe_overlaps

_CHUNK_PAIRS = 65_536  # This many pairs are measured at once, which keeps the arrays in the cache.


def circles_of(boxes: Array) -> tuple[Array, Array]:
    """Returns the centre and the radius of the largest circle that fits in each box."""
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return low + high, (high - low).min(axis=1)


def measure(circles: tuple[Array, Array], pairs: Array, periods: Array) -> tuple[Array, Array]:
    """Returns the shortest distance between each pair's centres, and the sum of its radii."""
    (centres, radii), (first, second) = circles, pairs.T
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = centres.take(second, axis=0) - centres.take(first, axis=0)
        for axis in np.flatnonzero(periods):
            offsets[:, axis] -= np.rint(offsets[:, axis] / periods[axis]) * periods[axis]
        return geometry.lengths_of(offsets), radii[first] + radii[second]


def graze(frame: Frame, pairs: Array, rounding: bool = False) -> Array:
    """Returns which pairs of circles are within rounding of touching."""
    first, second = frame.boxes[pairs.T]
    local_pairs = np.arange(2 * len(pairs)).reshape(2, -1).T
    lengths, radius_sums = measure(
        circles_of(np.vstack([first, second])), local_pairs, periods_of(frame)
    )
    slack = geometry.tolerance_in if rounding else geometry.slack_in
    with np.errstate(invalid="ignore"):
        close = np.abs(lengths - radius_sums) < slack(frame, first, second)
    return close & (first != second).any(axis=1)


def _describe(difference: Difference, step: Step, names: Array | None) -> Description:
    if difference.kind == "invalid":
        return describe_overlaps(difference, step, names)
    both = " and ".join(name_of_row(step, row, names) for row in difference.rows)
    if difference.kind == "repeated":
        words = f"repeated the pair of circles {both}"
    else:
        length, radius_sum = difference.values
        verb = "reported" if difference.kind == "extra" else "missed"
        words = (
            f"{verb} the pair of circles {both}, whose centres are {length:.9g} apart "
            f"and whose radii add up to {radius_sum:.9g}"
        )
    return Description(words, words)


class CirclesWorkload(Workload):
    name, reference_extras = "circles", 1
    parameters = (
        Parameter("radius", float, None, "of all. Default: each box's own", low=0, high=1e30),
    )
    wording = Wording(
        "pairs",
        in_a_game="for a, b in space.pairs(): ...  # of things with a centre, a radius, no rect",
        describe=_describe,
    )

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        if capabilities.points and self.settings["radius"]:
            return "it holds only points, and a circle has a size"
        if capabilities.circles:
            return capabilities.obstacle(dims, dtype)
        return super().obstacle(capabilities, dims, dtype)

    def input_generator(self, scene: Scene) -> Callable[[Frame], Arrays]:
        """With one radius, each box becomes the square of that size around its centre."""
        radius = self.settings["radius"]

        def ask(frame: Frame) -> Arrays:
            if radius is None:
                return {}
            centres = geometry.centres(frame.boxes)
            squares = np.hstack([centres - radius, centres + radius])
            return {"boxes": round_outward(squares, scene.dtype)}

        return ask

    def ask(self, player: Player, step: Step) -> Answer:
        return (player.circle_pairs(step.frame),)

    def reference(self, step: Step, previous: Frame | None) -> Answer:
        """Returns the sorted keys of the circles that touch, and the number of pairs of boxes."""
        from ...verify.reference import true_pairs

        keys = true_pairs(step.frame)
        circles, periods = circles_of(step.frame.boxes), periods_of(step.frame)
        touch = np.empty(len(keys), bool)
        for start in range(0, len(keys), _CHUNK_PAIRS):
            chunk = slice(start, start + _CHUNK_PAIRS)
            touch[chunk] = np.less_equal(*measure(circles, to_pairs(keys[chunk]), periods))
        return keys[touch], np.array([len(keys)])

    def compare(self, answer: Answer, expected: Expected) -> Difference | None:
        found, keys = answer[0], expected.answer[0]
        scratch = expected.scratch[0] if expected.scratch else None
        if is_exact(found, keys, scratch):
            return None
        frame = expected.step().frame
        periods = periods_of(frame)

        def grazed(pairs: Array) -> Array:
            return graze(frame, pairs, expected.rounding) & geometry.collide(
                frame, frame.layers, *pairs.T
            )

        mismatch = find_mismatch(
            found, keys, frame.boxes, None, expected.touching, scratch, periods, grazed
        )
        if mismatch is None:
            return None
        values = ()
        if mismatch.kind != "invalid":
            circles = circles_of(frame.boxes[list(mismatch.pair)])
            values = tuple(each.item() for each in measure(circles, np.array([[0, 1]]), periods))
        return Difference(
            mismatch.kind, mismatch.pair, None, mismatch.count, mismatch.only_touching, values
        )


def asks_circles(workload: Workload) -> bool:
    """Whether the workload is `circles`, or is a mix that includes it."""
    return any(isinstance(part, CirclesWorkload) for part in workload.parts)
