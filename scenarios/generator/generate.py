"""From a validated scenario to its frames. The same scenario always gives the same frames."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ...core import Frame
from ...core.branchless import only_if
from ...core.frame import Array, unchecked_frame
from ..scene import Scene, collision_table, layer_number
from .motion import MovingGroup
from .schema import Scenario, World
from .sizes import draw_sizes

DEFAULT_N = 5000


def generate(scenario: Scenario, name: str) -> Scene:
    counts = head_count(scenario)
    return Scene(
        name=scenario.name or name,
        n=sum(counts),
        rows=sum(counts) * scenario.frames,
        dims=scenario.axes,
        dtype="float32",
        frame_numbers=range(scenario.frames),
        frames=lambda: _frames(scenario, counts),
        layer_names=scenario.layer_names,
        world=_describe(scenario.world),
        seed=scenario.seed,
    )


def head_count(scenario: Scenario) -> list[int]:
    """The objects in each group: counts are served first, and shares divide what is left."""
    groups = scenario.groups
    counts = [group.count or 0 for group in groups]
    unsaid = [group.count is None and group.share is None for group in groups]
    spare = (1 - sum(group.share or 0 for group in groups)) / max(sum(unsaid), 1)
    shares = [spare if u else group.share or 0 for group, u in zip(groups, unsaid, strict=True)]
    n = scenario.n
    if not any(shares):  # only counts: they are n, or else are scaled to it
        if n is None:
            return counts
        shares, counts = (counts if any(counts) else [1] * len(groups)), [0] * len(groups)
    left = DEFAULT_N + only_if(sum(counts) >= DEFAULT_N, sum(counts)) if n is None else n
    for index, count in enumerate(counts):
        counts[index] = min(count, left)
        left -= counts[index]
    edges = np.rint(np.cumsum([0, *shares]) / sum(shares) * left).astype(int)
    return (np.diff(edges) + counts).tolist()


def collision_changes(scenario: Scenario, names: tuple[str, ...]) -> dict[int, Array]:
    """By frame, the table that takes effect in it."""
    lists = {} if scenario.collide is None else {0: scenario.collide}
    lists |= {event.frame: event.collide for event in scenario.events}
    return {number: collision_table(pairs, names) for number, pairs in lists.items()}


def _describe(world: World) -> str:
    if world.size:
        return "fixed " + "x".join(f"{side:g}" for side in world.size)
    return f"grows with n, {100 * world.coverage:g}% coverage"


def _world_size(world: World, sizes: list[Array], dims: int) -> Array:
    if world.size:
        return np.array(world.size)
    # Points have no area, so each counts as a unit box if that is all there is.
    volume = sum(size.prod(axis=1).sum() for size in sizes) or max(sum(map(len, sizes)), 1)
    space = volume / world.coverage
    sides = np.full(dims, world.thickness or space ** (1 / dims))
    sides[0] = space / sides[1:].prod()
    sides = np.maximum(sides, np.max([size.max(axis=0, initial=0) for size in sizes], axis=0))
    # Ten significant bits leave a quadtree's split lines exact in float32.
    fraction, exponent = np.frexp(np.minimum(sides, 1e30))
    return np.ldexp(np.ceil(fraction * 1024) / 1024, exponent)


def _frames(scenario: Scenario, counts: list[int]) -> Iterator[Frame]:
    dims, groups, names = scenario.axes, scenario.groups, scenario.layer_names
    # A stream for each group, so that editing one group does not reshuffle the others.
    rngs: list[Generator] = np.random.default_rng(scenario.seed).spawn(len(groups))
    members = list(zip(groups, counts, rngs, strict=True))
    sizes = [draw_sizes(group.size, count, dims, rng) for group, count, rng in members]
    extent = _world_size(scenario.world, sizes, dims)
    movers = [
        MovingGroup(g, size, extent, rng) for (g, _, rng), size in zip(members, sizes, strict=True)
    ]
    world = np.concatenate([np.zeros(dims), extent])
    layers = np.repeat([layer_number(g.layer, names) for g in groups], counts).astype(np.uint8)
    starts = np.cumsum([0, *counts])
    ids, next_id = np.arange(len(layers)), len(layers)
    collides = np.ones((len(names), len(names)), bool)
    tables = collision_changes(scenario, names)
    for number in range(-scenario.start, scenario.frames):
        collides = tables.get(number, collides)
        if number >= 0:
            boxes = np.empty((len(ids), 2 * dims), np.float32)
            for start, mover in zip(starts, movers, strict=False):
                rows = slice(start, start + len(mover.size))
                boxes[rows, :dims], boxes[rows, dims:] = mover.low, mover.low + mover.size
            yield unchecked_frame(boxes, ids, layers, collides, world)
        born = np.concatenate(
            [at + mover.step() for at, mover in zip(starts, movers, strict=False)]
        )
        if len(born):
            ids = ids.copy()
            ids[born] = next_id + np.arange(len(born))
            next_id += len(born)
