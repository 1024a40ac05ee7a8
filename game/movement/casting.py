"""Rays and moving shapes, cast at the objects of a space's layers.

libcbench finds the hits on boxes. For a circle it knows only the bounds, so each of those hits is
worked out again. So is each hit of a shape in a world that wraps, to learn which copy it struck.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from ..hits import Box, Point
from ..native import KEY_ROW_BITS, Layer
from .surfaces import moved_by
from .touching import COVERED, ROUNDING, exposed, glides_past, without_rounding

# Bounds are widened by this share of the coordinates, to lose no hit to rounding.
_SLACK = 2.0**-40
_TIE = 2.0**-10  # Hits whose times differ by this share may be at one joint between two tiles.


class Obstacle(NamedTuple):
    t: float
    sides: int  # Of those that tie, a face comes before a corner.
    key: int
    thing: Any
    normal: Point  # This is all zeros if the mover began inside.
    box: Box  # The mover's core touches this box when its bounds touch the object's.
    way_out: Point = ()  # From inside a curve, this is the shortest move that frees the mover.

    @property
    def holds_mover(self) -> bool:
        return not any(self.normal)


def _order(obstacle: Obstacle) -> tuple[float, int, int]:
    """What holds the mover comes first."""
    return obstacle.t, 0 if obstacle.holds_mover else max(obstacle.sides, 1), obstacle.key


def _is_solid(layers: dict[int, Layer], excluded: set[int], point: Point) -> bool:
    found = (thing for layer in layers.values() for thing in layer.query(point + point))
    return any(id(thing) not in excluded for thing in found)


def _nearest_copy(box: Box, point: Point, periods: Point) -> Box:
    if not periods:
        return box
    dims, shift = len(point), []
    for axis, period in enumerate(periods):
        offset = point[axis] - (box[axis] / 2 + box[dims + axis] / 2)
        shift.append(round(offset / period) * period if period else 0.0)
    return moved_by(box, tuple(shift))


def _hits_in_cracks(
    layers: dict[int, Layer], start: Point, end: Point, excluded: set[int]
) -> Iterator[tuple[float, int, int, Any, Point]]:
    """Rounding leaves cracks between tiles. A ray along one hits if it would on both its sides."""

    def hits_beside(axis: int, way: int) -> dict[float, tuple[int, Any, Point]]:
        aside = (start[axis] * (1 + way * ROUNDING),)
        begin, finish = (point[:axis] + aside + point[axis + 1 :] for point in (start, end))
        return {
            t: (key, thing, normal)
            for number, layer in layers.items()
            for t, _, key, thing, normal in layer.cast(begin, finish, True, number)
            if id(thing) not in excluded and not layer.is_circle(key)
        }

    for axis, (first, last) in enumerate(zip(start, end, strict=True)):
        if first == last and first % 1 and (below := hits_beside(axis, -1)):
            for t in below.keys() & hits_beside(axis, 1).keys():
                excluded = excluded | {id(below[t][1])}
                yield t, 0, *below[t]


def ray_hits(
    layers: dict[int, Layer], periods: Point, start: Point, end: Point, excluded: set[int]
) -> list[tuple[float, int, int, Any, Point]]:
    """In order: the time, two more numbers to sort by, the object, and the normal."""
    found, move = [], tuple(b - a for a, b in zip(start, end, strict=True))
    for number, layer in layers.items():
        for t, _, key, thing, normal in layer.cast(start, end, True, number):
            if id(thing) in excluded:
                continue
            if not layer.is_circle(key):
                found.append((t, 0, key, thing, normal))
            elif strike := layer.strike(key, start + start, 0, move, True):
                found.append((strike[0], 0, key, thing, strike[2]))
    found += _hits_in_cracks(layers, start, end, excluded | {id(hit[3]) for hit in found})
    found.sort()
    # Only what the ray reaches first can have a side in the open.
    for place, (t, _, key, thing, normal) in enumerate(found):
        if t > found[0][0] * (1 + _TIE) or not any(normal):
            break
        if not (layer := layers[key >> KEY_ROW_BITS]).is_circle(key):
            point = tuple(a + t * step for a, step in zip(start, move, strict=True))
            box = _nearest_copy(layer.box_of(key), point, periods)
            is_solid = partial(_is_solid, layers, excluded)
            sides, normal = exposed(point + point, move, box, normal, is_solid)
            found[place] = t, int(sides == COVERED), key, thing, normal
    return sorted(found)


class Caster:
    """It casts one mover, whose core is its box, or for a circle is its centre twice over."""

    def __init__(
        self,
        layers: dict[int, Layer],
        periods: Point,
        ignores: Callable[[Any], bool],
        radius: float,
    ) -> None:
        self.periods = periods
        self._layers, self._ignores, self._radius = layers, ignores, radius

    def __call__(self, core: Box, move: Point) -> list[Obstacle]:
        """All that the mover would go into from there, in order."""
        found = []
        for number, layer in self._layers.items():
            for each in self._exact_hits(layer, number, core, move):
                if self._ignores(each.thing):
                    continue
                if layer.is_circle(each.key):
                    found.append(each)
                elif self._radius:
                    if not glides_past(core, move, each.box, each.normal):
                        found.append(each)
                elif normal := without_rounding(core, move, each.box, each.normal):
                    found.append(each._replace(normal=normal))
        found.sort(key=_order)
        if not self._radius:
            self._expose(found, core, move)
        return found

    def _exact_hits(self, layer: Layer, number: int, core: Box, move: Point) -> Iterator[Obstacle]:
        if not (self._radius or self.periods or layer.has_circles):
            for hit in layer.cast(core, move, False, number):
                yield Obstacle(*hit, layer.box_of(hit[2]))
            return
        for _, _, key, thing, _ in layer.cast(self._bounds(core, move), move, False, number):
            if strike := layer.strike(key, core, self._radius, move, False):
                t, sides, normal, box, way_out = strike
                yield Obstacle(t, sides, key, thing, normal, box, way_out)

    def _expose(self, found: list[Obstacle], core: Box, move: Point) -> None:
        """Give the first hits the normals of sides that lie in the open, and sort them again."""
        for place, each in enumerate(found):
            if each.t > found[0].t * (1 + _TIE) + _SLACK:
                break
            if not each.holds_mover and not self._layers[each.key >> KEY_ROW_BITS].is_circle(
                each.key
            ):
                there = moved_by(core, tuple(each.t * step for step in move))
                sides, normal = exposed(there, move, each.box, each.normal, self._is_solid)
                found[place] = each._replace(sides=sides, normal=normal)
        found.sort(key=_order)

    def _is_solid(self, point: Point) -> bool:
        found = (thing for layer in self._layers.values() for thing in layer.query(point + point))
        return not all(map(self._ignores, found))

    def _bounds(self, core: Box, move: Point) -> Box:
        dims = len(move)
        room = self._radius + _SLACK * max(map(abs, (self._radius, *core, *move, *self.periods)))
        return (*(low - room for low in core[:dims]), *(high + room for high in core[dims:]))
