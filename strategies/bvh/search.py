"""Searching the dynamic tree. `Near` caches the pairs of leaves whose fat boxes overlap.

Those pairs change only when a leaf does, so most frames test the objects of each cached pair, and
search the tree only for the leaves that are `stale`: added, moved or removed since the last search.

Where most leaves are stale, or the fat boxes of a crowd all overlap, the cache does not pay. Then
the nodes are shrunk to fit their objects and tagged with their layers, and that *tight* tree is
searched.
"""

from typing import NamedTuple

from ...core.limits import MAX_PAIRS
from ..kernel.closest import (
    KEY,
    NODE,
    Closest,
    begin_question,
    key_of,
    push_in_order,
    scan_closest,
    worst_key,
)
from ..kernel.jit import Array, inline, kernel, only_if, unsigned, unsigned32
from ..kernel.slots import (
    FOUND,
    TESTS,
    Box,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    record_tests,
    report,
    scan,
)
from .tree import HEIGHT, LEFT, NONE, PARENT, RIGHT, ROOT, USED, Bvh


class Near(NamedTuple):
    couples: Array  # (capacity, 2): the cached pairs of leaves
    count: Array  # This is one number, which goes on counting when `couples` is full.
    stale: Array  # by node
    layers: Array  # by node of a tight tree: the two bit masks named below. Empty for the fat tree


# These are the layers of the objects below a node, and the layers that those collide with.
CONTAINED, PARTNERS = range(2)


@kernel
def tighten(tree: Bvh, slots: Slots, order: Array, layers: Array, sink: Sink) -> None:
    """Compute `tree.bounds` and `layers` from the objects. `order` is scratch for every node."""
    dims, links, queued = len(slots.columns) // 2, tree.links, int(tree.state[ROOT] != NONE)
    order[0], opened = tree.state[ROOT], 0
    while opened < queued:
        node, opened = order[opened], opened + 1
        order[queued], order[queued + 1] = links[node, LEFT], links[node, RIGHT]
        queued += only_if(links[node, HEIGHT] > 0, 2)
    for index in range(queued - 1, -1, -1):  # children before their parents
        node = unsigned32(order[index])
        a, b = unsigned32(links[node, LEFT]), unsigned32(links[node, RIGHT])
        if links[node, HEIGHT] == 0:
            box = box_in_slot(slots, a)
            for side in range(2 * dims):
                tree.bounds[node, side] = box[side]
            layers[node, CONTAINED] = 1 << sink.layers[a] if len(sink.masks) else -1
            layers[node, PARTNERS] = sink.masks[sink.layers[a]] if len(sink.masks) else -1
            continue
        for low in range(dims):
            high = dims + low
            tree.bounds[node, low] = min(tree.bounds[a, low], tree.bounds[b, low])
            tree.bounds[node, high] = max(tree.bounds[a, high], tree.bounds[b, high])
        for column in (CONTAINED, PARTNERS):
            layers[node, column] = layers[a, column] | layers[b, column]


@inline
def may_collide(cache: Near, a: int, b: int) -> bool:
    if not len(cache.layers):
        return True
    return cache.layers[unsigned32(a), CONTAINED] & cache.layers[unsigned32(b), PARTNERS] != 0


@inline
def must_stop(cache: Near, sink: Sink) -> bool:
    """Whether there are too many pairs, or the cache is in use and has overflowed."""
    overflowed = cache.count[0] > len(cache.couples) and not len(cache.layers)
    return overflowed or sink.tally[FOUND] > MAX_PAIRS


@inline
def overlaps_node(tree: Bvh, node: int, box: Box, sink: Sink) -> bool:
    sink.tally[TESTS] += 1
    dims, overlap = len(box) // 2, True
    for axis in range(dims):
        overlap &= tree.bounds[unsigned32(node), axis] <= box[dims + axis]
        overlap &= box[axis] <= tree.bounds[unsigned32(node), dims + axis]
    return overlap


@inline
def test_leaf_pair(tree: Bvh, a: int, b: int, slots: Slots, cache: Near, sink: Sink) -> None:
    """Add two leaves to the cache, and report their objects if those overlap."""
    if cache.count[0] < len(cache.couples):
        index = unsigned(cache.count[0])
        cache.couples[index, 0], cache.couples[index, 1] = a, b
    cache.count[0] += 1
    row, other = (
        unsigned32(tree.links[unsigned32(a), LEFT]),
        unsigned32(tree.links[unsigned32(b), LEFT]),
    )
    first, second = box_in_slot(slots, row), box_in_slot(slots, other)
    dims, overlap = len(first) // 2, True
    for axis in range(dims):
        overlap &= (first[axis] <= second[dims + axis]) & (second[axis] <= first[dims + axis])
    sink.tally[TESTS] += 1
    record_tests(slots, other, other + 1, row, sink)
    if overlap:
        report(sink, row, other)


