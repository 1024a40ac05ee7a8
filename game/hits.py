"""What a ray or a moving box has struck."""

from typing import Any, NamedTuple

Point = tuple[float, ...]


class _Hit(NamedTuple):
    thing: Any
    t: float  # from 0 at the start to 1 at the end
    point: Point  # where the ray is then, or the box's min corner


class Hit(_Hit):
    """It unpacks as `thing, t, point`. Its `normal` points out of the side that was struck."""

    normal: Point = ()  # This is all zeros if the ray or the box began inside the thing.


def hit_on(thing: Any, t: float, point: Point, side: int) -> Hit:
    """`side` is the place of that side among a box's corners, or -1 for none."""
    hit, dims = Hit(thing, t, point), len(point)
    normal = [0.0] * dims
    if side >= 0:
        normal[side % dims] = -1.0 if side < dims else 1.0
    hit.normal = tuple(normal)
    return hit
