"""Phase 2: sort a part's boxes into slots, by bucket.

Each step is a pass of its own. A short loop without branches runs several times faster than one
that does everything for one box. Only row numbers are sorted: the boxes are fetched afterwards.
"""

from typing import NamedTuple

import numpy as np

from ..kernel.jit import Array, inline, kernel, unsigned, unsigned32
from ..kernel.lanes import gather_boxes, load, packed, prefetch, put
from ..kernel.vectors import (
    WIDTH,
    Vector,
    bits_of,
    count_bits,
    first_bits,
    greater,
    greatest,
    lane_numbers,
    least,
    lesser,
    where,
)
from .index import (
    COPY_X,
    COPY_Y,
    COPY_Z,
    FARTHEST,
    FULL,
    LAYER_SHIFT,
    MOST_BUCKETS,
    MOST_STRIPS,
    Grid,
    Index,
    Part,
    Share,
    bucket_of,
    cell_range,
    grid_of,
    slots_in_share,
)

# An entry holds a row, and above it which of its box's strips it is for, and whether it is the rest
# of one that has wrapped round.
STRIP_Y, STRIP_Z, WRAPPED = 24, 26, 28  # shifts
ROW_BITS = (1 << STRIP_Y) - 1
ROOM = 2 * MOST_STRIPS**2 * WIDTH + WIDTH  # for all the entries that sixteen boxes can make
CACHED_BOXES = 20_000  # so many stay near the processor. With more, fetching one waits on memory
FETCH_AHEAD = 3 * WIDTH  # slots


class Scratch(NamedTuple):
    buckets: Array  # this and the next have an item for each slot of a part, not yet sorted
    entries: Array
    all_rows: Array  # 0, 1, 2, ...
    waiting: Array  # rows that have no part yet


def make_scratch(n: int, slots: int) -> Scratch:
    buckets, entries = np.empty((2, slots), np.int32)
    return Scratch(
        buckets, entries, np.arange(n, dtype=np.int32), np.empty(n + 2 * WIDTH, np.int32)
    )


