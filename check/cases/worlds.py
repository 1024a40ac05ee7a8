"""Where a scene may lie within a `--world`."""

import numpy as np
from numpy.random import Generator

from ...core.frame import Array

# A game's objects are far smaller than a world that is wider than this.
WIDEST_SCREEN = 4096


def span_of(world: Array) -> Array:
    low, high = world.reshape(2, -1)
    return high - low


def is_vast(world: Array | None) -> bool:
    return world is not None and span_of(world).max() > WIDEST_SCREEN


def window_in(world: Array, span: Array, rng: Generator) -> Array:
    """The min corner of a region: at the origin, at a corner of the world, or well within it."""
    low, last = world[: len(span)], world[len(span) :] - span
    corner = np.where(rng.random(len(span)) < 0.5, low, last)
    anywhere = low + rng.random(len(span)) * (last - low)
    places = 0 * span, 0 * span, -span / 2, corner, low / 2 + last / 2, anywhere
    return places[rng.integers(len(places))].clip(low, last)
