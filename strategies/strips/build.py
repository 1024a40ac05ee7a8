"""Building the parts: grouping, planning and sorting, in order."""

from ..kernel.jit import Array, inline, kernel, signed
from ..kernel.lanes import load, packed, put
from ..kernel.vectors import WIDTH, bits_of, count_bits, lane_numbers
from .groups import count_wasted_by_large, group_layers
from .index import FULL, MOST_PARTS, Index, is_among
from .plan import Sample, plan
from .sort import Scratch, fetch_boxes, fill_part


@kernel
def build(
    boxes: Array,
    layers: Array,
    masks: Array,
    index: Index,
    samples: Array,
    scratch: Scratch,
    height: float,
    fetch: bool,
) -> int:
    """Returns the number of parts, or FULL. `layers` and `masks` are empty if all collide.

    Unless `fetch`, the boxes are left for the caller to fetch, who has threads for it.
    """
    like, everything = index.slots.columns, scratch.all_rows[: len(boxes)]
    groups, parts, sample = signed(1), signed(0), samples[0]
    sample.groups[0] = -1
    for attempt in range(2):
        if len(masks):
            groups = group_layers(boxes, everything, layers, masks, sample, like, attempt > 0)
        parts = fill_groups(boxes, layers, masks, index, groups, sample, scratch, height)
        if attempt or not len(masks) or parts <= groups:
            break
        if not count_wasted_by_large(boxes, everything, layers, masks, index, parts, sample):
            break
    if fetch and parts != FULL:
        fetch_boxes(boxes, layers, index, (signed(0), parts), (signed(0), signed(1)))
    return parts


@inline
def fill_groups(
    boxes: Array,
    layers: Array,
    masks: Array,
    index: Index,
    groups: int,
    sample: Sample,
    scratch: Scratch,
    height: float,
) -> int:
    like, everything, parts = index.slots.columns, scratch.all_rows[: len(boxes)], signed(0)
    for group in range(groups):
        own, rows = sample.groups[group], everything
        if groups > 1:
            rows = scratch.waiting[: rows_on(layers, own, len(boxes), scratch.waiting)]
        partners, hopeless = 0 if len(masks) else -1, False
        for layer in range(len(masks)):
            partners |= masks[layer] if own >> layer & 1 else 0
        while len(rows):  # each part takes the boxes that suit its cells, and leaves the rest
            part = index.parts[parts]
            plan(boxes, rows[: 0 if hopeless else len(rows)], part, sample, like, height)
            part.layers, part.partners, part.asks_count = own, partners, 0
            left = fill_part(boxes, rows, index, parts, scratch)
            if left == FULL:
                return FULL
            hopeless = left == len(rows) or parts + groups - group >= MOST_PARTS - 1
            parts, rows = parts + (left < len(rows)), scratch.waiting[:left]
    return parts


@inline
def rows_on(layers: Array, wanted: int, n: int, rows: Array) -> int:
    """List the rows whose layers are wanted, and return how many they are."""
    count = 0
    for at in range(0, n - n % WIDTH, WIDTH):
        chosen = bits_of(is_among(load(layers, at), wanted))
        put(rows, count, packed(lane_numbers() + at, chosen))
        count += count_bits(chosen)
    for row in range(n - n % WIDTH, n):
        rows[count], count = row, count + (wanted >> layers[row] & 1)
    return count
