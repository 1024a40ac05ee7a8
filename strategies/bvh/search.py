"""Searching the dynamic tree. `near` keeps the couples of leaves whose fat boxes overlap.

Those change only when a leaf does, so most frames test the objects of each couple and search the
tree only for the leaves that are `stale`: new, moved or gone since the list was made.

Where most leaves are stale, or the fat boxes of a crowd all overlap, no list pays. Then the nodes
are shrunk to fit their objects and told which layers they hold, and that *tight* tree is searched.
"""

from typing import NamedTuple

from ...core.limits import MAX_PAIRS
from ..kernel.closest import KEY, NODE, Closest, begin, key_of, push_in_order, scan_closest, worst
from ..kernel.jit import Array, inline, kernel, only_if, unsigned, unsigned32
from ..kernel.slots import (
    FOUND,
    TESTS,
    Box,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    note_tests,
    report,
    scan,
)
from .tree import HEIGHT, LEFT, NONE, PARENT, RIGHT, ROOT, USED, Bvh


class Near(NamedTuple):
    couples: Array  # (room, 2)
    count: Array  # This is one number, which goes on counting when there is no more room.
    stale: Array  # by node
    layers: Array  # by node of a tight tree: HELD and PARTNERS, as bits. Empty for the fat tree


HELD, PARTNERS = range(2)


@kernel
def tighten(tree: Bvh, slots: Slots, order: Array, layers: Array, sink: Sink) -> None:
    """Write `tree.bounds` and `layers` from the objects. `order` is scratch, with room for all."""
    dims, links, listed = len(slots.columns) // 2, tree.links, int(tree.state[ROOT] != NONE)
    order[0], opened = tree.state[ROOT], 0
    while opened < listed:
        node, opened = order[opened], opened + 1
        order[listed], order[listed + 1] = links[node, LEFT], links[node, RIGHT]
        listed += only_if(links[node, HEIGHT] > 0, 2)
    for place in range(listed - 1, -1, -1):  # children before their parents
        node = unsigned32(order[place])
        a, b = unsigned32(links[node, LEFT]), unsigned32(links[node, RIGHT])
        if links[node, HEIGHT] == 0:
            box = box_in_slot(slots, a)
            for side in range(2 * dims):
                tree.bounds[node, side] = box[side]
            layers[node, HELD] = 1 << sink.layers[a] if len(sink.masks) else -1
            layers[node, PARTNERS] = sink.masks[sink.layers[a]] if len(sink.masks) else -1
            continue
        for low in range(dims):
            high = dims + low
            tree.bounds[node, low] = min(tree.bounds[a, low], tree.bounds[b, low])
            tree.bounds[node, high] = max(tree.bounds[a, high], tree.bounds[b, high])
        for column in (HELD, PARTNERS):
            layers[node, column] = layers[a, column] | layers[b, column]


@inline
def may_collide(near: Near, a: int, b: int) -> bool:
    if not len(near.layers):
        return True
    return near.layers[unsigned32(a), HELD] & near.layers[unsigned32(b), PARTNERS] != 0


@inline
def must_stop(near: Near, sink: Sink) -> bool:
    """There are too many pairs; or too many couples, if they are to be kept."""
    overflowed = near.count[0] > len(near.couples) and not len(near.layers)
    return overflowed or sink.tally[FOUND] > MAX_PAIRS


@inline
def meets(tree: Bvh, node: int, box: Box, sink: Sink) -> bool:
    sink.tally[TESTS] += 1
    dims, overlap = len(box) // 2, True
    for axis in range(dims):
        overlap &= tree.bounds[unsigned32(node), axis] <= box[dims + axis]
        overlap &= box[axis] <= tree.bounds[unsigned32(node), dims + axis]
    return overlap


@inline
def test_couple(tree: Bvh, a: int, b: int, slots: Slots, near: Near, sink: Sink) -> None:
    """Add two leaves to the list, and report their objects if those overlap."""
    if near.count[0] < len(near.couples):
        near.couples[unsigned(near.count[0]), 0], near.couples[unsigned(near.count[0]), 1] = a, b
    near.count[0] += 1
    row, other = (
        unsigned32(tree.links[unsigned32(a), LEFT]),
        unsigned32(tree.links[unsigned32(b), LEFT]),
    )
    first, second = box_in_slot(slots, row), box_in_slot(slots, other)
    dims, overlap = len(first) // 2, True
    for axis in range(dims):
        overlap &= (first[axis] <= second[dims + axis]) & (second[axis] <= first[dims + axis])
    sink.tally[TESTS] += 1
    note_tests(slots, other, other + 1, row, sink)
    if overlap:
        report(sink, row, other)


