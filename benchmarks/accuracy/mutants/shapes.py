"""The geometry that the grid, the tree and the sweep share."""

import math

Box = list[float]
Point = list[float]
Hit = tuple[float, int]  # a time or a distance, and a row
NO_HIT = math.inf, -1


def overlap(a: Box, b: Box) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


def distance(point: Point, box: Box) -> float:
    x, y = point
    left, top, right, bottom = box
    return math.hypot(max(left - x, 0, x - right), max(top - y, 0, y - bottom))


def entry(start: Point, end: Point, box: Box) -> float:
    """When a segment first touches a box, or infinity."""
    first, last = 0.0, 1.0
    for begin, finish, low, high in zip(start, end, box[:2], box[2:], strict=True):
        step = finish - begin
        if finish == begin:
            if begin < low or begin > high:
                return math.inf
            continue
        near, far = (low - begin) / step, (high - begin) / step
        if step < 0:
            near, far = far, near
        first, last = max(first, near), min(last, far)
    return first if first <= last else math.inf
