"""Rays and nearest neighbours in a quadtree: the closest child first. See `kernel/closest.py`."""

from typing import Any

import numpy as np

from ..kernel.closest import (
    KEY,
    NODE,
    Closest,
    begin_question,
    key_of,
    push_in_order,
    record_regions,
    scan_closest,
    worst_key,
)
from ..kernel.jit import Array, kernel
from ..kernel.slots import Slots, box_of_row

STACK_SIZE = 800  # 7 pending siblings on each of at most 100 levels


@kernel
def find_closest(
    nodes: Any, bounds: Array, outer: Array, slots: Slots, stack: Array, closest: Closest
) -> None:
    """A node's side that lies on a side of `outer` reaches to infinity, as the outer nodes do."""
    dims, region = len(slots.columns) // 2, stack[STACK_SIZE:]
    for question in range(len(closest.lines)):
        line, top = begin_question(closest, question, slots), push_in_order(stack, 0, 0, 0.0, 0, 0)
        while top:
            top -= 1
            node, first_sibling = int(stack[top, NODE]), top
            if stack[top, KEY] >= worst_key(closest, question):
                continue
            start, first = nodes.start[node], nodes.first_child[node]
            record_regions(node, node + 1, closest)
            scan_closest(slots, start, start + nodes.held[node], closest, question)
            for child in range(first, first + (1 << dims) if first else 0):
                for side in range(2 * dims):
                    infinity = -np.inf if side < dims else np.inf
                    region[0, side] = (
                        infinity if bounds[child, side] == outer[side] else bounds[child, side]
                    )
                key = key_of(closest, line, box_of_row(region, 0, slots))
                if key < worst_key(closest, question):
                    top = push_in_order(stack, first_sibling, top, key, child, 0)


def walk(nodes: Any, bounds: Array, outer: Array, slots: Slots, closest: Closest) -> None:
    find_closest(nodes, bounds, outer, slots, np.empty((STACK_SIZE + 1, 6)), closest)
