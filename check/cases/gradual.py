"""Scenes in which one thing changes slowly, to test what a strategy keeps between frames.

A skin, a fattened box or a sleeping body stays valid only while all movement is small, and a single
jump forces a rebuild. The strategy's margin is unknown, so each kind of change is tried at many
speeds and sizes.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...core import Capabilities, Frame
from ...core.frame import Array
from ...harness.workloads.step import Step, replaced, with_rows
from .case import Case
from .question_generator import QuestionGenerator, implemented_questions
from .seams import Wraps
from .worlds import WIDEST_SCREEN, span_of

_FRAMES = 16
_REST_FRAMES = 70  # Most engines put a body to sleep once it has been still for this many frames.
# At the start, the two boxes of each pair are one of these numbers of steps apart.
_GAPS = np.array([0.5, 1.25, 1.75, 2.5, 3.5, 4.5, 6.5, 8.5, 11.5, 15.5, 21.5, 27.5])
_SIZES = (16, 1, 64, 1 / 16)
_STEPS = (2.0**-4, 2.0**-6, 2.0**-2, 2.0**-8, 2.0**-10)  # These are fractions of a box's size.
# No pair needs more than this many steps of space, besides the size of its boxes.
_MAX_TRAVEL_STEPS = 80


@dataclass
class _BoxPairs:
    """Pairs of boxes. Each box of `second` lies in `direction` from its partner in `first`."""

    first: Array
    second: Array
    # This is one step long on each axis that separates the two boxes, and 0 on the others.
    direction: Array

    def moved(self, first: float, second: float) -> Array:
        return self.changed(np.full(2, first), np.full(2, second))

    def changed(self, first: Sequence[float] | Array, second: Sequence[float] | Array) -> Array:
        """Each argument says by how many steps to move the min corners and the max corners."""
        return np.vstack(
            [
                self.first + np.outer(first, self.direction).ravel(),
                self.second + np.outer(second, self.direction).ravel(),
            ]
        )


# A motion returns the boxes at a time from 0 up to _FRAMES.
_Motion = Callable[[_BoxPairs, int], Array]
_MOTIONS: dict[str, _Motion] = {
    "both approach": lambda pairs, t: pairs.moved(t, -t),
    "both grow": lambda pairs, t: pairs.changed((0, t), (-t, 0)),
    "the first is quicker": lambda pairs, t: pairs.moved(t, -t / 2),
    "the second is quicker": lambda pairs, t: pairs.moved(t / 2, -t),
    "the first approaches": lambda pairs, t: pairs.moved(t, 0),
    "the second approaches": lambda pairs, t: pairs.moved(0, -t),
    "the first grows": lambda pairs, t: pairs.changed((0, t), (0, 0)),
    "the second grows": lambda pairs, t: pairs.changed((0, 0), (-t, 0)),
    "both part": lambda pairs, t: pairs.moved(_FRAMES - t, t - _FRAMES),
    "both drift": lambda pairs, t: pairs.moved(2 * t, t),
}


class Gradual:
    def __init__(
        self,
        capabilities: Capabilities,
        dims: Sequence[int],
        world: Array | None,
        wraps: Wraps | None,
        seed: int,
    ) -> None:
        self._capabilities, self._dims, self._world, self._wraps = capabilities, dims, world, wraps
        self._rng: Generator = np.random.default_rng([seed, 5])

    def cases(self) -> Iterator[Case]:
        """The likeliest sizes and speeds come first, each with every kind of change."""
        sizes: Sequence[float] = _SIZES
        if self._world is not None:
            sizes = [*sizes, 2.0 ** np.floor(np.log2(span_of(self._world).min() / 128))]
        for number, (size, fraction) in enumerate(itertools.product(sizes, _STEPS)):
            dims = self._dims[number % len(self._dims)]
            if not self._fits(size, fraction * size):
                continue
            for motion in _MOTIONS.values():
                pairs = self._box_pairs(dims, size, fraction * size)
                yield self._case([motion(pairs, t) for t in range(_FRAMES)])
            pairs = self._box_pairs(dims, size, fraction * size)
            if self._world is None and self._capabilities.wrap:
                yield self._shrinking_world(dims, size, fraction * size)
            if fraction == _STEPS[0]:
                moves = [pairs.moved(t, 0) for t in range(_FRAMES)]
                wakes = np.arange(len(moves[0]))[:, None] % 2 == 1  # The others sleep in contact.
                back = [np.where(wakes, boxes, moves[-1]) for boxes in moves[::-1]]
                yield self._case(
                    moves[:1] * _REST_FRAMES + moves + moves[-1:] * _REST_FRAMES + back
                )
                yield from self._other_changes(self._case(moves[-1:] * _FRAMES))

    def _fits(self, size: float, step: float) -> bool:
        room = WIDEST_SCREEN / 2 if self._world is None else span_of(self._world).min()
        return 4 * (2 * size + _MAX_TRAVEL_STEPS * step) <= room

    def _box_pairs(self, dims: int, size: float, step: float) -> _BoxPairs:
        """The two boxes of each pair are separated along one axis, or along all axes."""
        axis = self._rng.integers(dims + 1)
        apart = np.ones(dims) if axis == dims else np.eye(dims)[axis]
        corners = np.zeros((len(_GAPS), dims))
        corners[:, :2] = np.column_stack(np.divmod(np.arange(len(_GAPS)), 3))
        if self._world is None:
            corners += 4 * self._rng.integers(-1, 2, dims)
        corners *= 2 * size + _MAX_TRAVEL_STEPS * step
        if self._world is not None:
            corners += self._world[:dims]
        # Points have no size, so the two of a pair are separated by the gap alone.
        side = 0 if self._capabilities.points else size
        others = corners + apart * (side + _GAPS[:, None] * step)
        first, second = (np.hstack([low, low + side]) for low in (corners, others))
        return _BoxPairs(first, second, apart * step)

    def _case(self, frames: list[Array]) -> Case:
        """Makes a case from the boxes of each frame, and adds questions to the last frame."""
        dtype = str(self._rng.choice(self._capabilities.dtypes))
        rows = self._rng.permutation(len(frames[0]))
        case = [Step(Frame(boxes[rows].astype(dtype), world=self._world), {}) for boxes in frames]
        last = case[-1].frame
        generator = QuestionGenerator(
            last, last.boxes.reshape(-1, last.dims), 4, self._world, self._rng
        )
        return [*case[:-1], Step(last, generator.inputs(implemented_questions(self._capabilities)))]

    def _other_changes(self, still: Case) -> Iterator[Case]:
        """No box moves, while objects come and go, swap rows, or change their layers or rules."""
        rng, ids = self._rng, still[0].frame.ids
        order = rng.permutation(len(ids))
        yield [with_rows(step, ids >= len(ids) - 8 - t) for t, step in enumerate(still)]
        yield [with_rows(step, ids < len(ids) - t) for t, step in enumerate(still)]
        yield [replaced(step, ids=ids + 100 * (order < t)) for t, step in enumerate(still)]
        yield [with_rows(step, np.roll(ids, t)) for t, step in enumerate(still)]
        if self._capabilities.layers:
            layers, alike = rng.integers(2, size=len(ids)).astype(np.uint8), np.eye(2, dtype=bool)
            yield [
                replaced(step, layers=layers ^ (order < t), collides=alike)
                for t, step in enumerate(still)
            ]
            yield [
                replaced(step, layers=layers, collides=alike ^ (t % 4 > 1))
                for t, step in enumerate(still)
            ]

    def _shrinking_world(self, dims: int, size: float, step: float) -> Case:
        """No box moves, but the seam closes the gap within each pair."""
        wrap = self._wraps[dims] if self._wraps else (True,) * dims
        along = np.eye(dims)[wrap.index(True)]
        side = 0 if self._capabilities.points else size
        length = 4 * len(_GAPS) * size + _MAX_TRAVEL_STEPS * step
        corners = np.outer(np.arange(len(_GAPS)) * 4 * size, 1 - along)
        lows = np.vstack([corners, corners + np.outer(length - side - _GAPS * step, along)])
        boxes = np.hstack([lows, lows + side]).astype(self._capabilities.dtypes[-1])
        worlds = (np.concatenate([0 * along, length - t * step * along]) for t in range(_FRAMES))
        return [Step(Frame(boxes, world=world, wrap=wrap), {}) for world in worlds]
