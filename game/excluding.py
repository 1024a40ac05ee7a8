"""What a question's `exclude=` stands for among a space's objects."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..core import InputError
from ..core.errors import quote
from ..core.frame import as_boxes
from ..core.rects import is_rect, rect_of
from .native import Layer, ThingReader

_READ_BOX = ThingReader(None, as_boxes, "exclude")


def excluded_by(given: Any, layers: list[Layer], read: ThingReader) -> set[int]:
    """The addresses of the objects that it names. It raises for what could never name any."""
    if given is None:
        return set()
    return set(map(id, _objects_in(given, layers, read)))


def _objects_in(given: Any, layers: list[Layer], read: ThingReader) -> Iterator[Any]:
    if (own := rect_of(given)) is not given:
        yield from (given, own)  # The space may hold the bare rect.
    elif any(given in layer for layer in layers):
        yield given
    elif is_rect(given) or _is_corners(given):
        yield from _owners_of(given, layers, read)
    elif isinstance(given, Iterable) and not isinstance(given, str | bytes):
        for item in given.values() if isinstance(given, Mapping) else given:
            if item is not None:
                yield from _objects_in(item, layers, read)
    else:
        try:
            read(given)  # An object that has left the space, or not yet joined it, is never hit.
        except (InputError, AttributeError, TypeError, LookupError):
            raise InputError(
                f"exclude= holds {quote(given)}, which is no object of the space. Give objects, "
                "their own rects, or groups of them. To search only some layers, name those."
            ) from None


def _is_corners(given: Any) -> bool:
    return (
        isinstance(given, Collection)
        and len(given) in (4, 6)
        and all(hasattr(side, "__float__") for side in given)
    )


def _owners_of(rect: Any, layers: list[Layer], read: ThingReader) -> list[Any]:
    """The objects whose own rect or box this is. An equal one could be anyone's."""

    def owns(thing: Any) -> bool:
        return rect_of(thing) is rect or (read.box_of is not None and read.box_of(thing) is rect)

    # Looking where it is now finds its owner, unless that has moved far.
    with suppress(InputError):
        corners, _ = _READ_BOX(rect)
        if owners := [thing for layer in layers for thing in layer.query(corners) if owns(thing)]:
            return owners
    everything = [thing for layer in layers for thing in layer.contents()[0]]
    if owners := list(filter(owns, everything)):
        return owners
    # An attribute of any other name may only refer to it, as a target does, so one must be alone.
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
