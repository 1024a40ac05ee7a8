"""Circles that touch exactly, overlap by a little or miss by a little, in whole numbers."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from ...core import Capabilities, Frame
from ...core.frame import Array
from ...harness.workloads.step import Step
from .case import Case
from .question_generator import clamped
from .worlds import span_of, window_in

# Each tuple is an offset in whole numbers, followed by its length, which is whole too.
_PYTHAGOREAN_OFFSETS = {
    2: ((1, 0, 1), (3, 4, 5), (5, 12, 13), (8, 15, 17), (20, 21, 29)),
    3: ((1, 0, 0, 1), (3, 4, 0, 5), (1, 2, 2, 3), (2, 3, 6, 7), (4, 4, 7, 9)),
}
_EXTENT = 400  # A scene is about this wide, unless its world is smaller.


def touching_circles(
    capabilities: Capabilities, dims: Sequence[int], world: Array | None, seed: int
) -> Iterator[Case]:
    """Half the scenes have a single radius. The circles move slowly, to exercise a list's skin."""
    for number in itertools.count():
        rng = np.random.default_rng([seed, number, 4])
        axes, dtype = int(rng.choice(dims)), rng.choice(capabilities.dtypes)
        corner, unit = np.zeros(axes), 1.0
        if world is not None:
            unit = min(2.0 ** np.floor(np.log2(span_of(world).min() / _EXTENT)), 1.0)
            corner = np.ceil(window_in(world, np.full(axes, _EXTENT * unit), rng) / unit) * unit
        count, options = int(rng.choice([1, 2, 8, 30])), np.array(_PYTHAGOREAN_OFFSETS[axes])
        has_one_radius = number % 2 == 0
        if has_one_radius:
            pairs = np.tile(2 * options[rng.integers(len(options))], (count, 1))
            first_radii = pairs[:, -1] // 2
        else:
            pairs = options[rng.integers(len(options), size=count)] * rng.integers(1, 3, (count, 1))
            first_radii = rng.integers(pairs[:, -1] + 1)
        offsets = rng.permuted(pairs[:, :-1], axis=1) * rng.choice([-1, 1], (count, axes))
        firsts = rng.integers(_EXTENT // 3, 2 * _EXTENT // 3, (count, axes))
        centres = np.vstack([firsts, firsts + offsets])
        radii = np.concatenate([first_radii, pairs[:, -1] - first_radii])[:, None]
        drift, case = rng.integers(-1, 2, centres.shape), []
        # The circles touch exactly in frame 0.
        for frame in range(-int(rng.choice([0, 0, 1, 12])), 2):
            moved = centres + frame * drift
            boxes = np.tile(corner, 2) + unit * np.hstack([moved - radii, moved + radii])
            case.append(Step(Frame(clamped(boxes, world, dtype), world=world), {}))
        yield case
