"""The result of casting a ray or a moving shape."""

from typing import Any, NamedTuple

Point = tuple[float, ...]
Box = tuple[float, ...]  # This is a min corner and a max corner.


class _HitFields(NamedTuple):
    thing: Any
    t: float  # The time runs from 0 at the start to 1 at the end.
    point: Point  # This is the ray's point, the box's min corner or the circle's centre at `t`.


class Hit(_HitFields):
    """A hit unpacks as `thing, t, point`. Its `normal` points out of the surface that was hit."""

    normal: Point = ()  # This is all zeros if the ray or the shape began inside the object.
    response: str = "slide"  # In a slide, this is what the mover did there.


class Slide(NamedTuple):
    position: Point  # This is a circle's centre, or a box's min corner: pygame's `topleft`.
    hits: list[Hit]  # These are what it met, or what pushed it out, in order.
