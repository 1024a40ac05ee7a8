"""A quadtree that cuts a box on a split line into pieces, one for each quadrant it touches.

The idea: pieces sink to the leaves, so nothing small is stuck in a parent. Two boxes may then meet
in several leaves. Each piece is therefore *marked* with the axes on which its box began in an
earlier node, and a pair counts only where the two share no mark: in the one node that holds the
min corner of their overlap.

A piece is never cut twice across the same axis. One that reaches a second line is as wide as the
children, so it stays where it is. No box ever has more than 4 pieces (8 in 3D), however large.

The cost: O(n log n), with a slower build than `quadtree` and fewer tests.

What defeats it: many boxes that are large or coincide. Cutting separates none of them, and each
overlap is then tested in up to four nodes.
"""

import numpy as np

from ...core import Frame
from ..kernel.jit import Array, inline, kernel
from ..kernel.slots import Box, Sink, Slots, box_in_slot, box_of_row, scan, store, visit
from .textbook import (
    LEAF,
    NODES_FULL,
    Nodes,
    QuadtreeBase,
    make_nodes,
    push_children,
    sides_touched,
    split,
    start_at_root,
)

PIECES_FULL = -2
ROW, MARKS, CUTS, OWNER = range(4)  # a piece's columns. CUTS: the axes it was cut across


@kernel
def build(
    boxes: Array,
    root: Array,
    nodes: Nodes,
    slots: Slots,
    pieces: Array,
    scratch: Array,
    max_objects: int,
    max_depth: int,
) -> int:
    """Build the tree. Returns the number of nodes used, NODES_FULL or PIECES_FULL.

    `pieces` is a stack with a run for each pending node. The run on top is taken first, so the
    runs of its children can grow over it.
    """
    dims = len(slots.columns) // 2
    for row in range(len(boxes)):
        pieces[row, ROW] = row
        pieces[row, MARKS] = pieces[row, CUTS] = 0
    used = top = start_at_root(nodes, root, len(boxes), dims)
    filled = 0
    while top:
        top -= 1
        node = nodes.stack[top, 0]
        if nodes.held[node] > max_objects and nodes.depth[node] < max_depth:
            if used + (1 << dims) > len(nodes.held):
                return NODES_FULL
            split(nodes, node, used, dims)
            piece_count = cut(boxes, nodes, node, slots, pieces, scratch)
            if piece_count < 0 or filled + nodes.start[node] + piece_count > len(slots.rows):
                return PIECES_FULL
            sort_pieces(nodes, node, pieces, scratch, piece_count, dims)
            used, top = used + (1 << dims), push_children(nodes, node, top, dims)
        start = nodes.start[node]
        nodes.start[node] = filled
        for piece in range(start, start + nodes.held[node]):
            row = pieces[piece, ROW]
            store(slots, filled, row, box_of_row(boxes, row, slots))
            slots.marks[filled] = pieces[piece, MARKS]
            filled += 1
    return used


@inline
def cut(boxes: Array, nodes: Nodes, node: int, slots: Slots, pieces: Array, scratch: Array) -> int:
    """Cut a node's pieces, writing to `scratch`. Returns their number, or -1 if it is full."""
    start, count = nodes.start[node], nodes.held[node]
    nodes.held[node] = piece_count = 0
    for piece in range(start, start + count):
        if piece_count + 8 > len(scratch):
            return -1
        row, marks, cuts = pieces[piece, ROW], pieces[piece, MARKS], pieces[piece, CUTS]
        quadrant, crossed_axes = sides_touched(nodes, node, box_of_row(boxes, row, slots))
        owner = nodes.first_child[node] + quadrant
        if crossed_axes & cuts:
            owner, crossed_axes = node, 0
        subset = crossed_axes
        while True:  # Each subset of the crossed axes is one piece.
            scratch[piece_count, ROW], scratch[piece_count, OWNER] = row, owner + subset
            scratch[piece_count, MARKS] = marks | subset
            scratch[piece_count, CUTS] = cuts | crossed_axes
            nodes.held[owner + subset] += 1
            piece_count += 1
            if subset == 0:
                break
            subset = (subset - 1) & crossed_axes
    return piece_count


