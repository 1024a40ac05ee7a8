"""Telling a touch from an overlap, when the boxes' sides are rounded.

Tiles of 12.8 pixels do not meet exactly, and nor does a mover fit exactly between them. So an
overlap that is no deeper than rounding counts as a touch.

A *side* is an index into a box's coordinates. A mover's *depth* at a side of an obstacle is how far
it must go to be outside that side, which is negative if it is outside already.
"""

from collections.abc import Callable

from ..hits import Box, Point
from .surfaces import normal_of, side_of

# Each of two sides may be off by a few roundings in single precision, as those of an FRect are.
ROUNDING = 2.0**-21
_MAX_TOLERANCE_SHARE = 1 / 64  # The tolerance is never more than this share of a size.
COVERED = 9  # A hit on a covered side gets this count of sides, so that it sorts last in a tie.


def tolerances_at(mover: Box, obstacle: Box) -> Point:
    """The rounding tolerance at each side. For a ray, the obstacle's size replaces the mover's."""
    dims, tolerances = len(mover) // 2, []
    for axis in range(dims):
        low, high = obstacle[axis], obstacle[dims + axis]
        size = mover[dims + axis] - mover[axis] or high - low
        tolerances.append(
            min(ROUNDING * max(abs(low), abs(high), size), _MAX_TOLERANCE_SHARE * size)
        )
    return (*tolerances, *tolerances)


def _depths(mover: Box, obstacle: Box) -> list[float]:
    dims = len(mover) // 2
    below = [mover[dims + axis] - obstacle[axis] for axis in range(dims)]
    return below + [obstacle[dims + axis] - mover[axis] for axis in range(dims)]


def _depth_changes(move: Point) -> Point:
    """For each side, how much deeper the whole move takes the mover."""
    return (*move, *(-step for step in move))


def tolerant_normal(mover: Box, move: Point, obstacle: Box, normal: Point) -> Point | None:
    """The normal of an exact hit, once rounding is allowed for, or None if it is only a touch."""
    dims, hit_side = len(move), side_of(normal)
    depths, changes = _depths(mover, obstacle), _depth_changes(move)
    tolerance = tolerances_at(mover, obstacle)
    shallow = [side for side in range(2 * dims) if depths[side] <= tolerance[side]]
    for side in shallow:
        # A mover that only glides along this side is touching. If it begins just inside the
        # obstacle, it is touching only if it goes no deeper.
        allowed = 0 if hit_side is None else tolerance[side] - depths[side]
        if side != hit_side and changes[side] <= allowed:
            return None
    if hit_side is None and shallow:
        return normal_of(max(shallow, key=lambda side: side % dims), dims)
    return normal


def glides_past(centre: Box, move: Point, obstacle: Box, normal: Point) -> bool:
    """Whether a circle stays within rounding of a side's outside for all of its move.

    The obstacle has been widened by the circle's radius.
    """
    sides = zip(
        _depths(centre, obstacle),
        _depth_changes(move),
        tolerances_at(centre, obstacle),
        strict=True,
    )
    return any(
        side != side_of(normal) and max(depth, depth + depth_change) <= tolerance
        for side, (depth, depth_change, tolerance) in enumerate(sides)
    )


def exposed_side(
    mover: Box, move: Point, obstacle: Box, normal: Point, is_solid: Callable[[Point], bool]
) -> tuple[int, Point]:
    """Return how many sides a mover meets at its hit, and the normal to report.

    At an edge or a corner, the normal is that of a side which no other box covers.
    """
    dims, hit_side = len(move), side_of(normal)
    depths, changes = _depths(mover, obstacle), _depth_changes(move)
    tolerance = tolerances_at(mover, obstacle)
    sides_met = [
        side
        for side in range(2 * dims)
        if side == hit_side or (depths[side] <= tolerance[side] and changes[side] > 0)
    ]
    if hit_side is not None and mover[:dims] == mover[dims:]:
        # A ray at a slight angle may have come in by another side, and run down a crack.
        sides_met += [
            side
            for side in range(2 * dims)
            if side % dims != hit_side % dims
            and side not in sides_met
            and 0 < depths[side] * changes[hit_side] <= tolerance[hit_side] * changes[side]
        ]
    if len(sides_met) < 2:
        return 1, normal
    middle = [
        max(mover[axis], obstacle[axis]) / 2 + min(mover[dims + axis], obstacle[dims + axis]) / 2
        for axis in range(dims)
    ]
    for side in sorted(sides_met, key=lambda side: side != hit_side):
        # This point lies just outside the side, and just within its edges.
        point = middle.copy()
        for other in sides_met:
            inward = 2 * tolerance[other] if other < dims else -2 * tolerance[other]
            point[other % dims] = obstacle[other] + (-inward if other == side else inward)
        if not is_solid(tuple(point)):
            return len(sides_met), normal_of(side, dims)
    return COVERED, normal
