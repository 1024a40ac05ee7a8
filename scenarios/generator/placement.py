"""Where the objects of a group are born."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .extent import Extent
from .kinds import Clustered, Lattice, LineStraddling, Place, Ring, Uniform

# A placer maps sizes to min corners. For objects on a line, it also returns the normal axis.
Placer = Callable[[Array], tuple[Array, Array | None]]

_MAX_PER_AXIS = 1 << 20


def make_placer(place: Place, world: Extent, sizes: Array, rng: Generator) -> Placer:
    """Fix the clusters, lines or sites that the whole group shares, later births included."""
    match place:
        case Uniform():
            return lambda size: (_anywhere(world, size, rng), None)
        case Clustered():
            return _clustered(place, world, rng)
        case LineStraddling():
            return _on_lines(place, world, sizes, rng)
        case Lattice():
            return _lattice(place, world, len(sizes), rng)
        case Ring():
            return _ring(place, world, rng)


def directions(count: int, dims: int, rng: Generator) -> Array:
    """Return unit vectors in uniformly random directions."""
    vectors = rng.standard_normal((count, dims))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _anywhere(world: Extent, size: Array, rng: Generator) -> Array:
    return world.wrapped(rng.random(size.shape) * world.room(size), size)


def _centred_on(centres: Array, world: Extent, size: Array) -> tuple[Array, None]:
    """Centre boxes on points. Reflect those past a wall, since clamping would pile them up."""
    low, max_low = centres - size / 2, world.room(size)
    mirrored = max_low - np.abs(max_low - np.abs(low))
    return world.inside(np.where(world.wrap, low, mirrored), size), None


def _clustered(place: Clustered, world: Extent, rng: Generator) -> Placer:
    margin = np.where(world.wrap, 0, 0.1)  # Clusters keep away from walls.
    centres = rng.uniform(margin, 1 - margin, (place.clusters, len(margin))) * world.sides

    def placer(size: Array) -> tuple[Array, None]:
        cluster_centres = centres[rng.integers(place.clusters, size=len(size))]
        offsets = rng.standard_normal(size.shape) * place.spread * world.sides
        return _centred_on(cluster_centres + offsets, world, size)

    return placer


def _ring(place: Ring, world: Extent, rng: Generator) -> Placer:
    def placer(size: Array) -> tuple[Array, None]:
        radii = place.radius + place.width * rng.uniform(-0.5, 0.5, (len(size), 1))
        offsets = directions(len(size), size.shape[1], rng) * radii * world.sides.min()
        return _centred_on(world.sides / 2 + offsets, world, size)

    return placer


def _on_lines(place: LineStraddling, world: Extent, sizes: Array, rng: Generator) -> Placer:
    """Use split lines (planes in 3D), shallowest first, so that objects cover `fill` of each."""
    dims = len(world.sides)
    if place.depth is not None:
        line_count = 2**place.depth - 1
    else:
        covered = np.prod(sizes / world.sides, axis=1) ** ((dims - 1) / dims)
        line_count = min(max(round(covered.sum() / dims / place.fill), 1), _MAX_PER_AXIS)
    levels = range(1, line_count.bit_length() + 1)
    lines = np.concatenate([rng.permutation(np.arange(1, 2**k, 2)) / 2**k for k in levels])
    lines = lines[:line_count]

    def placer(size: Array) -> tuple[Array, Array]:
        low = _anywhere(world, size, rng)
        rows, normal_axis = np.arange(len(size)), rng.integers(dims, size=len(size))
        line = lines[rng.integers(line_count, size=len(size))] * world.sides[normal_axis]
        low[rows, normal_axis] = line - size[rows, normal_axis] * rng.uniform(0.1, 0.9, len(size))
        return world.inside(low, size), normal_axis

    return placer


def _lattice(place: Lattice, extent: Extent, count: int, rng: Generator) -> Placer:
    """Place objects on a grid. It has just enough sites, unless `pitch` sets their spacing."""
    world, dims = extent.sides, len(extent.sides)
    if place.pitch is None:
        shape = np.ones(dims, np.int64)
        for axis in np.argsort(world)[:-1]:  # The shortest axis is first, as it may fit one site.
            rest = world[world >= world[axis]]
            spacing = (rest.prod() * shape.prod() / max(count, 1)) ** (1 / len(rest))
            shape[axis] = max(round(world[axis] / spacing), 1)
        shape[np.argsort(world)[-1]] = max(math.ceil(count / shape.prod()), 1)
        pitch, run = world / shape, 1
    else:
        shape = np.clip(world // place.pitch, 1, _MAX_PER_AXIS).astype(np.int64)
        pitch, run = np.full(dims, place.pitch), min(place.run, int(shape[0]))
    shape[0] //= run

    def placer(size: Array) -> tuple[Array, None]:
        runs, sites = math.ceil(len(size) / run), int(shape.prod())
        chosen = np.resize(rng.choice(sites, min(runs, sites), replace=False), runs)
        site = np.stack(np.unravel_index(np.repeat(chosen, run)[: len(size)], shape), axis=1)
        site[:, 0] = site[:, 0] * run + np.arange(len(size)) % run
        return extent.inside(site * pitch + (pitch - size) / 2, size), None

    return placer
