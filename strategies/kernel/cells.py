"""The layout of a uniform grid, which `grid` and `grid-multi` share."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from ...core import StrategyWarning
from .closest import Closest, begin, crossing, distance, enclose, scan_closest, worst
from .compiled import Walking
from .jit import Array, inline, kernel
from .slots import Box, Slots, box_of_row

MAX_CELLS = 1 << 24  # for a cell size that was asked for
SCALE = 0.25  # lengths are kept in quarters, so that no difference of coordinates can overflow


class Cells(NamedTuple):
    """Cells are numbered along x, then y, then z, with a border of empty ones all round."""

    bounds: Array  # the box around all boxes
    shape: Array  # cells along x, y and z, border included
    start: Array  # cell c holds the slots from start[c] up to start[c + 1]
    of_row: Array  # the cell of each row
    of_slot: Array  # the cell of each slot


@kernel
def lay_out(cells: Cells, half_longest: float, asked: float, most_cells: int) -> float:
    """Choose the cell size, in SCALE units, and write the grid's shape."""
    dims = len(cells.bounds) // 2
    farthest = 0.0
    for side in range(2 * dims):
        farthest = max(farthest, abs(cells.bounds[side]))
    # The margin outweighs all rounding in `position`, which could put touching boxes 2 cells apart.
    size = max(2 * SCALE * half_longest, SCALE * asked) + 1e-14 * farthest + 1e-300
    while True:
        count = with_border = 1.0
        for axis in range(dims):
            across = position(cells, axis, cells.bounds[dims + axis], 1 / size)
            cells.shape[axis] = int(across) + 4  # one spare, in case a centre rounds up
            count *= np.floor(across) + 1
            with_border *= np.floor(across) + 4
        count = max(count, with_border / 4 - 16)  # a grid one cell thick is mostly border
        if count <= most_cells:
            return size
        size *= max(1.05, (count / most_cells) ** (1 / dims))


@inline
def position(cells: Cells, axis: int, coordinate: float, per_cell: float) -> float:
    """How many cells a coordinate lies past the grid's first."""
    return (SCALE * coordinate - SCALE * cells.bounds[axis]) * per_cell


@inline
def clamped(position: float, last: float) -> int:
    position = position if position < last else last
    return int(position if position > 0 else 0.0)


@kernel
def occupancy(cells: Cells, count: int) -> tuple[int, int]:
    """How many cells hold a box, and the most that one holds."""
    occupied = fullest = 0
    for cell in range(count):
        held = cells.start[cell + 1] - cells.start[cell]
        occupied += held > 0
        fullest = max(fullest, held)
    return occupied, fullest


@inline
def cells_under(
    cells: Cells, box: Box, axis: int, per_cell: float, margin: float
) -> tuple[int, int]:
    """The range of cells on an axis that a box touches, once it is `margin` cells wider."""
    dims, last = len(box) // 2, cells.shape[axis] - 3.0
    if axis >= dims:
        return 0, 1
    low = position(cells, axis, box[axis % dims], per_cell) - margin
    high = position(cells, axis, box[dims + axis % dims], per_cell) + margin
    return clamped(low, last) + 1, clamped(high, last) + 2


@kernel
def find_closest(
    slots: Slots, cells: Cells, size: float, margin: float, area: Array, closest: Closest
) -> None:
    """A ray moves on a cell at a time, and a point looks in ring after ring of cells.

    Each step takes the cells under a box, without those of the step before. See `closest.py`.
    """
    dims, bounds = len(slots.columns) // 2, box_of_row(area, 1, slots)
    for question in range(len(closest.lines)):
        line, (u0, u1, v0, v1, w0, w1) = begin(closest, question, slots), (0, 0, 0, 0, 0, 0)
        # Cell 0 holds the oversized boxes that `grid-multi` keeps apart.
        scan_closest(slots, 0, cells.start[1], closest, question)
        reached, last, step = distance(line, bounds), np.inf, size / SCALE
        if closest.is_ray:
            (reached, last), longest = crossing(line, bounds), 0.0
            for axis in range(dims):
                longest = max(longest, abs(SCALE * line[dims + axis] - SCALE * line[axis]))
            step = max(size / longest, 1e-15)
        while reached <= last and worst(closest, question) > reached:
            further = reached + (step if closest.is_ray else max(step, reached / 4))
            enclose(closest.is_ray, line, reached, further, area, 0)
            box = box_of_row(area, 0, slots)
            x0, x1 = cells_under(cells, box, 0, 1 / size, margin)
            y0, y1 = cells_under(cells, box, 1, 1 / size, margin)
            z0, z1 = cells_under(cells, box, 2, 1 / size, margin)
            for z in range(z0, z1):
                for y in range(y0, y1):
                    start = cells.start[(z * cells.shape[1] + y) * cells.shape[0] :]
                    seen = v0 <= y < v1 and w0 <= z < w1
                    left, right = (min(max(u0, x0), x1), max(min(u1, x1), x0)) if seen else (x1, x1)
                    for a, b in ((x0, left), (right, x1)):
                        scan_closest(slots, start[a], start[b], closest, question)
            u0, u1, v0, v1, w0, w1, reached = x0, x1, y0, y1, z0, z1, further
            depth = cells.shape[2] - 2 if dims == 3 else 1
            if (x1 - x0, y1 - y0, z1 - z0) == (cells.shape[0] - 2, cells.shape[1] - 2, depth):
                break


