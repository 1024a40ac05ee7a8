"""The box around one of Tiled's shapes. A shape turns clockwise about its position, with y down."""

import math
from typing import NamedTuple

import numpy as np

from ....core.frame import Array

_QUARTER_TURNS = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}  # exact, so edges still touch
SAME = np.eye(2)


class Shape(NamedTuple):
    points: Array  # (k, 2): its corners, or an ellipse's centre
    radii: Array  # (2, 2): an ellipse's half axes, a row for each; or zeros

    def mapped(self, matrix: Array, shift: Array | tuple[float, float] = (0, 0)) -> "Shape":
        return Shape(self.points @ matrix + shift, self.radii @ matrix)

    def box(self) -> Array:
        reach = np.hypot(*self.radii)
        return np.concatenate([self.points.min(axis=0) - reach, self.points.max(axis=0) + reach])


def shape_of(
    width: float, height: float, points: list | None = None, ellipse: bool = False
) -> Shape:
    """With its position at the origin."""
    if ellipse:
        return Shape(np.array([[width / 2, height / 2]]), np.diag([width / 2, height / 2]))
    corners = (
        [(x, y) for x in (0, width) for y in (0, height)] if points is None else points or [(0, 0)]
    )
    return Shape(np.array(corners, float), np.zeros((2, 2)))


def turn(degrees: float) -> Array:
    angle = math.radians(degrees)
    cos, sin = _QUARTER_TURNS.get(degrees % 360, (math.cos(angle), math.sin(angle)))  # pyright: ignore
    return np.array([[cos, sin], [-sin, cos]], float)


def around(boxes: list[Array]) -> Array:
    return np.concatenate([np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]])
