"""Phase 1: choose a part's cells, from a sample of this frame's boxes.

Nothing is carried over from earlier frames, so a scene that changes at a stroke costs no more than
any other. A sample of m boxes out of n holds (m / n)² of their pairs. With m near √n that is enough
to see a crowd, and testing all of the sample against itself costs less than a cycle for each box.
"""

import math
from typing import Any

import numpy as np

from ...core.limits import MAX_LAYERS
from ..kernel.jit import Array, inline, kernel
from ..kernel.lanes import gather_boxes, load, put
from ..kernel.vectors import (
    WIDTH,
    bits_of,
    count_bits,
    first_bits,
    greater,
    lane_numbers,
    least,
    lesser,
    where,
)
from .index import FARTHEST, LAST_BUCKET, MOST_BUCKETS, MOST_STRIPS, Part, cell, grid_of

MOST_SAMPLES = 2048
FEW = 48  # boxes. So few are all put in one bucket
OCCUPANCY = 3.0  # boxes in a cell: a box's partners are then among the sixteen slots after it
TALLEST = (24.0, 10.0)  # strips in 2D and in 3D, in typical boxes. Taller ones spare few copies
LOWEST = (5.0, 4.0)  # lower ones make more copies than they spare tests
CLOSEST = 12  # couples of the sample, whose distances tell how crowded the boxes are
MOST_MISSES = 16  # tests that may find nothing, for each box and for each pair
BOXES_PER_BUCKET = 4  # at most; there are up to twice as many buckets
# Strides, as shares of the buckets: the golden ratio, and its like for two axes. The multiples of
# these spread more evenly than those of any other numbers, whatever the shape of the world.
STRIDES = ((0.6180339887, 0.0), (0.7548776662, 0.5698402910))


Sample = Any  # the one record from `make_sample`


def make_sample(like: Array) -> Array:
    shape = like.shape[1], MOST_SAMPLES + WIDTH
    fields = [
        ("columns", like.dtype, shape),  # a line for each side of the boxes
        ("cells", "i4", shape),  # the same, as cells
        ("rows", "i4", shape[1]),
        ("closest", "f8", CLOSEST),
        ("spans", "f8", 3),  # for meetings.py
        ("wasted", "f8", (MAX_LAYERS, MAX_LAYERS)),  # this and the next are for groups.py
        ("groups", "i8", MAX_LAYERS + 1),
    ]
    return np.zeros(1, fields)


