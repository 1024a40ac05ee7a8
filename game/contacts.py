"""The pairs of each frame by id, with those that have begun and ended."""

from typing import Any, NamedTuple

import numpy as np

from ..core import Frame, InputError, Strategy
from ..core.frame import Array, with_parts
from ..core.native import ContactLog
from ..strategies import create
from ..strategies.derived.wrapping import with_wrapping
from ..strategies.native import with_swept_pairs
from .pickles import PICKLE_VERSION, migrated_contacts


class ContactStep(NamedTuple):
    """`pairs`, `began` and `ended` are (k, 2) arrays of ids, the smaller first, in no order."""

    pairs: Array
    began: Array
    ended: Array  # A pair ends if its boxes part, its layers stop colliding, or an object is gone.
    times: Array | None  # When swept, this has each pair's time of first touch, from 0 to 1.


class Contacts:
    """Tracks the pairs from frame to frame.

    With `swept`, a pair counts if it touches at any time since the frame before. Each frame says
    whether its world wraps.
    """

    def __init__(self, strategy: str | Strategy = "auto", swept: bool = False) -> None:
        index = with_wrapping(create(strategy) if isinstance(strategy, str) else strategy)
        self._index: Any = with_swept_pairs(index) if swept else index
        self._swept = swept
        self._log = ContactLog()
        self._like: tuple[int, Any] | None = None  # This is the latest boxes' width and dtype.
        self._rows = 0  # This is the number of rows in the latest frame.

    @property
    def index(self) -> Strategy:
        """The strategy that holds the latest frame, for queries such as rays."""
        return self._index

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"version": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(migrated_contacts(state))

    def step(self, frame: Frame) -> ContactStep:
        """Take the next frame. The result has `pairs`, `began` and `ended`, by id, and `times`."""
        if not frame.has_ids and 0 < len(frame) < self._rows:
            raise InputError(
                f"this frame has {len(frame):,} rows and no ids, and the one before had "
                f"{self._rows:,}. Without ids a row stands for an object, so there is no telling "
                "which have gone. Give each object an id of its own: Frame(boxes, ids=ids)."
            )
        if len(frame):
            self._like = frame.boxes.shape[1], frame.boxes.dtype
        elif self._like:  # An empty list says nothing of the dimensions or the precision.
            boxes = np.empty((0, self._like[0]), self._like[1])
            if frame.boxes.shape == boxes.shape:
                frame = with_parts(frame, boxes=boxes)
            else:
                frame = Frame(boxes, collides=frame.collides)
        self._index.update(frame)
        if self._swept:
            rows, times = self._index.swept_pairs()
        else:
            rows, times = self._index.pairs(), None
        self._rows = len(frame)
        return ContactStep(*self._log.advance(np.asarray(rows, np.int32), frame.ids), times)
