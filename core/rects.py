"""The boxes of a game's own objects: pygame's rects and sprites, and Pymunk's shapes."""

from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError, quote

_HOLDERS = ("rect", "bb", "box")
_BARE_NUMBERS = (tuple, list, np.ndarray)


def rect_of(thing: Any) -> Any:
    """Its `rect`, `bb` or `box`, or else the thing itself."""
    for name in _HOLDERS:
        if (own := getattr(thing, name, None)) is not None:
            if name == "rect" and type(own) in _BARE_NUMBERS:
                raise InputError(
                    f"the rect of a {type(thing).__name__} is {quote(own)}, which could be corners "
                    "or a corner and a size. Make it a pygame.Rect, or call it "
                    "`box` if it is corners."
                )
            return own
    return thing


def is_rect(thing: Any) -> bool:
    """Such a thing may be a sequence too, but of x, y, width and height."""
    return hasattr(thing, "right") and hasattr(thing, "bottom")


def corners_of(rect: Any) -> Any:
    """A rect may have a negative size, and its top may be its greater y.

    All else stays as it is.
    """
    if not is_rect(rect):
        return rect
    xs, ys = sorted((rect.left, rect.right)), sorted((rect.top, rect.bottom))
    return xs[0], ys[0], xs[1], ys[1]


def as_corners(things: Any) -> Any:
    """The things, with each rect or sprite as its corners. An array, if all are pygame's."""
    kinds = set(map(type, things))
    if kinds <= {list, tuple, np.ndarray, float, int}:
        return things
    rects = things if all(map(is_rect, kinds)) else list(map(rect_of, things))
    if all(hasattr(kind, "collidelistall") for kind in set(map(type, rects))):
        return corners_of_pygame_rects(rects)
    return list(map(corners_of, rects))


def corners_of_pygame_rects(rects: list[Any]) -> NDArray[np.float64]:
    values = np.fromiter(chain.from_iterable(rects), np.float64, 4 * len(rects)).reshape(-1, 4)
    near, far = values[:, :2], values[:, :2] + values[:, 2:]
    return np.concatenate([np.minimum(near, far), np.maximum(near, far)], axis=1)
