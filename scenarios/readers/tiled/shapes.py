"""The boxes around Tiled's shapes. A shape turns clockwise about its position, with y down.

A matrix multiplies a row vector from the right.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....core.frame import Array
from .document import Node, number

# These are exact, so that edges which touch still do after a turn.
_QUARTER_TURNS: dict[float, tuple[int, int]] = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}
SAME = np.eye(2)


class TileShapes(NamedTuple):
    """Each shape is some points, with an ellipse around every one of them.

    A polygon's ellipse has no size, an ellipse has one point, and a capsule has two.
    """

    points: Array  # (k, 2): those of all the shapes, end to end
    starts: Array  # (n,): where each shape's points begin
    radii: Array  # (n, 2, 2): the half axes of each shape's ellipse, a row for each

    def mapped(self, matrix: Array, shift: Array | tuple[float, float] = (0, 0)) -> "TileShapes":
        return TileShapes(self.points @ matrix + shift, self.starts, self.radii @ matrix)

    def boxes(self) -> Array:
        reach = np.hypot(self.radii[:, 0], self.radii[:, 1])
        low = np.minimum.reduceat(self.points, self.starts) - reach
        return np.hstack([low, np.maximum.reduceat(self.points, self.starts) + reach])

    def box(self) -> Array:
        """The one around them all."""
        boxes = self.boxes()
        return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _one(points: object, radii: tuple[float, float] = (0, 0)) -> TileShapes:
    return TileShapes(np.array(points, float), np.zeros(1, int), np.diag(radii)[None])


def rectangle(width: float, height: float) -> TileShapes:
    return _one([(0, 0), (width, 0), (0, height), (width, height)])


def outline(thing: Node) -> TileShapes | None:
    """That of a polygon or a polyline, which does not depend on the object's size."""
    for key in ("polygon", "polyline"):
        if thing.get(key) is not None:
            return _one([(point["x"], point["y"]) for point in thing[key]] or [(0, 0)])
    return None


def shape_of(thing: Node) -> TileShapes:
    """Of an object as `Library.resolved` gives it, unturned, with its position at the origin."""
    width, height = number(thing, "width"), number(thing, "height")
    if thing["outline"] is not None:
        return thing["outline"]
    if thing.get("point"):
        return _one([(0, 0)])
    if thing.get("ellipse"):
        return _one([(width / 2, height / 2)], (width / 2, height / 2))
    if thing.get("capsule"):
        radius = min(abs(width), abs(height)) / 2
        x, y = math.copysign(radius, width), math.copysign(radius, height)
        return _one([(x, y), (width - x, height - y)], (radius, radius))
    return rectangle(width, height)


def joined(parts: Sequence[TileShapes]) -> TileShapes:
    """Each part is one shape."""
    starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    points = np.concatenate([part.points for part in parts])
    return TileShapes(points, starts, np.concatenate([part.radii for part in parts]))


def turn(degrees: float) -> Array:
    angle = math.radians(degrees)
    cos, sin = _QUARTER_TURNS.get(degrees % 360, (math.cos(angle), math.sin(angle)))
    return np.array([[cos, sin], [-sin, cos]], float)
