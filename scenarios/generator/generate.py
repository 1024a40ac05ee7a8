"""From a validated scenario to its frames. The same scenario always gives the same frames."""

import math
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from ...core import Frame, InputError, LimitError
from ...core.frame import Array, unchecked_frame
from ...core.limits import MAX_SOLIDS
from ..scene import Scene, layer_number
from .events import with_events
from .extent import Extent
from .kinds import Uniform
from .motion import MovingGroup
from .properties import Patches, populations_of, with_size_spread
from .row_order import in_row_order
from .schema import Scenario, WorldSettings
from .sizes import draw_sizes

if TYPE_CHECKING:
    from .physics import Simulation

DEFAULT_N = 5000


def generate(scenario: Scenario, name: str) -> Scene:
    counts = group_counts(scenario)
    _check_solids(scenario, counts, name)
    return Scene(
        name=scenario.name or name,
        n=sum(counts),
        rows=sum(counts) * scenario.frames,
        dims=scenario.axes,
        dtype="float32",
        frame_numbers=range(scenario.frames),
        frames=lambda: with_events_and_row_order(
            _frames(scenario, counts), scenario, scenario.layer_names
        ),
        layer_names=scenario.layer_names,
        world=_describe_world(scenario.world),
        wrap=scenario.wrap,
        seed=scenario.seed,
        y_down=False,  # Gravity pulls toward the lowest y.
    )


def with_events_and_row_order(
    frames: Iterator[Frame], scenario: Scenario, names: tuple[str, ...]
) -> Iterator[Frame]:
    return in_row_order(with_events(frames, scenario, names), scenario.rows, scenario.seed)


def default_collides(scenario: Scenario, names: tuple[str, ...]) -> Array:
    """Return the default table: all layers collide, except for those that only pools use."""
    pools = {layer_number(group.pool.layer, names) for group in scenario.groups if group.pool}
    pools -= {layer_number(group.layer, names) for group in scenario.groups if not group.source}
    used = ~np.isin(np.arange(len(names)), list(pools))
    return np.outer(used, used)


def _check_solids(scenario: Scenario, counts: list[int], name: str) -> None:
    solid = [count for group, count in zip(scenario.groups, counts, strict=True) if group.solid]
    if solid and not find_spec("pymunk"):
        raise InputError(f"{name} has solid bodies, which need Pymunk. Run: pip install pymunk")
    if sum(solid) > MAX_SOLIDS:
        raise LimitError(
            f"{name}: {sum(solid):,} solid bodies is past the limit of {MAX_SOLIDS:,}. Use fewer, "
            "or `cbench record` a smaller scene and scale that up with --n."
        )


def group_counts(scenario: Scenario) -> list[int]:
    """Return each group's number of objects. Counts come first, and shares divide the rest."""
    groups = scenario.groups
    counts = [group.count or 0 for group in groups]
    unspecified = [group.count is None and group.share is None for group in groups]
    default_share = (1 - sum(group.share or 0 for group in groups)) / max(sum(unspecified), 1)
    shares = [
        default_share if is_unspecified else group.share or 0
        for group, is_unspecified in zip(groups, unspecified, strict=True)
    ]
    n = scenario.n
    if not any(shares):  # There are only counts. They add up to n, or are scaled to it.
        if n is None:
            return counts
        shares, counts = (counts if any(counts) else [1] * len(groups)), [0] * len(groups)
    if n is not None:
        remaining = n
    elif sum(counts) < DEFAULT_N:
        remaining = DEFAULT_N
    else:
        remaining = DEFAULT_N + sum(counts)
    for index, count in enumerate(counts):
        counts[index] = min(count, remaining)
        remaining -= counts[index]
    edges = np.rint(np.cumsum([0, *shares]) / sum(shares) * remaining).astype(int)
    return (np.diff(edges) + counts).tolist()


