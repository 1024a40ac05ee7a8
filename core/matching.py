"""Following objects from one frame to the next by their ids."""

import numpy as np

from .frame import Array
from .native import rows_of_ids

__all__ = ["NEW", "matching_rows", "previous_values", "rows_of_ids"]

NEW = -1  # This is the row of an id that the earlier frame does not have.


def matching_rows(before: Array, now: Array) -> tuple[Array, Array]:
    """Of the ids that both frames have: their rows in the earlier frame, and in the later."""
    rows = rows_of_ids(before, now)
    (stayed,) = np.nonzero(rows != NEW)
    return rows[stayed], stayed


def previous_values(values: Array, before: Array, now: Array, for_new: Array) -> Array:
    """For each id of `now`, its row of the earlier frame's `values`, or else of `for_new`."""
    old, own = matching_rows(before, now)
    result = for_new.copy()
    result[own] = values[old]
    return result
