"""Helpers that the pitfalls of a world that wraps share. There is no mistake in this file."""

import math


def periods_of(frame):
    """The world's length along x and along y, or 0 along one that does not wrap."""
    return [
        float(frame.world[2 + axis] - frame.world[axis]) if frame.wrap[axis] else 0
        for axis in (0, 1)
    ]


def overlap_wrapped(a, b, periods):
    """Whether any copies of two boxes overlap."""
    for axis, period in enumerate(periods):
        low, high = a[axis] - b[2 + axis], a[2 + axis] - b[axis]
        # Any shift of `b` from `low` to `high` makes the boxes overlap on this axis.
        shift = math.ceil(low / period) * period if period else 0
        if not (low <= 0 <= high or low <= shift <= high):
            return False
    return True


def wrapped_boxes(frame):
    """The boxes, each moved to begin inside the world, and clipped to the world's size."""
    boxes = frame.boxes.tolist()
    for axis, period in enumerate(periods_of(frame)):
        if not period:
            continue
        for box in boxes:
            shift = math.floor((box[axis] - frame.world[axis]) / period) * period
            box[axis] -= shift
            box[2 + axis] = min(box[2 + axis] - shift, box[axis] + period)
    return boxes
