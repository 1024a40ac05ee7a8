"""A loose quadtree, rebuilt every frame.

The idea: let each node hold whatever has its centre in the node and stays within its *loose*
bounds, which are `looseness` times as wide. A box's depth then depends on its size alone, and
nothing is stuck on a split line. The price is that nodes overlap, so each must look at its
neighbours too.

The cost: O(n log n), with the build of `quadtree` and a longer search.

What defeats it: long thin boxes, which stay high in the tree; and boxes outside the root's loose
bounds, which all stay in the root.
"""

import numpy as np

from ...core import Frame, Parameter
from ..kernel.closest import Closest
from ..kernel.jit import Array, inline, kernel, only_if
from ..kernel.slots import Box, Sink, Slots, box_in_slot, box_of_row, scan, visit
from .closest import walk
from .textbook import (
    DEFAULT_MAX_OBJECTS,
    LEAF,
    NO_QUADRANT,
    NODES_FULL,
    Nodes,
    QuadtreeBase,
    assign,
    copy_own_boxes,
    distribute_rows,
    push_children,
    split,
    start_at_root,
)


@inline
def loose_quadrant(nodes: Nodes, node: int, box: Box, looseness: float) -> int:
    """The child that holds the box's centre, or NO_QUADRANT if the box sticks out too far."""
    dims, quadrant, fits = len(box) // 2, 0, True
    for axis in range(dims):
        centre = 0.5 * box[axis] + 0.5 * box[dims + axis]
        quadrant |= (centre >= nodes.centre[node, axis]) << axis
    child = nodes.first_child[node] + quadrant
    for axis in range(dims):
        low, high = nodes.bounds[child, axis], nodes.bounds[child, dims + axis]
        slack = (looseness - 1) * (0.5 * high - 0.5 * low)
        fits &= (box[axis] >= low - slack) & (box[dims + axis] <= high + slack)
    return NO_QUADRANT + only_if(fits, quadrant - NO_QUADRANT)


@kernel
def build(
    boxes: Array,
    root: Array,
    nodes: Nodes,
    slots: Slots,
    scratch: Array,
    limits: tuple,
    looseness: float,
) -> int:
    """The same as `build` in `textbook.py`, except for the choice of quadrant."""
    dims, (max_objects, max_depth) = len(slots.columns) // 2, limits
    for row in range(len(boxes)):
        slots.rows[row] = row
    used = top = start_at_root(nodes, root, len(boxes), dims)
    while top:
        top -= 1
        node = nodes.stack[top, 0]
        if nodes.held[node] > max_objects and nodes.depth[node] < max_depth:
            if used + (1 << dims) > len(nodes.held):
                return NODES_FULL
            split(nodes, node, used, dims)
            start, count = nodes.start[node], nodes.held[node]
            for index in range(count):
                row = slots.rows[start + index]
                quadrant = loose_quadrant(nodes, node, box_of_row(boxes, row, slots), looseness)
                assign(nodes, node, quadrant, row, scratch, index)
            distribute_rows(nodes, node, slots, scratch, count)
            used, top = used + (1 << dims), push_children(nodes, node, top, dims)
        copy_own_boxes(boxes, nodes, node, slots)
    return used


@kernel
def tighten(
    nodes: Nodes, used: int, slots: Slots, own_bounds: Array, subtree_bounds: Array
) -> None:
    """Write the box around each node's own objects, and the box around its whole subtree.

    Searching by these, and not by the loose bounds that contain them, skips much empty space.
    """
    dims = len(slots.columns) // 2
    for node in range(used - 1, -1, -1):  # Children are numbered after their parent.
        start, first = nodes.start[node], nodes.first_child[node]
        for axis in range(dims):
            lows, highs = slots.columns[axis][start:], slots.columns[dims + axis][start:]
            low, high = np.inf, -np.inf
            for slot in range(nodes.held[node]):
                low = lows[slot] if lows[slot] < low else low
                high = highs[slot] if highs[slot] > high else high
            own_bounds[node, axis], own_bounds[node, dims + axis] = low, high
            for child in range(first, first if first == LEAF else first + (1 << dims)):
                low = min(low, subtree_bounds[child, axis])
                high = max(high, subtree_bounds[child, dims + axis])
            subtree_bounds[node, axis], subtree_bounds[node, dims + axis] = low, high


