"""The nearest free place for a mover that begins inside something."""

import heapq
import math
from typing import Any, NamedTuple

from ..hits import Box, Hit, Point, hit_on
from .casting import Caster, Obstacle
from .surfaces import Limit, against, dot, moved_by, nearest_allowed, normal_of

_CLEARANCE = 2.0**-44  # A slanted push clears a flat side by this share of a coordinate.
_MOST_PLACES = 200  # Once so many have been tried, a way out keeps to one axis.
_MOST_LIMITS = 8  # A way out along curves goes past no more obstacles than this.


class _WayOut(NamedTuple):
    distance: float
    place: Box
    pushes: list[tuple[Any, Point]]  # Each is an object, and the normal along which it pushed.


def pushed_out(box: Box, move: Point, cast: Caster, t: float, hits: list[Hit]) -> Box | None:
    """It adds to `hits` what pushed it.

    It gives None if there is no free place, as may be so in a world that wraps.
    """
    dims = len(box) // 2
    inside = cast(box, (0.0,) * dims)
    way = None
    if any(any(each.way_out) for each in inside):
        way = _along_curves(box, inside, cast)
    way = _along_axes(box, move, inside, cast, way.distance if way else math.inf) or way
    if way is None:
        return None
    hits += [hit_on(thing, t, way.place[:dims], normal) for thing, normal in way.pushes]
    return way.place


def _sides_behind(box: Box, move: Point, inside: list[Obstacle]) -> set[int]:
    """The sides that it is backing away from, having its front out in the open already."""
    dims, behind = len(move), set()
    for axis, step in enumerate(move):
        if step < 0 and all(box[axis] < each.box[axis] for each in inside):
            behind.add(dims + axis)
        elif step > 0 and all(box[dims + axis] > each.box[dims + axis] for each in inside):
            behind.add(axis)
    return behind


def _along_axes(
    box: Box, move: Point, inside: list[Obstacle], cast: Caster, farthest: float
) -> _WayOut | None:
    """A free place is on one side of each obstacle.

    So from the nearest place so far, this tries each side of one obstacle that is in the way there.
    It never turns back along an axis, never goes right round the world, and never goes through what
    the mover is backing out of.
    """
    dims, tried, behind = len(box) // 2, {box}, _sides_behind(box, move, inside)
    # A place has its distance, and for each side that it has gone past, the last such obstacle.
    waiting: list[tuple[float, Box, dict[int, Any]]] = []
    distance, place, cleared = 0.0, box, {}
    while inside:
        for side in range(2 * dims):
            turns_back = (side + dims) % (2 * dims) in cleared
            is_new_axis = cleared and side not in cleared
            if turns_back or side in behind or (is_new_axis and len(tried) > _MOST_PLACES):
                continue
            further, axis = against(place, inside[0].box, side), side % dims
            goes_round = cast.periods and 0 < cast.periods[axis] < abs(further[axis] - box[axis])
            if further not in tried and not goes_round:
                tried.add(further)
                distance = math.dist(further[:dims], box[:dims])
                heapq.heappush(waiting, (distance, further, cleared | {side: inside[0].thing}))
        if not waiting or waiting[0][0] > farthest:
            return None
        distance, place, cleared = heapq.heappop(waiting)
        inside = cast(place, (0.0,) * dims)
    pushes = [(thing, normal_of(side, dims)) for side, thing in cleared.items()]
    return _WayOut(distance, place, pushes)


def _along_curves(box: Box, inside: list[Obstacle], cast: Caster) -> _WayOut | None:
    """Every obstacle lies wholly behind its tangent, so a place beyond that is free of it.

    This takes the tangent of the deepest obstacle, goes to the nearest place beyond all the
    tangents so far, and looks again.
    """
    still = (0.0,) * (len(box) // 2)
    limits: list[Limit] = []
    pushes, place, move = [], box, still
    for _ in range(_MOST_LIMITS):
        ways = [(_way_out_of(each, place), each.thing) for each in inside]
        (normal, depth), thing = max(ways, key=lambda way: way[0][1])
        limits.append((normal, dot(normal, move) + depth))
        pushes.append((thing, normal))
        move = nearest_allowed(still, limits)
        if move is None:
            return None
        place = moved_by(box, move)
        inside = cast(place, still)
        if not inside:
            return _WayOut(math.hypot(*move), place, pushes)
    return None


def _way_out_of(obstacle: Obstacle, box: Box) -> Limit:
    if any(obstacle.way_out):
        depth = math.hypot(*obstacle.way_out)
        return tuple(step / depth for step in obstacle.way_out), depth
    dims = len(box) // 2
    depths = [
        math.dist(against(box, obstacle.box, side)[:dims], box[:dims]) for side in range(2 * dims)
    ]
    side = depths.index(min(depths))
    return normal_of(side, dims), depths[side] + _CLEARANCE * max(map(abs, box))
