"""Depenetration: finding the nearest free position for a mover that begins inside something."""

import heapq
import math
from typing import Any, NamedTuple

from ..hits import Box, Hit, Point, make_hit
from .casting import Caster, Obstacle
from .surfaces import Constraint, dot, moved_by, nearest_allowed, normal_of, placed_against

_CLEARANCE = 2.0**-44  # A slanted push clears a flat side by this share of a coordinate.
_MAX_POSITIONS = 200  # After this many positions, the search starts along no further axis.
_MAX_CONSTRAINTS = 8  # An escape along curves goes past at most this many obstacles.


class _Escape(NamedTuple):
    distance: float
    position: Box
    pushes: list[tuple[Any, Point]]  # Each is an object, and the normal along which it pushed.


def push_out(box: Box, move: Point, cast: Caster, t: float, hits: list[Hit]) -> Box | None:
    """Return the mover's box at the nearest free position, and add to `hits` what pushed it.

    Return None if there is no free position, as may be so in a world that wraps.
    """
    dims = len(box) // 2
    overlapping = cast(box, (0.0,) * dims)
    best = None
    if any(any(each.escape) for each in overlapping):
        best = _escape_along_curves(box, overlapping, cast)
    max_distance = best.distance if best else math.inf
    best = _escape_along_axes(box, move, overlapping, cast, max_distance) or best
    if best is None:
        return None
    hits += [make_hit(thing, t, best.position[:dims], normal) for thing, normal in best.pushes]
    return best.position


def _sides_behind(box: Box, move: Point, overlapping: list[Obstacle]) -> set[int]:
    """The obstacles' sides that the mover is backing away from, with its front already clear."""
    dims, behind = len(move), set()
    for axis, step in enumerate(move):
        if step < 0 and all(box[axis] < each.box[axis] for each in overlapping):
            behind.add(dims + axis)
        elif step > 0 and all(box[dims + axis] > each.box[dims + axis] for each in overlapping):
            behind.add(axis)
    return behind


def _escape_along_axes(
    box: Box, move: Point, overlapping: list[Obstacle], cast: Caster, max_distance: float
) -> _Escape | None:
    """Search for the nearest free position by pushing along the axes, nearest first.

    A free position lies beyond some side of each obstacle. So from the nearest candidate so far,
    this tries each side of one obstacle that overlaps the mover there. It never turns back along an
    axis, never goes right round the world, and never goes through what the mover is backing out of.
    """
    dims, tried, behind = len(box) // 2, {box}, _sides_behind(box, move, overlapping)
    # A candidate has its distance, its box, and the last obstacle that it cleared on each side.
    queue: list[tuple[float, Box, dict[int, Any]]] = []
    distance, position, cleared = 0.0, box, {}
    while overlapping:
        for side in range(2 * dims):
            turns_back = (side + dims) % (2 * dims) in cleared
            is_new_axis = cleared and side not in cleared
            if turns_back or side in behind or (is_new_axis and len(tried) > _MAX_POSITIONS):
                continue
            candidate, axis = placed_against(position, overlapping[0].box, side), side % dims
            goes_round = cast.periods and 0 < cast.periods[axis] < abs(candidate[axis] - box[axis])
            if candidate not in tried and not goes_round:
                tried.add(candidate)
                distance = math.dist(candidate[:dims], box[:dims])
                heapq.heappush(queue, (distance, candidate, cleared | {side: overlapping[0].thing}))
        if not queue or queue[0][0] > max_distance:
            return None
        distance, position, cleared = heapq.heappop(queue)
        overlapping = cast(position, (0.0,) * dims)
    pushes = [(thing, normal_of(side, dims)) for side, thing in cleared.items()]
    return _Escape(distance, position, pushes)


def _escape_along_curves(box: Box, overlapping: list[Obstacle], cast: Caster) -> _Escape | None:
    """Search for a free position among obstacles of which some are round.

    An obstacle lies wholly behind its tangent, so a position beyond that is free of it. This takes
    the tangent of the deepest obstacle, goes to the nearest position beyond all the tangents so
    far, and tests again.
    """
    no_move = (0.0,) * (len(box) // 2)
    constraints: list[Constraint] = []
    pushes, position, move = [], box, no_move
    for _ in range(_MAX_CONSTRAINTS):
        escapes = [(_escape_from(each, position), each.thing) for each in overlapping]
        (normal, depth), thing = max(escapes, key=lambda entry: entry[0][1])
        constraints.append((normal, dot(normal, move) + depth))
        pushes.append((thing, normal))
        move = nearest_allowed(no_move, constraints)
        if move is None:
            return None
        position = moved_by(box, move)
        overlapping = cast(position, no_move)
        if not overlapping:
            return _Escape(math.hypot(*move), position, pushes)
    return None


def _escape_from(obstacle: Obstacle, box: Box) -> Constraint:
    if any(obstacle.escape):
        depth = math.hypot(*obstacle.escape)
        return tuple(step / depth for step in obstacle.escape), depth
    dims = len(box) // 2
    depths = [
        math.dist(placed_against(box, obstacle.box, side)[:dims], box[:dims])
        for side in range(2 * dims)
    ]
    side = depths.index(min(depths))
    return normal_of(side, dims), depths[side] + _CLEARANCE * max(map(abs, box))
