"""Where the objects of a group are born."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .kinds import Clustered, Lattice, LineStraddling, Place, Ring, Uniform

# A placement maps sizes to min corners. If objects lie on a line, it gives the axis across it too.
Placer = Callable[[Array], tuple[Array, Array | None]]

_MOST_PER_AXIS = 1 << 20


def make_placer(place: Place, world: Array, sizes: Array, rng: Generator) -> Placer:
    """Fix the clusters, lines or sites that the whole group shares, later births included."""
    match place:
        case Uniform():
            return lambda size: (rng.random(size.shape) * _room(world, size), None)
        case Clustered():
            return _clustered(place, world, rng)
        case LineStraddling():
            return _on_lines(place, world, sizes, rng)
        case Lattice():
            return _lattice(place, world, len(sizes), rng)
        case Ring():
            return _ring(place, world, rng)


def directions(count: int, dims: int, rng: Generator) -> Array:
    """Unit vectors, evenly spread."""
    vectors = rng.standard_normal((count, dims))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _room(world: Array, size: Array) -> Array:
    return np.maximum(world - size, 0)


def _around(centres: Array, world: Array, size: Array) -> tuple[Array, None]:
    """Strays are mirrored back in. Clamping them would pile them up along the walls."""
    room = _room(world, size)
    return np.clip(room - np.abs(room - np.abs(centres - size / 2)), 0, room), None


def _clustered(place: Clustered, world: Array, rng: Generator) -> Placer:
    centres = rng.uniform(0.1, 0.9, (place.clusters, len(world))) * world

    def placer(size: Array) -> tuple[Array, None]:
        homes = centres[rng.integers(place.clusters, size=len(size))]
        return _around(homes + rng.standard_normal(size.shape) * place.spread * world, world, size)

    return placer


def _ring(place: Ring, world: Array, rng: Generator) -> Placer:
    def placer(size: Array) -> tuple[Array, None]:
        radii = place.radius + place.width * rng.uniform(-0.5, 0.5, (len(size), 1))
        offsets = directions(len(size), len(world), rng) * radii * world.min()
        return _around(world / 2 + offsets, world, size)

    return placer


def _on_lines(place: LineStraddling, world: Array, sizes: Array, rng: Generator) -> Placer:
    """Use as many split lines (planes in 3D), shallowest first, as the objects cover to `fill`."""
    dims = len(world)
    if place.depth is not None:
        wanted = 2**place.depth - 1
    else:
        covered = np.prod(sizes / world, axis=1) ** ((dims - 1) / dims)
        wanted = min(max(round(covered.sum() / dims / place.fill), 1), _MOST_PER_AXIS)
    levels = range(1, wanted.bit_length() + 1)
    lines = np.concatenate([rng.permutation(np.arange(1, 2**k, 2)) / 2**k for k in levels])[:wanted]

    def placer(size: Array) -> tuple[Array, Array]:
        low = rng.random(size.shape) * _room(world, size)
        rows, across = np.arange(len(size)), rng.integers(dims, size=len(size))
        line = lines[rng.integers(wanted, size=len(size))] * world[across]
        low[rows, across] = line - size[rows, across] * rng.uniform(0.1, 0.9, len(size))
        return np.clip(low, 0, _room(world, size)), across

    return placer


def _lattice(place: Lattice, world: Array, count: int, rng: Generator) -> Placer:
    """Sites in rows and columns: just enough to go round, or else at `pitch` and partly empty."""
    dims = len(world)
    if place.pitch is None:
        shape = np.ones(dims, np.int64)
        for axis in np.argsort(world)[:-1]:  # the thinnest first, since it may hold only one
            rest = world[world >= world[axis]]
            spacing = (rest.prod() * shape.prod() / max(count, 1)) ** (1 / len(rest))
            shape[axis] = max(round(world[axis] / spacing), 1)
        shape[np.argsort(world)[-1]] = max(math.ceil(count / shape.prod()), 1)
        pitch, run = world / shape, 1
    else:
        shape = np.clip(world // place.pitch, 1, _MOST_PER_AXIS).astype(np.int64)
        pitch, run = np.full(dims, place.pitch), min(place.run, int(shape[0]))
    shape[0] //= run

    def placer(size: Array) -> tuple[Array, None]:
        runs, sites = math.ceil(len(size) / run), int(shape.prod())
        chosen = np.resize(rng.choice(sites, min(runs, sites), replace=False), runs)
        site = np.stack(np.unravel_index(np.repeat(chosen, run)[: len(size)], shape), axis=1)
        site[:, 0] = site[:, 0] * run + np.arange(len(size)) % run
        return np.clip(site * pitch + (pitch - size) / 2, 0, _room(world, size)), None

    return placer
