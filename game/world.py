"""The world of a space, whose opposite sides may join."""

from typing import Any, NamedTuple

import numpy as np

from ..core import Frame, InputError
from ..core.errors import quote
from ..core.frame import Array, as_wrap, periods_of
from ..core.rects import corners_of
from .hits import Point
from .native import Layer, ThingReader


class World(NamedTuple):
    corners: Array | None = None
    wrap: tuple[bool, ...] | None = None  # This is None unless some axis wraps.
    # This has each axis's length, or 0 if it does not wrap. It is empty if no axis wraps.
    periods: Point = ()

    def new_layer(self, reader: ThingReader) -> Layer:
        if self.corners is None:
            return Layer(reader)
        axes = sum(1 << axis for axis, period in enumerate(self.periods) if period)
        return Layer(reader, tuple(self.corners.tolist()), axes)

    def wrap_point(self, point: Point) -> Point:
        """Wrap a point into the world, along the axes that wrap."""
        if self.corners is None or not self.periods:
            return point
        moved = list(point)
        for axis, period in enumerate(self.periods[: len(point)]):
            low = self.corners.item(axis)
            if period and not low <= point[axis] <= low + period:
                moved[axis] = low + (point[axis] - low) % period
        return tuple(moved)

    def shifts(self, before: Array, now: Array) -> Array:
        """The shift that takes each earlier box to its copy that is nearest to the later box."""
        dims, periods = len(self.periods), np.array(self.periods)
        old_middle, new_middle = (
            boxes[:, :dims] / 2 + boxes[:, dims:] / 2 for boxes in (before, now)
        )
        laps = np.divide(
            new_middle - old_middle, periods, out=np.zeros_like(old_middle), where=periods > 0
        )
        return np.tile(np.rint(laps) * periods, 2)


def world_of(box: Any, wrap: Any) -> World:
    if box is None:
        as_wrap(bool(np.any(wrap)), None, 2)  # This raises if wrap is set with no world.
        return World()
    corners = corners_of(box)
    if not hasattr(corners, "__len__") or len(corners) not in (4, 6):
        raise InputError(
            f"world is {quote(box)}. Give a rect, or the min corner and then the max corner, "
            "as in (0, 0, 800, 600)."
        )
    frame = Frame(np.empty((0, len(corners))), world=corners, wrap=wrap)
    if not any(frame.wrap):
        return World(frame.world)
    return World(frame.world, frame.wrap, tuple(periods_of(frame).tolist()))
