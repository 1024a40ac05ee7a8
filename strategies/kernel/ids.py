"""Following objects from one frame to the next by their ids."""

import numpy as np

from .jit import Array, inline, kernel, signed, unsigned

NEW = -1


@kernel
def same_ids(before: Array, now: Array) -> bool:
    if len(before) != len(now):
        return False
    differences = 0
    for row in range(len(now)):
        differences |= before[row] ^ now[row]
    return differences == 0


def id_table(ids: Array) -> Array:
    """An open-addressed hash table of rows, at most half full, for `row_of_id`."""
    table = np.full(2 << len(ids).bit_length(), NEW, np.int32)
    _fill(table, ids)
    return table


@inline
def _place(table: Array, ids: Array, wanted: int) -> int:
    """Where the table holds the row of an id, or would."""
    mixed = unsigned(wanted) * unsigned(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
    place = signed((mixed >> unsigned(32)) * unsigned(len(table)) >> unsigned(32))
    while table[place] != NEW and ids[table[place]] != wanted:
        place = (place + 1) & (len(table) - 1)
    return place


@inline
def row_of_id(table: Array, ids: Array, wanted: int) -> int:
    return table[_place(table, ids, wanted)]


@kernel
def _fill(table: Array, ids: Array) -> None:
    for row in range(len(ids)):
        table[_place(table, ids, ids[row])] = row


def previous_rows(before: Array, now: Array) -> Array:
    """For each id of `now`, its row in `before`, or NEW."""
    rows = np.empty(len(now), np.int32)
    moved = _match_in_place(before, now, rows)
    size = 2 << (moved + max(len(before) - len(now), 0)).bit_length()
    _match_by_hash(before, now, rows, np.full(size, NEW, np.int32))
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


@kernel
def _match_by_hash(before: Array, now: Array, rows: Array, table: Array) -> None:
    for row in range(len(before)):
        if row >= len(now) or rows[row] == NEW:
            table[_place(table, before, before[row])] = row
    for row in range(len(now)):
        if rows[row] == NEW:
            rows[row] = row_of_id(table, before, now[row])
