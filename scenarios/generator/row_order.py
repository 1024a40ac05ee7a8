"""The ways in which game loops keep their list of objects. The objects are the same in each."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...core import Frame
from ...core.frame import Array, with_parts
from ...core.matching import rows_of_ids
from .schema import RowOrder

_FREE = np.iinfo(np.int64).min  # A free slot holds this in place of an id.


def in_row_order(frames: Iterable[Frame], order: RowOrder, seed: int) -> Iterator[Frame]:
    """Reorder each frame's rows. All orders but `grouped` start mixed, as in a running game."""
    if order == "grouped":
        yield from frames
        return
    rng, ordered_ids = np.random.default_rng([seed, 2]), np.empty(0, np.int64)
    for frame in frames:
        if order == "shuffled" or not len(ordered_ids):
            ordered_ids = rng.permutation(frame.ids)
        else:
            new_ids = frame.ids[~np.isin(frame.ids, ordered_ids)]
            ordered_ids = _LIST_UPDATES[order](
                ordered_ids, np.isin(ordered_ids, frame.ids), new_ids
            )
        rows = rows_of_ids(frame.ids, ordered_ids[ordered_ids != _FREE])
        yield with_parts(
            frame, boxes=frame.boxes[rows], ids=frame.ids[rows], layers=frame.layers[rows]
        )


def _stable(ordered_ids: Array, survives: Array, new_ids: Array) -> Array:
    """A new object takes the first free slot. Slots that stay free are left out of the frame."""
    slots, free = np.where(survives, ordered_ids, _FREE), np.flatnonzero(~survives)[: len(new_ids)]
    slots[free] = new_ids[: len(free)]
    return np.concatenate([slots, new_ids[len(free) :]])


def _append(ordered_ids: Array, survives: Array, new_ids: Array) -> Array:
    return np.concatenate([ordered_ids[survives], new_ids])


def _swap_with_last(ordered_ids: Array, survives: Array, new_ids: Array) -> Array:
    count = int(survives.sum())
    kept = ordered_ids[:count].copy()
    kept[~survives[:count]] = ordered_ids[count:][survives[count:]][::-1]
    return np.concatenate([kept, new_ids])


_LIST_UPDATES = {"stable": _stable, "append": _append, "swap-with-last": _swap_with_last}
