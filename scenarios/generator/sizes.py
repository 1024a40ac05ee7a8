"""How large the objects of a group are."""

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .kinds import Fixed, HeavyTailed, Range, Size, Thin


def draw_sizes(size: Size, count: int, dims: int, rng: Generator) -> Array:
    """Return random side lengths, with shape (count, dims)."""
    match size:
        case Fixed():
            return np.broadcast_to(np.array(size.value), (count, dims)).copy()
        case Range():
            return rng.uniform(size.min, size.max, (count, dims))
        case HeavyTailed():
            # Take evenly spaced quantiles of a Pareto law, so that every seed has huge boxes.
            share_wider = (rng.permutation(count) + 0.5) / max(count, 1)
            widths = np.minimum(size.min * share_wider ** (-1 / size.alpha), size.max)
            return np.repeat(widths[:, None], dims, axis=1)
        case Thin():
            sides = rng.uniform(*size.width, (count, dims))
            long_axis = rng.integers(dims, size=count)
            sides[np.arange(count), long_axis] = rng.uniform(*size.length, count)
            return sides
