"""Small scenes for questions, in which all coordinates are a few multiples of one unit.

That makes ties, grazes and ends on the corners of cells common. Whole units are the sizes that
people give their cells. Decimal units cannot be stored exactly, so two ways to compute one value
give two results.
"""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.random import Generator

from ...core import Capabilities, Frame
from ...core.frame import Array
from ...harness.workloads.step import Step
from .case import Case
from .question_generator import QuestionGenerator, clamped, implemented_questions
from .worlds import span_of, window_in

QUESTIONS = 24  # Each frame has this many questions of each kind.
_WHOLE = (1, 1, 1, 2, 4, 5, 8, 10, 12, 15, 16, 20, 25, 30, 32, 40, 50, 50, 60, 64, 100, 128, 250)
_DECIMAL = ("1/10", "1/10", "1/10", "1/100", "3/10", "11/10", "37/10", "1/3", "1/8", "1/64")
_TINY = ("1e-3", "1e-4", "1e-6", "1e-9")
_HUGE = ("1e3", "65536", "1000000.1", "1e9", "1e12", "1e15")
_CORNERS = (0, 480, 500, 512, 600, -480)  # Most round cell sizes divide one of these.
_MAX_WIDTH = 1000  # An ordinary scene is no wider, since a grid may visit all its cells.


class Lattices:
    def __init__(
        self, capabilities: Capabilities, dims: Sequence[int], world: Array | None, seed: int
    ) -> None:
        self._capabilities, self._dims, self._world, self._seed = capabilities, dims, world, seed

    def ordinary(self, cell_sizes: Sequence[float]) -> Iterator[Case]:
        """`cell_sizes` are the likely sizes of the strategy's cells, taken from its parameters."""
        halves = [Fraction(size) / 2 for size in cell_sizes if 0 < size <= _MAX_WIDTH / 2]
        whole = [*_WHOLE, *halves * 4]
        kinds = itertools.cycle([whole, _DECIMAL, whole, _DECIMAL, whole, _DECIMAL, _TINY])
        for number, units in enumerate(kinds):
            rng = np.random.default_rng([self._seed, number, 1])
            unit = Fraction(units[rng.integers(len(units))])
            yield self._case(rng, unit, _MAX_WIDTH)

    def corners(self, cell_sizes: Sequence[float]) -> Iterator[Case]:
        """One box touches a likely cell corner, and rays cross, start at and end at that corner."""
        rng = np.random.default_rng(self._seed)
        workloads = implemented_questions(self._capabilities)
        corners = [*_CORNERS, *(4 * size for size in cell_sizes if 0 < size <= _MAX_WIDTH / 2)]
        for dims, corner in itertools.product(self._dims, corners):
            centre, dtype = np.full(dims, float(corner)), rng.choice(self._capabilities.dtypes)
            if (clamped(centre[None], self._world, "float64") != centre).any():
                continue
            directions = np.array(list(itertools.product((-2, -1, 0, 1, 2), repeat=dims)))
            outer_points = centre + directions * rng.choice([3, 25, 40], (len(directions), 1))
            at_centre = np.broadcast_to(centre, outer_points.shape)
            starts = clamped(np.vstack([outer_points, outer_points, at_centre]), self._world, dtype)
            ends = clamped(
                np.vstack([2 * centre - outer_points, at_centre, outer_points]), self._world, dtype
            )
            for direction in [*itertools.product((-1, 1), repeat=dims), (0,) * dims]:
                box = np.sort([centre, centre + 6 * np.array(direction)], axis=0).reshape(1, -1)
                frame = Frame(clamped(box, self._world, dtype), world=self._world)
                inputs = QuestionGenerator(frame, outer_points, QUESTIONS, self._world, rng).inputs(
                    workloads
                )
                if "ray_starts" in inputs:
                    inputs |= {"ray_starts": starts, "ray_ends": ends}
                yield [Step(frame, inputs)]

    def huge(self) -> Iterator[Case]:
        """Yields ever larger units. In half the cases, small boxes are queried from far away."""
        for number, text in enumerate(np.repeat(_HUGE, 8)):
            rng, unit = np.random.default_rng([self._seed, number, 2]), Fraction(str(text))
            if self._world is None or 4 * unit <= span_of(self._world).max():
                yield self._case(rng, unit, np.inf, tiny_boxes=number % 2 == 0)

    def _case(
        self, rng: Generator, unit: Fraction, max_width: float, tiny_boxes: bool = False
    ) -> Case:
        dims, dtype = rng.choice(self._dims), rng.choice(self._capabilities.dtypes)
        steps = max(int(min(rng.choice([4, 8, 12, 20, 40, 100]), max_width / unit / (dims - 1))), 4)
        first = steps * rng.choice([0, 0, 0, -0.5, -0.5, -1, 1], dims)
        if self._world is not None:
            while steps * unit > span_of(self._world).max():
                unit /= 2
            span = np.minimum(steps * float(unit), span_of(self._world))
            first = window_in(self._world, span, rng) / float(unit)

        def at(indices: Array) -> Array:
            """Dividing last gives exactly the float that parsing the decimal would give."""
            origin = np.tile(np.round(first), indices.shape[1] // dims)
            return (origin + indices) * float(unit.numerator) / float(unit.denominator)

        n, margin = rng.choice([1, 2, 3, 5, 9, 9, 20, 20, 40, 100]), steps // 4
        indices, layered = _indices(rng, n, dims, steps), rng.random() < 0.3
        if tiny_boxes:
            indices = indices / float(unit)
        layers, collides, case = None, None, []
        if layered and self._capabilities.layers:
            layers, collides = rng.choice([0, 1, 2, 63], n), rng.random((64, 64)) < 0.4
            collides |= collides.T
        for _ in range(rng.choice([1, 1, 1, 2])):
            boxes = clamped(at(indices), self._world, dtype)
            frame = Frame(boxes, None, layers, collides, self._world)
            places = at(rng.integers(-margin, steps + margin + 1, (4 * QUESTIONS, dims)))
            generator = QuestionGenerator(frame, places, QUESTIONS, self._world, rng)
            case.append(
                Step(frame, generator.inputs(implemented_questions(self._capabilities), layers))
            )
            indices = indices + np.tile(rng.integers(-2, 3, (n, dims)), 2)
        return case


def _indices(rng: Generator, n: int, dims: int, steps: int) -> Array:
    """Returns `n` boxes whose coordinates are in lattice units."""
    shape = n, dims
    low = rng.integers(steps + 1, size=shape).astype(np.float64)
    arrangement = rng.choice(["scattered", "in line", "finer", "halving"], p=[0.6, 0.1, 0.2, 0.1])
    if arrangement == "in line":
        low[:, rng.integers(dims)] = low[0, 0]
    elif arrangement == "finer":
        low += rng.integers(10, size=shape) / 10
    elif arrangement == "halving":  # These boxes drive a tree to its maximum depth.
        low = steps * 0.5 ** (np.arange(n) % 40)[:, None] * rng.choice([1, 1, 0.75], shape)
    sizes = (
        np.zeros(shape),
        np.ones(shape),
        rng.integers(3, size=shape),
        rng.integers(1, steps // 4 + 2, shape),
        rng.integers(1, 8, shape) / 10,
        rng.choice([0, 1, 1, 1, steps // 2], shape),
    )
    return np.hstack([low, low + sizes[rng.integers(len(sizes))]])
