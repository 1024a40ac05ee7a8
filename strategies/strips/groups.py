"""Phase 0: decide which layers to keep apart.

Layers that share a part are tested against each other, and the overlaps of those that do not
collide are thrown away. That is the quickest way until such overlaps are many, as in a pool of
parked objects or a cloud of bullets. Those layers get parts of their own, and a part whose layers
do not collide with each other is never swept.

The overlaps are counted in a sample. That can miss a few large boxes which lie over a whole crowd,
but sorting sets those apart. So they are counted afterwards, and the layers grouped again if need
be.
"""

from ..kernel.jit import Array, inline, kernel, only_if
from ..kernel.lanes import load
from ..kernel.vectors import WIDTH, bits_of, first_bits, lowest_bit
from .index import Index, Part, is_among
from .plan import FEW, Sample, draw, overlapping
from .sort import ROW_BITS

MOST_WASTED = 1.5  # overlaps for each box that may be found only to be thrown away
MOST_NOTED = 8  # of one sampled box's wasted overlaps. More would tell nothing new
MOST_WASTED_BY_LARGE = 6.0  # the same for large boxes, where it means sorting everything again
LARGE_SAMPLED = 32  # of each part
MAIN_SHARE = 0.7  # a layer this large is kept apart, if it does not collide with itself


@kernel
def group_layers(
    boxes: Array, rows: Array, layers: Array, masks: Array, sample: Sample, like: tuple, again: bool
) -> int:
    """Write a set of layers, as bits, for each group. Returns how many groups there are."""
    rest, made, wasted, groups = 0, 0, sample.wasted, sample.groups
    for row in range(len(rows)):
        rest |= 1 << layers[row]
    if len(rows) > FEW:
        if not again:
            count_wasted(layers, masks, sample, draw(boxes, rows, sample, like), len(rows), like)
        for _ in range(len(masks)):
            alike = worst_layers(masks, wasted, rest, MOST_WASTED * len(rows))
            if not alike:
                break
            groups[made], made, rest = alike, made + 1, rest & ~alike
    groups[made] = rest
    return made + (rest != 0)


@inline
def count_wasted(
    layers: Array, masks: Array, sample: Sample, count: int, n: int, like: tuple
) -> None:
    """`sample.wasted[a, b]` estimates the overlaps between two layers that do not collide."""
    own, wasted, weight = sample.cells[0], sample.wasted, (n / count) ** 2
    for a in range(len(masks)):
        for b in range(len(masks)):
            wasted[a, b] = 0
    for k in range(count):
        own[k] = layers[sample.rows[k]]
    for k in range(count):
        noted = 0
        for at in range(0, k, WIDTH):
            hits = overlapping(sample.columns, at, k, like) & first_bits(k - at)
            if hits:
                hits &= ~bits_of(is_among(load(own, at), masks[own[k]]))
            while hits and noted < MOST_NOTED:
                wasted[own[k], own[at + lowest_bit(hits)]] += weight
                hits, noted = hits & hits - 1, noted + 1
    main, held = own[count // 2], 0
    for k in range(count):
        held += own[k] == main
    if held > MAIN_SHARE * count and not masks[main] >> main & 1:
        wasted[main, main] += count * weight


@kernel
def count_wasted_by_large(
    boxes: Array, rows: Array, layers: Array, masks: Array, index: Index, parts: int, sample: Sample
) -> bool:
    """Add those of the boxes that a group's first part left. Returns whether they are too many."""
    like, total = index.slots.columns, 0.0
    count = draw(boxes, rows, sample, like)
    for number in range(1, parts):
        part = index.parts[number]
        large = part.layers == index.parts[number - 1].layers
        taken = min(part.boxes, LARGE_SAMPLED) if large else 0
        for k in range(taken):
            slot = part.first_slot + (part.stop_slot - part.first_slot) * k // taken
            row, weight = index.slots.rows[slot] & ROW_BITS, part.boxes / taken * len(rows) / count
            for side in range(len(like)):
                sample.columns[side, count] = boxes[row, side]
            for at in range(0, count, WIDTH):
                hits = overlapping(sample.columns, at, count, like)
                while hits:
                    other, hits = layers[sample.rows[at + lowest_bit(hits)]], hits & hits - 1
                    if not masks[layers[row]] >> other & 1:
                        sample.wasted[layers[row], other] += weight
                        total += weight if are_searched(sample, part, other) else 0.0
    return total > MOST_WASTED_BY_LARGE * len(rows)


@inline
def are_searched(sample: Sample, part: Part, layer: int) -> bool:
    """Whether a part is tested against the group that holds a layer."""
    group = 0
    while not sample.groups[group] >> layer & 1:
        group += 1
    return sample.groups[group] & part.partners != 0


@inline
def worst_layers(masks: Array, wasted: Array, among: int, allowed: float) -> int:
    """The layer that wastes most, with those that collide as it does; or 0 if little is wasted."""
    total, most, worst = 0.0, 0.0, 0
    for a in range(len(masks)):
        own = 0.0
        for b in range(len(masks) if among >> a & 1 else 0):
            # A layer that is apart still meets all of these, if it collides with one of them.
            met = among >> b & 1 or masks[b] & among
            own += only_if(met, wasted[a, b] + wasted[b, a])
        if own > most:
            most, worst = own, a
        total += own
    alike = 0
    for a in range(len(masks) if total > 2 * allowed else 0):
        alike |= (masks[a] == masks[worst]) << a
    return alike & among
