"""What has changed since the previous frame, for an index that is updated incrementally.

A game knows which objects it has added, moved and removed. So working that out is never timed.
"""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ...core.errors import BadAnswer
from ...core.frame import Array, layers_matter, unchecked_frame, with_parts
from ...core.matching import NEW, rows_of_ids

CHANGES_NOTE = "cbench works out what was added, moved and removed, outside the timed region"


class Changes(NamedTuple):
    """The removed objects, then the moved, then the new. `gone` and `moved` are counts."""

    ids: Array
    boxes: Array  # These are float64, and zero for the removed objects.
    layers: Array
    gone: int
    moved: int


def frame_for_index(frame: Frame, takes_layers: bool) -> Frame:
    """The frame as an index gets it: with a world, and all on layer 0 unless it takes layers."""
    layers, collides, world = frame.layers, frame.collides, frame.world
    if not (takes_layers and layers_matter(frame)):
        layers, collides = np.zeros_like(layers), np.ones((1, 1), bool)
    if world is None:
        world = box_around(frame.boxes)
    return with_parts(frame, layers=layers, collides=collides, world=world)


def seams_of(frame: Frame) -> tuple[object, ...]:
    """A comparable value that says where a frame's world wraps. It is empty if no axis wraps."""
    if True not in frame.wrap or frame.world is None:
        return ()
    return frame.wrap, frame.world.tolist()


def without_objects(frame: Frame) -> Frame:
    """The frame without objects. An index gets this before its seams change, to clear it."""
    return with_parts(frame, boxes=frame.boxes[:0], ids=frame.ids[:0], layers=frame.layers[:0])


def box_around(boxes: Array) -> Array:
    if not len(boxes):
        return np.zeros(boxes.shape[1])
    low, high = np.hsplit(boxes, 2)
    return np.concatenate([low.min(axis=0), high.max(axis=0)])


class ChangeTracker:
    """Compares frames. With `renumber`, the index gets small, reused ids, not the scene's."""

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
        is_removed = np.ones(len(before), bool)
        is_removed[rows_before[stays]] = False
        removed, moved, new = map(np.flatnonzero, (is_removed, has_moved, ~stays))
        removed_ids, ids = self._index_ids[removed], frame.ids.copy()
        if self._renumber:
            ids[stays] = self._index_ids[rows_before[stays]]
            ids[new] = self._allocate_ids(removed_ids, len(new), len(frame) - len(new))
        self._index_ids = ids
        self._before = unchecked_frame(
            boxes, frame.ids.copy(), frame.layers.copy(), frame.collides.copy(), None
        )
        present = np.concatenate([moved, new])
        return Changes(
            np.concatenate([removed_ids, ids[present]]),
            np.concatenate([np.zeros((len(removed), boxes.shape[1])), boxes.take(present, axis=0)]),
            np.concatenate([before.layers[removed], frame.layers[present]]),
            len(removed),
            len(moved),
        )

    def _rows_before(self, frame: Frame) -> Array:
        """Each object's row in the previous frame, or NEW.

        An index may store which layers an object collides with, so it counts as new if those
        change.
        """
        before = self._before
        if before.dims != frame.dims or not np.array_equal(before.collides, frame.collides):
            return np.full(len(frame), NEW, np.int32)
        rows = rows_of_ids(before.ids, frame.ids)
        if len(before):
            rows[before.layers[rows] != frame.layers] = NEW
        return rows

    def _allocate_ids(self, freed: Array, count: int, in_use: int) -> list[int]:
        self._free_ids += freed.tolist()
        first_unused = in_use + len(self._free_ids)
        reused = [self._free_ids.pop() for _ in range(min(count, len(self._free_ids)))]
        return [*reused, *range(first_unused, first_unused + count - len(reused))]

    def rows_of(self, ids: Array) -> Array:
        """Map an index's ids to rows of the latest frame."""
        flat_ids = ids.astype(np.int64).ravel()
        rows = rows_of_ids(self._index_ids, flat_ids, may_repeat=True)
        if (rows == NEW).any():
            raise BadAnswer(
                f"it returned the id {flat_ids[rows == NEW][0]}, which it does not hold. "
                "Return the ids that insert() was given, and let remove() leave none behind."
            )
        return rows.reshape(ids.shape)