@inline
def walk(tree: Bvh, a: int, b: int, slots: Slots, stack: Array, cache: Near, sink: Sink) -> None:
    """Find the overlapping leaves with one under each of two nodes, opening the taller first."""
    links = tree.links
    stack[0, 0], stack[0, 1] = a, b
    top = int(overlaps_node(tree, a, box_of_row(tree.bounds, unsigned32(b), slots), sink))
    while top:
        top -= 1
        first, second = (
            unsigned32(stack[unsigned(top), 0]),
            unsigned32(stack[unsigned(top), 1]),
        )
        if links[first, HEIGHT] < links[second, HEIGHT]:
            first, second = second, first
        if links[first, HEIGHT] > 0:
            box = box_of_row(tree.bounds, second, slots)
            for side in (LEFT, RIGHT):
                child = links[first, side]
                stack[unsigned(top), 0], stack[unsigned(top), 1] = child, second
                top += overlaps_node(tree, child, box, sink) & may_collide(cache, child, second)
        elif not cache.stale[first] & cache.stale[second]:
            # If both leaves are stale, the pair is found when the later one is searched for.
            test_leaf_pair(tree, first, second, slots, cache, sink)
            if must_stop(cache, sink):
                return


@kernel
def find_pairs(
    tree: Bvh, slots: Slots, stack: Array, cache: Near, rebuild: bool, sink: Sink
) -> bool:
    """Report the pairs and update the cache. Returns False if it had to stop early."""
    links, cached_count = tree.links, 0 if rebuild else cache.count[0]
    cache.count[0] = 0
    for node in range(tree.state[USED] if rebuild else 0):
        cache.stale[node] = False
    for index in range(cached_count):
        a, b = unsigned32(cache.couples[index, 0]), unsigned32(cache.couples[index, 1])
        if not cache.stale[a] | cache.stale[b]:
            test_leaf_pair(tree, a, b, slots, cache, sink)
    for node in range(tree.state[USED]):
        # Any two leaves have one lowest common ancestor, and lie under its two children.
        if rebuild and links[node, HEIGHT] > 0:
            walk(tree, links[node, LEFT], links[node, RIGHT], slots, stack, cache, sink)
        elif cache.stale[node]:
            child = node
            while links[node, HEIGHT] == 0 and links[child, PARENT] != NONE:
                parent = links[child, PARENT]
                sibling = links[parent, LEFT] + links[parent, RIGHT] - child
                walk(tree, node, sibling, slots, stack, cache, sink)
                child = parent
            cache.stale[node] = False
        if must_stop(cache, sink):
            return False
    return True


@kernel
def find_hits(tree: Bvh, slots: Slots, stack: Array, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes) if tree.state[ROOT] != NONE else 0):
        box, top = box_of_row(probes, probe, slots), 1
        stack[0, 0] = tree.state[ROOT]
        while top:
            top -= 1
            node = stack[top, 0]
            if tree.links[node, HEIGHT] == 0:
                scan(slots, tree.links[node, LEFT], tree.links[node, LEFT] + 1, probe, box, 0, sink)
                continue
            for side in (LEFT, RIGHT):
                stack[top, 0] = tree.links[node, side]
                top += overlaps_node(tree, tree.links[node, side], box, sink)


@kernel
def find_closest(tree: Bvh, slots: Slots, stack: Array, closest: Closest) -> None:
    """Walk the tree, visiting the closer child first. See `kernel/closest.py`."""
    for question in range(len(closest.lines)):
        line = begin_question(closest, question, slots)
        top = push_in_order(stack, 0, 0, 0.0, tree.state[ROOT], 0)
        while top:
            top -= 1
            node, first_sibling = int(stack[top, NODE]), top
            if stack[top, KEY] >= worst_key(closest, question):
                continue
            if tree.links[node, HEIGHT] == 0:
                row = tree.links[node, LEFT]
                scan_closest(slots, row, row + 1, closest, question)
                continue
            closest.tally[TESTS] += 2
            for side in (LEFT, RIGHT):
                child = tree.links[node, side]
                key = key_of(closest, line, box_of_row(tree.bounds, child, slots))
                if key < worst_key(closest, question):
                    top = push_in_order(stack, first_sibling, top, key, child, 0)
