"""Scenes that are made to break broadphases.

Nothing is known of a strategy's cell size, root or node capacity, so each kind of scene comes at
many scales and places. Coordinates are multiples of a power of two, so that boxes often touch
exactly, and lie exactly on any line that halving or a round cell size gives.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core import Capabilities, Frame
from ...core.frame import Array
from ...harness.workloads.step import Arrays, Step, replaced
from .case import Case
from .question_generator import QuestionGenerator, clamped, implemented_questions
from .worlds import is_huge, span_of, window_in

_SCREENS = (
    (800, 600),
    (1024, 1024),
    (1000, 1000),
    (1920, 1080),
    (640, 480),
    (100, 100),
    (512, 512),
)
_WORLD_FILLING_CASES = 200


@dataclass
class _Region:
    """The area in which one case is generated, with the number and size of its boxes."""

    rng: Generator
    low: Array
    span: Array
    size: float  # The size of a typical box.
    n: int

    def corners(self, count: int) -> Array:
        return self.low + self.rng.random((count, len(self.low))) * self.span

    def sizes(self, count: int) -> Array:
        return self.size * self.rng.uniform(0.3, 1.5, (count, len(self.low)))

    def pick(self, *options: float) -> float:
        return options[self.rng.integers(len(options))]


def _scattered(s: _Region) -> tuple[Array, Array]:
    return s.corners(s.n), s.sizes(s.n)


def _in_pairs(s: _Region) -> tuple[Array, Array]:
    """Each box has a partner at one of its corners, often as far away as can still overlap."""
    low, size = np.repeat(s.corners(s.n // 2 + 1), 2, axis=0), np.full(len(s.low), s.size)
    low[::2] += s.rng.choice([-1, 1], low[::2].shape) * s.size * s.pick(1, 0.9, 0.5)
    return low, np.broadcast_to(size, low.shape)


def _on_split_lines(s: _Region) -> tuple[Array, Array]:
    low, size = _scattered(s)
    parts = int(s.pick(2, 4, 8))
    lines = s.low + s.rng.integers(parts + 1, size=low.shape) / parts * s.span
    near = lines - size * s.rng.choice([0, 0.5, 1, -0.25, 1.25], low.shape)
    return np.where(s.rng.random(low.shape) < 0.5, near, low), size


def _tiles(s: _Region) -> tuple[Array, Array]:
    across = int(s.n ** (1 / len(s.low))) + 1
    sites = np.array(list(itertools.product(range(across), repeat=len(s.low))))
    start = np.round((s.low + s.span / 2) / s.size - across / 2)
    return (start + sites) * s.size, np.full(sites.shape, s.size)


def _coincident(s: _Region) -> tuple[Array, Array]:
    spots = s.corners(int(s.pick(1, 1, 3)))
    low = spots[s.rng.integers(len(spots), size=min(s.n, 80))]
    return low, np.full(low.shape, s.size * s.pick(0, 0, 0.1, 1))


def _flat(s: _Region) -> tuple[Array, Array]:
    """Makes boxes of zero width or height, which are points and segments."""
    low, size = _on_split_lines(s)
    return low, size * s.rng.choice([0, 0, 1, 4], size.shape)


def _one_huge(s: _Region) -> tuple[Array, Array]:
    low, size = _scattered(s)
    giant = s.rng.integers(s.n)
    size[giant] = s.span * s.rng.choice([0.02, 0.3, 0.7, 1.2], len(s.low))
    low[giant] -= size[giant] / 2
    return low, size


def _all_large(s: _Region) -> tuple[Array, Array]:
    count, span = min(s.n, 40), np.minimum(s.span, 512)
    size = span * s.rng.uniform(0.6, 1, (count, len(span)))
    return s.low + (s.span - span) / 2 + s.rng.random(size.shape) * (span - size), size


def _cluster_and_outliers(s: _Region) -> tuple[Array, Array]:
    low, size = _scattered(s)
    low[3:] = low[0] + s.rng.normal(0, 1.5 * s.size, low[3:].shape)
    return low, size


_LAYOUTS: tuple[Callable[[_Region], tuple[Array, Array]], ...] = (
    _scattered,
    _in_pairs,
    _on_split_lines,
    _scattered,
    _one_huge,
    _cluster_and_outliers,
    _tiles,
    _coincident,
    _flat,
    _all_large,
)


class Adversary:
    def __init__(self, capabilities: Capabilities, world: Array | None, seed: int) -> None:
        self._capabilities, self._world, self._seed = capabilities, world, seed
        self.dims = (len(world) // 2,) if world is not None else capabilities.dims or (2,)

    def cases(self, fills_world: bool = False) -> Iterator[Case]:
        """Ordinary scenes come first, so that the fault reported is the one likeliest to matter."""
        for number in itertools.count():
            rng = np.random.default_rng([self._seed, number])
            region = self._region(rng, number >= 3 * len(_LAYOUTS), fills_world)
            low, size = _LAYOUTS[number % len(_LAYOUTS)](region)
            yield self._animate(region, low, size, frames=int(region.pick(1, 1, 3, 6)))

    def large_id_cases(self) -> Iterator[Case]:
        """Yields ids beyond 16, 32 and 53 bits, ids equal in their low bits, and negative ids."""
        changes = [(1, 2**16), (1, 2**31), (2**16, 0), (2**32, 0), (1, 2**62), (-1, -1)]
        moving = (case for case in self.cases() if len(case) > 1)
        for (factor, offset), case in zip(changes * 3, moving, strict=False):
            yield [replaced(step, ids=step.frame.ids * factor + offset) for step in case]

    def sparse_cases(self) -> Iterator[Case]:
        """Yields frames with one box or none. They are rare, but a game may start with them."""
        for counts in ((1,), (0,), (5, 0, 5), (0, 30, 1, 30)):
            region = self._region(
                np.random.default_rng([self._seed, *counts]), vary_placement=False
            )
            region.n = 30
            boxes, dtype = self._boxes(region, *_scattered(region)), self._dtype(region)
            yield [
                Step(Frame(boxes[:count].astype(dtype), world=self._world), {}) for count in counts
            ]

    def extreme_cases(self) -> Iterator[Case]:
        """Yields distant outliers, huge boxes, and gaps that are too small for float32."""
        if self._world is not None:
            if is_huge(self._world):
                yield from itertools.islice(self.cases(fills_world=True), _WORLD_FILLING_CASES)
            return
        for dims, dtype in itertools.product(self.dims, self._capabilities.dtypes):
            unit = np.array([0] * dims + [1] * dims, float)
            near = [unit * 4 + shift for shift in (0, 2, 20, 40, 42)]
            along_x = np.arange(2 * dims) % dims == 0
            fine = [
                unit * 0.75 + np.where(along_x, 5e7 + shift, 0) for shift in (0, 0.5, 1.5, 2, 3)
            ]
            scenes = [fine, [unit * 3e-9 + shift * 1e-9 for shift in (0, 2, 6, 8, 12)]]
            for far in (1e5, -1e7, 3e9, -5e12, 1e30):
                scenes.append([*near, unit * 4 + far, unit * 4 + far + 2])
            for wide in (1e5, 1e10, 1e18):
                scenes.append([*near, np.where(along_x, (2 * unit - 1) * wide, unit + 21)])
            for boxes in scenes:
                yield [Step(Frame(np.array(boxes).astype(dtype)), {})]

    def _dtype(self, region: _Region) -> str:
        return self._capabilities.dtypes[region.rng.integers(len(self._capabilities.dtypes))]

    def _region(self, rng: Generator, vary_placement: bool, fills_world: bool = False) -> _Region:
        dims = self.dims[rng.integers(len(self.dims))]
        region = _Region(rng, np.zeros(dims), np.zeros(dims), 0, 0)
        region.n = int(region.pick(4, 8, 16, 16, 40, 40, 100, 250))
        if self._world is not None and (fills_world or not is_huge(self._world)):
            region.low, region.span = self._world[:dims], span_of(self._world)
        else:
            screen = np.resize(np.array(_SCREENS[rng.integers(len(_SCREENS))], float), dims)
            region.span = screen * (region.pick(1, 1, 1, 1 / 8, 1 / 64, 2) if vary_placement else 1)
            if dims == 3:
                region.span /= 4  # A large box covers many more cells in 3D.
            if self._world is not None:
                region.span = np.minimum(region.span, span_of(self._world))
                region.low = window_in(self._world, region.span, rng)
            elif vary_placement:
                region.low = region.span * rng.choice([0, 0, -0.5, -0.5, -1, -3, 1, 6], dims)
        if rng.random() < 0.3:
            # Use only a part of the world, so that even small boxes are close together.
            region.span = region.span / 8
            region.low = region.low + region.span * rng.choice([0, 3.5, 7, rng.uniform(0, 7)], dims)
        crowded = region.span.min() / region.n ** (1 / dims) * region.pick(0.25, 0.5, 0.5, 1)
        region.size = 2.0 ** np.round(np.log2(crowded)) * region.pick(1, 1, 1.25)
        return region

    def _boxes(self, region: _Region, low: Array, size: Array) -> Array:
        step = 2.0 ** np.floor(np.log2(region.size / 4))
        # Some cases use a finer step, so that their edges fall on more distinct values.
        if region.n % 16 == 0:
            step /= 16
        boxes = (
            np.hstack([np.round(low / step), np.round(low / step) + np.round(size / step)]) * step
        )
        return clamped(boxes, self._world, "float64")

    def _questions(self, region: _Region, frame: Frame, layered: bool) -> Arrays:
        """Each kind of question is asked in half the frames, as one call may rely on another."""
        rng = region.rng
        workloads = [
            each for each in implemented_questions(self._capabilities) if rng.random() < 0.5
        ]
        if not workloads:
            return {}
        places = self._boxes(region, region.corners(8), region.sizes(8)).reshape(16, -1)
        layers = np.array([0, 1, 63]) if layered else None
        return QuestionGenerator(frame, places, 4, self._world, rng).inputs(workloads, layers)

    def _animate(self, region: _Region, low: Array, size: Array, frames: int) -> Case:
        """Makes frames where objects creep, jump, drift, grow, vanish, return and change rows."""
        rng, n, dtype = region.rng, len(low), self._dtype(region)
        ids = np.arange(n) if rng.random() < 0.5 else rng.choice(10 * n, n, replace=False)
        layers, collides, rows, world = np.zeros(n, int), None, np.arange(n), self._world
        if world is None and rng.random() < 0.5:
            # The world is only a hint, so boxes may lie outside it.
            shrink = region.pick(1, 1, 0.5)
            world = np.concatenate([region.low, region.low + region.span * shrink])
        layered, churn = self._capabilities.layers and rng.random() < 0.5, rng.random() < 0.4
        case = []
        for _ in range(frames):
            if layered and (collides is None or rng.random() < 0.3):
                layers, collides = rng.choice([0, 1, 2, 63], n), rng.random((64, 64)) < 0.3
                collides |= collides.T
            boxes = self._boxes(region, low, size).astype(dtype)
            frame = Frame(boxes[rows], ids[rows], layers[rows], collides, world)
            case.append(Step(frame, self._questions(region, frame, layered)))
            moving = rng.random((n, 1)) < region.pick(0.1, 0.5, 1)
            steps = rng.normal(0, region.size * region.pick(0.1, 0.5, 2), low.shape)
            low = low + np.where(moving, steps, 0)
            low = np.where(rng.random((n, 1)) < region.pick(0, 0, 0.2), region.corners(n), low)
            low = low + region.span * region.pick(0, 0, 0, 0, 0.4, -0.4)
            size = np.where(rng.random((n, 1)) < region.pick(0, 0, 0.2), 2 * region.sizes(n), size)
            if churn:
                rows = rng.permutation(n)[: max(int(n * region.pick(1, 0.9, 0.5)), 2)]
        return case
