"""The boxes around Tiled's shapes. A shape rotates clockwise about its position, with y down.

A matrix multiplies a row vector from the right.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....core.frame import Array
from .document import Node, number

# These cosines and sines are exact, so that touching edges still touch after a rotation.
_QUARTER_TURNS: dict[float, tuple[int, int]] = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}
IDENTITY = np.eye(2)


class TileShapes(NamedTuple):
    """A set of shapes. Each is a list of points, with the same ellipse around every point.

    A polygon's ellipse has zero size, an ellipse has one point, and a capsule has two.
    """

    points: Array  # (k, 2): the points of all the shapes, concatenated
    starts: Array  # (n,): where each shape's points begin
    radii: Array  # (n, 2, 2): the semi-axes of each shape's ellipse, one in each row

    def transformed(
        self, matrix: Array, shift: Array | tuple[float, float] = (0, 0)
    ) -> "TileShapes":
        return TileShapes(self.points @ matrix + shift, self.starts, self.radii @ matrix)

    def boxes(self) -> Array:
        half_extents = np.hypot(self.radii[:, 0], self.radii[:, 1])
        low = np.minimum.reduceat(self.points, self.starts) - half_extents
        return np.hstack([low, np.maximum.reduceat(self.points, self.starts) + half_extents])

    def box(self) -> Array:
        """Return the one box that encloses all the shapes."""
        boxes = self.boxes()
        return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _single_shape(points: object, radii: tuple[float, float] = (0, 0)) -> TileShapes:
    return TileShapes(np.array(points, float), np.zeros(1, int), np.diag(radii)[None])


def rectangle(width: float, height: float) -> TileShapes:
    return _single_shape([(0, 0), (width, 0), (0, height), (width, height)])


def outline(obj: Node) -> TileShapes | None:
    """Return a polygon's or a polyline's shape, which does not depend on the object's size."""
    for key in ("polygon", "polyline"):
        if obj.get(key) is not None:
            return _single_shape([(point["x"], point["y"]) for point in obj[key]] or [(0, 0)])
    return None


def shape_of(obj: Node) -> TileShapes:
    """Return an object's shape, unrotated, with its position at the origin.

    The object must come from `TilesetCache.resolve`.
    """
    width, height = number(obj, "width"), number(obj, "height")
    if obj["outline"] is not None:
        return obj["outline"]
    if obj.get("point"):
        return _single_shape([(0, 0)])
    if obj.get("ellipse"):
        return _single_shape([(width / 2, height / 2)], (width / 2, height / 2))
    if obj.get("capsule"):
        radius = min(abs(width), abs(height)) / 2
        x, y = math.copysign(radius, width), math.copysign(radius, height)
        return _single_shape([(x, y), (width - x, height - y)], (radius, radius))
    return rectangle(width, height)


def concatenate_shapes(parts: Sequence[TileShapes]) -> TileShapes:
    """Concatenate `parts`, each of which must hold exactly one shape."""
    starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    points = np.concatenate([part.points for part in parts])
    return TileShapes(points, starts, np.concatenate([part.radii for part in parts]))


def rotation_matrix(degrees: float) -> Array:
    angle = math.radians(degrees)
    cos, sin = _QUARTER_TURNS.get(degrees % 360, (math.cos(angle), math.sin(angle)))
    return np.array([[cos, sin], [-sin, cos]], float)
