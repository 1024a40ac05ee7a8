"""Resolving a query's `exclude=` argument to objects of a space."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..core import InputError
from ..core.errors import quote
from ..core.frame import as_boxes
from ..core.rects import is_rect, rect_of
from .native import Layer, ThingReader

_READ_BOX = ThingReader(None, as_boxes, "exclude")


def excluded_by(exclude: Any, layers: list[Layer], read: ThingReader) -> set[int]:
    """The addresses of the objects to exclude. A value that could name no object is an error."""
    if exclude is None:
        return set()
    return set(map(id, _objects_in(exclude, layers, read)))


def _objects_in(exclude: Any, layers: list[Layer], read: ThingReader) -> Iterator[Any]:
    if (rect := rect_of(exclude)) is not exclude:
        yield from (exclude, rect)  # The space may hold the bare rect.
    elif any(exclude in layer for layer in layers):
        yield exclude
    elif is_rect(exclude) or _is_corners(exclude):
        yield from _owners_of(exclude, layers, read)
    elif isinstance(exclude, Iterable) and not isinstance(exclude, str | bytes):
        for item in exclude.values() if isinstance(exclude, Mapping) else exclude:
            if item is not None:
                yield from _objects_in(item, layers, read)
    else:
        try:
            # Any readable object is accepted: it may have left the space, or not yet joined it.
            read(exclude)
        except (InputError, AttributeError, TypeError, LookupError):
            raise InputError(
                f"exclude= holds {quote(exclude)}, which is no object of the space. Give objects, "
                "their own rects, or groups of them. To search only some layers, name those."
            ) from None


def _is_corners(value: Any) -> bool:
    return (
        isinstance(value, Collection)
        and len(value) in (4, 6)
        and all(hasattr(side, "__float__") for side in value)
    )


def _owners_of(rect: Any, layers: list[Layer], read: ThingReader) -> list[Any]:
    """The objects that own this very rect or box. An equal copy could belong to any object."""

    def owns(thing: Any) -> bool:
        return rect_of(thing) is rect or (read.box_of is not None and read.box_of(thing) is rect)

    # A query at the rect's position finds its owner, unless the owner has moved far.
    with suppress(InputError):
        corners, _ = _READ_BOX(rect)
        if owners := [thing for layer in layers for thing in layer.query(corners) if owns(thing)]:
            return owners
    everything = [thing for layer in layers for thing in layer.contents()[0]]
    if owners := list(filter(owns, everything)):
        return owners
    # Any other attribute may merely refer to the rect, as a `target` does. So such a match counts
    # only if it is the only one.
    holders = [
        thing
        for thing in everything
        if any(value is rect for value in getattr(thing, "__dict__", {}).values())
    ]
    if len(holders) == 1:
        return holders
    raise InputError(
        f"exclude= holds {quote(rect)}, which is not the own rect of any object of the space. "
        "It may be a copy, or its owner may have left. Give the object itself."
    )
