"""Where a map's cells are, in each of Tiled's orientations.

Boxes use map coordinates, in which Tiled stores objects. On an isometric or an oblique map, a cell
is a rectangle in map coordinates, and the screen is a skewed view of them. On any other map, they
are the screen's pixels.
"""

from pathlib import Path

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from .document import Node, number, pair
from .shapes import IDENTITY

_ORIENTATIONS = ("orthogonal", "isometric", "oblique", "staggered", "hexagonal")


def isometric_to_screen(width: float, height: float) -> Array:
    return np.array([[width / height / 2, 0.5], [-width / height / 2, 0.5]])


class TileGrid:
    def __init__(self, root: Node, path: Path) -> None:
        self.orientation = root.get("orientation", "orthogonal")
        if self.orientation not in _ORIENTATIONS:
            raise InputError(
                f"{path}: the orientation {quote(self.orientation)} is not supported. "
                f"Use one of: {', '.join(_ORIENTATIONS)}."
            )
        self.screen_size = pair(root, "tilewidth", "tileheight")  # This is a cell's size on screen.
        width, height = self.screen_size
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise InputError(f"{path}: its tilewidth or tileheight is not above 0. Set both.")
        self.cell_size = self.screen_size  # This is the size of a cell's box in map coordinates.
        self.to_screen = self.from_screen = IDENTITY
        # This is the screen offset from a cell's origin to the bottom left of its tile's image.
        self.image_offset = np.array([0, height])
        self._step, self._stagger = self.cell_size, np.zeros(2)
        self._staggered_axis, self._parity = 0, 0
        if self.orientation == "isometric":
            self.cell_size = self._step = np.array([height, height])
            self.to_screen = isometric_to_screen(width, height)
            self.from_screen = np.array([[height / width, -height / width], [1, 1]])
            self.image_offset = np.array([-width / 2, height])
        elif self.orientation == "oblique":
            skew_x, skew_y = pair(root, "skewx", "skewy")
            self.to_screen = np.array([[1, skew_y / width], [skew_x / height, 1]])
            self.from_screen = np.linalg.inv(self.to_screen)
            self.image_offset = np.array([skew_x, height])
        elif self.orientation != "orthogonal":
            self._set_stagger(root)

    def _set_stagger(self, root: Node) -> None:
        """Rows, or columns, interlock, and every other one is shifted by half a cell.

        A staggered map is a hexagonal one whose sides have no length. Tiled rounds halves down.
        """
        axis = self._staggered_axis = 0 if root.get("staggeraxis") == "x" else 1
        self._parity = 0 if root.get("staggerindex") == "even" else 1
        side = np.zeros(2)
        if self.orientation == "hexagonal":
            side[axis] = number(root, "hexsidelength")
        slope = (self.screen_size - side) // 2
        self.cell_size = side + 2 * slope
        self._step = self.cell_size.copy()
        self._step[axis] -= slope[axis]
        self._stagger[1 - axis] = slope[1 - axis]
        self.image_offset = np.array([0, self.cell_size[1]])

    def origins(self, coords: Array) -> Array:
        """Return the min corner of the cell at each (column, row) of `coords`."""
        corners = coords * self._step
        corners[coords[:, self._staggered_axis] % 2 == self._parity] += self._stagger
        return corners

    def bounds(self, size: Array) -> Array:
        """Return the box around a map whose `size` is (columns, rows)."""
        max_corner = size * self._step + (self.cell_size - self._step) + self._stagger
        return np.array([0, 0, *max_corner])
