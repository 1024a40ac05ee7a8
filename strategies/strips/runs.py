"""Testing boxes against runs of slots, which is the inner loop of every search.

A run is seldom longer than sixteen slots, which is one vector test. Whether it is longer, and
whether the test finds anything, are coin tosses, so nothing branches on them. The runs are listed,
and each *round* tests the first sixteen slots of them all. It keeps a *note* of each test that
found something, and the rest of each run for the next round. The notes then become pairs.
"""

from typing import Any, NamedTuple

import numpy as np

from ..kernel.jit import Array, inline, unsigned, unsigned32
from ..kernel.lanes import load, load_boxes, overlap, packed, put, put_pairs
from ..kernel.slots import FOUND, PROBING, Sink, Slots, box_in_slot
from ..kernel.vectors import (
    WIDTH,
    Vector,
    bits_of,
    count_bits,
    first_bits,
    greater,
    lane_numbers,
    lesser,
)
from .index import COPY, LAYER_SHIFT, is_among

BLOCK = 256  # runs that are listed before they are tested
_LIST = BLOCK + 2 * WIDTH
_RUN = ("asker", "first", "stop", "hits", "visit")  # the asker is a slot too
_NOTE = ("noted_asker", "noted_first", "noted_hits", "noted_visit")
_VISIT = ("x", "y", "z", "length")  # see look_up.py
_LISTS = np.dtype(
    [(name, "i4", _LIST) for name in (*_RUN, *_NOTE, *_VISIT)]
    + [(name, "i4", WIDTH * _LIST) for name in ("own", "other")]
)
Lists = Any  # a record of that type


class Tested(NamedTuple):
    """Sixteen runs, after a test."""

    asker: Vector
    first: Vector
    stop: Vector
    hits: Vector  # a bit for each slot, from the first
    real: int  # a bit for each lane that holds a run


def make_lists() -> Array:
    """In an array of one, which Numba takes in far quicker than a bare record."""
    return np.zeros(1, _LISTS)


@inline
def run_round(
    askers: Slots, slots: Slots, lists: Lists, runs: int, visiting: bool
) -> tuple[int, int]:
    """Returns how many notes it made, and how many runs go on."""
    for run in range(runs):
        box = box_in_slot(askers, unsigned32(lists.asker[unsigned(run)]))
        boxes = load_boxes(slots.columns, unsigned32(lists.first[unsigned(run)]))
        lists.hits[unsigned(run)] = overlap(boxes, box)
    noted = kept = 0
    for at in range(0, runs, WIDTH):
        asker, first, stop = load(lists.asker, at), load(lists.first, at), load(lists.stop, at)
        tested = Tested(asker, first, stop, load(lists.hits, at), first_bits(runs - at))
        noted, kept = sort_out(tested, WIDTH, lists, noted, kept, at, visiting)
    return noted, kept


@inline
def sort_out(
    runs: Tested, length: int, lists: Lists, noted: int, kept: int, at: int, visiting: bool
) -> tuple[int, int]:
    """Add to the notes, and to the runs that go on after `length` slots. Returns both counts."""
    hits = runs.hits & (1 << lesser(runs.stop - runs.first, WIDTH)) - 1
    found = bits_of(hits != 0) & runs.real
    long = bits_of(runs.stop - runs.first > length) & runs.real
    put(lists.noted_asker, noted, packed(runs.asker, found))
    put(lists.noted_first, noted, packed(runs.first, found))
    put(lists.noted_hits, noted, packed(hits, found))
    put(lists.asker, kept, packed(runs.asker, long))
    put(lists.first, kept, packed(runs.first + length, long))
    put(lists.stop, kept, packed(runs.stop, long))
    if visiting:
        visit = load(lists.visit, at)
        put(lists.noted_visit, noted, packed(visit, found))
        put(lists.visit, kept, packed(visit, long))
    return noted + count_bits(found), kept + count_bits(long)


@inline
def report_notes(
    askers: Slots, slots: Slots, lists: Lists, noted: int, unless: int, sink: Sink
) -> None:
    """A slot is left out if its mark shares a bit with `unless` or with the asker's as a copy."""
    if len(sink.asking_layers):
        for note in range(noted):
            partners = sink.masks[
                askers.marks[unsigned32(lists.noted_asker[note])] >> LAYER_SHIFT & 63
            ]
            layers = load(slots.marks, lists.noted_first[note]) >> LAYER_SHIFT
            lists.noted_hits[note] &= bits_of(is_among(layers, partners))
    count = 0
    for note in range(noted):
        asker, first = unsigned32(lists.noted_asker[note]), unsigned32(lists.noted_first[note])
        counted = load(slots.marks, first) & (askers.marks[asker] & COPY | unless) == 0
        hits = unsigned32(lists.noted_hits[note]) & bits_of(counted)
        put(lists.own, count, lane_numbers() * 0 + askers.rows[asker])
        put(lists.other, count, packed(load(slots.rows, first), hits))
        count += count_bits(hits)
    found = sink.tally[FOUND]
    for at in range(0, count if found + count + WIDTH <= len(sink.pairs) else 0, WIDTH):
        own, other = load(lists.own, at), load(lists.other, at)
        if sink.mode != PROBING:
            own, other = lesser(own, other), greater(own, other)
        put_pairs(sink.pairs, found + at, own, other)
    sink.tally[FOUND] = found + count
