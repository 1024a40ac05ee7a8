"""The boxes of a game's own objects: pygame's rects and sprites, and Pymunk's shapes."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, quote

_BOX_ATTRIBUTES = ("rect", "bb", "box")
_PLAIN_SEQUENCES = (tuple, list, np.ndarray)


def rect_of(item: Any) -> Any:
    """Return the object's `rect`, `bb` or `box`, or the object itself if it has none."""
    for name in _BOX_ATTRIBUTES:
        if (value := getattr(item, name, None)) is not None:
            if name == "rect" and type(value) in _PLAIN_SEQUENCES:
                raise InputError(
                    f"the rect of a {type(item).__name__} is {quote(value)}, which could be "
                    "corners or a corner and a size. Make it a pygame.Rect, or call it "
                    "`box` if it is corners."
                )
            return value
    return item


def is_rect(item: Any) -> bool:
    """Detect a rect by its attributes. As a sequence it gives x, y, width, height, not corners."""
    return hasattr(item, "right") and hasattr(item, "bottom")


def corners_of(rect: Any) -> Any:
    """Convert a rect to its min and max corners, and return any other value unchanged.

    A rect may have a negative size, and its top may be its greater y.
    """
    if not is_rect(rect):
        return rect
    xs, ys = sorted((rect.left, rect.right)), sorted((rect.top, rect.bottom))
    return xs[0], ys[0], xs[1], ys[1]


def as_corners(items: Any) -> Any:
    """Convert each rect or sprite to its corners. The result is an array if all are pygame's."""
    kinds = set(map(type, items))
    if kinds <= {list, tuple, np.ndarray, float, int}:
        return items
    rects = items if all(map(is_rect, kinds)) else list(map(rect_of, items))
    if all(hasattr(kind, "collidelistall") for kind in set(map(type, rects))):
        return corners_of_pygame_rects(rects)
    return list(map(corners_of, rects))


def corners_of_pygame_rects(rects: list[Any]) -> NDArray[np.float64]:
    values = np.fromiter(chain.from_iterable(rects), np.float64, 4 * len(rects)).reshape(-1, 4)
    corner, opposite = values[:, :2], values[:, :2] + values[:, 2:]
    return np.concatenate([np.minimum(corner, opposite), np.maximum(corner, opposite)], axis=1)
