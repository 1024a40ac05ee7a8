"""What a ray or a moving shape has struck."""

from typing import Any, NamedTuple

Point = tuple[float, ...]
Box = tuple[float, ...]  # This is a min corner and a max corner.


class _HitFields(NamedTuple):
    thing: Any
    t: float  # from 0 at the start to 1 at the end
    point: Point  # where the ray is then, or the box's min corner, or the circle's centre


class Hit(_HitFields):
    """It unpacks as `thing, t, point`. Its `normal` points out of the surface that was struck."""

    normal: Point = ()  # This is all zeros if what was cast began inside the thing.


def hit_on(thing: Any, t: float, point: Point, normal: Point) -> Hit:
    hit = Hit(thing, t, point)
    hit.normal = normal
    return hit
