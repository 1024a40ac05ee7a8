"""A hierarchical spatial hash, for worlds without bounds and objects of any size.

The idea: a grid that is not stored. A cell's coordinates are hashed to one of about 2n buckets, so
empty space costs nothing. There are many such grids, each with cells four times as wide as the
last. A box goes into the finest grid whose cells are as wide as it is, in the cell of its min
corner, and looks for partners in its own level and the coarser ones.

The cost: O(n) times the number of levels in use. Neighbours in space are not neighbours in memory,
so it is slower than a grid on a scene that suits a grid.

What defeats it: long thin boxes, which share a coarse cell with many that they do not come near.
"""

from typing import NamedTuple

import numpy as np

from ..core import Frame, Parameter
from .kernel.cells import cell_boxes
from .kernel.compiled import Compiled
from .kernel.jit import Array, inline, kernel
from .kernel.sampling import EXTENT, SAMPLES, TYPICAL, estimate_scale
from .kernel.slots import VISITS, Box, Sink, Slots, box_in_slot, box_of_row, scan_if, store

LEVELS = 32  # The last level also takes the boxes that are too large for its cells.
DEFAULT_BOXES_ACROSS = 3  # the finest cells' default width
_MAX_COORDINATE = 2.0**50  # Cell coordinates are clamped to this distance from the origin.


class Table(NamedTuple):
    start: Array  # bucket b holds the slots from start[b] up to start[b + 1]
    per_cell: Array  # by level: one over the cells' width
    held: Array  # by level: the number of boxes
    longest: Array  # by level: the longest side of any box
    bucket_of_row: Array
    level_of_row: Array


@inline
def cell_at(coordinate: float, inv_size: float) -> int:
    return int(np.floor(min(max(coordinate * inv_size, -_MAX_COORDINATE), _MAX_COORDINATE)))


@inline
def line_of(table: Table, level: int, box: Box) -> tuple[int, int]:
    """The y and z of a box's cell, which identify its line of cells along x."""
    z = cell_at(box[2], table.per_cell[level]) if len(box) == 6 else 0
    return cell_at(box[1], table.per_cell[level]), z


@inline
def bucket_of(table: Table, level: int, x: int, y: int, z: int) -> int:
    """Hash a cell. x is added after mixing, so that a line of cells is one run of slots."""
    mixed = np.uint64(y) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(level * 0x632BE59BD9B4E01)
    mixed += np.uint64(z) * np.uint64(0xC2B2AE3D27D4EB4F)
    return (int(np.int64(mixed >> np.uint64(36))) + x) & (len(table.start) - 2)


@kernel
def build(boxes: Array, table: Table, finest: float, slots: Slots) -> None:
    dims = len(slots.columns) // 2
    for level in range(LEVELS):
        table.per_cell[level] = 0.25**level / finest
        table.held[level] = table.longest[level] = 0
    for bucket in range(len(table.start)):
        table.start[bucket] = 0
    for row in range(len(boxes)):
        box, longest, level = box_of_row(boxes, row, slots), 0.0, 0
        for axis in range(dims):  # Round up a little, so that the length is never too short.
            longest = max(longest, (1.0 * box[dims + axis] - 1.0 * box[axis]) * (1 + 1e-15))
        while longest * table.per_cell[level] > 1 and level < LEVELS - 1:
            level += 1
        y, z = line_of(table, level, box)
        bucket = bucket_of(table, level, cell_at(box[0], table.per_cell[level]), y, z)
        table.bucket_of_row[row], table.level_of_row[row] = bucket, level
        table.start[bucket] += 1
        table.held[level] += 1
        table.longest[level] = max(table.longest[level], longest)
    for bucket in range(1, len(table.start)):
        table.start[bucket] += table.start[bucket - 1]
    for row in range(len(boxes)):
        slot = table.start[table.bucket_of_row[row]] = table.start[table.bucket_of_row[row]] - 1
        store(slots, slot, row, box_of_row(boxes, row, slots))
        slots.marks[slot] = table.level_of_row[row]


@inline
def is_in_visited_line(slots: Slots, slot: int, visit: tuple) -> bool:
    """Unrelated cells share buckets, so a box counts only while its own line is being visited."""
    table, level, after, y, z, scans_all = visit
    if slots.marks[slot] != level or slot <= after:
        return False
    return scans_all or line_of(table, level, box_in_slot(slots, slot)) == (y, z)