def rescaled_share_notes(scenario: Scenario) -> list[str]:
    """Return a note if the shares do not add up to one, and no group takes the remainder."""
    groups = scenario.groups
    total = sum(group.share or 0 for group in groups)
    has_rest = any(g.count is None and g.share is None and not g.source for g in groups)
    if has_rest or not total or math.isclose(total, 1):
        return []
    shares = (f"groups.{k} has {g.share / total:.1%}" for k, g in enumerate(groups) if g.share)
    return [
        f"the shares add up to {total:g}, so they are scaled: {', '.join(shares)}. "
        "For other shares, set them all."
    ]


def _describe_world(world: WorldSettings) -> str:
    if world.size:
        return "fixed " + "x".join(f"{side:g}" for side in world.size)
    return f"grows with n, {100 * world.coverage:g}% coverage"


def _world_size(world: WorldSettings, sizes: list[Array], dims: int) -> Array:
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
    dims, names, wrap = scenario.axes, scenario.layer_names, scenario.wrap
    populations = populations_of(scenario, counts)
    counts = [each.objects for each in populations]
    # Each group has its own random stream, so that editing one does not reshuffle the others.
    *rngs, patch_rng = np.random.default_rng(scenario.seed).spawn(len(populations) + 1)
    members = list(zip(populations, rngs, strict=True))
    sizes = [draw_sizes(each.group.size, each.objects, dims, rng) for each, rng in members]
    if scenario.size_spread is not None:
        sizes = with_size_spread(sizes, scenario.size_spread)
    extent = Extent(_world_size(scenario.world, sizes, dims), np.array(wrap))
    patches = None
    if scenario.clustering not in (None, 1):
        patches = Patches(extent, scenario.clustering, patch_rng)
    movers = []
    for ((group, count, moving_share), rng), size in zip(members, sizes, strict=True):
        if patches and isinstance(group.place, Uniform):
            mover = MovingGroup(
                group, size, patches.extent, rng, moving_share, patches.shifts(count)
            )
        else:
            mover = MovingGroup(group, size, extent, rng, moving_share)
        movers.append(mover)
    world, simulation = np.concatenate([np.zeros(dims), extent.sides]), None
    if solid := [mover for mover in movers if mover.group.solid]:
        from .physics import Simulation  # Pymunk is an optional dependency.

        simulation = Simulation(solid, scenario.physics, extent)
        world = simulation.world
    starts, collides = np.cumsum([0, *counts]), default_collides(scenario, names)
    ids, next_id = np.arange(starts[-1]), starts[-1]
    born = [np.empty(0, np.int64)] * len(movers)
    for number in range(-scenario.start, scenario.frames):
        for start, mover, rows in zip(starts, movers, born, strict=False):
            rows = np.concatenate([rows, mover.burst(number)])
            if not mover.group.pool:  # A pool's objects are reused, and keep their ids.
                ids[start + rows], next_id = next_id + np.arange(len(rows)), next_id + len(rows)
        if number >= 0:
            parts = [_objects(mover, simulation, names) for mover in movers]
            boxes, layers, present = map(np.concatenate, zip(*parts, strict=True))
            objects = boxes[present], ids[present], layers[present]
            yield unchecked_frame(*objects, collides, world, wrap)
        if simulation:
            simulation.step()
        born = [mover.step() for mover in movers]


def _objects(
    mover: MovingGroup, simulation: "Simulation | None", names: tuple[str, ...]
) -> tuple[Array, Array, Array]:
    """Return a group's boxes and layers, and a mask of the objects that are in the frame."""
    group, idle = mover.group, ~mover.live
    if simulation and group.solid:
        boxes = simulation.boxes(mover)
    else:
        low = mover.low + mover.shifts
        boxes = np.hstack([low, low + mover.size])
    layers = np.full(len(boxes), layer_number(group.layer, names), np.uint8)
    if group.pool:
        corner = np.broadcast_to(group.pool.at or 0, mover.size[idle].shape)
        boxes[idle] = np.hstack([corner, corner + mover.size[idle]])
        layers[idle] = layer_number(group.pool.layer, names)
    return boxes.astype(np.float32), layers, mover.live | bool(group.pool)
