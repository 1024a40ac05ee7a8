"""Following objects from one frame to the next by their ids."""

import numpy as np

from .jit import Array, inline, kernel

NEW = -1


@kernel
def same_ids(before: Array, now: Array) -> bool:
    if len(before) != len(now):
        return False
    differences = 0
    for row in range(len(now)):
        differences |= before[row] ^ now[row]
    return differences == 0


def previous_rows(before: Array, now: Array) -> Array:
    """For each id of `now`, its row in `before`, or NEW."""
    rows = np.empty(len(now), np.int32)
    moved = _match_in_place(before, now, rows)
    bits = (2 * (moved + max(len(before) - len(now), 0)) + 1).bit_length()
    _match_by_hash(before, now, rows, np.full(1 << bits, NEW, np.int32), 64 - bits)
    return rows


@kernel
def _match_in_place(before: Array, now: Array, rows: Array) -> int:
    """Most objects keep their row. Returns how many did not."""
    moved = 0
    for row in range(len(now)):
        kept = row < len(before) and before[row] == now[row]
        rows[row] = row if kept else NEW
        moved += not kept
    return moved


@inline
def _find(table: Array, shift: int, ids: Array, wanted: int) -> int:
    """The place in an open-addressed table that holds the row of an id, or would."""
    place = np.int64(np.uint64(wanted) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(shift))
    while table[place] != NEW and ids[table[place]] != wanted:
        place = (place + 1) & (len(table) - 1)
    return int(place)


@kernel
def _match_by_hash(before: Array, now: Array, rows: Array, table: Array, shift: int) -> None:
    for row in range(len(before)):
        if row >= len(now) or rows[row] == NEW:
            table[_find(table, shift, before, before[row])] = row
    for row in range(len(now)):
        if rows[row] == NEW:
            rows[row] = table[_find(table, shift, before, now[row])]
