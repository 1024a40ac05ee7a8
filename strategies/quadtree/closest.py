"""Rays and nearest neighbours in a quadtree: the closest child first. See `kernel/closest.py`."""

from typing import Any

import numpy as np

from ..kernel.closest import KEY, NODE, Closest, begin, key_of, push_in_order, scan_closest, worst
from ..kernel.jit import Array, kernel
from ..kernel.slots import Slots, box_of_row

STACK = 800  # 7 waiting siblings on each of at most 100 levels


@kernel
def find_closest(
    nodes: Any, bounds: Array, outer: Array, slots: Slots, stack: Array, closest: Closest
) -> None:
    """A node's side that lies on a side of `outer` reaches to infinity, as the outer nodes do."""
    dims, region = len(slots.columns) // 2, stack[STACK:]
    for question in range(len(closest.lines)):
        line, waiting = begin(closest, question, slots), push_in_order(stack, 0, 0, 0.0, 0, 0)
        while waiting:
            waiting -= 1
            node, siblings = int(stack[waiting, NODE]), waiting
            if stack[waiting, KEY] >= worst(closest, question):
                continue
            start, first = nodes.start[node], nodes.first_child[node]
            scan_closest(slots, start, start + nodes.held[node], closest, question)
            for child in range(first, first + (1 << dims) if first else 0):
                for side in range(2 * dims):
                    endless = -np.inf if side < dims else np.inf
                    region[0, side] = (
                        endless if bounds[child, side] == outer[side] else bounds[child, side]
                    )
                key = key_of(closest, line, box_of_row(region, 0, slots))
                if key < worst(closest, question):
                    waiting = push_in_order(stack, siblings, waiting, key, child, 0)


def walk(nodes: Any, bounds: Array, outer: Array, slots: Slots, closest: Closest) -> None:
    find_closest(nodes, bounds, outer, slots, np.empty((STACK + 1, 6)), closest)
