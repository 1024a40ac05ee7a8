"""A uniform grid, with each box in the cell of its centre.

The idea: if no box is wider than a cell, the centres of two overlapping boxes are at most one cell
apart. So test a box against its own cell and the eight around it (26 in 3D). Adjacency is mutual,
so the forward half is enough: right, below left, below and below right. Leave out below left, as
some tutorials do, and pairs that meet across that corner are lost.

The cost: a counting sort, then about 4.5 tests for each box that a cell holds on average: O(n).

What defeats it: one large box, which makes every cell large; and a few boxes far from the rest,
which stretch the grid until the crowd shares one cell. Both end in brute force.

In a world that wraps, each box is listed once, with its centre in the world. One near a side also
looks in the cells along the opposite side, as if it had moved by the world's length. Moving the box
avoids the faults of taking a cell's number modulo the width: the cells need not divide the world
evenly, and a world of one or two cells is no special case.
"""

from dataclasses import replace

import numpy as np

from ..core import Frame, Parameter
from ..core.strategy import EXACT
from .derived.folding import MOVED, Folded, each_pair_once, fold, rounding_margin, wrapped_world
from .derived.wrapped_queries import WrappedQueries
from .kernel.cells import MAX_CELLS, Cells, Gridded, cell_coordinate, choose_cell_size, clamped
from .kernel.jit import Array, inline, kernel
from .kernel.slots import (
    EACH_PAIR_ONCE,
    EACH_PAIR_TWICE,
    FOUND,
    Box,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    measure_bounds,
    scan,
    store,
    visit,
)

# By default there are this many cells for each box. More would mean fewer tests, but more empty
# cells to step over.
CELLS_PER_BOX = 2


@inline
def cell_of_centre(cells: Cells, box: Box, inv_size: float) -> int:
    dims = len(box) // 2
    cell = 0
    for axis in range(dims - 1, -1, -1):
        centre = 0.5 * box[axis] + 0.5 * box[dims + axis]
        cell = cell * cells.shape[axis] + int(cell_coordinate(cells, axis, centre, inv_size)) + 1
    return cell


@kernel
def build(
    boxes: Array, cells: Cells, requested_size: float, slots: Slots
) -> tuple[float, int, float]:
    """Sort the boxes into cells. Returns the cell size, the cell count and the longest box side.

    If `cells.start` is too short, nothing is sorted. The caller then grows it, and calls again.
    """
    half_longest = measure_bounds(boxes, slots, cells.bounds)
    max_cells = MAX_CELLS if requested_size else CELLS_PER_BOX * len(boxes) + 1
    size = choose_cell_size(cells, half_longest, requested_size, max_cells)
    count = cells.shape[0] * cells.shape[1] * cells.shape[2]
    if count < len(cells.start):
        sort_into_cells(boxes, cells, count, size, slots)
    return size, count, 2 * half_longest


@inline
def sort_into_cells(boxes: Array, cells: Cells, count: int, size: float, slots: Slots) -> None:
    start = cells.start
    for cell in range(count + 1):
        start[cell] = 0
    for row in range(len(boxes)):
        cell = cell_of_centre(cells, box_of_row(boxes, row, slots), 1 / size)
        cells.of_row[row] = cell
        start[cell] += 1
    total = 0
    for cell in range(count + 1):  # The running total is each cell's end.
        total += start[cell]
        start[cell] = total
    for row in range(len(boxes)):  # Filling a cell backwards turns its end into its start.
        cell = cells.of_row[row]
        slot = start[cell] - 1
        start[cell] = slot
        cells.of_slot[slot] = cell
        store(slots, slot, row, box_of_row(boxes, row, slots))


@kernel
def find_pairs(slots: Slots, n: int, cells: Cells, sink: Sink) -> None:
    """Three adjacent cells along x are one run of slots, so they are scanned together."""
    start = cells.start
    stride_y, stride_z = cells.shape[0], cells.shape[0] * cells.shape[1]
    reach_z = 1 if len(slots.columns) == 6 else 0
    forward_only = sink.mode == EACH_PAIR_ONCE
    for slot in range(n):
        cell, row, box = cells.of_slot[slot], slots.rows[slot], box_in_slot(slots, slot)
        # Test the rest of the box's own cell, and the cell to its right.
        visit(sink, row, cell, cell + 2)
        scan(slots, slot + 1, start[cell + 2], row, box, 0, sink)
        if not forward_only:
            visit(sink, row, cell - 1, cell)
            scan(slots, start[cell - 1], slot, row, box, 0, sink)
        for dz in range(-reach_z, reach_z + 1):
            for dy in range(-1, 2):
                direction = 3 * dz + dy
                if direction > 0 or (direction < 0 and not forward_only):
                    middle = cell + dz * stride_z + dy * stride_y
                    visit(sink, row, middle - 1, middle + 2)
                    scan(slots, start[middle - 1], start[middle + 2], row, box, 0, sink)


