"""Contacts that begin and end: this frame's pairs of ids against the last frame's."""

import numpy as np

from ..kernel.jit import Array, inline, kernel, unsigned, unsigned32

EMPTY = -1


@inline
def mixed(a: int, b: int) -> int:
    """32 bits of hash. The factors are odd, and their bits have no pattern."""
    both = unsigned(a) * unsigned(0x9E3779B97F4A7C15) + unsigned(b)
    return (both ^ both >> unsigned(32)) * unsigned(0xD6E8FEB86659FD93) >> unsigned(32)


@kernel
def name_pairs(rows: Array, ids: Array, pairs: Array) -> None:
    for index in range(len(rows)):
        a, b = ids[unsigned32(rows[index, 0])], ids[unsigned32(rows[index, 1])]
        pairs[index, 0], pairs[index, 1] = min(a, b), max(a, b)


@kernel
def compare_pairs(
    pairs: Array,
    table: Array,
    old: Array,
    old_table: Array,
    began: Array,
    ended: Array,
    stays: Array,
) -> tuple[int, int]:
    """Fills `table`, an open-addressed hash table of places in `pairs`. Returns both counts."""
    new = gone = 0
    last, old_last = unsigned(len(table) - 1), unsigned(len(old_table) - 1)
    for index in range(len(pairs)):
        a, b = pairs[index, 0], pairs[index, 1]
        place = mixed(a, b) & last
        while table[place] != EMPTY:
            place = place + unsigned(1) & last
        table[place], place = index, mixed(a, b) & old_last
        was = old_table[place]
        while was != EMPTY and (old[was, 0] != a) | (old[was, 1] != b):
            place = place + unsigned(1) & old_last
            was = old_table[place]
        stays[was + 1] = True
        began[new, 0], began[new, 1], new = a, b, new + (was == EMPTY)
    for was in range(len(old)):
        ended[gone, 0], ended[gone, 1], gone = old[was, 0], old[was, 1], gone + (not stays[was + 1])
    return new, gone


class ContactLog:
    def __init__(self) -> None:
        self._pairs, self._table = np.empty((0, 2), np.int64), np.full(1, EMPTY, np.int32)

    def advance(self, rows: Array, ids: Array) -> tuple[Array, Array, Array]:
        """From pairs of rows to pairs of ids, the smaller first: all, begun, and ended.

        The first is kept for the next call, so it must not be changed.
        """
        old, pairs = self._pairs, np.empty((len(rows), 2), np.int64)
        name_pairs(rows, ids, pairs)
        table = np.full(4 << len(pairs).bit_length(), EMPTY, np.int32)
        began, ended, stays = np.empty_like(pairs), np.empty_like(old), np.zeros(len(old) + 1, bool)
        new, gone = compare_pairs(pairs, table, old, self._table, began, ended, stays)
        self._pairs, self._table = pairs, table
        return pairs, began[:new], ended[:gone]
