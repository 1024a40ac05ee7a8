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

from ..core import Frame
from ._jit import Array, inline, kernel
from ._slots import Slots, box_of_row, store
from ._tree import FULL, Nodes, Tree, plant, sides_touched, split

NO_ROOM_FOR_PIECES = -2
ROW, MARKS, CUTS, OWNER = range(4)  # a piece's columns. CUTS: the axes it was cut across


@kernel
def build(
    boxes: Array,
    nodes: Nodes,
    slots: Slots,
    pieces: Array,
    scratch: Array,
    max_objects: int,
    max_depth: int,
) -> int:
    """Returns the number of nodes used.

    `pieces` is a stack with a run for each waiting node. The run on top is taken first, so the
    runs of its children can grow over it.
    """
    dims = len(slots.columns) // 2
    for row in range(len(boxes)):
        pieces[row, ROW] = row
        pieces[row, MARKS] = pieces[row, CUTS] = 0
    plant(nodes, len(boxes), dims)
    nodes.stack[0, 0] = 0
    used = waiting = 1
    filled = 0
    while waiting:
        waiting -= 1
        node = nodes.stack[waiting, 0]
        if nodes.held[node] > max_objects and nodes.depth[node] < max_depth:
            if used + (1 << dims) > len(nodes.held):
                return FULL
            split(nodes, node, used, dims)
            made = cut(boxes, nodes, node, slots, pieces, scratch)
            if made < 0 or filled + nodes.start[node] + made > len(slots.rows):
                return NO_ROOM_FOR_PIECES
            hand_down(nodes, node, pieces, scratch, made, dims)
            for child in range(used, used + (1 << dims)):
                nodes.stack[waiting, 0] = child
                waiting += 1
            used += 1 << dims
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
    """Write what becomes of a node's pieces to `scratch`. Returns how many, or -1 for too many."""
    start, count = nodes.start[node], nodes.held[node]
    nodes.held[node] = made = 0
    for piece in range(start, start + count):
        if made + 8 > len(scratch):
            return -1
        row, marks, cuts = pieces[piece, ROW], pieces[piece, MARKS], pieces[piece, CUTS]
        quadrant, across = sides_touched(nodes, node, box_of_row(boxes, row, slots))
        owner = nodes.first_child[node] + quadrant
        if across & cuts:
            owner, across = node, 0
        beyond = across
        while True:  # each subset of the crossed axes is one piece
            scratch[made, ROW], scratch[made, OWNER] = row, owner + beyond
            scratch[made, MARKS], scratch[made, CUTS] = marks | beyond, cuts | across
            nodes.held[owner + beyond] += 1
            made += 1
            if beyond == 0:
                break
            beyond = (beyond - 1) & across
    return made


@inline
def hand_down(nodes: Nodes, node: int, pieces: Array, scratch: Array, made: int, dims: int) -> None:
    """Sort the new pieces into a run for each child, and a last run for those that stay."""
    end = nodes.start[node]
    for child in range(nodes.first_child[node], nodes.first_child[node] + (1 << dims)):
        end += nodes.held[child]
        nodes.start[child] = end  # each run is filled from its end, which leaves `start` right
    nodes.start[node] = end + nodes.held[node]
    for index in range(made):
        owner = scratch[index, OWNER]
        piece = nodes.start[owner] = nodes.start[owner] - 1
        for column in range(OWNER):
            pieces[piece, column] = scratch[index, column]


class SplitQuadtree(Tree):
    """Rebuilt every frame; boxes on a split line are cut into pieces."""

    _pieces = _scratch = np.empty((0, 4), np.int32)

    def _build(self, frame: Frame) -> None:
        slots = self._reserve(2 * self._n + 8, frame.boxes)
        nodes, limits = self._root(frame), (self._max_objects, self._depth_limit(frame.dims))
        while True:
            if len(self._pieces) < len(slots.rows):
                self._pieces = np.empty((len(slots.rows), 3), np.int32)
                self._scratch = np.empty((len(slots.rows), 4), np.int32)
            self._used = build(frame.boxes, nodes, slots, self._pieces, self._scratch, *limits)
            if self._used == FULL:
                nodes = self._root(frame, at_least=2 * len(nodes.held))
            elif self._used == NO_ROOM_FOR_PIECES:
                slots = self._reserve(2 * len(slots.rows), frame.boxes)
            else:
                return

    def counters(self) -> dict[str, float]:
        return super().counters() | {"pieces": int(self._nodes.held[: self._used].sum())}
