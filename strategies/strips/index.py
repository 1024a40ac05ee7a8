"""What `strips` builds: parts, each a grid of its own whose cells are hashed into buckets.

A cell is about a box wide and many boxes tall, so a line of cells along x is a *strip*. Its bucket
is (x + y * stride_y + z * stride_z) modulo a power of two. So a strip is a run of buckets, there
are no bounds, and empty space costs nothing. A box has a slot in the bucket of its min corner, and
a *copy* in each further strip that it touches.
"""

from typing import Any, NamedTuple

import numpy as np

from ..kernel.jit import Array, inline
from ..kernel.slots import Slots
from ..kernel.vectors import WIDTH, Vector, floored, greater, lane_numbers, lesser, where

MOST_PARTS = 160
VISIT_COST = 48  # what it takes to look into one strip, in tests
FULL = -1  # from a kernel: make more room and call again
FARTHEST = 2.0**29  # cells from a part's origin. A box beyond that is left to another part
MOST_STRIPS = 3  # that a box of a part may touch, on each axis
MOST_BUCKETS = 16  # that it may touch along x

# A slot's mark holds, from the lowest bit up: the last bucket that its box reaches; a bit for each
# axis on which it is a copy; and its layer. A copy along x goes on where the buckets wrap round.
BUCKET_BITS = 23
LAST_BUCKET = (1 << BUCKET_BITS) - 1
COPY_X, COPY_Y, COPY_Z = (1 << BUCKET_BITS + axis for axis in range(3))
COPY = COPY_X | COPY_Y | COPY_Z
LAYER_SHIFT = BUCKET_BITS + 3

PART = np.dtype(
    [
        ("origin", "f8", 3),
        ("per_cell", "f8", 3),  # one over a cell's size
        ("farthest", "f8"),  # FARTHEST; or 0, which makes all space one cell
        ("typical", "f8", 3),  # the size of its boxes
        ("buckets", "i8"),
        ("stride_y", "i8"),
        ("stride_z", "i8"),
        ("spacing", "i8"),  # the fewest buckets between the same x in two strips near each other
        ("reach", "i8"),  # the most buckets that a box goes on for, after its first
        ("low", "i8", 3),  # the first cell that its boxes touch on each axis
        ("high", "i8", 3),
        ("layers", "i8"),  # a bit for each layer that it may hold
        ("partners", "i8"),  # and for each that collides with one of those
        ("boxes", "i8"),
        ("first_slot", "i8"),
        ("stop_slot", "i8"),
        ("first_bucket", "i8"),
        ("asks", "u1", MOST_PARTS),  # the parts in which its boxes are looked up
        ("asks_count", "i8"),
    ]
)
Part = Any  # a record of that type
Share = tuple[int, int]  # for threads: which share of the work, out of how many


class Index(NamedTuple):
    parts: Array
    start: Array  # the first slot of each bucket, and after each part's buckets its last slot + 1
    slots: Slots


class Grid(NamedTuple):
    """A part's cells, copied out of memory so that a loop can hold them in registers."""

    origin: tuple[float, float, float]
    per_cell: tuple[float, float, float]
    farthest: float
    stride_y: int
    stride_z: int
    last_bucket: int


@inline
def grid_of(part: Part) -> Grid:
    origin = part.origin[0], part.origin[1], part.origin[2]
    per_cell = part.per_cell[0], part.per_cell[1], part.per_cell[2]
    return Grid(origin, per_cell, part.farthest, part.stride_y, part.stride_z, part.buckets - 1)


@inline
def cell(grid: Grid, axis: int, coordinates: Vector) -> Vector:
    """All that the method needs of this is that it never decreases, so rounding does no harm."""
    scaled = (coordinates - grid.origin[axis]) * grid.per_cell[axis]
    return floored(greater(lesser(scaled, grid.farthest), -grid.farthest))


@inline
def cell_range(grid: Grid, axis: int, boxes: tuple[Vector, ...]) -> tuple[Vector, Vector]:
    """The first and the last cell that each box touches. In 2D, all are in cell 0 of z."""
    dims = len(boxes) // 2
    if axis == dims:
        return lane_numbers() * 0, lane_numbers() * 0
    return cell(grid, axis, boxes[axis]), cell(grid, axis, boxes[dims + axis])


@inline
def cells_in(part: Part, grid: Grid, axis: int, boxes: tuple[Vector, ...]) -> tuple[Vector, Vector]:
    """As `cell_range`, but only among the cells that the part uses. A probe may be inside out."""
    low, high = cell_range(grid, axis, boxes)
    return greater(lesser(low, high), part.low[axis]), lesser(high, part.high[axis])


@inline
def bucket_of(grid: Grid, x: Vector, y: Vector, z: Vector) -> Vector:
    return (x + y * grid.stride_y + z * grid.stride_z) & grid.last_bucket


@inline
def is_among(layers: Vector, bits: int) -> Vector:
    """Which lanes hold the number of one of 64 bits that are set."""
    return (where(layers < 32, bits, bits >> 32) >> (layers & 31) & 1) != 0


@inline
def slots_in_share(part: Part, share: Share) -> tuple[int, int]:
    """Parts and their shares begin at multiples of WIDTH, so that no two share a vector."""
    (which, shares), vectors = share, (part.stop_slot - part.first_slot + WIDTH - 1) // WIDTH
    stop = part.first_slot + vectors * (which + 1) // shares * WIDTH
    return part.first_slot + vectors * which // shares * WIDTH, min(stop, part.stop_slot)
