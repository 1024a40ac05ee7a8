"""The ways in which game loops keep their list of objects. The objects are the same in each."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...core import Frame
from ...core.frame import Array, with_parts
from ...core.matching import rows_of_ids
from .schema import RowOrder

_FREE = np.iinfo(np.int64).min  # in place of an id


def in_row_order(frames: Iterable[Frame], order: RowOrder, seed: int) -> Iterator[Frame]:
    """All but `grouped` start with the groups mixed, as in a game that has run for a while."""
    if order == "grouped":
        yield from frames
        return
    rng, listed = np.random.default_rng([seed, 2]), np.empty(0, np.int64)
    for frame in frames:
        if order == "shuffled" or not len(listed):
            listed = rng.permutation(frame.ids)
        else:
            new = frame.ids[~np.isin(frame.ids, listed)]
            listed = _KEEPERS[order](listed, np.isin(listed, frame.ids), new)
        rows = rows_of_ids(frame.ids, listed[listed != _FREE])
        yield with_parts(
            frame, boxes=frame.boxes[rows], ids=frame.ids[rows], layers=frame.layers[rows]
        )


def _stable(listed: Array, stays: Array, new: Array) -> Array:
    """A new object takes the first free slot. Slots that stay free are left out of the frame."""
    slots, free = np.where(stays, listed, _FREE), np.flatnonzero(~stays)[: len(new)]
    slots[free] = new[: len(free)]
    return np.concatenate([slots, new[len(free) :]])


def _append(listed: Array, stays: Array, new: Array) -> Array:
    return np.concatenate([listed[stays], new])


def _swap_with_last(listed: Array, stays: Array, new: Array) -> Array:
    count = int(stays.sum())
    kept = listed[:count].copy()
    kept[~stays[:count]] = listed[count:][stays[count:]][::-1]
    return np.concatenate([kept, new])


_KEEPERS = {"stable": _stable, "append": _append, "swap-with-last": _swap_with_last}
