"""Moving a box or a circle as far as it can go, and sliding it along what stops it.

The mover is cast along its move. Where a flat side stops it, it is put exactly on that side, and
that axis is done. Where a curve stops it, the rest of its move is turned along the tangent. It is
then cast along what is left. A cast does not hit what it only touches, so a mover that rests
exactly on a floor passes over the seams between its tiles.

Here a circle's box is its centre twice over, and its radius is added to each obstacle.
"""

from typing import NamedTuple

from ..hits import Box, Hit, Point, make_hit
from .casting import Caster
from .depenetration import push_out
from .surfaces import moved_by, nearest_allowed, placed_against, side_of

_MAX_CASTS = 12  # Only curves need this many casts. The mover then stops where it is.


class Slide(NamedTuple):
    position: Point  # This is a circle's centre, or a box's min corner: pygame's `topleft`.
    hits: list[Hit]  # These are what stopped it or pushed it out, in order.


def slide(box: Box, move: Point, cast: Caster) -> Slide:
    dims = len(move)
    obstacles = cast(box, move)
    if not obstacles:
        return Slide(tuple(box[axis] + move[axis] for axis in range(dims)), [])
    hits: list[Hit] = []
    if obstacles[0].contains_mover:
        free = push_out(box, move, cast, 0, hits)
        if free is None:
            return Slide(box[:dims], [make_hit(obstacles[0].thing, 0, box[:dims], (0.0,) * dims)])
        box, obstacles = free, cast(free, move)
    # Each free axis keeps its goal, so rounding on the way cannot change where it ends.
    goal, t = list(moved_by(box, move)), 0.0
    normals: list[Point] = []
    for _ in range(_MAX_CASTS):
        if not obstacles:
            return Slide(tuple(goal[:dims]), hits)
        first = obstacles[0]
        if first.contains_mover:  # Rounding left it just inside a corner that it passed.
            box = push_out(box, move, cast, t, hits) or box
        else:
            box = tuple(a + first.t * (b - a) for a, b in zip(box, goal, strict=True))
            t += first.t * (1 - t)
            side = side_of(first.normal)
            if side is not None:
                box = placed_against(box, first.box, side)
            normals.append(first.normal)
            if side is not None and None not in map(side_of, normals):
                axis = side % dims
                goal[axis], goal[dims + axis] = box[axis], box[dims + axis]
            else:
                remaining = tuple((1 - t) * step for step in move)
                allowed = nearest_allowed(remaining, [(normal, 0.0) for normal in normals])
                goal = list(moved_by(box, allowed) if allowed else box)
            for each in obstacles:
                if each.normal == first.normal and each.t == first.t:
                    hits.append(make_hit(each.thing, t, box[:dims], each.normal))
        obstacles = cast(box, tuple(goal[axis] - box[axis] for axis in range(dims)))
    return Slide(box[:dims], hits)
