"""Telling a touch from an overlap, when the boxes' sides are rounded.

Tiles of 12.8 pixels do not meet exactly, and nor does a mover fit exactly between them. So an
overlap that is no deeper than rounding counts as a touch.

A *side* is a place among a box's corners. A mover's *depth* at a side of an obstacle is how far it
must go to be outside that side, which is negative if it is outside already.
"""

from collections.abc import Callable

from ..hits import Box, Point
from .surfaces import normal_of, side_of

# Each of two sides may be off by a few roundings in single precision, as those of an FRect are.
ROUNDING = 2.0**-21
_MOST_SHARE = 1 / 64  # Rounding is never taken to be more than this share of a size.
COVERED = 9  # As a count of sides, this puts a hit after all others of the same time.


def rounding_at(mover: Box, obstacle: Box) -> Point:
    """For each side. A ray's mover is a point, and then only the obstacle's size counts."""
    dims, found = len(mover) // 2, []
    for axis in range(dims):
        low, high = obstacle[axis], obstacle[dims + axis]
        size = mover[dims + axis] - mover[axis] or high - low
        found.append(min(ROUNDING * max(abs(low), abs(high), size), _MOST_SHARE * size))
    return (*found, *found)


def _depths(mover: Box, obstacle: Box) -> list[float]:
    dims = len(mover) // 2
    below = [mover[dims + axis] - obstacle[axis] for axis in range(dims)]
    return below + [obstacle[dims + axis] - mover[axis] for axis in range(dims)]


def _deepening(move: Point) -> Point:
    """For each side, how much deeper the whole move takes the mover."""
    return (*move, *(-step for step in move))


def without_rounding(mover: Box, move: Point, obstacle: Box, normal: Point) -> Point | None:
    """The normal of an exact hit, once rounding is allowed for. None if it is then only a touch."""
    dims, struck = len(move), side_of(normal)
    depths, deepening = _depths(mover, obstacle), _deepening(move)
    rounding = rounding_at(mover, obstacle)
    shallow = [side for side in range(2 * dims) if depths[side] <= rounding[side]]
    for side in shallow:
        # It glides along this side. One that begins within it by rounding may not go in at all.
        allowed = 0 if struck is None else rounding[side] - depths[side]
        if side != struck and deepening[side] <= allowed:
            return None
    if struck is None and shallow:
        return normal_of(max(shallow, key=lambda side: side % dims), dims)
    return normal


def glides_past(centre: Box, move: Point, obstacle: Box, normal: Point) -> bool:
    """Whether a circle stays within rounding of a side's outside for all of its move.

    The obstacle has been widened by the circle's radius.
    """
    ends = zip(
        _depths(centre, obstacle), _deepening(move), rounding_at(centre, obstacle), strict=True
    )
    return any(
        side != side_of(normal) and max(depth, depth + deepening) <= rounding
        for side, (depth, deepening, rounding) in enumerate(ends)
    )


def exposed(
    mover: Box, move: Point, obstacle: Box, normal: Point, is_solid: Callable[[Point], bool]
) -> tuple[int, Point]:
    """For a mover at its hit: how many sides it meets there, and the normal to report.

    At an edge or a corner, that is of a side which no other box covers.
    """
    dims, struck = len(move), side_of(normal)
    depths, deepening = _depths(mover, obstacle), _deepening(move)
    rounding = rounding_at(mover, obstacle)
    met = [
        side
        for side in range(2 * dims)
        if side == struck or (depths[side] <= rounding[side] and deepening[side] > 0)
    ]
    if struck is not None and mover[:dims] == mover[dims:]:
        # A ray at a slight angle may have come in by another side, and run down a crack.
        met += [
            side
            for side in range(2 * dims)
            if side % dims != struck % dims
            and side not in met
            and 0 < depths[side] * deepening[struck] <= rounding[struck] * deepening[side]
        ]
    if len(met) < 2:
        return 1, normal
    middle = [
        max(mover[axis], obstacle[axis]) / 2 + min(mover[dims + axis], obstacle[dims + axis]) / 2
        for axis in range(dims)
    ]
    for side in sorted(met, key=lambda side: side != struck):
        # This point lies just outside the side, and just within its edges.
        point = middle.copy()
        for other in met:
            inward = 2 * rounding[other] if other < dims else -2 * rounding[other]
            point[other % dims] = obstacle[other] + (-inward if other == side else inward)
        if not is_solid(tuple(point)):
            return len(met), normal_of(side, dims)
    return COVERED, normal
