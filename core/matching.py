"""Following objects from one frame to the next by their ids."""

import numpy as np

from .frame import Array
from .native import rows_of_ids

__all__ = ["NEW", "matching_rows", "previous_values", "rows_of_ids"]

NEW = -1  # This is the row of an id that the earlier frame does not have.


def matching_rows(before: Array, now: Array) -> tuple[Array, Array]:
    """For the ids that both frames have, return their rows in the earlier and the later frame."""
    rows = rows_of_ids(before, now)
    (current_rows,) = np.nonzero(rows != NEW)
    return rows[current_rows], current_rows


def previous_values(values: Array, before: Array, now: Array, defaults: Array) -> Array:
    """Reorder the earlier frame's `values` to match the ids `now`. New ids get `defaults`."""
    previous_rows, current_rows = matching_rows(before, now)
    result = defaults.copy()
    result[current_rows] = values[previous_rows]
    return result
