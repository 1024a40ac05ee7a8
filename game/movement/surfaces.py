"""Putting a mover against a surface, and keeping its move clear of several surfaces."""

import math
import operator
from itertools import combinations

from ..hits import Box, Point

Constraint = tuple[Point, float]  # A move must go at least this distance along this normal.
_TOLERANCE = 2.0**-44  # A move may violate a constraint by this share of its length.
# Two normals count as one if the squared sine of their angle is below this.
_PARALLEL_THRESHOLD = 1e-14


def side_of(normal: Point) -> int | None:
    """The side with this normal, as an index into the corners of a box. None if it is slanted."""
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


def placed_against(box: Box, obstacle: Box, side: int) -> Box:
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


def nearest_allowed(target: Point, constraints: list[Constraint]) -> Point | None:
    """The move nearest to `target` that satisfies all the constraints, or None if there is none.

    That move lies exactly on the planes of some constraints, and on no more than there are axes. So
    this tries each such subset.
    """
    tolerance = _TOLERANCE * max(math.hypot(*target), *(minimum for _, minimum in constraints))
    allowed = []
    for count in range(len(target) + 1):
        for subset in combinations(constraints, count):
            move = _project(target, subset)
            if move and all(
                dot(move, normal) >= minimum - tolerance for normal, minimum in constraints
            ):
                allowed.append(move)
    if not allowed:
        return None
    best = list(min(allowed, key=lambda move: math.dist(move, target)))
    for normal, minimum in constraints:
        # The constraint of a flat side must hold exactly, with no tolerance.
        if (side := side_of(normal)) is not None and dot(tuple(best), normal) < minimum:
            best[side % len(best)] = minimum * normal[side % len(best)]
    return tuple(best)


def _project(move: Point, constraints: tuple[Constraint, ...]) -> Point | None:
    """Project a move onto the planes of all these constraints. None if two are parallel."""
    basis: list[Point] = []
    for normal, minimum in constraints:
        # Move only along the part of the normal that is orthogonal to the earlier normals.
        direction = normal
        for earlier in basis:
            direction = _add_scaled(
                direction, -dot(direction, earlier) / dot(earlier, earlier), earlier
            )
        if dot(direction, direction) < _PARALLEL_THRESHOLD:
            return None
        move = _add_scaled(move, (minimum - dot(move, normal)) / dot(direction, normal), direction)
        basis.append(direction)
    return move


def _add_scaled(start: Point, scale: float, step: Point) -> Point:
    return tuple(a + scale * b for a, b in zip(start, step, strict=True))
