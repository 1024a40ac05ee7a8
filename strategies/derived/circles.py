"""The pairs of circles or spheres that touch, from the pairs of their boxes.

A box's circle is the largest that fits in its middle. All of the arithmetic is in float64.
"""

import math

import numpy as np

from ...core import Frame
from ...core.frame import for_kernels
from ..kernel.jit import Array, inline, kernel, unsigned32
from .folding import wrapped_world


def touching_circles(frame: Frame, box_pairs: Array) -> Array:
    """The pairs in `box_pairs` whose circles touch, by the shortest way if the world wraps."""
    world = wrapped_world(frame)
    return keep_circles(box_pairs, frame.boxes, None if world is None else world.periods)


def keep_circles(pairs: Array, boxes: Array, periods: Array | None) -> Array:
    """As `touching_circles`, but from boxes and periods. It does not change `pairs`."""
    if periods is None:
        periods = np.zeros(boxes.shape[1] // 2)
    pairs = for_kernels(np.asarray(pairs, np.int32))
    touching = np.empty((len(pairs), 2), np.int32)
    return touching[: _copy_touching(pairs, _circles_of(boxes), tuple(periods), touching)]


def centres_and_radii(boxes: Array) -> tuple[Array, Array]:
    circles = _circles_of(boxes)
    return circles[:, :-1].copy(), circles[:, -1].copy()


def _circles_of(boxes: Array) -> Array:
    """A row for each box: the centre, and then the radius."""
    circles = np.empty((len(boxes), boxes.shape[1] // 2 + 1))
    _write_circles(boxes, circles)
    return circles


@kernel
def _write_circles(boxes: Array, circles: Array) -> None:
    dims = boxes.shape[1] // 2
    for row in range(len(boxes)):
        radius = np.inf
        for axis in range(dims):
            low, high = 0.5 * boxes[row, axis], 0.5 * boxes[row, dims + axis]
            circles[row, axis], radius = low + high, min(radius, high - low)
        circles[row, dims] = radius


@inline
def _half_offset(circles: Array, a: int, b: int, axis: int, period: float) -> float:
    """Half the shortest offset from one centre to another. Halving prevents overflow."""
    half = 0.5 * circles[b, axis] - 0.5 * circles[a, axis]
    if period and abs(half) > 0.25 * period:
        half -= np.rint(2 * half / period) * (0.5 * period)
        # The clamp matters only for centres so far apart that rounding loses their positions.
        half = min(abs(half), 0.25 * period)
    return half


@kernel
def _copy_touching(
    pairs: Array, circles: Array, periods: tuple[float, ...], touching: Array
) -> int:
    """Copy and count the pairs that touch. `periods` is a tuple, so that its loops unroll."""
    dims, kept = len(periods), 0
    for index in range(len(pairs)):
        a, b = unsigned32(pairs[index, 0]), unsigned32(pairs[index, 1])
        reach, squares = 0.5 * circles[a, dims] + 0.5 * circles[b, dims], 0.0
        for axis in range(dims):
            squares += _half_offset(circles, a, b, axis, periods[axis]) ** 2
        touch = squares <= reach * reach
        if not 1e-150 < reach < 1e150:  # The squares may have overflowed or underflowed.
            length = 0.0
            for axis in range(dims):
                length = math.hypot(length, _half_offset(circles, a, b, axis, periods[axis]))
            touch = length <= reach
        touching[kept, 0], touching[kept, 1] = a, b
        kept += touch
    return kept