@inline
def look_up(
    slots: Slots, table: Table, level: int, after: int, row: int, box: Box, sink: Sink
) -> None:
    """Test a box against one level, leaving out the slots up to `after`."""
    dims, buckets = len(box) // 2, len(table.start) - 1
    inv_size, longest = table.per_cell[level], table.longest[level]
    x0, x1 = cell_at(box[0] - longest, inv_size), cell_at(box[dims], inv_size) + 1
    y0, y1 = cell_at(box[1] - longest, inv_size), cell_at(box[dims + 1], inv_size) + 1
    z0, z1 = 0, 1
    if dims == 3:
        z0, z1 = cell_at(box[2] - longest, inv_size), cell_at(box[-1], inv_size) + 1
    # If the box covers as many cells as there are buckets, testing all buckets is quicker.
    scans_all = 1.0 * (x1 - x0) * (y1 - y0) * (z1 - z0) >= buckets
    if scans_all:
        x1, y1, z1 = x0 + buckets, y0 + 1, z0 + 1
    sink.tally[VISITS] += (x1 - x0) * (y1 - y0) * (z1 - z0)
    for z in range(z0, z1):
        for y in range(y0, y1):
            first, remaining = bucket_of(table, level, x0, y, z), x1 - x0
            while remaining:  # This runs twice if the run wraps round the end of the table.
                last = min(first + remaining, buckets)
                visit = (table, level, after, y, z, scans_all)
                scan_if(
                    slots,
                    table.start[first],
                    table.start[last],
                    row,
                    box,
                    sink,
                    is_in_visited_line,
                    visit,
                )
                first, remaining = 0, remaining - (last - first)


@kernel
def find_pairs(slots: Slots, n: int, table: Table, coarsest: int, sink: Sink) -> None:
    for slot in range(n):
        own_level, box = slots.marks[slot], box_in_slot(slots, slot)
        for level in range(own_level, coarsest + 1):
            if table.held[level]:
                after = slot if level == own_level else -1
                look_up(slots, table, level, after, slots.rows[slot], box, sink)


@kernel
def find_hits(slots: Slots, table: Table, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        for level in range(LEVELS):
            if table.held[level]:
                look_up(slots, table, level, -1, probe, box_of_row(probes, probe, slots), sink)


class SpatialHash(Compiled):
    """Hashed grids of many cell sizes, for unbounded worlds."""

    parameters = (
        Parameter(
            "cell",
            float,
            None,
            "width of the finest cells",
            low=0,
            tries=(1, 1.5, 2, 3, 4, 6, 8),
            unit="median",
        ),
    )

    def __init__(self, cell: float | None = None) -> None:
        super().__init__()
        self._asked = cell
        self._survey, self._scratch = np.empty((3, 3)), np.empty((3, SAMPLES))
        self._table = self._new_table(0)

    def _new_table(self, rows: int) -> Table:
        start, by_row = np.empty((2 << rows.bit_length()) + 1, np.int32), np.empty(rows, np.int32)
        by_level = np.empty(LEVELS), np.zeros(LEVELS, np.int64), np.empty(LEVELS)
        return Table(start, *by_level, by_row, np.empty(rows, np.uint8))

    def build(self, frame: Frame) -> None:
        slots = self.reserve(self.n, frame.boxes)
        if not self.n <= len(self._table.bucket_of_row) <= 2 * self.n + 8:
            self._table = self._new_table(self.n + self.n // 16)
        finest = self._asked
        if not finest:
            estimate_scale(frame.boxes, self._survey, self._scratch)
            scale = self._survey[: frame.dims].max(axis=0).tolist()
            finest = DEFAULT_BOXES_ACROSS * scale[TYPICAL] or scale[EXTENT] / (self.n + 1) or 1
        build(frame.boxes, self._table, min(max(float(finest), 1e-250), 1e250), slots)

    def find_pairs(self, sink: Sink) -> None:
        coarsest = int(self._table.held.nonzero()[0].max(initial=0))
        find_pairs(self.slots, self.n, self._table, coarsest, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.slots, self._table, probes, sink)

    def counters(self) -> dict[str, float]:
        levels = int(np.count_nonzero(self._table.held))
        return super().counters() | {"cell_size": 1 / self._table.per_cell[0], "levels": levels}

    def cells(self) -> Array:
        dims, n = len(self.slots.columns) // 2, self.n
        widths = 1 / self._table.per_cell[self.slots.marks[:n], None]
        corners = np.stack([column[:n] for column in self.slots.columns[:dims]], axis=1)
        return np.unique(cell_boxes(np.floor(corners / widths), widths, 0), axis=0)