@kernel
def fill_part(boxes: Array, rows: Array, index: Index, number: int, scratch: Scratch) -> int:
    """Sort the rows that suit its cells into a planned part. Returns how many wait, or FULL."""
    part = index.parts[number]
    part.first_slot = part.first_bucket = 0
    if number:
        before = index.parts[number - 1]
        part.first_slot = -(-before.stop_slot // WIDTH) * WIDTH
        part.first_bucket = before.first_bucket + before.buckets + 1
    entries, left = list_entries(boxes, rows, part, scratch, index.slots.columns)
    if entries == FULL or part.first_slot + entries + WIDTH > len(index.slots.rows):
        return FULL
    if part.first_bucket + part.buckets >= len(index.start):
        return FULL
    sort_entries(entries, part, scratch, index)
    part.boxes = len(rows) - left
    return left


@inline
def list_entries(
    boxes: Array, rows: Array, part: Part, scratch: Scratch, like: tuple
) -> tuple[int, int]:
    """List a bucket and an entry for each slot. Returns how many, and how many rows wait.

    A box may reach half as far along x as the strips are spaced. So no box meets a copy that has
    come into its buckets from a strip near its own, which would report their pair twice.
    """
    grid, most_reach = grid_of(part), min(MOST_BUCKETS - 1, (part.spacing - 1) // 2)
    entries = waiting = 0
    zeros = lane_numbers() * 0
    low_x = low_y = low_z = zeros + FARTHEST
    high_x = high_y = high_z = zeros - FARTHEST
    reach = zeros
    for at in range(0, len(rows), WIDTH):
        if entries + ROOM > len(scratch.entries):
            return FULL, 0
        if at + WIDTH > len(rows):  # the last few, with the last of all over again
            for lane in range(WIDTH):
                scratch.entries[entries + lane] = rows[min(at + lane, len(rows) - 1)]
        source = rows[at:] if at + WIDTH <= len(rows) else scratch.entries[entries:]
        own, sides, listed = (
            load(source, 0),
            gather_boxes(boxes, source, 0, like),
            first_bits(len(rows) - at),
        )
        (x0, x1), (y0, y1), (z0, z1) = (
            cell_range(grid, 0, sides),
            cell_range(grid, 1, sides),
            cell_range(grid, 2, sides),
        )
        across = greater(y1 - y0, z1 - z0)
        near = (lesser(x0, lesser(y0, z0)) > -FARTHEST) & (greater(x1, greater(y1, z1)) < FARTHEST)
        suits = (x1 - x0 <= most_reach) & (across < MOST_STRIPS) & near
        taken = bits_of(suits) & listed
        if taken != listed:
            for lane in range(WIDTH):  # one by one, since `rows` may be this very list
                if (listed & ~taken) >> lane & 1:
                    scratch.waiting[waiting], waiting = source[lane], waiting + 1
        low_x, high_x = (
            lesser(low_x, where(suits, x0, low_x)),
            greater(high_x, where(suits, x1, high_x)),
        )
        low_y, high_y = (
            lesser(low_y, where(suits, y0, low_y)),
            greater(high_y, where(suits, y1, high_y)),
        )
        low_z, high_z = (
            lesser(low_z, where(suits, z0, low_z)),
            greater(high_z, where(suits, z1, high_z)),
        )
        reach = greater(reach, where(suits, x1 - x0, 0))
        first, length = bucket_of(grid, x0, y0, z0), x1 - x0
        if bits_of(across > 1) & taken:
            entries = append_strips(
                grid,
                scratch,
                entries,
                own,
                first,
                length,
                y1 - y0,
                z1 - z0,
                taken,
                MOST_STRIPS,
                like,
            )
        else:  # the usual case, whose loops are unrolled
            entries = append_strips(
                grid, scratch, entries, own, first, length, y1 - y0, z1 - z0, taken, 2, like
            )
    part.low[0], part.low[1], part.low[2] = least(low_x), least(low_y), least(low_z)
    part.high[0], part.high[1], part.high[2] = greatest(high_x), greatest(high_y), greatest(high_z)
    part.reach = greatest(reach)
    return entries, waiting


@inline
def append_strips(
    grid: Grid,
    scratch: Scratch,
    count: int,
    rows: Vector,
    first: Vector,
    length: Vector,
    across_y: Vector,
    across_z: Vector,
    taken: int,
    strips: int,
    like: tuple,
) -> int:
    """Append an entry for each strip that each taken box touches. Returns the new count."""
    for z in range(strips if len(like) == 6 else 1):
        for y in range(strips):
            chosen = taken & bits_of((across_y >= y) & (across_z >= z)) if y or z else taken
            bucket = (first + (y * grid.stride_y + z * grid.stride_z)) & grid.last_bucket
            entries = rows | (y << STRIP_Y | z << STRIP_Z)
            count = append(scratch, count, chosen, bucket, entries)
            wrapping = chosen & bits_of(bucket + length > grid.last_bucket)
            if wrapping:
                count = append(scratch, count, wrapping, bucket * 0, entries | 1 << WRAPPED)
    return count


@inline
def append(scratch: Scratch, count: int, chosen: int, buckets: Vector, entries: Vector) -> int:
    put(scratch.buckets, count, packed(buckets, chosen))
    put(scratch.entries, count, packed(entries, chosen))
    return count + count_bits(chosen)


@inline
def sort_entries(count: int, part: Part, scratch: Scratch, index: Index) -> None:
    """A counting sort. The slots of one bucket need no order."""
    start, slots, end = (
        index.start[part.first_bucket :][: part.buckets + 1],
        index.slots,
        part.first_slot,
    )
    for bucket in range(len(start)):
        start[bucket] = 0
    for entry in range(count):
        start[unsigned(scratch.buckets[entry])] += 1
    for bucket in range(len(start)):  # each bucket's end...
        end += start[bucket]
        start[bucket] = end
    for entry in range(count):  # ...which filling it backwards turns into its start
        bucket = unsigned(scratch.buckets[entry])
        slot = start[bucket] = unsigned32(start[bucket] - 1)
        slots.rows[slot] = scratch.entries[entry]
    part.stop_slot = end
    put(slots.rows, end, lane_numbers() * 0)  # the last vector fetches these rows too


@kernel
def fetch_boxes(
    boxes: Array, layers: Array, index: Index, parts: tuple[int, int], share: Share
) -> None:
    """In a range of parts, turn the entry in each slot into a row, a box and a mark."""
    slots, far = index.slots, len(boxes) > CACHED_BOXES
    for number in range(parts[0], parts[1]):
        grid = grid_of(index.parts[number])
        first, stop = slots_in_share(index.parts[number], share)
        for at in range(first, stop, WIDTH):
            ahead = at + FETCH_AHEAD
            for slot in range(ahead, ahead + WIDTH if far and ahead + WIDTH <= stop else 0):
                prefetch(boxes, (slots.rows[unsigned(slot)] & ROW_BITS) * len(slots.columns))
            entries = load(slots.rows, at)
            put(slots.rows, at, entries & ROW_BITS)
            sides = gather_boxes(boxes, slots.rows, at, slots.columns)
            for side in range(len(sides)):
                put(slots.columns[side], at, sides[side])
            put(slots.marks, at, marks_of(grid, entries, sides))
            for slot in range(at, at + WIDTH if len(layers) else 0):
                layer = layers[unsigned(slots.rows[unsigned(slot)])]
                slots.marks[unsigned(slot)] |= layer << LAYER_SHIFT


@inline
def marks_of(grid: Grid, entries: Vector, boxes: tuple[Vector, ...]) -> Vector:
    y, z, wrapped = entries >> STRIP_Y & 3, entries >> STRIP_Z & 3, entries >> WRAPPED != 0
    x0, x1 = cell_range(grid, 0, boxes)
    first = bucket_of(
        grid, x0, cell_range(grid, 1, boxes)[0] + y, cell_range(grid, 2, boxes)[0] + z
    )
    last = first + (x1 - x0)
    marks = where(wrapped, last & grid.last_bucket | COPY_X, lesser(last, grid.last_bucket))
    return marks | where(y != 0, COPY_Y, 0) | where(z != 0, COPY_Z, 0)