@inline
def centre_range(cells: Cells, box: Box, axis: int, inv_size: float) -> tuple[int, int]:
    """The range of cells on an axis that can hold the centre of a box which overlaps `box`."""
    last = cells.shape[axis] - 2.0
    low = cell_coordinate(cells, axis, box[axis], inv_size) + 0.5
    high = cell_coordinate(cells, axis, box[len(box) // 2 + axis], inv_size) + 1.5
    return clamped(low, last), clamped(high, last) + 1


@inline
def look_up(slots: Slots, cells: Cells, inv_size: float, query: int, box: Box, sink: Sink) -> None:
    """Test a box of any size against every box that it could overlap."""
    x0, x1 = centre_range(cells, box, 0, inv_size)
    y0, y1 = centre_range(cells, box, 1, inv_size)
    z0, z1 = centre_range(cells, box, 2, inv_size) if len(box) == 6 else (0, 1)
    for z in range(z0, z1):
        for y in range(y0, y1):
            line = (z * cells.shape[1] + y) * cells.shape[0]
            visit(sink, query, line + x0, line + x1)
            scan(slots, cells.start[line + x0], cells.start[line + x1], query, box, 0, sink)


@kernel
def find_hits(slots: Slots, cells: Cells, size: float, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        look_up(slots, cells, 1 / size, probe, box_of_row(probes, probe, slots), sink)


@inline
def laps_into_grid(
    cells: Cells, box: Box, axis: int, period: float, margin: float
) -> tuple[int, int]:
    """Of the laps -1, 0 and 1 along an axis, the range that leaves a box touching the grid."""
    high_side = len(box) // 2 + axis
    can_go_back = period > 0 and box[high_side] - period + margin >= cells.bounds[axis]
    can_go_forward = period > 0 and box[axis] + period - margin <= cells.bounds[high_side]
    return -1 if can_go_back else 0, 2 if can_go_forward else 1


@kernel
def find_across_seams(
    slots: Slots,
    cells: Cells,
    size: float,
    boxes: Array,
    originals: Array,
    world: Array,
    periods: Array,
    moved: Array,
    sink: Sink,
) -> None:
    """Look up each box again, moved by a lap and padded so that rounding loses no pair.

    As with neighbours, half of the directions are enough for pairs: if one box meets another by a
    lap to the left, the other meets it by a lap to the right.
    """
    dims = len(slots.columns) // 2
    for row in range(len(boxes)):
        box = box_of_row(boxes, row, slots)
        x0, x1 = laps_into_grid(
            cells, box, 0, periods[0], rounding_margin(originals, row, 0, world)
        )
        y0, y1 = laps_into_grid(
            cells, box, 1, periods[1], rounding_margin(originals, row, 1, world)
        )
        z0, z1 = 0, 1
        if dims == 3:
            z0, z1 = laps_into_grid(
                cells, box, 2, periods[2], rounding_margin(originals, row, 2, world)
            )
        for z in range(z0, z1):
            for y in range(y0, y1):
                for x in range(x0, x1):
                    direction = 9 * z + 3 * y + x
                    if direction == 0 or (direction < 0 and sink.mode == EACH_PAIR_ONCE):
                        continue
                    for axis in range(dims):
                        shift = (x, y, z)[axis] * periods[axis]
                        margin = (
                            rounding_margin(originals, row, axis, world) if periods[axis] else 0.0
                        )
                        moved[0, axis] = box[axis] + shift - margin
                        moved[0, dims + axis] = box[dims + axis] + shift + margin
                    look_up(slots, cells, 1 / size, row, box_of_row(moved, 0, slots), sink)


class Grid(WrappedQueries, Gridded):
    """Uniform cells; each box in the cell of its centre."""

    capabilities = replace(EXACT, wrap=True)
    overhang = 0.5
    parameters = (
        Parameter(
            "cell",
            float,
            None,
            "cell width; raised to the largest box if smaller",
            low=0,
            tries=(1, 1.4, 2, 2.8, 4, 6, 8),
            unit="largest",
        ),
        Parameter("neighbours", str, "forward", "cells to look in", choices=("forward", "all")),
    )

    def __init__(self, cell: float | None = None, neighbours: str = "forward") -> None:
        super().__init__(cell)
        self.mode = EACH_PAIR_TWICE if neighbours == "all" else EACH_PAIR_ONCE

    def build(self, frame: Frame) -> None:
        boxes, self.folded = frame.boxes, None
        if True in frame.wrap and (world := wrapped_world(frame)):
            self.folded = fold(boxes.copy(), world)
            boxes = self.folded.boxes
        slots, requested_size = self.reserve(self.n, boxes), self.asked_size or 0.0
        self.size, self.count, longest = build(boxes, self.grid, requested_size, slots)
        if self.count >= len(self.grid.start):
            build(boxes, self.set_grid(self.grid), requested_size, slots)
        if requested_size:
            self.warn_if_raised(longest)

    def allocate(self, capacity: int, like: Array) -> None:
        super().allocate(capacity, like)
        self.grid = self.cells_for(like, capacity)

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.slots, self.n, self.grid, sink)
        if self.folded is not None:
            self._add_across_the_seams(self.folded, self.folded, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        if self.folded is None:
            find_hits(self.slots, self.grid, self.size, probes, sink)
        else:
            queries = fold(probes, self.folded.world)
            find_hits(self.slots, self.grid, self.size, queries.boxes, sink)
            self._add_across_the_seams(queries, self.folded, sink)

    def _add_across_the_seams(self, queries: Folded, indexed: Folded, sink: Sink) -> None:
        """Add the pairs that meet across a seam. Moving a box rounds it, so those are retested."""
        exact_count = (
            0 if (queries.all_marks | indexed.all_marks) & MOVED else sink.tally.item(FOUND)
        )
        scratch = np.empty((1, queries.boxes.shape[1]), queries.boxes.dtype)
        index = self.slots, self.grid, self.size
        find_across_seams(*index, queries.boxes, queries.given, *indexed.world, scratch, sink)
        if (count := sink.tally.item(FOUND)) > len(sink.pairs):
            return  # The search will be run again with a larger buffer.
        count = exact_count + len(
            self.overlapping(sink.pairs[exact_count:count], queries.given, indexed.given)
        )
        exact = each_pair_once(sink.pairs[:count], queries, indexed)
        if len(exact) < count:
            sink.pairs[: len(exact)] = exact
        sink.tally[FOUND] = len(exact)
