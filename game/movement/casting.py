"""Rays and moving shapes, cast at the objects of a space's layers.

libcbench finds the hits on boxes. It knows only the bounds of a circle, so each hit on one is
recomputed exactly. So is each hit of a shape in a world that wraps, to learn which copy it hit.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from ..hits import Box, Point
from ..native import KEY_ROW_BITS, Layer
from .surfaces import moved_by
from .tolerance import COVERED, ROUNDING, exposed_side, glides_past, tolerant_normal

# Bounds are widened by this share of the coordinates, to lose no hit to rounding.
_SLACK = 2.0**-40
# Hits whose times differ by this share may be at one joint between two tiles.
_TIE_TOLERANCE = 2.0**-10


class Obstacle(NamedTuple):
    t: float
    # This counts the sides that were hit at once. In a tie, a face comes before a corner.
    sides: int
    key: int
    thing: Any
    normal: Point  # This is all zeros if the mover began inside.
    box: Box  # The mover's core touches this box when its bounds touch the object's.
    escape: Point = ()  # If the mover began inside a curve, this is its shortest way out.

    @property
    def contains_mover(self) -> bool:
        return not any(self.normal)


def _sort_key(obstacle: Obstacle) -> tuple[float, int, int]:
    """Sort by time. In a tie, an obstacle that contains the mover comes first."""
    return obstacle.t, 0 if obstacle.contains_mover else max(obstacle.sides, 1), obstacle.key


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
    """Find the hits of a ray that runs along a crack, which rounding leaves between tiles.

    Such a ray hits if parallel rays on both sides of it hit at the same time.
    """

    def hits_beside(axis: int, sign: int) -> dict[float, tuple[int, Any, Point]]:
        shifted = (start[axis] * (1 + sign * ROUNDING),)
        begin, finish = (point[:axis] + shifted + point[axis + 1 :] for point in (start, end))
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
    """Return the sorted hits as (time, tie-breaker, key, object, normal)."""
    found, move = [], tuple(b - a for a, b in zip(start, end, strict=True))
    for number, layer in layers.items():
        for t, _, key, thing, normal in layer.cast(start, end, True, number):
            if id(thing) in excluded:
                continue
            if not layer.is_circle(key):
                found.append((t, 0, key, thing, normal))
            elif exact := layer.cast_exact(key, start + start, 0, move, True):
                found.append((exact[0], 0, key, thing, exact[2]))
    found += _hits_in_cracks(layers, start, end, excluded | {id(hit[3]) for hit in found})
    found.sort()
    # Only the objects that the ray reaches first can have an exposed side.
    for index, (t, _, key, thing, normal) in enumerate(found):
        if t > found[0][0] * (1 + _TIE_TOLERANCE) or not any(normal):
            break
        if not (layer := layers[key >> KEY_ROW_BITS]).is_circle(key):
            point = tuple(a + t * step for a, step in zip(start, move, strict=True))
            box = _nearest_copy(layer.box_of(key), point, periods)
            is_solid = partial(_is_solid, layers, excluded)
            sides, normal = exposed_side(point + point, move, box, normal, is_solid)
            found[index] = t, int(sides == COVERED), key, thing, normal
    return sorted(found)


class Caster:
    """Casts one moving shape. Its *core* is its box, or for a circle is its centre twice over."""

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
        """All the obstacles that the mover would go into on this move, in order."""
        found = []
        for number, layer in self._layers.items():
            for obstacle in self._exact_hits(layer, number, core, move):
                if self._ignores(obstacle.thing):
                    continue
                if layer.is_circle(obstacle.key):
                    found.append(obstacle)
                elif self._radius:
                    if not glides_past(core, move, obstacle.box, obstacle.normal):
                        found.append(obstacle)
                elif normal := tolerant_normal(core, move, obstacle.box, obstacle.normal):
                    found.append(obstacle._replace(normal=normal))
        found.sort(key=_sort_key)
        if not self._radius:
            self._use_exposed_normals(found, core, move)
        return found

    def _exact_hits(self, layer: Layer, number: int, core: Box, move: Point) -> Iterator[Obstacle]:
        if not (self._radius or self.periods or layer.has_circles):
            for hit in layer.cast(core, move, False, number):
                yield Obstacle(*hit, layer.box_of(hit[2]))
            return
        for _, _, key, thing, _ in layer.cast(self._bounds(core, move), move, False, number):
            if exact := layer.cast_exact(key, core, self._radius, move, False):
                t, sides, normal, box, escape = exact
                yield Obstacle(t, sides, key, thing, normal, box, escape)

    def _use_exposed_normals(self, found: list[Obstacle], core: Box, move: Point) -> None:
        """Give the first hits the normals of exposed sides, and sort the hits again."""
        for index, obstacle in enumerate(found):
            if obstacle.t > found[0].t * (1 + _TIE_TOLERANCE) + _SLACK:
                break
            layer = self._layers[obstacle.key >> KEY_ROW_BITS]
            if not obstacle.contains_mover and not layer.is_circle(obstacle.key):
                core_at_hit = moved_by(core, tuple(obstacle.t * step for step in move))
                sides, normal = exposed_side(
                    core_at_hit, move, obstacle.box, obstacle.normal, self._is_solid
                )
                found[index] = obstacle._replace(sides=sides, normal=normal)
        found.sort(key=_sort_key)

    def _is_solid(self, point: Point) -> bool:
        found = (thing for layer in self._layers.values() for thing in layer.query(point + point))
        return not all(map(self._ignores, found))

    def _bounds(self, core: Box, move: Point) -> Box:
        dims = len(move)
        margin = self._radius + _SLACK * max(map(abs, (self._radius, *core, *move, *self.periods)))
        return (*(low - margin for low in core[:dims]), *(high + margin for high in core[dims:]))
