"""Moving a box as far as it can go, and sliding it along what stops it.

The box is cast along its move. Where it is stopped, its side is put exactly on the obstacle's, and
that axis is done. It is then cast along what is left of the move. A cast does not hit what it only
touches, so a box that rests exactly on a floor passes over the seams between its tiles.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from .hits import Hit, Point, hit_on

Box = tuple[float, ...]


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


def _pushed_out(box: Box, cast: Cast, t: float, hits: list[Hit]) -> Box:
    """The nearest free place along any one axis. It adds the last obstacle on the way to `hits`."""
    dims = len(box) // 2
    # Each way out has got as far as some place, and has last cleared some obstacle.
    ways: dict[int, tuple[Box, Any]] = dict.fromkeys(range(2 * dims), (box, None))
    while True:
        side = min(ways, key=lambda own: abs(ways[own][0][own % dims] - box[own % dims]))
        place, cleared = ways[side]
        inside = cast(place, (0.0,) * dims)
        if not inside:
            hits.append(hit_on(cleared, t, place[:dims], side))
            return place
        outermost = min if side < dims else max
        obstacle = outermost(inside, key=lambda each: each.box[side])
        ways[side] = _against(place, obstacle.box, side), obstacle.thing