@inline
def overlaps_node(bounds: Array, node: int, box: Box) -> bool:
    dims, overlap = len(box) // 2, True
    for axis in range(dims):
        overlap &= (bounds[node, axis] <= box[dims + axis]) & (
            box[axis] <= bounds[node, dims + axis]
        )
    return overlap


@inline
def next_node(nodes: Nodes, subtree_bounds: Array, top: int, box: Box) -> tuple[int, int]:
    """Pop a node, and push those of its children that the box reaches."""
    top -= 1
    node = nodes.stack[top, 0]
    if nodes.first_child[node] != LEAF:
        for child in range(nodes.first_child[node], nodes.first_child[node] + (1 << len(box) // 2)):
            nodes.stack[top, 0] = child
            top += overlaps_node(subtree_bounds, child, box)
    return node, top


@kernel
def find_pairs(
    nodes: Nodes, used: int, slots: Slots, own_bounds: Array, subtree_bounds: Array, sink: Sink
) -> None:
    """One walk from the root serves all the boxes of a node."""
    for node in range(used):
        area, top = box_of_row(own_bounds, node, slots), min(nodes.held[node], 1)
        nodes.stack[0, 0] = 0
        while top:
            other, top = next_node(nodes, subtree_bounds, top, area)
            if other < node or not overlaps_node(own_bounds, other, area):
                continue
            stop = nodes.start[other] + nodes.held[other]
            for slot in range(nodes.start[node], nodes.start[node] + nodes.held[node]):
                box = box_in_slot(slots, slot)
                if overlaps_node(own_bounds, other, box):
                    visit(sink, slots.rows[slot], other, other + 1)
                    start = slot + 1 if other == node else nodes.start[other]
                    scan(slots, start, stop, slots.rows[slot], box, 0, sink)


@kernel
def find_hits(nodes: Nodes, slots: Slots, subtree_bounds: Array, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        box, top = box_of_row(probes, probe, slots), 1
        nodes.stack[0, 0] = 0
        while top:
            node, top = next_node(nodes, subtree_bounds, top, box)
            visit(sink, probe, node, node + 1)
            scan(
                slots, nodes.start[node], nodes.start[node] + nodes.held[node], probe, box, 0, sink
            )


class LooseQuadtree(QuadtreeBase):
    """Nodes overlap, so that a box sinks by its size alone."""

    parameters = (
        *QuadtreeBase.parameters,
        Parameter(
            "looseness",
            float,
            2.0,
            "a node's reach over its width",
            low=1,
            high=4,
            tries=(1.25, 1.5, 2),
        ),
    )

    def __init__(
        self,
        max_objects: int = DEFAULT_MAX_OBJECTS,
        max_depth: int | None = None,
        looseness: float = 2.0,
    ) -> None:
        super().__init__(max_objects, max_depth)
        self._looseness = float(looseness)

    def build_nodes(self, boxes: Array, root: Array, max_depth: int) -> int:
        limits = self.max_objects, max_depth
        return build(boxes, root, self.nodes, self.slots, self.scratch, limits, self._looseness)

    def build(self, frame: Frame) -> None:
        super().build(frame)
        self._own, self._below = np.empty((2, self.used, 2 * frame.dims))
        tighten(self.nodes, self.used, self.slots, self._own, self._below)

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.nodes, self.used, self.slots, self._own, self._below, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.nodes, self.slots, self._below, probes, sink)

    def walk(self, closest: Closest) -> None:
        walk(self.nodes, self._below, np.full(6, np.nan), self.slots, closest)
