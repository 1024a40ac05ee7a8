"""The grid that most games use: each box goes into every cell that it touches.

The idea: two boxes that overlap share a cell, so there are no neighbours to visit, and cells may be
any size. Two boxes may share several cells, so each entry is marked with the axes on which its box
began in an earlier cell, and a pair counts only where the two share no mark. A box that would touch
more than `max_cells` is kept in a separate list, and is looked up in the grid like a query.

The cost: O(n) entries and tests, if cells are a few times as wide as most boxes.

What defeats it: many oversized boxes, which are all tested against each other; and a crowd in a
vast world, since cells must then be too large for the crowd or too many for memory.
"""

import numpy as np

from ..core import Frame, LimitError, Parameter
from .kernel.cells import MAX_CELLS, Cells, Gridded, cell_range, choose_cell_size
from .kernel.jit import Array, inline, kernel, unsigned
from .kernel.sampling import SAMPLES, TYPICAL, estimate_scale
from .kernel.slots import (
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

DEFAULT_BOXES_ACROSS = 8  # the default width of a cell, in typical boxes
MAX_ENTRIES = 200_000_000
OVERSIZED_CELL = 0  # Oversized boxes are kept in cell 0, which is in the empty border.


@kernel
def insert_boxes(
    boxes: Array, cells: Cells, size: float, max_cells: int, slots: Slots, fill: bool
) -> None:
    """Count each cell's entries in `cells.start`; or, if `fill`, fill each cell from its end."""
    for row in range(len(boxes)):
        box = box_of_row(boxes, row, slots)
        x0, x1 = cell_range(cells, box, 0, 1 / size, 0.0)
        y0, y1 = cell_range(cells, box, 1, 1 / size, 0.0)
        z0, z1 = cell_range(cells, box, 2, 1 / size, 0.0)
        touched = (x1 - x0) * (y1 - y0) * (z1 - z0)
        if touched > max_cells:
            x0, y0, z0, touched = OVERSIZED_CELL, 0, 0, 1
        x, y, z = x0, y0, z0
        for _ in range(touched):  # One flat loop mispredicts less often than three nested ones.
            cell = unsigned((z * cells.shape[1] + y) * cells.shape[0] + x)
            slot = cells.start[cell] = cells.start[cell] + (-1 if fill else 1)
            if fill:
                store(slots, unsigned(slot), row, box)
                slots.marks[unsigned(slot)] = (x > x0) | (y > y0) << 1 | (z > z0) << 2
            # Step to the next cell: along x, then y, then z.
            x, y = (x + 1, y) if x + 1 < x1 else (x0, y + 1)
            y, z = (y, z) if y < y1 else (y0, z + 1)


@inline
def look_up(slots: Slots, cells: Cells, size: float, row: int, box: Box, sink: Sink) -> None:
    x0, x1 = cell_range(cells, box, 0, 1 / size, 0.0)
    y0, y1 = cell_range(cells, box, 1, 1 / size, 0.0)
    z0, z1 = cell_range(cells, box, 2, 1 / size, 0.0)
    for z in range(z0, z1):
        for y in range(y0, y1):
            line, marks = (z * cells.shape[1] + y) * cells.shape[0], (y > y0) << 1 | (z > z0) << 2
            first, second = cells.start[line + x0], cells.start[line + x0 + 1]
            visit(sink, row, line + x0, line + x1)
            scan(slots, first, second, row, box, marks, sink)
            scan(slots, second, cells.start[line + x1], row, box, marks | 1, sink)


@kernel
def find_pairs(slots: Slots, cells: Cells, count: int, size: float, sink: Sink) -> None:
    for cell in range(count):
        stop = cells.start[cell + 1]
        for slot in range(cells.start[cell], stop):
            box = box_in_slot(slots, slot)
            visit(sink, slots.rows[slot], cell, cell + 1)
            scan(slots, slot + 1, stop, slots.rows[slot], box, slots.marks[slot], sink)
    for slot in range(cells.start[OVERSIZED_CELL + 1]):
        look_up(slots, cells, size, slots.rows[slot], box_in_slot(slots, slot), sink)


@kernel
def find_hits(slots: Slots, cells: Cells, size: float, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        box = box_of_row(probes, probe, slots)
        scan(slots, 0, cells.start[OVERSIZED_CELL + 1], probe, box, 0, sink)
        look_up(slots, cells, size, probe, box, sink)


class MultiGrid(Gridded):
    """Uniform cells; each box in every cell it touches."""

    parameters = (
        Parameter(
            "cell",
            float,
            None,
            "cell width",
            low=0,
            tries=(1.5, 2, 3, 4, 6, 8, 12, 16, 24),
            unit="median",
        ),
        Parameter(
            "max_cells", int, 64, "a box in more cells is listed apart", low=1, high=4096, tries=()
        ),
    )

    def __init__(self, cell: float | None = None, max_cells: int = 64) -> None:
        super().__init__(cell)
        self._max_cells = max_cells
        self._survey, self._scratch = np.empty((3, 3)), np.empty((3, SAMPLES))

    def build(self, frame: Frame) -> None:
        boxes = frame.boxes
        slots, cells = self.reserve(self.n, boxes), self.cells_for(boxes, rows=0)
        measure_bounds(boxes, slots, cells.bounds)
        if self.asked_size:
            self.size = choose_cell_size(cells, 0.0, self.asked_size, MAX_CELLS)
            self.warn_if_raised(0)
        else:
            estimate_scale(boxes, self._survey, self._scratch)
            default_size = DEFAULT_BOXES_ACROSS * self._survey[: frame.dims, TYPICAL].mean()
            self.size = choose_cell_size(cells, 0.0, default_size, self.n // 2 + 1)
        cells = self.set_grid(cells)
        start = cells.start[: self.count + 1]
        start[:] = 0
        insert_boxes(boxes, cells, self.size, self._max_cells, slots, False)
        if (entries := int(start.sum())) > MAX_ENTRIES:
            raise LimitError(
                f"the boxes would make {entries:,} entries in the grid, past the limit of "
                f"{MAX_ENTRIES:,}. Raise cell, or lower max_cells."
            )
        np.cumsum(start, out=start)
        insert_boxes(boxes, cells, self.size, self._max_cells, self.reserve(entries, boxes), True)

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.slots, self.grid, self.count, self.size, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.slots, self.grid, self.size, probes, sink)

    def used_slot_ranges(self) -> list[tuple[int, int]]:
        return [(0, int(self.grid.start[self.count]))]

    def insertions(self) -> int:
        return int(self.grid.start[self.count])

    def counters(self) -> dict[str, float]:
        start = self.grid.start
        return super().counters() | {"pieces": int(start[self.count]), "oversized": int(start[1])}
