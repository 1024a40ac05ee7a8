"""Parsing and describing which axes of a scene wrap, and applying `--wrap` and `--world`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import Frame, InputError
from ..core.errors import quote
from ..core.frame import Array, as_boxes, as_wrap, with_parts
from .scene import Scene

# A Wrap is one boolean for all axes, a boolean per axis, or the axes that wrap, such as "xz".
Wrap = bool | tuple[bool, ...] | str

_TRUE = ("true", "yes", "on", "all", "1")
_FALSE = ("false", "no", "off", "none", "0")


def parse_wrap(value: Any) -> Wrap | None:
    """Parse a boolean, or a list of booleans or axes, which may be text. Return None if invalid."""
    is_list = isinstance(value, list | tuple)
    items = value if is_list else re.split(r"[,\s]+", str(value).strip())
    words = [str(item).strip().lower() for item in items]
    if words and all(word in _TRUE + _FALSE for word in words):
        if is_list or len(words) > 1:
            return tuple(word in _TRUE for word in words)
        return words[0] in _TRUE
    if all(re.fullmatch("[xyz]+", word) for word in words):
        return "".join(words) or False
    return None


def parse_wrap_flag(text: str) -> Wrap:
    if (wrap := parse_wrap(text)) is None:
        raise InputError(f"--wrap {quote(text)}: name the axes, as x or x,y; or all, or none.")
    return wrap


def for_each_axis(wrap: Wrap, dims: int) -> tuple[bool, ...]:
    if isinstance(wrap, bool):
        return (wrap,) * dims
    if isinstance(wrap, str):
        if "z" in wrap and dims == 2:
            raise InputError("a 2D scene has no z. Name x, y or both.")
        return tuple(letter in wrap for letter in "xyz"[:dims])
    if len(wrap) != dims:
        raise InputError(f"the scene is {dims}D, so give {dims} booleans, or name the axes.")
    return wrap


def axes_that_wrap(wrap: Sequence[bool]) -> list[str]:
    return [letter for letter, wraps in zip("xyz", wrap, strict=False) if wraps]


def describe_wrap(wrap: Sequence[bool]) -> str:
    """Describe how a world wraps. At least one axis must wrap."""
    return "wraps" if all(wrap) else f"wraps along {' and '.join(axes_that_wrap(wrap))}"


def with_world(scene: Scene, wrap_text: str | None, world_text: str | None, source: str) -> Scene:
    """Apply `--wrap` and `--world` to a file's scene. No box is moved."""
    world = None if world_text is None else _parse_world(world_text, scene.dims)
    wrap = None
    if wrap_text is not None:
        parsed = parse_wrap_flag(wrap_text)
        try:
            wrap = for_each_axis(parsed, scene.dims)
        except InputError as error:
            raise InputError(f"--wrap {quote(wrap_text)}: {error}") from None
    # A file's first frames may be empty, and then need not state the world.
    first_world = world
    if first_world is None and wrap and any(wrap):
        first_world = next(
            (frame.world for frame in scene.frames() if frame.world is not None), None
        )
        if first_world is None:
            example = "0,0,800,600" if scene.dims == 2 else "0,0,0,10,10,10"
            raise InputError(
                f"{source} does not say where its world ends, which --wrap needs. "
                f"Give its corners, as --world {example}."
            )

    def frames() -> Iterator[Frame]:
        box = first_world
        for frame in scene.frames():
            if world is None and frame.world is not None:
                box = frame.world
            try:
                axes = as_wrap(wrap or frame.wrap, box, scene.dims)
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
            yield with_parts(frame, world=box, wrap=axes)

    next(frames(), None)  # A world that cannot wrap is refused before any work begins.
    return replace(scene, frames=frames, wrap=wrap or scene.wrap)


def _parse_world(text: str, dims: int) -> Array:
    """Parse a box from its min and max corners, or from its size with a corner at the origin."""
    try:
        numbers = [float(word) for word in re.split(r"[,x×\s]+", text.lower().strip(" []()"))]
    except ValueError:
        numbers = []
    if len(numbers) == dims:
        numbers = [0.0] * dims + numbers
    if len(numbers) != 2 * dims:
        size, corners = ("800x600", "0,0,800,600") if dims == 2 else ("9x9x9", "0,0,0,9,9,9")
        raise InputError(
            f"--world {quote(text)}: the scene is {dims}D. Give its size, as {size}, "
            f"or its min and max corners, as {corners}."
        )
    return as_boxes(np.array([numbers]), "--world")[0]
