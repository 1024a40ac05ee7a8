"""The layout of a uniform grid, which `grid` and `grid-multi` share."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from ...core import StrategyWarning
from .closest import (
    Closest,
    begin_question,
    distance,
    enclose,
    ray_interval,
    record_regions,
    scan_closest,
    worst_key,
)
from .compiled import Walking
from .jit import Array, inline, kernel
from .slots import Box, Slots, box_of_row

MAX_CELLS = 1 << 24  # the limit when the user sets the cell size
SCALE = 0.25  # Lengths are scaled by this, so that no difference of coordinates can overflow.


class Cells(NamedTuple):
    """Cells are numbered along x, then y, then z, with a border of empty ones all round."""

    bounds: Array  # the box around all boxes
    shape: Array  # cells along x, y and z, border included
    start: Array  # cell c holds the slots from start[c] up to start[c + 1]
    of_row: Array  # the cell of each row
    of_slot: Array  # the cell of each slot


@kernel
def choose_cell_size(
    cells: Cells, half_longest: float, requested_size: float, max_cells: int
) -> float:
    """Choose the cell size, in SCALE units, and write the grid's shape."""
    dims = len(cells.bounds) // 2
    farthest = 0.0
    for side in range(2 * dims):
        farthest = max(farthest, abs(cells.bounds[side]))
    # The margin exceeds any rounding in `cell_coordinate`, which could otherwise put touching boxes
    # two cells apart.
    size = max(2 * SCALE * half_longest, SCALE * requested_size) + 1e-14 * farthest + 1e-300
    while True:
        count = with_border = 1.0
        for axis in range(dims):
            across = cell_coordinate(cells, axis, cells.bounds[dims + axis], 1 / size)
            cells.shape[axis] = int(across) + 4  # one spare, in case a centre rounds up
            count *= np.floor(across) + 1
            with_border *= np.floor(across) + 4
        count = max(count, with_border / 4 - 16)  # A grid one cell thick is mostly border.
        if count <= max_cells:
            return size
        size *= max(1.05, (count / max_cells) ** (1 / dims))


@inline
def cell_coordinate(cells: Cells, axis: int, coordinate: float, inv_size: float) -> float:
    """A coordinate's distance from the grid's min corner, in cells."""
    return (SCALE * coordinate - SCALE * cells.bounds[axis]) * inv_size


@inline
def clamped(position: float, last: float) -> int:
    position = position if position < last else last
    return int(position if position > 0 else 0.0)


@kernel
def occupancy(cells: Cells, count: int) -> tuple[int, int]:
    """The number of cells that hold a box, and the number of boxes in the fullest."""
    occupied = fullest = 0
    for cell in range(count):
        box_count = cells.start[cell + 1] - cells.start[cell]
        occupied += box_count > 0
        fullest = max(fullest, box_count)
    return occupied, fullest


@inline
def cell_range(
    cells: Cells, box: Box, axis: int, inv_size: float, margin: float
) -> tuple[int, int]:
    """The range of cells on an axis that a box touches, once it is `margin` cells wider."""
    dims, last = len(box) // 2, cells.shape[axis] - 3.0
    if axis >= dims:
        return 0, 1
    low = cell_coordinate(cells, axis, box[axis % dims], inv_size) - margin
    high = cell_coordinate(cells, axis, box[dims + axis % dims], inv_size) + margin
    return clamped(low, last) + 1, clamped(high, last) + 2


