"""Scenes that are made to break a broadphase in a world that wraps.

Most are in small whole numbers, where even boxes that only touch across the seam must be found.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core import Capabilities, Frame
from ...core.frame import Array, periods_of, with_parts
from ...harness.verify import geometry
from ...harness.workloads.step import Arrays, Step
from .case import Case, all_boxes, laps_to_world, moved_by_laps
from .question_generator import QuestionGenerator, implemented_questions
from .worlds import span_of

# This maps each number of dimensions to the axes that must wrap.
Wraps = dict[int, tuple[bool, ...]]

_SCREENS = ((800, 600), (1024, 768), (1000, 1000), (640, 480), (512, 512), (997, 701))
_SMALL_WORLDS = (4, 10, 16, 32, 50, 64, 100, 128, 150, 200)
_QUESTIONS = 12  # Each frame has this many questions of each kind.
_MAX_LAPS = 3  # A box or a question's target lies at most this many laps outside the world.
# Each complication is first tried alone, in this order, so that the fault reported is the likeliest
# to matter.
_COMPLICATIONS = ("none", "some axes", "offset", "small world", "wide boxes", "outside", "decimals")
_CASES_PER_COMPLICATION = 8


@dataclass
class _TestWorld:
    """The wrapping world in which one case is generated."""

    rng: Generator
    complications: set[str]
    low: Array
    span: Array
    wrap: tuple[bool, ...]
    unit: float  # Every coordinate is a multiple of this, from the min corner.
    dtype: str

    def frame(self, corners: Array, sizes: Array, ids: Array, *layering: Array | None) -> Frame:
        low, size = (np.round(each / self.unit) for each in (corners, sizes))
        boxes = np.tile(self.low, 2) + np.hstack([low, low + size]) * self.unit
        world = np.concatenate([self.low, self.low + self.span])
        return Frame(boxes.astype(self.dtype), ids, *layering, world=world, wrap=self.wrap)

    def laps(self, count: int, max_laps: int) -> Array:
        return self.rng.integers(-max_laps, max_laps + 1, (count, len(self.wrap))) * self.wrap


class SeamCases:
    """If `world` is set, every case uses it, and the centre of each box lies inside it."""

    def __init__(
        self,
        capabilities: Capabilities,
        dims: Sequence[int],
        world: Array | None,
        wraps: Wraps | None,
        seed: int,
    ) -> None:
        self._capabilities, self._dims, self._seed = capabilities, dims, seed
        self._fixed_world, self._wraps = world, wraps

    def cases(self, cell_sizes: Sequence[float] = ()) -> Iterator[Case]:
        """`cell_sizes` are the likely sizes of the strategy's cells, taken from its parameters."""
        for number in itertools.count():
            rng = np.random.default_rng([self._seed, number, 3])
            if number < _CASES_PER_COMPLICATION * len(_COMPLICATIONS):
                complications = {_COMPLICATIONS[number // _CASES_PER_COMPLICATION]}
            else:
                complications = {each for each in _COMPLICATIONS if rng.random() < 0.35}
            if self._fixed_world is not None:
                complications.discard("outside")
            yield self._animate(self._world(rng, complications, cell_sizes))

    def _world(
        self, rng: Generator, complications: set[str], cell_sizes: Sequence[float]
    ) -> _TestWorld:
        dims, dtype = int(rng.choice(self._dims)), str(rng.choice(self._capabilities.dtypes))
        wrap = np.ones(dims, bool)
        if self._wraps:
            wrap = np.array(self._wraps[dims])
        elif "some axes" in complications:
            wrap[rng.choice(dims, rng.integers(1, dims), replace=False)] = False
        low, unit = np.zeros(dims), 1.0
        span = np.resize(rng.choice(_SCREENS), dims) // (1 if dims == 2 else 4)
        if "small world" in complications:
            few_cells = [
                round(size * k) for size in cell_sizes for k in (1, 2, 2.5) if 4 <= size <= 500
            ]
            is_small = rng.permutation(dims) <= rng.integers(dims)
            span = np.where(is_small, rng.choice([*_SMALL_WORLDS, *few_cells], dims), span)
        if "offset" in complications:
            low = np.round(span * rng.choice([-1, -0.5, -0.5, 0.13, 0.5], dims))
        if self._fixed_world is not None:
            low, span = self._fixed_world[:dims], span_of(self._fixed_world)
            unit = min(2.0 ** np.floor(np.log2(span.min() / 64)), 1.0)
        if "decimals" in complications:
            scale = rng.choice([0.1, 0.37, 1e-3])
            unit *= scale
            if self._fixed_world is None:
                low, span = low * scale, span * scale
        return _TestWorld(rng, complications, low, span * 1.0, tuple(wrap.tolist()), unit, dtype)

    def _objects(self, world: _TestWorld) -> tuple[Array, Array]:
        """Returns centres and sizes. On each axis, most objects are close to the seam."""
        rng, dims = world.rng, len(world.wrap)
        shape = int(rng.choice([4, 8, 16, 16, 40, 100])), dims
        typical = min(world.span.min() * rng.choice([0.02, 0.05, 0.12]), 100 * world.unit)
        typical = max(typical, world.unit)
        sizes = typical * rng.uniform(0.3, 1.5, shape)
        if rng.random() < 0.5:  # The boxes are squares, as those of circles are.
            sizes[:] = sizes[:, :1] if rng.random() < 0.5 else typical
        if "wide boxes" in world.complications:
            # A grid may visit every cell of a box, so boxes stay moderate even in a huge world.
            base_width = np.minimum(world.span, 1024 if dims == 2 else 256)
            fractions = rng.choice([0.45, 0.5, 0.55, 0.9, 1, 1.1, 2.3], shape)
            is_wide = (rng.random(shape) < 0.6) & (np.arange(len(sizes)) < 3)[:, None]
            sizes = np.where(is_wide, fractions * base_width, sizes)
            sizes[rng.random(shape) < 0.1] = 0
        if self._capabilities.points:
            sizes[:] = 0
        at_seam = rng.random(shape) < rng.choice([0.5, 0.8, 1])
        centres = np.where(at_seam, rng.normal(0, typical, shape), rng.random(shape) * world.span)
        return centres, sizes

    def _animate(self, world: _TestWorld) -> Case:
        """Objects move across the seam, vanish and change rows. The world may change its size."""
        rng, (centres, sizes), case = world.rng, self._objects(world), []
        n, speed = len(centres), max(np.median(sizes), world.unit) * rng.choice([0.2, 1, 3])
        rows, layers, collides = np.arange(n), None, None
        if self._capabilities.layers and rng.random() < 0.3:
            layers, collides = rng.choice([0, 1, 2, 63], n), rng.random((64, 64)) < 0.4
            collides |= collides.T
        for _ in range(rng.choice([1, 1, 2, 4])):
            corners = centres % world.span - sizes / 2
            row_layers = None if layers is None else layers[rows]
            frame = world.frame(corners[rows], sizes[rows], rows, row_layers, collides)
            (step,) = moved_by_laps([Step(frame, self._questions(world, frame))], laps_to_world)
            if "outside" in world.complications:
                (step,) = moved_by_laps([step], lambda _, at: world.laps(len(at), _MAX_LAPS))
            case.append(step)
            # Moves are clamped, since a move of half the world has no unique shortest path.
            steps = rng.normal(0, speed, centres.shape).clip(-world.span / 5, world.span / 5)
            centres = centres % world.span + steps
            if rng.random() < 0.3:
                rows = rng.permutation(n)[: max(n * 3 // 4, 2)]
            if self._fixed_world is None and rng.random() < 0.15:
                world.span = world.span + np.round(world.span / 16 / world.unit) * world.unit
        return case

    def _questions(self, world: _TestWorld, frame: Frame) -> Arrays:
        """Aims questions at copies of the boxes, so a ray may go round the world several times."""
        max_laps = _MAX_LAPS if world.rng.random() < 0.5 else 1
        copies = geometry.shifted(frame.boxes, world.laps(len(frame), max_laps), periods_of(frame))
        targets = with_parts(frame, boxes=copies.astype(frame.boxes.dtype))
        places = np.vstack([targets.boxes, frame.boxes]).reshape(-1, frame.dims)
        layers = None if frame.collides.all() else np.unique(frame.layers)
        generator = QuestionGenerator(targets, places, _QUESTIONS, None, world.rng)
        return generator.inputs(implemented_questions(self._capabilities), layers)


def in_wrapped_world(case: Case, wrap: tuple[bool, ...], world: Array | None) -> Case:
    """Makes a plain case wrap. The default world is the smallest whole-number box around it."""
    if world is None:
        dims, everything = len(wrap), all_boxes(case)
        if not len(everything):
            everything = np.zeros((1, 2 * dims))
        low = np.floor(everything[:, :dims].min(axis=0))
        world = np.concatenate(
            [low, np.maximum(np.ceil(everything[:, dims:].max(axis=0)), low + 1)]
        )
    return [Step(with_parts(step.frame, world=world, wrap=wrap), step.inputs) for step in case]
