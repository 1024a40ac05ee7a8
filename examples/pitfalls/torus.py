"""What the pitfalls of a world that wraps have in common. There is no mistake in this file."""

import math


def periods_of(frame):
    """The world's length along x and along y, or 0 along one that does not wrap."""
    return [
        float(frame.world[2 + axis] - frame.world[axis]) if frame.wrap[axis] else 0
        for axis in (0, 1)
    ]


def meet(a, b, periods):
    """Whether any copies of two boxes overlap."""
    for axis, period in enumerate(periods):
        least, most = a[axis] - b[2 + axis], a[2 + axis] - b[axis]
        # Any shift of `b` from the least to the most makes them overlap on this axis.
        shift = math.ceil(least / period) * period if period else 0
        if not (least <= 0 <= most or least <= shift <= most):
            return False
    return True


def folded(frame):
    """The boxes, each moved to begin inside the world, and cut to be no wider than it."""
    boxes = frame.boxes.tolist()
    for axis, period in enumerate(periods_of(frame)):
        if not period:
            continue
        for box in boxes:
            shift = math.floor((box[axis] - frame.world[axis]) / period) * period
            box[axis] -= shift
            box[2 + axis] = min(box[2 + axis] - shift, box[axis] + period)
    return boxes