@inline
def walk(tree: Bvh, a: int, b: int, slots: Slots, stack: Array, near: Near, sink: Sink) -> None:
    """Find the couples with one leaf under each of two nodes, by opening the taller of the two."""
    links = tree.links
    stack[0, 0], stack[0, 1] = a, b
    waiting = int(meets(tree, a, box_of_row(tree.bounds, unsigned32(b), slots), sink))
    while waiting:
        waiting -= 1
        first, second = (
            unsigned32(stack[unsigned(waiting), 0]),
            unsigned32(stack[unsigned(waiting), 1]),
        )
        if links[first, HEIGHT] < links[second, HEIGHT]:
            first, second = second, first
        if links[first, HEIGHT] > 0:
            box = box_of_row(tree.bounds, second, slots)
            for side in (LEFT, RIGHT):
                child = links[first, side]
                stack[unsigned(waiting), 0], stack[unsigned(waiting), 1] = child, second
                waiting += meets(tree, child, box, sink) & may_collide(near, child, second)
        elif not near.stale[first] & near.stale[second]:
            # If both are stale, the later of the two finds the couple.
            test_couple(tree, first, second, slots, near, sink)
            if must_stop(near, sink):
                return


@kernel
def find_pairs(tree: Bvh, slots: Slots, stack: Array, near: Near, afresh: bool, sink: Sink) -> bool:
    """Returns whether it came to the end."""
    links, known = tree.links, 0 if afresh else near.count[0]
    near.count[0] = 0
    for node in range(tree.state[USED] if afresh else 0):
        near.stale[node] = False
    for index in range(known):
        a, b = unsigned32(near.couples[index, 0]), unsigned32(near.couples[index, 1])
        if not near.stale[a] | near.stale[b]:
            test_couple(tree, a, b, slots, near, sink)
    for node in range(tree.state[USED]):
        # Any two leaves are first parted at one node, and lie under its two children.
        if afresh and links[node, HEIGHT] > 0:
            walk(tree, links[node, LEFT], links[node, RIGHT], slots, stack, near, sink)
        elif near.stale[node]:
            below = node
            while links[node, HEIGHT] == 0 and links[below, PARENT] != NONE:
                parent = links[below, PARENT]
                sibling = links[parent, LEFT] + links[parent, RIGHT] - below
                walk(tree, node, sibling, slots, stack, near, sink)
                below = parent
            near.stale[node] = False
        if must_stop(near, sink):
            return False
    return True


@kernel
def find_hits(tree: Bvh, slots: Slots, stack: Array, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes) if tree.state[ROOT] != NONE else 0):
        box, waiting = box_of_row(probes, probe, slots), 1
        stack[0, 0] = tree.state[ROOT]
        while waiting:
            waiting -= 1
            node = stack[waiting, 0]
            if tree.links[node, HEIGHT] == 0:
                scan(slots, tree.links[node, LEFT], tree.links[node, LEFT] + 1, probe, box, 0, sink)
                continue
            for side in (LEFT, RIGHT):
                stack[waiting, 0] = tree.links[node, side]
                waiting += meets(tree, tree.links[node, side], box, sink)


@kernel
def find_closest(tree: Bvh, slots: Slots, stack: Array, closest: Closest) -> None:
    """The closer child first. See `kernel/closest.py`."""
    for question in range(len(closest.lines)):
        line = begin(closest, question, slots)
        waiting = push_in_order(stack, 0, 0, 0.0, tree.state[ROOT], 0)
        while waiting:
            waiting -= 1
            node, siblings = int(stack[waiting, NODE]), waiting
            if stack[waiting, KEY] >= worst(closest, question):
                continue
            if tree.links[node, HEIGHT] == 0:
                row = tree.links[node, LEFT]
                scan_closest(slots, row, row + 1, closest, question)
                continue
            closest.tally[TESTS] += 2
            for side in (LEFT, RIGHT):
                child = tree.links[node, side]
                key = key_of(closest, line, box_of_row(tree.bounds, child, slots))
                if key < worst(closest, question):
                    waiting = push_in_order(stack, siblings, waiting, key, child, 0)