def cell_boxes(places: Array, widths: Any, origin: Any) -> Array:
    """From whole-number places in a grid to boxes."""
    return np.hstack([origin + places * widths, origin + (places + 1) * widths])


class Gridded(Walking):
    overhang = 0.0  # how many cells a box may reach beyond those that list it

    def __init__(self, cell: float | None) -> None:
        super().__init__()
        self.asked_size, self._warned = cell and float(cell), False
        nothing = np.empty(0, np.int32)
        self.grid = Cells(np.empty(0), np.ones(3, np.int64), nothing, nothing, nothing)
        self.size, self.count = 0.0, 0

    def cells_for(self, like: Array, rows: int) -> Cells:
        cells = self.grid
        if len(cells.of_row) != rows or len(cells.bounds) != like.shape[1]:
            of_row, of_slot = np.empty((2, rows), np.int32)
            bounds, shape = np.empty(like.shape[1]), np.ones(3, np.int64)
            return Cells(bounds, shape, cells.start, of_row, of_slot)
        return cells

    def with_room(self, cells: Cells) -> Cells:
        """Keep cells whose shape has been laid out."""
        x, y, z = cells.shape.tolist()
        self.count = x * y * z
        if len(cells.start) <= self.count:
            cells = cells._replace(start=np.empty(self.count * 5 // 4 + 1, np.int32))
        self.grid = cells
        return cells

    def warn_if_raised(self, longest: float) -> None:
        asked, used = self.asked_size, self.size / SCALE
        # An excess under a thousandth is only rounding in the boxes' coordinates.
        if asked and self.n and not self._warned and used > asked * 1.001:
            self._warned = True
            cause = (
                "a cell must be as wide as the largest box"
                if used <= longest * 1.001
                else f"the boxes are spread over more than {MAX_CELLS:,} such cells"
            )
            warnings.warn(
                f"cell={asked:g} was raised to {used:.4g}: {cause}. Give a larger cell, or none.",
                StrategyWarning,
                stacklevel=4,
            )

    def walk(self, closest: Closest) -> None:
        area = np.array([self.grid.bounds] * 2)
        find_closest(self.slots, self.grid, self.size, self.overhang, area, closest)

    def counters(self) -> dict[str, float]:
        occupied, fullest = occupancy(self.grid, self.count)
        return super().counters() | {
            "cell_size": self.size / SCALE,
            "occupied_cells": occupied,
            "mean_occupancy": int(self.grid.start[self.count]) / max(occupied, 1),
            "max_occupancy": fullest,
        }

    def place_count(self) -> int:
        return self.count

    def visited(self, row: int) -> Array:
        """Cell 0 is no place: it lists the oversized boxes of `grid-multi`."""
        return self._boxes_of(np.setdiff1d(self.places_visited(row), [0]))

    def cells(self) -> Array:
        """Those that hold a box."""
        return self._boxes_of(np.flatnonzero(np.diff(self.grid.start[1 : self.count + 1])) + 1)

    def _boxes_of(self, numbers: Array) -> Array:
        cells, dims = self.grid, len(self.grid.bounds) // 2
        places = np.stack(np.unravel_index(numbers, cells.shape[::-1])[::-1], axis=1)[:, :dims]
        return cell_boxes(places - 1, self.size / SCALE, cells.bounds[:dims])
