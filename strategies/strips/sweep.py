"""Phase 4: find the pairs within a part.

A box is tested against the slots after it, up to the end of the last bucket that it reaches. Two
boxes may share several strips. They count in the first, where one of them is not a copy.
"""

from ...core.limits import MAX_PAIRS
from ..kernel.jit import inline, signed, unsigned
from ..kernel.lanes import load, load_boxes, meeting
from ..kernel.slots import FOUND, TESTS, Sink, Slots, note_tests
from ..kernel.vectors import WIDTH, first_bits, lane_numbers, where
from .index import LAST_BUCKET, Index, Part, Share, slots_in_share
from .runs import BLOCK, Lists, Tested, report_notes, run_round, sort_out


@inline
def sweep(index: Index, part: Part, share: Share, lists: Lists, sink: Sink) -> None:
    slots, ends = index.slots, index.start[part.first_bucket + 1 :]
    first, stop = slots_in_share(part, share)
    for block in range(first, stop, BLOCK):
        runs, tests = min(BLOCK, stop - block), 0
        for run in range(runs):
            end = signed(ends[unsigned(slots.marks[unsigned(block + run)] & LAST_BUCKET)])
            lists.stop[unsigned(run)], tests = end, tests + end
            note_tests(slots, block + run + 1, end, slots.rows[block + run], sink)
        tests -= runs * block + runs * (runs + 1) // 2  # each run begins after its own slot
        sink.tally[TESTS] += tests
        noted, runs = first_round(
            slots, block, lists, runs, min(3 * tests // (2 * runs) + 1, WIDTH)
        )
        report_notes(slots, slots, lists, noted, 0, sink)
        while runs and sink.tally[FOUND] <= MAX_PAIRS:
            noted, runs = run_round(slots, slots, lists, runs, False)
            report_notes(slots, slots, lists, noted, 0, sink)


@inline
def first_round(slots: Slots, block: int, lists: Lists, runs: int, steps: int) -> tuple[int, int]:
    """As `run_round`, but most runs are short, and this tests only the first `steps` slots of each.

    In step k, sixteen slots in a row are each tested against the one that is k places further on.
    """
    noted = kept = 0
    for at in range(0, runs, WIDTH):
        own, hits = load_boxes(slots.columns, block + at), lane_numbers() * 0
        for step in range(steps):
            others = load_boxes(slots.columns, block + at + 1 + step)
            hits = where(meeting(others, own), hits | 1 << step, hits)
        asker = lane_numbers() + (block + at)
        tested = Tested(asker, asker + 1, load(lists.stop, at), hits, first_bits(runs - at))
        noted, kept = sort_out(tested, steps, lists, noted, kept, at, False)
    return noted, kept
