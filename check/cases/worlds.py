"""Helpers that place a generated scene within the bounds from `--world`."""

import numpy as np
from numpy.random import Generator

from ...core.frame import Array

# A game's objects are far smaller than a world that is wider than this.
WIDEST_SCREEN = 4096


def span_of(world: Array) -> Array:
    low, high = world.reshape(2, -1)
    return high - low


def is_huge(world: Array | None) -> bool:
    return world is not None and span_of(world).max() > WIDEST_SCREEN


def window_in(world: Array, span: Array, rng: Generator) -> Array:
    """Picks the min corner of a region of size `span` inside the world.

    The region lies at the origin, at a corner of the world, at its centre, or at a random place.
    """
    low, max_low = world[: len(span)], world[len(span) :] - span
    corner = np.where(rng.random(len(span)) < 0.5, low, max_low)
    anywhere = low + rng.random(len(span)) * (max_low - low)
    candidates = 0 * span, 0 * span, -span / 2, corner, low / 2 + max_low / 2, anywhere
    return candidates[rng.integers(len(candidates))].clip(low, max_low)
