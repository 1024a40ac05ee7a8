"""The kernels of `strips`. The file of that name explains the method.

Here x means the axis of the sweep, whichever axis of the frame that is, and y and z the others.

Each step is a pass of its own over data that fits in the cache. A short loop without branches runs
several times faster than one that does everything for one box, and where a branch would be a coin
toss, the loop writes a note every time and moves on to a new note only if it is needed. Indices are
unsigned, which spares Numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core.branchless import only_if
from ...core.limits import MAX_PAIRS
from ..kernel.jit import Array, inline, kernel, signed, unsigned
from ..kernel.slots import (
    FOUND,
    TESTS,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    note_tests,
    report,
    scan_if,
    store,
)
from ..kernel.vectors import (
    LANES,
    copy_box,
    flattened,
    lowest_bit,
    overlap_bits,
    prefetch,
    stream_four,
)
from .threads import Part

BUCKETS_AT, SLOTS_AT, HELD, MASK, REACH, WRAPS = range(6)  # the columns of Sorted.strips
FULL = -1
FARTHEST = 2.0**29  # cells from the origin. All beyond is one cell
NOTES = 1024
LOW = (1 << 32) - 1
Ruler = tuple[Any, Any, Any]  # where cell 0 begins, one over a cell's width, and FARTHEST


class Plan(NamedTuple):
    rulers: Array  # for x, y and z, in the boxes' own precision
    axes: Array  # the frame's axis that serves as x, as y and as z
    strips: Array  # how many there are across x (1), y and z: powers of two, where numbers wrap


class Dealt(NamedTuple):
    """Copies of the boxes, by block of rows and within a block by strip."""

    boxes: Array
    rows: Array
    start: Array  # [block, strip], and for each block one more entry, where it ends


class Sorted(NamedTuple):
    """Strips whose boxes are in order of bucket."""

    strips: Array  # REACH is the most buckets that a box spans, or -1 if it is not sorted yet
    start: Array  # the first slot of each bucket


@inline
def ruler_of(plan: Plan, place: int) -> Ruler:
    return plan.rulers[place, 0], plan.rulers[place, 1], plan.rulers[place, 2]


@inline
def cell(coordinate: float, ruler: Ruler) -> Any:
    """All that the method needs of this is that it never decreases, so rounding does no harm."""
    origin, per_cell, farthest = ruler
    scaled = (type(origin)(coordinate) - origin) * per_cell
    scaled = scaled if scaled < farthest else farthest
    return np.int32(np.floor(scaled if scaled > -farthest else -farthest))


@inline
def strip_span(boxes: Array, row: int, plan: Plan, place: int, dims: int) -> tuple[int, int]:
    """The first strip that a box touches on an axis, and the last, going once round at most."""
    if place >= dims:
        return 0, 0
    axis, ruler = plan.axes[place], ruler_of(plan, place)
    first, last = cell(boxes[row, axis], ruler), cell(boxes[row, dims + axis], ruler)
    return first, min(last, first + plan.strips[place] - 1)


@inline
def strip_at(plan: Plan, y: int, z: int) -> int:
    return (z & plan.strips[2] - 1) * plan.strips[1] + (y & plan.strips[1] - 1)


@inline
def list_copies(boxes: Array, like: Slots, plan: Plan, scratch: Array) -> int:
    """List a strip and a row for each copy to be made. Returns how many, or FULL."""
    strips, rows, crossing = scratch[0], scratch[1], scratch[2]
    flat, dims = flattened(boxes), len(like.columns) // 2
    for row in range(len(boxes)):
        strips[row], rows[row], crossing[row] = 0, row, 0
    for place in range(dims - 1, 0, -1):
        if plan.strips[place] == 1:
            continue
        lows, highs = flat[plan.axes[place] :], flat[dims + plan.axes[place] :]
        ruler, across = ruler_of(plan, place), np.int32(plan.strips[place])
        for row in range(len(boxes)):
            first = cell(lows[unsigned(2 * dims * row)], ruler)
            strips[row] = strips[row] * across + (first & across - 1)
            crossing[row] |= first != cell(highs[unsigned(2 * dims * row)], ruler)
    crossers, count = unsigned(0), len(boxes)
    for row in range(len(boxes)):
        crosses = unsigned(crossing[row])
        crossing[crossers] = row
        crossers += crosses
    for row in crossing[:crossers]:
        (y0, y1), (z0, z1) = (
            strip_span(boxes, row, plan, 1, dims),
            strip_span(boxes, row, plan, 2, dims),
        )
        if count + (y1 - y0 + 1) * (z1 - z0 + 1) > len(rows):
            return FULL
        y, z = y0, z0
        while y < y1 or z < z1:  # each strip after the first
            y, z = (y + 1, z) if y < y1 else (y0, z + 1)
            strips[count], rows[count] = strip_at(plan, y, z), row
            count += 1
    return count


@kernel
def deal(boxes: Array, like: Slots, plan: Plan, dealt: Dealt, scratch: tuple, part: Part) -> int:
    """Deal one part of the blocks into its part of the space. Returns the copies, or FULL.

    Scattered writes wait for memory, so the next block is fetched meanwhile. Or, if there is a
    stage, each block is dealt there and then streamed out, and what it replaces is never read.
    """
    (lists, stage_boxes, stage_rows), (low, high, whole) = scratch, part
    blocks, n, width, staged = len(dealt.start), len(boxes), len(like.columns), len(stage_rows) > 0
    into_boxes, into_rows = (stage_boxes, stage_rows) if staged else (dealt.boxes, dealt.rows)
    made, filled = 0, in_fours(len(dealt.rows) * low // whole)
    for block in range(blocks * low // whole, blocks * high // whole):
        first, start = n * block // blocks, dealt.start[block]
        own = boxes[first : n * (block + 1) // blocks]
        count = list_copies(own, like, plan, lists)
        if count == FULL or filled + in_fours(count) > len(dealt.rows) * high // whole:
            return FULL
        strips, rows = lists[0, :count], lists[1, :count]
        count_into(start, strips, 0 if staged else filled)
        ahead = 0 if staged else filled + count
        for copy in range(count):
            row, at = rows[copy], next_place(start, strips[copy])
            copy_box(into_boxes, at, own, row, like.columns)
            into_rows[at] = first + row
            prefetch(flattened(own), width * (len(own) + copy))
            prefetch(flattened(into_boxes), width * (ahead + copy))
            prefetch(into_rows, ahead + copy)
        if staged:
            stream(flattened(dealt.boxes)[width * filled :], flattened(stage_boxes), width * count)
            stream(dealt.rows[filled:], stage_rows, count)
            for strip in range(len(start)):
                start[strip] += filled
        made, filled = made + count, filled + in_fours(count)
    return made


@inline
def in_fours(count: int) -> int:
    return count + 3 & ~3


@inline
def stream(target: Array, source: Array, count: int) -> None:
    for index in range(0, count, 4):
        stream_four(target, source, index)


@inline
def count_into(start: Array, keys: Array, end: int) -> None:
    """The first half of a counting sort: where the run of each key ends, if all begin at `end`."""
    for key in range(len(start)):
        start[key] = 0
    for index in range(len(keys)):
        start[keys[index]] += 1
    for key in range(len(start)):
        end += start[key]
        start[key] = end


@inline
def next_place(start: Array, key: int) -> Any:
    """The second half: each run is filled from its end, which leaves `start` right."""
    place = start[key] = np.uint32(start[key] - 1)
    return place


@kernel
def allot(dealt: Dealt, strips: Array, keep: bool) -> tuple[int, int, int]:
    """Give each strip about a bucket for each box, and its own space if all are to be kept.

    Returns the buckets and the slots that this takes, and the boxes in the fullest strip.
    """
    buckets = slots = fullest = 0
    for strip in range(len(strips) - 1):
        strips[strip, HELD] = 0
    for block in range(len(dealt.start)):
        start = dealt.start[block]
        for strip in range(len(strips) - 1):
            strips[strip, HELD] += signed(start[strip + 1]) - signed(start[strip])
    for strip in range(len(strips) - 1):
        held, size = strips[strip, HELD], 1
        while 3 * size < 2 * held:
            size *= 2
        strips[strip, BUCKETS_AT], strips[strip, SLOTS_AT] = (
            only_if(keep, buckets),
            only_if(keep, slots),
        )
        strips[strip, MASK], strips[strip, REACH] = size - 1, -1
        buckets, slots, fullest = buckets + size + 1, slots + held, max(fullest, held)
    return (buckets, slots, fullest) if keep else (2 * fullest + 2, fullest, fullest)


@inline
def buckets_of(done: Sorted, strip: int) -> slice:
    first = done.strips[strip, BUCKETS_AT]
    return slice(first, first + done.strips[strip, MASK] + 2)


@inline
def sort_strip(
    dealt: Dealt, plan: Plan, strip: int, done: Sorted, slots: Slots, keys: Array
) -> None:
    """A counting sort by the bucket of xmin. Boxes within a bucket need no order."""
    start, mask, ruler = (
        done.start[buckets_of(done, strip)],
        np.int32(done.strips[strip, MASK]),
        ruler_of(plan, 0),
    )
    low, high, count = plan.axes[0], len(slots.columns) // 2 + plan.axes[0], 0
    for block in range(len(dealt.start)):
        boxes, own = (
            dealt.boxes[dealt.start[block, strip] : dealt.start[block, strip + 1]],
            keys[count:],
        )
        lows = flattened(boxes)[low:]
        for copy in range(len(boxes)):
            own[copy] = cell(lows[unsigned(len(slots.columns) * copy)], ruler) & mask
        count += len(boxes)
    count_into(start, keys[:count], done.strips[strip, SLOTS_AT])
    count = 0
    for block in range(len(dealt.start)):
        first, stop = dealt.start[block, strip], dealt.start[block, strip + 1]
        boxes, rows, own = dealt.boxes[first:stop], dealt.rows[first:stop], keys[count:]
        for copy in range(len(boxes)):
            store(slots, next_place(start, own[copy]), rows[copy], box_of_row(boxes, copy, slots))
            prefetch(flattened(boxes), len(slots.columns) * (len(boxes) + copy))  # the next strip
            prefetch(rows, len(boxes) + copy)
        count += len(boxes)
    lows, highs = (
        slots.columns[low][start[0] : start[-1]],
        slots.columns[high][start[0] : start[-1]],
    )
    reach = farthest = np.int32(0)
    for slot in range(len(lows)):  # for the sweep: the bucket of each box's end, before wrapping
        first, last = cell(lows[slot], ruler), cell(highs[slot], ruler)
        keys[slot] = end = np.int32((first & mask) + (last - first))
        reach, farthest = max(reach, np.int32(last - first)), max(farthest, end)
    done.strips[strip, REACH], done.strips[strip, WRAPS] = reach, farthest > mask


@inline
def cuts_of(plan: Plan, slots: Slots) -> tuple:
    """For y and for z: the slots' min corners, the ruler, and the number of strips."""
    y, z = plan.axes[1], plan.axes[len(slots.columns) // 2 - 1]
    along_y = slots.columns[y], ruler_of(plan, 1), plan.strips[1]
    return along_y, (slots.columns[z], ruler_of(plan, 2), plan.strips[2])


@inline
def in_its_strip(slots: Slots, slot: int, asking: tuple) -> bool:
    """Two boxes may share many strips. They count in the one where their overlap begins."""
    ((ys, along_y, across_y), (zs, along_z, across_z)), strip, y, z = asking
    found = cell(y if y > ys[slot] else ys[slot], along_y) & across_y - 1
    if len(slots.columns) == 6:
        found += (cell(z if z > zs[slot] else zs[slot], along_z) & across_z - 1) * across_y
    return found == strip


@inline
def asking_for(cuts: tuple, strip: int, slot: int) -> tuple:
    return cuts, strip, cuts[0][0][slot], cuts[1][0][slot]


@inline
def sweep_strip(
    plan: Plan, strip: int, done: Sorted, slots: Slots, ends: Array, notes: Array, sink: Sink
) -> None:
    """Test each box against the slots after it, up to the end of the bucket where it ends."""
    start, last = done.start[buckets_of(done, strip)], np.uint32(done.strips[strip, MASK])
    begin, stops, held = signed(start[0]), start[1:], done.strips[strip, HELD]
    cuts, length = cuts_of(plan, slots), 0
    for index in range(0, held, held // 8 + 1):  # a look at a few runs
        length += signed(stops[min(ends[index], last)]) - begin - index - 1
    reach = LANES if length < 8 * 4 else 2 * LANES
    for index in range(0, held, NOTES // 2):
        first, own = begin + index, ends[index : min(index + NOTES // 2, held)]
        if reach == LANES:
            noted, long = note_overlaps(slots, first, own, stops, notes, LANES, sink)
        else:
            noted, long = note_overlaps(slots, first, own, stops, notes, 2 * LANES, sink)
        report_noted(cuts, strip, slots, notes[:noted], sink)
        for slot in notes[NOTES // 2 : long]:
            stop, box = signed(stops[min(ends[slot - begin], last)]), box_in_slot(slots, slot)
            asking = asking_for(cuts, strip, slot)
            scan_if(
                slots, slot + 1 + reach, stop, slots.rows[slot], box, sink, in_its_strip, asking
            )
    for index in range(held if done.strips[strip, WRAPS] else 0):
        if ends[index] > last:
            slot = begin + index
            stop = min(signed(stops[min(signed(ends[index]) - last - 1, last)]), slot)
            asking = asking_for(cuts, strip, slot), stops, ends, begin, slot
            box = box_in_slot(slots, slot)
            scan_if(slots, begin, stop, slots.rows[slot], box, sink, met_only_round_the_end, asking)


@inline
def note_overlaps(
    slots: Slots, first: int, ends: Array, stops: Array, notes: Array, reach: int, sink: Sink
) -> tuple[int, int]:
    """The innermost loop: each box against the next `reach` slots, with no branch at all.

    The first half of `notes` gets a slot and a bit for each overlap; the second half gets the slots
    whose runs are longer. Returns where each list ends.
    """
    last, noted, long, tests = np.uint32(len(stops) - 1), unsigned(0), unsigned(NOTES // 2), 0
    for index in range(len(ends)):
        slot = first + index
        box, run = (
            box_in_slot(slots, unsigned(slot)),
            signed(stops[min(ends[index], last)]) - slot - 1,
        )
        hits, tested = overlap_bits(slots.columns, slot + 1, box), min(run, reach)
        if reach > LANES:
            hits |= overlap_bits(slots.columns, slot + 1 + LANES, box) << LANES
        hits &= (1 << tested) - 1
        note_tests(slots, slot + 1, slot + 1 + tested, slots.rows[slot], sink)
        notes[noted], notes[long] = slot << 32 | hits, slot
        noted, long, tests = (
            noted + unsigned(hits != 0),
            long + unsigned(run > reach),
            tests + tested,
        )
    sink.tally[TESTS] += tests
    return signed(noted), signed(long)


@inline
def met_only_round_the_end(slots: Slots, other: int, asking: tuple) -> bool:
    """A box that reaches past the last bucket goes on at the first, whose boxes look ahead too."""
    place, stops, ends, begin, slot = asking
    met_already = slot < stops[min(ends[other - begin], len(stops) - 1)]
    return not met_already and in_its_strip(slots, other, place)


@inline
def report_noted(cuts: tuple, strip: int, slots: Slots, notes: Array, sink: Sink) -> None:
    found, index = sink.tally[FOUND], 0
    plain = len(sink.asking_layers) == 0 and found + 2 * LANES * len(notes) < len(sink.pairs)
    count, pairs = only_if(found <= MAX_PAIRS, len(notes)), flattened(sink.pairs)
    while index < count:
        note = notes[unsigned(index)]
        slot, other = unsigned(note >> 32), unsigned((note >> 32) + 1 + lowest_bit(note))
        notes[unsigned(index)] = note = note & note - 1
        index += note & LOW == 0
        counts = in_its_strip(slots, other, asking_for(cuts, strip, slot))
        a, b = slots.rows[slot], slots.rows[other]
        if plain:  # with no layers to filter, and room for all, there need be no branch
            pairs[unsigned(2 * found)], pairs[unsigned(2 * found + 1)] = min(a, b), max(a, b)
            found += counts
        elif counts:
            report(sink, a, b)
    if plain:
        sink.tally[FOUND] = found


@kernel
def find_pairs(
    dealt: Dealt, plan: Plan, done: Sorted, slots: Slots, scratch: tuple, part: Part, sink: Sink
) -> None:
    """Each strip is swept as soon as it is sorted, while it is in the cache."""
    keys, notes = scratch
    (low, high, whole), total, before = part, 0, 0
    for strip in range(len(done.strips) - 1):
        total += done.strips[strip, HELD]
    for strip in range(len(done.strips) - 1):  # a part is a share of the boxes, not of the strips
        mine = low * total <= before * whole < high * total
        before += done.strips[strip, HELD]
        if mine and done.strips[strip, HELD] and sink.tally[FOUND] <= MAX_PAIRS:
            sort_strip(dealt, plan, strip, done, slots, keys)
            sweep_strip(plan, strip, done, slots, keys, notes, sink)


@kernel
def find_hits(
    dealt: Dealt, plan: Plan, done: Sorted, slots: Slots, scratch: tuple, probes: Array, sink: Sink
) -> None:
    """A strip is sorted when a probe first reaches it.

    Probes come in any order, so most of their time goes on waiting for memory. Their runs of slots
    are listed first and tested afterwards, which lets the processor wait for many at once.
    """
    dims, axis, ruler = len(slots.columns) // 2, plan.axes[0], ruler_of(plan, 0)
    keys, notes = scratch
    listed = 0
    for probe in range(len(probes)):
        x0, x1 = cell(probes[probe, axis], ruler), cell(probes[probe, dims + axis], ruler)
        y0, y1 = strip_span(probes, probe, plan, 1, dims)
        z0, z1 = strip_span(probes, probe, plan, 2, dims)
        y, z, first, left = y0, z0, 0, 0
        while z <= z1:
            strip = unsigned(strip_at(plan, y, z))
            if done.strips[strip, REACH] < 0:
                sort_strip(dealt, plan, signed(strip), done, slots, keys)
            at, mask = done.strips[strip, BUCKETS_AT], done.strips[strip, MASK]
            if left == 0:
                first = x0 - done.strips[strip, REACH]
                first, left = first & mask, min(x1 - first, mask) + 1
            last = min(first + left, mask + 1)
            begin, end = done.start[unsigned(at + first)], done.start[unsigned(at + last)]
            notes[listed], notes[listed + 1] = (
                probe << 32 | signed(strip),
                signed(begin) << 32 | signed(end),
            )
            listed += 2
            if listed == NOTES:
                test_listed(plan, slots, probes, notes, listed, sink)
                listed = 0
            first, left = 0, left - (last - first)  # some is left if it reaches round the end
            if left == 0:
                y, z = (y + 1, z) if y < y1 else (y0, z + 1)
    test_listed(plan, slots, probes, notes, listed, sink)


@inline
def test_listed(
    plan: Plan, slots: Slots, probes: Array, notes: Array, listed: int, sink: Sink
) -> None:
    """Short runs that meet nothing are struck off without a branch. The rest are scanned."""
    kept = 0
    for index in range(0, listed, 2):
        asker, run = notes[index], notes[index + 1]
        box, begin, end = box_of_row(probes, unsigned(asker >> 32), slots), run >> 32, run & LOW
        hits = overlap_bits(slots.columns, begin, box)
        hits |= overlap_bits(slots.columns, max(end - LANES, begin), box)
        doubtful = (hits != 0) | (end - begin > 2 * LANES) | (sink.watch is not None)
        sink.tally[TESTS] += 0 if doubtful else end - begin
        notes[kept], notes[kept + 1] = asker, run
        kept += 2 * doubtful
    for index in range(0, kept, 2):
        probe, run = notes[index] >> 32, notes[index + 1]
        box = box_of_row(probes, probe, slots)
        y, z = probes[probe, plan.axes[1]], probes[probe, plan.axes[len(box) // 2 - 1]]
        asking = cuts_of(plan, slots), notes[index] & LOW, y, z
        scan_if(slots, run >> 32, run & LOW, probe, box, sink, in_its_strip, asking)
