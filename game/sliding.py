"""Moving a box as far as it can go, and sliding it along what stops it.

The box is cast along its move. Where it is stopped, its side is put exactly on the obstacle's, and
that axis is done. It is then cast along what is left of the move. A cast does not hit what it only
touches, so a box that rests exactly on a floor passes over the seams between its tiles.
"""

import heapq
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from .hits import Hit, Point, hit_on

Box = tuple[float, ...]
_SINGLE_PRECISION = 2.0**-22  # An FRect's far side may be off by this share of a coordinate.
_MOST_PLACES = 200  # Once so many have been tried, a way out keeps to one axis.


class Obstacle(NamedTuple):
    thing: Any
    t: float
    side: int  # This is the struck side's place in `box`, or -1 if the mover began inside.
    box: Box


Cast = Callable[[Box, Point], list[Obstacle]]  # It gives all that a box would go into, in order.


class Slide(NamedTuple):
    position: Point  # This is the min corner at the end, which pygame calls `topleft`.
    hits: list[Hit]  # These are what stopped it or pushed it out, in order.


def slide(box: Box, move: Point, cast: Cast) -> Slide:
    dims = len(move)
    obstacles = cast(box, move)
    if not obstacles:
        return Slide(tuple(box[axis] + move[axis] for axis in range(dims)), [])
    hits: list[Hit] = []
    if obstacles[0].side < 0:
        box = _pushed_out(box, cast, 0, hits)
        obstacles = cast(box, move)
    # Each free axis keeps its goal, so rounding on the way cannot change where it ends.
    goal, t = [box[side] + move[side % dims] for side in range(2 * dims)], 0.0
    while obstacles:
        first = obstacles[0]
        if first.side < 0:  # Rounding has left it a hair inside a corner that it passed.
            box = _pushed_out(box, cast, t, hits)
        else:
            reached = tuple(a + first.t * (b - a) for a, b in zip(box, goal, strict=True))
            box, t = _against(reached, first.box, first.side), t + first.t * (1 - t)
            axis = first.side % dims
            goal[axis], goal[dims + axis] = box[axis], box[dims + axis]
            for each in obstacles:
                if (each.t, each.side) == (first.t, first.side):
                    hits.append(hit_on(each.thing, t, box[:dims], each.side))
        obstacles = cast(box, tuple(goal[axis] - box[axis] for axis in range(dims)))
    return Slide(tuple(goal[:dims]), hits)


def _against(box: Box, obstacle: Box, side: int) -> Box:
    """The box, moved along one axis so that it touches that side of the obstacle from outside."""
    dims = len(box) // 2
    axis, moved = side % dims, list(box)
    size = box[dims + axis] - box[axis]
    if side < dims:
        moved[axis], moved[dims + axis] = obstacle[side] - size, obstacle[side]
    else:
        moved[axis], moved[dims + axis] = obstacle[side], obstacle[side] + size
    return tuple(moved)


def without_rounding(box: Box, cast: Cast) -> Box:
    """If only rounding has put the box inside anything, the place where it touches that instead."""
    hits: list[Hit] = []
    place = _pushed_out(box, cast, 0, hits)
    return box if hits else place


def _pushed_out(box: Box, cast: Cast, t: float, hits: list[Hit]) -> Box:
    """The nearest free place. It adds to `hits` what pushed it, unless that only mends rounding.

    A free place is on one side of each obstacle. So from the nearest place so far, it tries each
    side of one obstacle that is in the way there. It never turns back along an axis.
    """
    dims, tried = len(box) // 2, {box}
    # A place has its distance, and for each side that it has gone past, the last such obstacle.
    waiting: list[tuple[float, Box, dict[int, Any]]] = [(0, box, {})]
    while True:
        _, place, cleared = heapq.heappop(waiting)
        inside = cast(place, (0.0,) * dims)
        if not inside:
            break
        for side in range(2 * dims):
            turns_back = (side + dims) % (2 * dims) in cleared
            is_new_axis = cleared and side not in cleared
            if turns_back or (is_new_axis and len(tried) > _MOST_PLACES):
                continue
            further = _against(place, inside[0].box, side)
            if further not in tried:
                tried.add(further)
                distance = math.dist(further[:dims], box[:dims])
                heapq.heappush(waiting, (distance, further, cleared | {side: inside[0].thing}))
    for side, thing in cleared.items():
        low, high = box[side % dims :: dims]
        rounding = min(_SINGLE_PRECISION * max(abs(low), abs(high), high - low), (high - low) / 64)
        if abs(place[side % dims] - low) > rounding:
            hits.append(hit_on(thing, t, place[:dims], side))
    return place
