"""Putting a mover against a surface, and keeping its move clear of several surfaces."""

import math
import operator
from itertools import combinations

from ..hits import Box, Point

Limit = tuple[Point, float]  # A move must go at least so far along this normal.
_ROUNDING = 2.0**-44  # A move may break a limit by this share of its length.
_PARALLEL = 1e-14  # Two normals count as one if the squared sine of their angle is below this.


def side_of(normal: Point) -> int | None:
    """The place among a box's corners of the side that has this normal, if one has."""
    dims = len(normal)
    if normal.count(0) != dims - 1:
        return None
    return normal.index(-1) if -1 in normal else dims + normal.index(1)


def normal_of(side: int, dims: int) -> Point:
    normal = [0.0] * dims
    normal[side % dims] = -1.0 if side < dims else 1.0
    return tuple(normal)


def moved_by(box: Box, move: Point) -> Box:
    return tuple(map(operator.add, box, move + move))


def against(box: Box, obstacle: Box, side: int) -> Box:
    """The box, moved along one axis so that it touches that side of the obstacle from outside."""
    dims = len(box) // 2
    axis, moved = side % dims, list(box)
    size = box[dims + axis] - box[axis]
    if side < dims:
        moved[axis], moved[dims + axis] = obstacle[side] - size, obstacle[side]
    else:
        moved[axis], moved[dims + axis] = obstacle[side], obstacle[side] + size
    return tuple(moved)


def dot(a: Point, b: Point) -> float:
    return math.fsum(map(operator.mul, a, b))


def nearest_allowed(wanted: Point, limits: list[Limit]) -> Point | None:
    """The move nearest to the wanted one that keeps all the limits, or None if there is none.

    That move lies exactly on some of the limits, and on no more than there are axes. So this tries
    each such choice.
    """
    rounding = _ROUNDING * max(math.hypot(*wanted), *(least for _, least in limits))
    allowed = []
    for count in range(len(wanted) + 1):
        for chosen in combinations(limits, count):
            move = _onto(wanted, chosen)
            if move and all(dot(move, normal) >= least - rounding for normal, least in limits):
                allowed.append(move)
    if not allowed:
        return None
    best = list(min(allowed, key=lambda move: math.dist(move, wanted)))
    for normal, least in limits:
        # A flat side forgives no rounding.
        if (side := side_of(normal)) is not None and dot(tuple(best), normal) < least:
            best[side % len(best)] = least * normal[side % len(best)]
    return tuple(best)


def _onto(move: Point, limits: tuple[Limit, ...]) -> Point | None:
    """The nearest move that lies on all these limits, unless two of them are parallel."""
    taken: list[Point] = []
    for normal, least in limits:
        # It goes only along that part of the normal which leaves the earlier limits as they are.
        part = normal
        for earlier in taken:
            part = _plus(part, -dot(part, earlier) / dot(earlier, earlier), earlier)
        if dot(part, part) < _PARALLEL:
            return None
        move = _plus(move, (least - dot(move, normal)) / dot(part, normal), part)
        taken.append(part)
    return move


def _plus(start: Point, times: float, step: Point) -> Point:
    return tuple(a + times * b for a, b in zip(start, step, strict=True))
