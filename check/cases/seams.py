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
from .asking import QuestionGenerator, own_questions
from .case import Case, all_boxes, laps_to_world, moved_each
from .worlds import span_of

# For each number of dimensions, the axes that must wrap.
Wraps = dict[int, tuple[bool, ...]]

_SCREENS = ((800, 600), (1024, 768), (1000, 1000), (640, 480), (512, 512), (997, 701))
_SMALL_WORLDS = (4, 10, 16, 32, 50, 64, 100, 128, 150, 200)
_QUESTIONS = 12  # of each kind, in each frame
_MOST_LAPS = 3  # by which a box or the aim of a question lies outside the world
# Each is tried alone, in this order, so that the fault reported is the likeliest to matter.
_HARDSHIPS = ("none", "some axes", "offset", "small world", "wide boxes", "outside", "decimals")
_CASES_OF_EACH = 8


@dataclass
class _TestWorld:
    """Where one case plays."""

    rng: Generator
    hardships: set[str]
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

    def laps(self, count: int, most: int) -> Array:
        return self.rng.integers(-most, most + 1, (count, len(self.wrap))) * self.wrap


class SeamCases:
    """With a `world`, every case is in that one, and the centre of each box lies inside it."""

    def __init__(
        self,
        capabilities: Capabilities,
        dims: Sequence[int],
        world: Array | None,
        wraps: Wraps | None,
        seed: int,
    ) -> None:
        self._capabilities, self._dims, self._seed = capabilities, dims, seed
        self._given, self._wraps = world, wraps

    def cases(self, cell_sizes: Sequence[float] = ()) -> Iterator[Case]:
        """`cell_sizes` are numbers that the strategy's settings suggest."""
        for number in itertools.count():
            rng = np.random.default_rng([self._seed, number, 3])
            if number < _CASES_OF_EACH * len(_HARDSHIPS):
                hardships = {_HARDSHIPS[number // _CASES_OF_EACH]}
            else:
                hardships = {each for each in _HARDSHIPS if rng.random() < 0.35}
            if self._given is not None:
                hardships.discard("outside")
            yield self._play(self._world(rng, hardships, cell_sizes))

    def _world(
        self, rng: Generator, hardships: set[str], cell_sizes: Sequence[float]
    ) -> _TestWorld:
        dims, dtype = int(rng.choice(self._dims)), str(rng.choice(self._capabilities.dtypes))
        wrap = np.ones(dims, bool)
        if self._wraps:
            wrap = np.array(self._wraps[dims])
        elif "some axes" in hardships:
            wrap[rng.choice(dims, rng.integers(1, dims), replace=False)] = False
        low, unit = np.zeros(dims), 1.0
        span = np.resize(rng.choice(_SCREENS), dims) // (1 if dims == 2 else 4)
        if "small world" in hardships:
            own = [round(size * k) for size in cell_sizes for k in (1, 2, 2.5) if 4 <= size <= 500]
            is_small = rng.permutation(dims) <= rng.integers(dims)
            span = np.where(is_small, rng.choice([*_SMALL_WORLDS, *own], dims), span)
        if "offset" in hardships:
            low = np.round(span * rng.choice([-1, -0.5, -0.5, 0.13, 0.5], dims))
        if self._given is not None:
            low, span = self._given[:dims], span_of(self._given)
            unit = min(2.0 ** np.floor(np.log2(span.min() / 64)), 1.0)
        if "decimals" in hardships:
            scale = rng.choice([0.1, 0.37, 1e-3])
            unit *= scale
            if self._given is None:
                low, span = low * scale, span * scale
        return _TestWorld(rng, hardships, low, span * 1.0, tuple(wrap.tolist()), unit, dtype)

    def _objects(self, world: _TestWorld) -> tuple[Array, Array]:
        """Centres and sizes. On each axis, most objects are close to the seam."""
        rng, dims = world.rng, len(world.wrap)
        shape = int(rng.choice([4, 8, 16, 16, 40, 100])), dims
        typical = min(world.span.min() * rng.choice([0.02, 0.05, 0.12]), 100 * world.unit)
        typical = max(typical, world.unit)
        sizes = typical * rng.uniform(0.3, 1.5, shape)
        if rng.random() < 0.5:  # They are squares, as the boxes of circles are.
            sizes[:] = sizes[:, :1] if rng.random() < 0.5 else typical
        if "wide boxes" in world.hardships:
            # A grid may visit every cell of a box, so a vast world gets no vast boxes.
            reach = np.minimum(world.span, 1024 if dims == 2 else 256)
            shares = rng.choice([0.45, 0.5, 0.55, 0.9, 1, 1.1, 2.3], shape)
            is_wide = (rng.random(shape) < 0.6) & (np.arange(len(sizes)) < 3)[:, None]
            sizes = np.where(is_wide, shares * reach, sizes)
            sizes[rng.random(shape) < 0.1] = 0
        if self._capabilities.points:
            sizes[:] = 0
        at_seam = rng.random(shape) < rng.choice([0.5, 0.8, 1])
        centres = np.where(at_seam, rng.normal(0, typical, shape), rng.random(shape) * world.span)
        return centres, sizes

    def _play(self, world: _TestWorld) -> Case:
        """Objects move across the seam, vanish and change rows. The world may change its size."""
        rng, (centres, sizes), case = world.rng, self._objects(world), []
        n, speed = len(centres), max(np.median(sizes), world.unit) * rng.choice([0.2, 1, 3])
        rows, layers, collides = np.arange(n), None, None
        if self._capabilities.layers and rng.random() < 0.3:
            layers, collides = rng.choice([0, 1, 2, 63], n), rng.random((64, 64)) < 0.4
            collides |= collides.T
        for _ in range(rng.choice([1, 1, 2, 4])):
            corners = centres % world.span - sizes / 2
            own_layers = None if layers is None else layers[rows]
            frame = world.frame(corners[rows], sizes[rows], rows, own_layers, collides)
            (step,) = moved_each([Step(frame, self._questions(world, frame))], laps_to_world)
            if "outside" in world.hardships:
                (step,) = moved_each([step], lambda _, at: world.laps(len(at), _MOST_LAPS))
            case.append(step)
            # A move of half the world would have no one shortest way.
            steps = rng.normal(0, speed, centres.shape).clip(-world.span / 5, world.span / 5)
            centres = centres % world.span + steps
            if rng.random() < 0.3:
                rows = rng.permutation(n)[: max(n * 3 // 4, 2)]
            if self._given is None and rng.random() < 0.15:
                world.span = world.span + np.round(world.span / 16 / world.unit) * world.unit
        return case

    def _questions(self, world: _TestWorld, frame: Frame) -> Arrays:
        """They are aimed at the boxes' copies, so a ray may go round the world several times."""
        most = _MOST_LAPS if world.rng.random() < 0.5 else 1
        copies = geometry.shifted(frame.boxes, world.laps(len(frame), most), periods_of(frame))
        aims = with_parts(frame, boxes=copies.astype(frame.boxes.dtype))
        places = np.vstack([aims.boxes, frame.boxes]).reshape(-1, frame.dims)
        layers = None if frame.collides.all() else np.unique(frame.layers)
        asker = QuestionGenerator(aims, places, _QUESTIONS, None, world.rng)
        return asker.inputs(own_questions(self._capabilities), layers)


def in_wrapped_world(case: Case, wrap: tuple[bool, ...], world: Array | None) -> Case:
    """A plain case, made to wrap. With no `world`, it gets the least whole one that holds it."""
    if world is None:
        dims, everything = len(wrap), all_boxes(case)
        if not len(everything):
            everything = np.zeros((1, 2 * dims))
        low = np.floor(everything[:, :dims].min(axis=0))
        world = np.concatenate(
            [low, np.maximum(np.ceil(everything[:, dims:].max(axis=0)), low + 1)]
        )
    return [Step(with_parts(step.frame, world=world, wrap=wrap), step.inputs) for step in case]
