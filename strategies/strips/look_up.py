"""Phase 5: look boxes up in a part. They are probes, or the boxes of another part.

An asker *visits* each strip that it touches, and is tested against the run of buckets below it.
Visits are listed first and made afterwards, which lets the processor wait for many at once.
"""

from ...core.limits import MAX_PAIRS
from ..kernel.jit import Array, inline, kernel, signed, unsigned
from ..kernel.lanes import load, load_boxes, overlap, packed, put
from ..kernel.slots import (
    FOUND,
    TESTS,
    Box,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    note_tests,
    store,
)
from ..kernel.vectors import (
    WIDTH,
    Vector,
    bits_of,
    count_bits,
    first_bits,
    greater,
    lane_numbers,
    lesser,
    lowest_bit,
    where,
)
from .index import (
    COPY,
    COPY_X,
    LAYER_SHIFT,
    VISIT_COST,
    Grid,
    Index,
    Part,
    Share,
    bucket_of,
    cell,
    cells_in,
    grid_of,
    is_among,
    slots_in_share,
)
from .runs import BLOCK, Lists, report_notes, run_round
from .sweep import sweep


@kernel
def find_pairs(index: Index, parts: int, share: Share, lists: Array, sink: Sink) -> None:
    """Sweep each part, and look it up in those that it asks."""
    for a in range(parts):
        own = index.parts[a]
        if own.partners & own.layers:
            sweep(index, own, share, lists[0], sink)
        first, stop = slots_in_share(own, share)
        for k in range(own.asks_count):
            look_up(index.slots, first, stop, index, index.parts[own.asks[k]], lists[0], sink)


@kernel
def find_hits(
    index: Index, parts: int, probes: Array, askers: Slots, lists: Array, sink: Sink
) -> None:
    """The probes are put in the slots `askers` first."""
    for probe in range(len(probes)):
        store(askers, probe, probe, box_of_row(probes, probe, askers))
        askers.marks[probe] = (
            sink.asking_layers[probe] << LAYER_SHIFT if len(sink.asking_layers) else 0
        )
    for asked in range(parts):
        look_up(askers, signed(0), len(probes), index, index.parts[asked], lists[0], sink)


@kernel
def look_up(
    askers: Slots,
    first: int,
    stop: int,
    index: Index,
    part: Part,
    lists: Lists,
    sink: Sink,
) -> None:
    grid, listed, longest = grid_of(part), signed(0), part.spacing - 1
    most_visits = 2 + (part.stop_slot - part.first_slot) // VISIT_COST
    for at in range(first, stop, WIDTH):
        marks, sides = load(askers.marks, at), load_boxes(askers.columns, at)
        (x0, x1), (y0, y1), (z0, z1) = (
            cells_in(part, grid, 0, sides),
            cells_in(part, grid, 1, sides),
            cells_in(part, grid, 2, sides),
        )
        asks = (marks & COPY == 0) & (x0 <= x1) & (y0 <= y1) & (z0 <= z1)
        if len(sink.asking_layers):
            asks = asks & is_among(marks >> LAYER_SHIFT, part.partners)
        left, x0 = bits_of(asks) & first_bits(stop - at), x0 - part.reach
        vast = left & bits_of(
            (x1 - x0 >= part.buckets)
            | (
                lesser(y1 - y0, 1 << 14) * lesser(z1 - z0 + 1, 1 << 14) + (z1 - z0)
                > min(most_visits, 1 << 13)
            )
        )
        left &= ~vast
        if vast:
            listed = make_visits(askers, index, part, listed, lists, sink)
            scan_part(askers, at, vast, index.slots, part, lists, sink)
        x, y, z = x0, y0, z0
        while left:  # a run ends where the buckets wrap round, and before it reaches the next strip
            bucket = bucket_of(grid, x, y, z)
            length = lesser(lesser(x1 - x, longest), grid.last_bucket - bucket)
            put(lists.asker, listed, packed(lane_numbers() + at, left))
            put(lists.first, listed, packed(bucket, left))
            put(lists.length, listed, packed(length, left))
            put(lists.x, listed, packed(x, left))
            put(lists.y, listed, packed(y, left))
            put(lists.z, listed, packed(z, left))
            listed += count_bits(left)
            if listed >= BLOCK:
                listed = make_visits(askers, index, part, listed, lists, sink)
            x = x + length + 1
            x, y = where(x > x1, x0, x), where(x > x1, y + 1, y)
            y, z = where(y > y1, y0, y), where(y > y1, z + 1, z)
            left &= bits_of(z <= z1)
    make_visits(askers, index, part, listed, lists, sink)


@inline
def scan_part(
    askers: Slots, at: int, vast: int, slots: Slots, part: Part, lists: Lists, sink: Sink
) -> None:
    """For boxes so large that testing every slot is quicker than visiting their strips."""
    while vast and sink.tally[FOUND] <= MAX_PAIRS:
        asker, vast = at + lowest_bit(vast), vast & vast - 1
        box, noted = box_in_slot(askers, unsigned(asker)), 0
        for first in range(part.first_slot, part.stop_slot, WIDTH):
            hits = overlap(load_boxes(slots.columns, first), box) & first_bits(
                part.stop_slot - first
            )
            lists.noted_asker[noted], lists.noted_first[noted] = asker, first
            lists.noted_hits[noted], noted = hits, noted + (hits != 0)
            if noted == BLOCK or first + WIDTH >= part.stop_slot:
                report_notes(askers, slots, lists, noted, COPY, sink)
                noted = 0
        sink.tally[TESTS] += part.stop_slot - part.first_slot
        note_tests(slots, part.first_slot, part.stop_slot, askers.rows[asker], sink)


@kernel
def make_visits(
    askers: Slots, index: Index, part: Part, runs: int, lists: Lists, sink: Sink
) -> int:
    """`lists.first` has each one's first bucket. Returns the number that are left: none."""
    slots, start, grid = index.slots, index.start[part.first_bucket :], grid_of(part)
    for run in range(runs):
        bucket = unsigned(lists.first[run])
        lists.first[run], lists.stop[run] = (
            start[bucket],
            start[bucket + unsigned(lists.length[run] + 1)],
        )
        lists.visit[run] = run
        sink.tally[TESTS] += lists.stop[run] - lists.first[run]
        note_tests(slots, lists.first[run], lists.stop[run], askers.rows[lists.asker[run]], sink)
    while runs and sink.tally[FOUND] <= MAX_PAIRS:
        noted, runs = run_round(askers, slots, lists, runs, True)
        for note in range(noted):
            box = box_in_slot(askers, unsigned(lists.noted_asker[note]))
            others = load_boxes(slots.columns, lists.noted_first[note])
            lists.noted_hits[note] &= due(
                grid, box, others, lists, unsigned(lists.noted_visit[note])
            )
        report_notes(askers, slots, lists, noted, COPY_X, sink)
    return signed(0)


@inline
def due(grid: Grid, box: Box, others: tuple[Vector, ...], lists: Lists, visit: int) -> int:
    """A box counts in the visit to where it begins along x, and the overlap begins across."""
    x, dims = cell(grid, 0, others[0]) - lists.x[visit], len(box) // 2
    here = (x >= 0) & (x <= lists.length[visit])
    for axis in range(1, dims):
        begins = greater(others[axis], min(box[axis], box[dims + axis]))
        here = here & (
            cell(grid, axis, begins) == (lists.y[visit] if axis == 1 else lists.z[visit])
        )
    return bits_of(here)
