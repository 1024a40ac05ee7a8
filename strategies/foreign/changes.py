"""What has changed since the frame before, for an index that is told of changes.

A game knows which objects it has added, moved and removed. So working that out is never timed.
"""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ...core.errors import BadAnswer
from ...core.frame import Array, layers_matter, unchecked_frame, with_parts
from ...core.matching import NEW, rows_of_ids

NOTE = "cbench works out what was added, moved and removed, outside the timed region"


class Changes(NamedTuple):
    """The objects that have gone, then those that have moved, and then the new ones."""

    ids: Array
    boxes: Array  # They are float64, and zero for the objects that have gone.
    layers: Array
    gone: int
    moved: int


def as_seen(frame: Frame, takes_layers: bool) -> Frame:
    """The frame with a world. Unless the index is to filter by layer, all is on layer 0."""
    layers, collides, world = frame.layers, frame.collides, frame.world
    if not (takes_layers and layers_matter(frame)):
        layers, collides = np.zeros_like(layers), np.ones((1, 1), bool)
    if world is None:
        world = box_around(frame.boxes)
    return with_parts(frame, layers=layers, collides=collides, world=world)


def seams_of(frame: Frame) -> tuple[object, ...]:
    """What says where a frame's sides join, to compare with another's. It is empty if none do."""
    if True not in frame.wrap or frame.world is None:
        return ()
    return frame.wrap, frame.world.tolist()


def emptied(frame: Frame) -> Frame:
    """Before its seams change, an index is given this, so that it removes all that it holds."""
    return with_parts(frame, boxes=frame.boxes[:0], ids=frame.ids[:0], layers=frame.layers[:0])


def box_around(boxes: Array) -> Array:
    if not len(boxes):
        return np.zeros(boxes.shape[1])
    low, high = np.hsplit(boxes, 2)
    return np.concatenate([low.min(axis=0), high.max(axis=0)])


class ChangeTracker:
    """With `renumber`, the index gets small ids in place of the scene's, which are used again."""

    def __init__(self, renumber: bool) -> None:
        self._renumber = renumber
        self._before = Frame(np.empty((0, 4)))
        self._index_ids = np.empty(0, np.int64)  # The index knows each row by this id.
        self._free_ids: list[int] = []

    def advance(self, frame: Frame) -> Changes:
        before, boxes = self._before, frame.boxes.astype(np.float64)
        rows_before = self._rows_before(frame)
        stays = rows_before != NEW
        has_moved = stays.copy()
        if stays.any():
            has_moved &= (boxes != before.boxes.take(rows_before, axis=0)).any(axis=1)
        has_gone = np.ones(len(before), bool)
        has_gone[rows_before[stays]] = False
        gone, moved, new = map(np.flatnonzero, (has_gone, has_moved, ~stays))
        gone_ids, ids = self._index_ids[gone], frame.ids.copy()
        if self._renumber:
            ids[stays] = self._index_ids[rows_before[stays]]
            ids[new] = self._small_ids(gone_ids, len(new), len(frame) - len(new))
        self._index_ids = ids
        self._before = unchecked_frame(
            boxes, frame.ids.copy(), frame.layers.copy(), frame.collides.copy(), None
        )
        present = np.concatenate([moved, new])
        return Changes(
            np.concatenate([gone_ids, ids[present]]),
            np.concatenate([np.zeros((len(gone), boxes.shape[1])), boxes.take(present, axis=0)]),
            np.concatenate([before.layers[gone], frame.layers[present]]),
            len(gone),
            len(moved),
        )

    def _rows_before(self, frame: Frame) -> Array:
        """An index may store whom each object meets. So one counts as new if that has changed."""
        before = self._before
        if before.dims != frame.dims or not np.array_equal(before.collides, frame.collides):
            return np.full(len(frame), NEW, np.int32)
        rows = rows_of_ids(before.ids, frame.ids)
        if len(before):
            rows[before.layers[rows] != frame.layers] = NEW
        return rows

    def _small_ids(self, freed: Array, count: int, in_use: int) -> list[int]:
        self._free_ids += freed.tolist()
        first_unused = in_use + len(self._free_ids)
        reused = [self._free_ids.pop() for _ in range(min(count, len(self._free_ids)))]
        return [*reused, *range(first_unused, first_unused + count - len(reused))]

    def rows_of(self, ids: Array) -> Array:
        """The rows of the latest frame that an index means by some ids."""
        wanted = ids.astype(np.int64).ravel()
        rows = rows_of_ids(self._index_ids, wanted, may_repeat=True)
        if (rows == NEW).any():
            raise BadAnswer(
                f"it returned the id {wanted[rows == NEW][0]}, which it does not hold. "
                "Return the ids that insert() was given, and let remove() leave none behind."
            )
        return rows.reshape(ids.shape)
