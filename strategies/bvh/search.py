"""Searching the dynamic tree. `near` keeps the couples of leaves whose fat boxes overlap.

Those change only when a leaf does, so most frames test the objects of each couple and search the
tree only for the leaves that are `stale`: new, moved or gone since the list was made.
"""

from typing import NamedTuple

from ...core.limits import MAX_PAIRS
from ..kernel.closest import KEY, NODE, Closest, begin, key_of, push_in_order, scan_closest, worst
from ..kernel.jit import Array, inline, kernel, unsigned, unsigned32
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
    count: Array  # one number, which counts on when there is no more room
    stale: Array  # by node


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
                stack[unsigned(waiting), 0], stack[unsigned(waiting), 1] = (
                    links[first, side],
                    second,
                )
                waiting += meets(tree, links[first, side], box, sink)
        elif not near.stale[first] & near.stale[second]:  # else the later of the two finds it
            test_couple(tree, first, second, slots, near, sink)


@kernel
def find_pairs(tree: Bvh, slots: Slots, stack: Array, near: Near, afresh: bool, sink: Sink) -> None:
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
        if sink.tally[FOUND] > MAX_PAIRS:
            return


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
