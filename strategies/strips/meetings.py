"""Phase 3: for each two parts whose layers collide, choose which is looked up in the other.

Small boxes are quickly looked up in large cells. But sometimes each part's boxes are long where the
other's cells are narrow, as with rods that lie across each other. Then the smaller part is sorted
once more, into a spare part whose cells suit both.
"""

import math

from ..kernel.jit import Array, inline, kernel, signed
from ..kernel.lanes import load_boxes, put
from ..kernel.vectors import WIDTH, greater, where
from .index import COPY, FULL, MOST_BUCKETS, VISIT_COST, Index, bucket_of, cells_in, grid_of
from .plan import Sample
from .sort import Scratch, fetch_boxes, fill_part

MOST_COST = 150  # in tests for each box of the two parts. Above this a spare part is tried
MOST_SAMPLED = 32  # vectors


@kernel
def arrange_meetings(
    boxes: Array, layers: Array, index: Index, parts: int, samples: Array, scratch: Scratch
) -> int:
    """Fill in each part's `asks`. Returns `parts`, or FULL. The spare ones come after those."""
    made, sample = parts, samples[0]
    for a in range(parts):
        for b in range(a):
            if not index.parts[a].partners & index.parts[b].layers:
                continue
            large, small = (a, b) if index.parts[a].boxes > index.parts[b].boxes else (b, a)
            least_cost, asking, asked = cost(index, small, large, sample), small, large
            if least_cost > VISIT_COST * index.parts[large].boxes:
                forward = cost(index, large, small, sample)
                if forward < least_cost:
                    least_cost, asking, asked = forward, large, small
            both = index.parts[a].boxes + index.parts[b].boxes
            if least_cost > MOST_COST * both and made < len(index.parts):
                left = make_spare(boxes, layers, index, small, made, sample, scratch)
                if left == FULL:
                    return FULL
                if not left and cost(index, large, made, sample) < least_cost:
                    asking, asked, made = large, made, made + 1
            part = index.parts[asking]
            part.asks[part.asks_count] = asked
            part.asks_count += 1
    return parts


@kernel
def cost(index: Index, asking: int, asked: int, sample: Sample) -> float:
    """Of a lookup, in tests, from a sample. `sample.spans` gets the mean cells touched, by axis."""
    askers, part = index.parts[asking], index.parts[asked]
    grid, start = grid_of(part), index.start[part.first_bucket :]
    held, slots = part.stop_slot - part.first_slot, askers.stop_slot - askers.first_slot
    vectors, total, counted = min(slots // (2 * WIDTH) + 1, MOST_SAMPLED), 0.0, 0
    spans, first = sample.cells[0], 3 * WIDTH  # by axis, and then the first bucket
    sample.spans[0] = sample.spans[1] = sample.spans[2] = 0
    for k in range(vectors):
        at = askers.first_slot + slots * k // vectors
        sides = load_boxes(index.slots.columns, at)
        x0, x1 = cells_in(part, grid, 0, sides)
        y0, y1 = cells_in(part, grid, 1, sides)
        z0, z1 = cells_in(part, grid, 2, sides)
        put(spans, 0, where((x0 <= x1) & (y0 <= y1) & (z0 <= z1), x1 - x0 + 1, 0))
        put(spans, WIDTH, greater(y1 - y0 + 1, 1))
        put(spans, 2 * WIDTH, greater(z1 - z0 + 1, 1))
        put(spans, first, bucket_of(grid, x0 - part.reach, y0, z0))
        for lane in range(min(WIDTH, askers.stop_slot - at)):
            counted += 1
            if spans[lane]:
                bucket, length = spans[first + lane], spans[lane] + part.reach
                run = signed(start[min(bucket + length, part.buckets)]) - signed(start[bucket])
                visits = (
                    1.0
                    * spans[WIDTH + lane]
                    * spans[2 * WIDTH + lane]
                    * (1 + length // (part.spacing + 1))
                )
                total += VISIT_COST + min(
                    visits * (VISIT_COST + max(run, length * held / part.buckets)), held
                )
                for axis in range(3):
                    sample.spans[axis] += spans[axis * WIDTH + lane] / (vectors * WIDTH)
    return askers.boxes * (total / counted + 4)


@inline
def make_spare(
    boxes: Array,
    layers: Array,
    index: Index,
    original: int,
    number: int,
    sample: Sample,
    scratch: Scratch,
) -> int:
    """Sort a part's boxes again, into cells `sample.spans` times as large. Returns as `fill_part`.

    The factors are powers of two, so each new cell is a block of old ones, and every box fits.
    """
    index.parts[number] = index.parts[original]
    part, slots, count = index.parts[number], index.slots, 0
    for axis in range(3):
        wanted = sample.spans[axis] / (1 if axis else MOST_BUCKETS / 4)
        part.per_cell[axis] /= 2.0 ** math.floor(math.log2(max(wanted, 1)) + 0.5)
    for slot in range(part.first_slot, part.stop_slot):
        scratch.waiting[count] = slots.rows[slot]
        count += slots.marks[slot] & COPY == 0
    left = fill_part(boxes, scratch.waiting[:count], index, number, scratch)
    if not left:
        fetch_boxes(boxes, layers, index, (number, number + 1), (signed(0), signed(1)))
    return left