@inline
def draw(boxes: Array, rows: Array, sample: Sample, like: tuple) -> int:
    """Returns the sample's size. Rows are drawn at random, but alike in each frame."""
    count = min(int(1.5 * math.sqrt(len(rows))) // WIDTH * WIDTH + WIDTH, MOST_SAMPLES)
    step, state = len(rows) / count, 1
    for k in range(count):  # one from each stretch of the rows, so that none comes twice
        state = state * 1664525 + 1013904223 & 0xFFFFFFFF
        first, stop = int(k * step), min(int((k + 1) * step), len(rows))
        sample.rows[k] = rows[first + ((stop - first) * state >> 32)]
    for at in range(0, count, WIDTH):
        sides = gather_boxes(boxes, sample.rows, at, like)
        for side in range(len(like)):
            put(sample.columns[side], at, sides[side])
    return count


@inline
def overlapping(columns: Array, at: int, k: int, like: tuple) -> int:
    """A bit for each of the sampled boxes from `at` on that overlaps box k."""
    dims, meet = len(like) // 2, first_bits(WIDTH)
    for axis in range(dims):
        low, high = load(columns[axis], at), load(columns[dims + axis], at)
        meet &= bits_of((low <= columns[dims + axis, k]) & (high >= columns[axis, k]))
    return meet


@kernel
def plan(boxes: Array, rows: Array, part: Part, sample: Sample, like: tuple, height: float) -> None:
    """Set up a part for `rows`, or for those that are alike in size. A `height` of 0 is chosen."""
    dims = len(like) // 2
    if len(rows) <= FEW:
        make_one_bucket(part)
        return
    count, huge = draw(boxes, rows, sample, like), 1e30 if boxes.itemsize == 4 else 1e300
    make_one_bucket(part)  # which is how z stays in 2D
    lay_out_buckets(part, len(rows), dims)
    for axis in range(dims):
        part.origin[axis] = sample.columns[axis, count // 2]
        part.typical[axis] = typical_size(
            sample.columns[axis], sample.columns[dims + axis], count, huge
        )
    lowest = height or LOWEST[dims - 2]
    occupancy = size_cells(part, sample, count, len(rows), like, huge, height)
    for _ in range(4 if occupancy > MOST_MISSES and not height else 0):
        k = most_missed(part, sample, count, len(rows), like)
        if k < 0:
            break
        for axis in range(
            dims
        ):  # size the cells for that box, and leave larger ones to other parts
            size = min(1.0 * sample.columns[dims + axis, k] - sample.columns[axis, k], huge)
            size = max(size, 0.01 / part.per_cell[axis] / lowest if size == 0 else 0, 1 / huge)
            part.origin[axis], part.typical[axis] = sample.columns[axis, k], size
            part.per_cell[axis] = 1 / (size * (lowest if axis else 1))


@inline
def make_one_bucket(part: Part) -> None:
    for axis in range(3):
        part.origin[axis], part.per_cell[axis], part.typical[axis] = 0, 1, 0
    part.farthest = part.stride_y = part.stride_z = 0
    part.buckets = part.spacing = 1


@inline
def lay_out_buckets(part: Part, n: int, dims: int) -> None:
    buckets = 256 if dims == 2 else 2048  # fewer would leave the strips too little spacing
    while buckets * BOXES_PER_BUCKET < n and buckets <= LAST_BUCKET:
        buckets *= 2
    along_y, along_z = STRIDES[dims - 2]
    part.buckets, part.farthest, part.spacing = buckets, FARTHEST, buckets
    part.stride_y, part.stride_z = int(along_y * buckets) | 1, int(along_z * buckets)
    apart = 2 * (
        MOST_STRIPS - 1
    )  # strips, between a copy and the first slot of a box that it meets
    for z in range(apart + 1 if dims == 3 else 1):
        for y in range(-apart if z else 1, apart + 1):
            offset = y * part.stride_y + z * part.stride_z & buckets - 1
            part.spacing = min(part.spacing, offset, buckets - offset)


@inline
def typical_size(lows: Array, highs: Array, count: int, huge: float) -> float:
    """The mean, without those that are far above it."""
    limit = mean = huge
    for _ in range(3):
        total, counted = 0.0, 0
        for k in range(count):
            size = min(float(highs[k]) - float(lows[k]), huge)
            total, counted = total + (size if size <= limit else 0.0), counted + (size <= limit)
        mean = total / counted
        if counted == count and limit < huge:
            break
        limit = 5 * mean
    return mean


@inline
def size_cells(
    part: Part, sample: Sample, count: int, n: int, like: tuple, huge: float, height: float
) -> float:
    """Cells a box wide and as tall as gives OCCUPANCY. Returns how many boxes they will hold."""
    dims, longest = len(like) // 2, 0.0
    for axis in range(dims):
        longest = max(longest, part.typical[axis])
    for axis in range(dims):  # flat boxes and points give no size to go by
        size = max(part.typical[axis], longest / 8, 1 / math.sqrt(huge))
        part.per_cell[axis] = 1 / (size * ((height or TALLEST[dims - 2]) if axis else 1))
    if height and longest:
        return 0
    # A box has (2 * distance)^dims * occupancy others within that many cells of it.
    distance = closest_distance(part, sample, count, like)
    growth = min(2 * distance, huge) * (OCCUPANCY * count * count / (2 * CLOSEST * n)) ** (1 / dims)
    occupancy = OCCUPANCY / min(growth, 1) ** dims
    for axis in range(dims):
        factor = growth if growth > 1 else growth ** (dims / (dims - 1)) if axis else 1
        size = max(
            factor / part.per_cell[axis], part.typical[axis] * (LOWEST[dims - 2] if axis else 1)
        )
        size = min(max(size, 1 / huge), huge)
        occupancy *= min(size * part.per_cell[axis], 1)
        part.per_cell[axis] = 1 / size
    return occupancy if growth else np.inf


@inline
def closest_distance(part: Part, sample: Sample, count: int, like: tuple) -> float:
    """In cells, along the axis where it is most: CLOSEST sampled boxes have a neighbour so near."""
    closest, grid = sample.closest, grid_of(part)
    for place in range(CLOSEST):
        closest[place] = np.inf
    for k in range(1, count):
        nearest = where(lane_numbers() < 0, load(sample.columns[0], 0), np.inf)
        for at in range(0, k, WIDTH):
            distance = where(lane_numbers() < k - at, where(lane_numbers() < 0, nearest, 0), np.inf)
            for axis in range(len(like) // 2):
                gap = load(sample.columns[axis], at) - sample.columns[axis, k]
                distance = greater(distance, greater(gap, gap * -1) * grid.per_cell[axis])
            nearest = lesser(nearest, distance)
        if bits_of(nearest < closest[-1]):
            own, place = least(nearest), CLOSEST - 1
            while place and closest[place - 1] > own:
                closest[place], place = closest[place - 1], place - 1
            closest[place] = own
    return closest[-1]


@inline
def most_missed(part: Part, sample: Sample, count: int, n: int, like: tuple) -> int:
    """If the cells would hold many boxes that do not overlap, a small one of those; or else -1."""
    dims, grid = len(like) // 2, grid_of(part)
    for at in range(0, count, WIDTH):
        for side in range(2 * dims):
            put(sample.cells[side], at, cell(grid, side % dims, load(sample.columns[side], at)))
    missed = met = most = 0
    for k in range(count):
        own = 0
        for at in range(0, count if fits(sample.cells, k, dims) else 0, WIDTH):
            real = count_bits(overlapping(sample.columns, at, k, like))
            own, met = own + count_bits(overlapping(sample.cells, at, k, like)) - real, met + real
        sample.rows[k], missed, most = own, missed + own, max(most, own)
    if missed <= MOST_MISSES * (max(met - count, 0) + 2 * count * count / n):
        return -1
    chosen, smallest = -1, np.inf
    for k in range(count):
        volume = 1.0
        for axis in range(dims):
            volume *= (
                1.0 * sample.columns[dims + axis, k] - sample.columns[axis, k]
            ) * grid.per_cell[axis] + 1e-3
        if 2 * sample.rows[k] > most and volume < smallest:
            chosen, smallest = k, volume
    return chosen


@inline
def fits(cells: Array, k: int, dims: int) -> bool:
    small = True
    for axis in range(dims):
        small &= cells[dims + axis, k] - cells[axis, k] < (MOST_STRIPS if axis else MOST_BUCKETS)
    return small
