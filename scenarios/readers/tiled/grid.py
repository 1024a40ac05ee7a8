"""Where a map's cells are, in each of Tiled's orientations.

Boxes are given in the coordinates that a map stores its objects in. On an isometric or an oblique
map, a cell is a rectangle in those, and the screen is a skewed view of them. On any other map
they are the screen's pixels.
"""

from pathlib import Path

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from .document import Node, number, pair
from .shapes import SAME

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
        self.drawn = pair(root, "tilewidth", "tileheight")  # a cell's size on the screen
        width, height = self.drawn
        if not (0 < width < np.inf and 0 < height < np.inf):
            raise InputError(f"{path}: its tilewidth or tileheight is not above 0. Set both.")
        self.cell = self.drawn  # the size of the box around a cell
        self.to_screen = self.from_screen = SAME
        # On the screen, from a cell's origin to the bottom left of its tile's image.
        self.foot = np.array([0, height])
        self._step, self._stagger, self._staggered_axis, self._parity = self.cell, np.zeros(2), 0, 0
        if self.orientation == "isometric":
            self.cell = self._step = np.array([height, height])
            self.to_screen = isometric_to_screen(width, height)
            self.from_screen = np.array([[height / width, -height / width], [1, 1]])
            self.foot = np.array([-width / 2, height])
        elif self.orientation == "oblique":
            skew_x, skew_y = pair(root, "skewx", "skewy")
            self.to_screen = np.array([[1, skew_y / width], [skew_x / height, 1]])
            self.from_screen = np.linalg.inv(self.to_screen)
            self.foot = np.array([skew_x, height])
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
        slope = (self.drawn - side) // 2
        self.cell = side + 2 * slope
        self._step = self.cell.copy()
        self._step[axis] -= slope[axis]
        self._stagger[1 - axis] = slope[1 - axis]
        self.foot = np.array([0, self.cell[1]])

    def origins(self, places: Array) -> Array:
        """The min corners of the cells at these (column, row)."""
        corners = places * self._step
        corners[places[:, self._staggered_axis] % 2 == self._parity] += self._stagger
        return corners

    def bounds(self, size: Array) -> Array:
        """The box around a map of so many columns and rows."""
        far = size * self._step + (self.cell - self._step) + self._stagger
        return np.array([0, 0, *far])