@kernel
def find_closest(
    slots: Slots, cells: Cells, size: float, margin: float, area: Array, closest: Closest
) -> None:
    """Search the cells along a ray one step at a time, or in growing rings around a point.

    Each step scans the cells under a box, except those of the previous step, whose ranges along
    x, y and z are u, v and w. See `closest.py`.
    """
    dims, bounds = len(slots.columns) // 2, box_of_row(area, 1, slots)
    for question in range(len(closest.lines)):
        line = begin_question(closest, question, slots)
        u0, u1, v0, v1, w0, w1 = 0, 0, 0, 0, 0, 0
        # Cell 0 holds the oversized boxes of `grid-multi`.
        scan_closest(slots, 0, cells.start[1], closest, question)
        reached, last, step = distance(line, bounds), np.inf, size / SCALE
        if closest.is_ray:
            (reached, last), longest = ray_interval(line, bounds), 0.0
            for axis in range(dims):
                longest = max(longest, abs(SCALE * line[dims + axis] - SCALE * line[axis]))
            step = max(size / longest, 1e-15)
        while reached <= last and worst_key(closest, question) > reached:
            next_reached = reached + (step if closest.is_ray else max(step, reached / 4))
            enclose(closest.is_ray, line, reached, next_reached, area, 0)
            box = box_of_row(area, 0, slots)
            x0, x1 = cell_range(cells, box, 0, 1 / size, margin)
            y0, y1 = cell_range(cells, box, 1, 1 / size, margin)
            z0, z1 = cell_range(cells, box, 2, 1 / size, margin)
            for z in range(z0, z1):
                for y in range(y0, y1):
                    first_cell = (z * cells.shape[1] + y) * cells.shape[0]
                    start = cells.start[first_cell:]
                    seen = v0 <= y < v1 and w0 <= z < w1
                    left, right = (min(max(u0, x0), x1), max(min(u1, x1), x0)) if seen else (x1, x1)
                    for a, b in ((x0, left), (right, x1)):
                        record_regions(first_cell + a, first_cell + b, closest)
                        scan_closest(slots, start[a], start[b], closest, question)
            u0, u1, v0, v1, w0, w1, reached = x0, x1, y0, y1, z0, z1, next_reached
            depth = cells.shape[2] - 2 if dims == 3 else 1
            if (x1 - x0, y1 - y0, z1 - z0) == (cells.shape[0] - 2, cells.shape[1] - 2, depth):
                break


def cell_boxes(coordinates: Array, widths: Any, origin: Any) -> Array:
    """The boxes of the cells at these integer coordinates in a grid."""
    return np.hstack([origin + coordinates * widths, origin + (coordinates + 1) * widths])


class Gridded(Walking):
    overhang = 0.0  # how many cells a box may reach beyond those that list it

    def __init__(self, cell: float | None) -> None:
        super().__init__()
        self.asked_size, self._warned = cell and float(cell), False
        empty = np.empty(0, np.int32)
        self.grid = Cells(np.empty(0), np.ones(3, np.int64), empty, empty, empty)
        self.size, self.count = 0.0, 0

    def cells_for(self, like: Array, rows: int) -> Cells:
        cells = self.grid
        if len(cells.of_row) != rows or len(cells.bounds) != like.shape[1]:
            of_row, of_slot = np.empty((2, rows), np.int32)
            bounds, shape = np.empty(like.shape[1]), np.ones(3, np.int64)
            return Cells(bounds, shape, cells.start, of_row, of_slot)
        return cells

    def set_grid(self, cells: Cells) -> Cells:
        """Store `cells` as the grid, with `start` grown to fit the shape that was chosen."""
        x, y, z = cells.shape.tolist()
        self.count = x * y * z
        if len(cells.start) <= self.count:
            cells = cells._replace(start=np.empty(self.count * 5 // 4 + 1, np.int32))
        self.grid = cells
        return cells

    def warn_if_raised(self, longest: float) -> None:
        requested_size, actual_size = self.asked_size, self.size / SCALE
        # An excess under a thousandth is only rounding in the boxes' coordinates.
        if requested_size and self.n and not self._warned and actual_size > requested_size * 1.001:
            self._warned = True
            cause = (
                "a cell must be as wide as the largest box"
                if actual_size <= longest * 1.001
                else f"the boxes are spread over more than {MAX_CELLS:,} such cells"
            )
            warnings.warn(
                f"cell={requested_size:g} was raised to {actual_size:.4g}: {cause}. "
                "Give a larger cell, or none.",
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

    def region_count(self) -> int:
        return self.count

    def region_boxes(self, regions: Array) -> Array:
        """Cell 0 is left out, since it is the list of oversized boxes."""
        return self._boxes_of(np.setdiff1d(regions, [0]))

    def cells(self) -> Array:
        """The boxes of the occupied cells."""
        return self._boxes_of(np.flatnonzero(np.diff(self.grid.start[1 : self.count + 1])) + 1)

    def _boxes_of(self, numbers: Array) -> Array:
        cells, dims = self.grid, len(self.grid.bounds) // 2
        coordinates = np.stack(np.unravel_index(numbers, cells.shape[::-1])[::-1], axis=1)[:, :dims]
        return cell_boxes(coordinates - 1, self.size / SCALE, cells.bounds[:dims])
