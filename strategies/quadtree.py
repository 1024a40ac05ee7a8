"""The textbook quadtree, rebuilt every frame. In 3D it is an octree.

The idea: cut space into four, and again wherever a part holds more than `max_objects` boxes, down
to `max_depth`. A box that lies on a split line fits no child, and stays in the parent. Two boxes
can overlap only if they share a node, or one's node is above the other's (see `_tree.look_up`).

The cost: O(n log n) to build, one pass over the boxes for each level. It adapts to clusters and to
mixed sizes, which a grid does not.

What defeats it: boxes on split lines. Those in one node are all tested against each other, however
far apart along the line they are. In a long thin world, whose nodes soon get thinner than the
boxes, that is nearly all of them.
"""

from typing import Any

import numpy as np

from ..core import Frame
from ._jit import Array, inline, kernel
from ._slots import Box, Slots, box_of_row, store
from ._tree import FULL, Nodes, Tree, plant, quadrant_of, split


@kernel
def build(boxes: Array, nodes: Nodes, slots: Slots, scratch: Array, limits: tuple[int, int]) -> int:
    return grow(boxes, nodes, slots, scratch, limits, _strictly, None)


@inline
def _strictly(nodes: Nodes, node: int, box: Box, setting: None) -> int:
    return quadrant_of(nodes, node, box)


@inline
def grow(
    boxes: Array, nodes: Nodes, slots: Slots, scratch: Array, limits: tuple, rule: Any, setting: Any
) -> int:
    """Returns the number of nodes used. Depth first, so that a subtree's boxes stay in cache.

    `rule` gives the quadrant that takes a box, or -1 if it stays.
    """
    dims, (max_objects, max_depth) = len(slots.columns) // 2, limits
    for row in range(len(boxes)):
        slots.rows[row] = row
    plant(nodes, len(boxes), dims)
    nodes.stack[0, 0] = 0
    used = waiting = 1
    while waiting:
        waiting -= 1
        node = nodes.stack[waiting, 0]
        if nodes.held[node] > max_objects and nodes.depth[node] < max_depth:
            if used + (1 << dims) > len(nodes.held):
                return FULL
            split(nodes, node, used, dims)
            hand_down(boxes, nodes, node, slots, scratch, rule, setting)
            for child in range(used, used + (1 << dims)):
                nodes.stack[waiting, 0] = child
                waiting += 1
            used += 1 << dims
        for slot in range(nodes.start[node], nodes.start[node] + nodes.held[node]):
            row = slots.rows[slot]
            store(slots, slot, row, box_of_row(boxes, row, slots))
    return used


@inline
def hand_down(
    boxes: Array, nodes: Nodes, node: int, slots: Slots, scratch: Array, rule: Any, setting: Any
) -> None:
    """Share a node's run of slots between it and its new children, by a counting sort."""
    first, start, count = nodes.first_child[node], nodes.start[node], nodes.held[node]
    nodes.held[node] = 0
    for index in range(count):
        row = slots.rows[start + index]
        quadrant = rule(nodes, node, box_of_row(boxes, row, slots), setting)
        owner = node if quadrant < 0 else first + quadrant
        scratch[index, 0], scratch[index, 1] = row, owner
        nodes.held[owner] += 1
    end = start + nodes.held[node]
    nodes.start[node] = end  # each run is filled from its end, which leaves `start` right
    for child in range(first, first + (1 << len(slots.columns) // 2)):
        end += nodes.held[child]
        nodes.start[child] = end
    for index in range(count):
        owner = scratch[index, 1]
        nodes.start[owner] -= 1
        slots.rows[nodes.start[owner]] = scratch[index, 0]


class Quadtree(Tree):
    """Rebuilt every frame; boxes on a split line stay in the parent."""

    _scratch = np.empty((0, 2), np.int32)

    def _build(self, frame: Frame) -> None:
        slots = self._reserve(self._n, frame.boxes)
        if len(self._scratch) < self._n:
            self._scratch = np.empty((len(slots.rows), 2), np.int32)
        nodes, limits = self._root(frame), (self._max_objects, self._depth_limit(frame.dims))
        while (used := self._grow(frame.boxes, limits)) == FULL:
            nodes = self._root(frame, at_least=2 * len(nodes.held))
        self._used = used

    def _grow(self, boxes: Array, limits: tuple[int, int]) -> int:
        return build(boxes, self._nodes, self._slots, self._scratch, limits)
