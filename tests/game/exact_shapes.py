"""Circles and boxes in a world that may wrap, worked out slowly, by searching."""

import math
from itertools import product

WORLDS = {  # By name: the corners, and which axes wrap.
    "open": ((0, 0, 40, 30), (False, False)),
    "open 3D": ((0, 0, 0, 16, 16, 16), (False, False, False)),
    "torus": ((-8, 4, 32, 34), (True, True)),
    "tube": ((0, 0, 40, 30), (True, False)),
    "tiny": ((0, 0, 5, 7), (True, True)),
    "slab": ((0, 0, 0, 16, 12, 16), (True, False, True)),
}


class Thing:
    """It has either a `box`, or a `position` and a `radius`."""

    def __init__(self, name, core, radius):
        self.name = name
        self.place(core, radius)

    def place(self, core, radius):
        self.shape = core, radius
        self.box = None if radius else core
        self.position, self.radius = core[: len(core) // 2], radius

    def __repr__(self):
        return f"{self.name}{self.shape}"


def periods_of(world):
    corners, wrap = WORLDS[world]
    return [(corners[len(wrap) + k] - corners[k]) * wraps for k, wraps in enumerate(wrap)]


def any_shape(rng, world, whole=False):
    """Some are outside the world. Whole numbers make many exact touches."""
    corners, wrap = WORLDS[world]
    number = rng.randint if whole else rng.uniform
    low = [number(corners[k] - 4, corners[len(wrap) + k] + 4) for k in range(len(wrap))]
    low = [
        side + rng.choice([0, 0, -2, 3]) * own
        for side, own in zip(low, periods_of(world), strict=True)
    ]
    if rng.random() < 0.6:
        return tuple(low + low), number(1, 3)
    return (*low, *(side + number(1, 6) for side in low)), 0


def gap(a, b, periods):
    """How far apart two shapes are. If they overlap, it is negative."""
    dims, apart = len(periods), []
    for axis, period in enumerate(periods):
        low, high = a[0][axis] - b[0][dims + axis], a[0][dims + axis] - b[0][axis]
        near = math.floor(low / period) * period if period else 0
        apart.append(min(max(low - shift, shift - high) for shift in (near, near + period)))
    outside = math.sqrt(sum(own * own for own in apart if own > 0))
    return (outside or max(apart)) - (a[1] + b[1])


def moved(shape, move, share=1.0):
    return tuple(a + share * b for a, b in zip(shape[0], [*move, *move], strict=True)), shape[1]


def between(start, end, t):
    core = tuple(a + t * (b - a) for a, b in zip(start[0], end[0], strict=True))
    return core, start[1] + t * (end[1] - start[1])


def first_touch(a, a_end, b, b_end, periods):
    """The time, or None. The gap to each copy is convex, so halving finds its first zero."""
    dims, laps, times = len(periods), [], []
    for axis, period in enumerate(periods):
        reach = max(a[1], a_end[1]) + max(b[1], b_end[1])
        low = min(own[0][axis] - its[0][dims + axis] for own, its in ((a, b), (a_end, b_end)))
        high = max(own[0][dims + axis] - its[0][axis] for own, its in ((a, b), (a_end, b_end)))
        low, high = low - reach, high + reach
        if period:
            laps.append(
                [k * period for k in range(math.ceil(low / period), int(high // period) + 1)]
            )
        else:
            laps.append([0] if low <= 0 <= high else [])
    for shift in product(*laps):

        def gap_at(t, shift=shift):
            return gap(between(a, a_end, t), moved(between(b, b_end, t), shift), [0] * dims)

        early, late = 0.0, 1.0
        while late - early > 1e-7 and gap_at(late) > 0:
            one, two = (2 * early + late) / 3, (early + 2 * late) / 3
            early, late = (
                (early, two) if gap_at(one) < gap_at(two) or gap_at(two) <= 0 else (one, late)
            )
        if gap_at(0) <= 0:
            return 0
        if gap_at(late) <= 0:
            early = 0.0
            while late - early > 1e-10:
                middle = (early + late) / 2
                early, late = (early, middle) if gap_at(middle) <= 0 else (middle, late)
            times.append(late)
    return min(times, default=None)
