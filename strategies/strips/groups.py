"""Phase 0: decide which layers to keep apart.

Layers that share a part are tested against each other, and the overlaps of those that do not
collide are thrown away. That is the quickest way until such overlaps are many, as in a pool of
parked objects or a cloud of bullets. Those layers get parts of their own, and a part whose layers
do not collide with each other is never swept.
"""

from ...core.branchless import only_if
from ..kernel.jit import Array, inline, kernel
from ..kernel.lanes import load
from ..kernel.vectors import WIDTH, bits_of, first_bits, lowest_bit
from .index import is_among
from .plan import FEW, Sample, draw, overlapping

MOST_WASTED = 1.5  # overlaps for each box that may be found only to be thrown away
MOST_NOTED = 8  # of one sampled box's wasted overlaps. More would tell nothing new
MAIN_SHARE = 0.7  # a layer this large is kept apart, if it does not collide with itself


@kernel
def group_layers(
    boxes: Array,
    rows: Array,
    layers: Array,
    masks: Array,
    sample: Sample,
    like: tuple,
) -> int:
    """Write a set of layers, as bits, for each group. Returns how many groups there are."""
    rest, made, wasted, groups = 0, 0, sample.wasted, sample.groups
    for row in range(len(rows)):
        rest |= 1 << layers[row]
    if len(rows) > FEW:
        count = draw(boxes, rows, sample, like)
        count_wasted(layers, masks, sample, count, like, wasted)
        for _ in range(len(masks)):
            alike = worst_layers(masks, wasted, rest, MOST_WASTED * count * count / len(rows))
            if not alike:
                break
            groups[made], made, rest = alike, made + 1, rest & ~alike
    groups[made] = rest
    return made + (rest != 0)


@inline
def count_wasted(
    layers: Array, masks: Array, sample: Sample, count: int, like: tuple, wasted: Array
) -> None:
    """wasted[a, b] gets the sample's overlaps between two layers that do not collide."""
    own = sample.cells[0]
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
                wasted[own[k], own[at + lowest_bit(hits)]] += 1
                hits, noted = hits & hits - 1, noted + 1
    main, held = own[count // 2], 0
    for k in range(count):
        held += own[k] == main
    if held > MAIN_SHARE * count and not masks[main] >> main & 1:
        wasted[main, main] += count


@inline
def worst_layers(masks: Array, wasted: Array, among: int, allowed: float) -> int:
    """The layer that wastes most, with those that collide as it does; or 0 if little is wasted."""
    total = most = worst = 0
    for a in range(len(masks)):
        own = 0
        for b in range(len(masks) if among >> a & 1 else 0):
            own += only_if(among >> b & 1, wasted[a, b] + wasted[b, a])
        if own > most:
            most, worst = own, a
        total += own
    alike = 0
    for a in range(len(masks) if total > 2 * allowed else 0):
        alike |= (masks[a] == masks[worst]) << a
    return alike & among