@inline
def sort_pieces(
    nodes: Nodes, node: int, pieces: Array, scratch: Array, piece_count: int, dims: int
) -> None:
    """Sort the new pieces into a run for each child, and a last run for those that stay."""
    end = nodes.start[node]
    for child in range(nodes.first_child[node], nodes.first_child[node] + (1 << dims)):
        end += nodes.held[child]
        nodes.start[child] = end  # Filling a run backwards turns this end into its start.
    nodes.start[node] = end + nodes.held[node]
    for index in range(piece_count):
        owner = scratch[index, OWNER]
        piece = nodes.start[owner] = nodes.start[owner] - 1
        for column in range(OWNER):
            pieces[piece, column] = scratch[index, column]


@inline
def look_up(
    nodes: Nodes, slots: Slots, node: int, skip: int, row: int, box: Box, marks: int, sink: Sink
) -> None:
    """As `look_up` in `textbook.py`, but a box is marked on each axis where it crosses a line."""
    top = 0
    while True:
        visit(sink, row, node, node + 1)
        start = nodes.start[node]
        scan(slots, start + skip, start + nodes.held[node], row, box, marks, sink)
        skip = 0
        if nodes.first_child[node] != LEAF:
            quadrant, crossed_axes = sides_touched(nodes, node, box)
            node = nodes.first_child[node] + quadrant
            subset = crossed_axes
            while subset:  # Each non-empty subset of the crossed axes leads to one more child.
                nodes.stack[top, 0] = node + subset
                nodes.stack[top, 1] = marks | subset
                top += 1
                subset = (subset - 1) & crossed_axes
        elif top:
            top -= 1
            node, marks = nodes.stack[top, 0], nodes.stack[top, 1]
        else:
            return


@kernel
def find_pairs(nodes: Nodes, used: int, slots: Slots, sink: Sink) -> None:
    for node in range(used):
        for index in range(nodes.held[node]):
            slot = nodes.start[node] + index
            box, marks = box_in_slot(slots, slot), slots.marks[slot]
            look_up(nodes, slots, node, index + 1, slots.rows[slot], box, marks, sink)


@kernel
def find_hits(nodes: Nodes, slots: Slots, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        look_up(nodes, slots, 0, 0, probe, box_of_row(probes, probe, slots), 0, sink)


class SplitQuadtree(QuadtreeBase):
    """Rebuilt every frame; boxes on a split line are cut into pieces."""

    def build(self, frame: Frame) -> None:
        slots = self.reserve(2 * self.n + 8, frame.boxes)
        root = self.bounds_of(frame) if frame.world is None else frame.world
        limit, depth = self.max_objects, self.depth_limit()
        while True:
            self.used = build(
                frame.boxes, root, self.nodes, slots, self._pieces, self.scratch, limit, depth
            )
            if self.used == NODES_FULL:
                self.nodes = make_nodes(2 * len(self.nodes.held), self.dims)
            elif self.used == PIECES_FULL:
                slots = self.reserve(2 * len(slots.rows), frame.boxes)
            else:
                return

    def allocate(self, capacity: int, like: Array) -> None:
        super().allocate(capacity, like)
        self._pieces = np.empty((capacity, 3), np.int32)
        self.scratch = np.empty((capacity, 4), np.int32)

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.nodes, self.used, self.slots, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.nodes, self.slots, probes, sink)

    def used_slot_ranges(self) -> list[tuple[int, int]]:
        return [(0, int(self.nodes.held[: self.used].sum()))]

    def counters(self) -> dict[str, float]:
        return super().counters() | {"pieces": int(self.nodes.held[: self.used].sum())}
