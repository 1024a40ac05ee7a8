"""The properties of a whole scene, such as its speed. Each changes one thing about all its groups.

`cbench inspect` measures each one under the same name.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...core.frame import Array
from .extent import Extent
from .kinds import AlongLine, Clustered, Linear, LineStraddling, Ring, Static, Uniform
from .schema import Group, Scenario

PROPERTIES = {
    "speed": "The mean distance that a moving object goes in a frame",
    "coverage": "The boxes' total area, as a share of the world's",
    "size_spread": "The size of the largest box, over that of the median one",
    "clustering": "How many times as crowded the objects are as if they were spread evenly",
    "moving_share": "The share of objects that move",
    "straddling_share": "The share of objects that keep to a quadtree's split lines",
    "churn": "The share of objects that are replaced in a frame",
}
_LIFETIME_SPREAD = 0.25  # Lifetimes differ by this share of their mean, either way.


class Population(NamedTuple):
    group: Group
    objects: int
    moving_share: float = 1  # Of a group that has a motion, only this share moves.


def populations_of(scenario: Scenario, counts: list[int]) -> list[Population]:
    """The scenario's groups, changed so that they have its properties."""
    populations = [Population(*each) for each in zip(scenario.groups, counts, strict=True)]
    if scenario.moving_share is not None:
        populations = _with_moving_share(populations, scenario.moving_share)
    if scenario.speed is not None:
        populations = _with_speed(populations, scenario.speed)
    if scenario.churn is not None:
        lifetime = _lifetime_for(scenario.churn)
        populations = [_changed(each, lifetime=lifetime) for each in populations]
    if scenario.clustering is not None:
        populations = [
            _changed(each, place=Uniform())
            if isinstance(each.group.place, Clustered | Ring)
            else each
            for each in populations
        ]
    if scenario.straddling_share is not None:
        populations = _with_straddlers(populations, scenario.straddling_share)
    return populations


def _changed(population: Population, **fields: object) -> Population:
    return population._replace(group=population.group.model_copy(update=fields))


def _speeds(group: Group) -> tuple[float, float] | None:
    return None if isinstance(group.motion, Static) else group.motion.speed


def _with_moving_share(populations: list[Population], share: float) -> list[Population]:
    """Static groups begin to move only once all of the others do, and then at the same speeds."""
    total = sum(each.objects for each in populations)
    movers = [each for each in populations if _speeds(each.group)]
    mobile = sum(each.objects for each in movers)
    motion = max(movers, key=lambda each: each.objects).group.motion if movers else Linear()
    if isinstance(motion, AlongLine):
        motion = Linear(speed=motion.speed)
    of_mobile = min(share * total / max(mobile, 1), 1)
    of_static = max(share * total - mobile, 0) / max(total - mobile, 1)
    return [
        each._replace(moving_share=of_mobile)
        if _speeds(each.group)
        else _changed(each, motion=motion)._replace(moving_share=of_static)
        for each in populations
    ]


def _with_speed(populations: list[Population], speed: float) -> list[Population]:
    """Each group gets one speed. The groups' speeds keep their proportions."""
    means = [sum(_speeds(each.group) or (0, 0)) / 2 for each in populations]
    weights = [each.objects * each.moving_share * bool(_speeds(each.group)) for each in populations]
    overall = float(np.dot(means, weights)) / sum(weights) if any(weights) else 0
    changed = []
    for population, mean in zip(populations, means, strict=True):
        if _speeds(population.group):
            scaled = speed if math.isclose(mean, overall) or not overall else speed * mean / overall
            motion = population.group.motion.model_copy(update={"speed": (scaled, scaled)})
            population = _changed(population, motion=motion)
        changed.append(population)
    return changed


def _lifetime_for(churn: float) -> tuple[int, int] | None:
    if churn == 0:
        return None
    twice_the_mean = round(2 / churn)
    shortest = max(round(twice_the_mean / 2 * (1 - _LIFETIME_SPREAD)), 1)
    return min(shortest, twice_the_mean // 2), twice_the_mean - min(shortest, twice_the_mean // 2)


def _with_straddlers(populations: list[Population], share: float) -> list[Population]:
    """That share of each group becomes a new group, which slides along the split lines."""
    others, straddlers = [], []
    for population in populations:
        count, speeds = round(share * population.objects), _speeds(population.group)
        along = AlongLine(speed=speeds) if speeds else Static()
        on_lines = _changed(population, place=LineStraddling(), motion=along)
        straddlers.append(on_lines._replace(objects=count))
        if isinstance(population.group.place, LineStraddling):
            free = Linear(speed=speeds) if speeds else Static()
            population = _changed(population, place=Uniform(), motion=free)
        others.append(population._replace(objects=population.objects - count))
    return others + straddlers


def with_size_spread(sizes: list[Array], spread: float) -> list[Array]:
    """Resize the larger half of all boxes by a Pareto law. The median and the shapes stay."""
    joined = np.concatenate(sizes)
    longest = joined.max(axis=1)
    larger = np.argsort(-longest, kind="stable")[: (len(joined) - 1) // 2]
    larger = larger[longest[larger] > 0]
    if len(larger) < 2:
        return sizes
    ranks = np.arange(1, len(larger) + 1)
    factors = spread ** (1 - np.log(ranks) / np.log(len(larger)))
    joined[larger] *= (np.median(longest) * factors / longest[larger])[:, None]
    return np.split(joined, np.cumsum([len(each) for each in sizes])[:-1])


class Patches:
    """The equal parts of the world that clustered objects keep to.

    An object moves as if one patch were the whole world, and is then shifted to its own patch. The
    crowds therefore never disperse, however fast their objects are.
    """

    def __init__(self, world: Extent, clustering: float, rng: Generator) -> None:
        dims = len(world.sides)
        per_axis = 3  # With an odd number, the root's split lines cross patches, and not gaps.
        cell = world.sides / per_axis
        self.extent = Extent(cell / clustering ** (1 / dims), np.zeros(dims, bool))
        cells = np.array(list(itertools.product(range(per_axis), repeat=dims)))
        self._corners = cells * cell + rng.random(cells.shape) * (cell - self.extent.sides)

    def shifts(self, count: int) -> Array:
        return self._corners[np.arange(count) % len(self._corners)]
