"""Rays and moving shapes, cast at the objects of a space's layers.

libcbench finds the hits on boxes. For a circle it knows only the bounds, so each of those hits is
worked out again. So is each hit of a shape in a world that wraps, to learn which copy it struck.
"""

from typing import Any, NamedTuple

from ..core.native import Layer
from .hits import Point

Box = tuple[float, ...]
_SLACK = (
    2.0**-40
)  # Bounds are widened by this share of the coordinates, to lose no hit to rounding.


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


def ray_hits(
    layers: dict[int, Layer], start: Point, end: Point
) -> list[tuple[float, int, int, Any, Point]]:
    """In order: the time, two more numbers to sort by, the object, and the normal."""
    found = []
    for number, layer in layers.items():
        hits = layer.cast(start, end, True, number)
        if not layer.has_circles:
            found += hits
            continue
        move = tuple(b - a for a, b in zip(start, end, strict=True))
        for hit in hits:
            _, _, key, thing, _ = hit
            if not layer.is_circle(key):
                found.append(hit)
            elif strike := layer.strike(key, start + start, 0, move, True):
                found.append((strike[0], 0, key, thing, strike[2]))
    return sorted(found)


class Caster:
    """It casts one mover, whose core is its box, or for a circle is its centre twice over."""

    def __init__(
        self,
        layers: dict[int, Layer],
        periods: Point,
        mover: Any,
        radius: float,
        excluded: set[int],
    ) -> None:
        self.periods = periods
        self._layers, self._mover, self._radius, self._excluded = layers, mover, radius, excluded

    def __call__(self, core: Box, move: Point) -> list[Obstacle]:
        """All that the mover would go into from there, in order."""
        found = []
        for number, layer in self._layers.items():
            if self._radius or self.periods or layer.has_circles:
                bounds = self._bounds(core, move)
                for _, _, key, thing, _ in layer.cast(bounds, move, False, number):
                    if strike := layer.strike(key, core, self._radius, move, False):
                        t, sides, normal, box, way_out = strike
                        found.append(Obstacle(t, sides, key, thing, normal, box, way_out))
            else:
                for hit in layer.cast(core, move, False, number):
                    found.append(Obstacle(*hit, layer.box_of(hit[2])))
        return [each for each in sorted(found) if not self._ignores(each.thing)]

    def _bounds(self, core: Box, move: Point) -> Box:
        dims = len(move)
        room = self._radius + _SLACK * max(map(abs, (self._radius, *core, *move, *self.periods)))
        return (*(low - room for low in core[:dims]), *(high + room for high in core[dims:]))

    def _ignores(self, thing: Any) -> bool:
        """The mover is no obstacle, whether it is given as an object or as that object's rect."""
        is_mover = thing is self._mover or getattr(thing, "rect", None) is self._mover
        return is_mover or id(thing) in self._excluded
