"""The nodes and the search that the quadtrees share. In 3D a quadtree is an octree.

A node's children are adjacent, and are numbered by *quadrant*: bit k is set for the child on the
high side of axis k. Only split lines steer a search, so the outer nodes reach to infinity, and a
box outside the root needs no special case.
"""

import math
from typing import NamedTuple

import numpy as np

from ..core import Frame, Parameter
from ._base import Compiled
from ._jit import Array, inline, kernel
from ._slots import Box, Sink, Slots, box_in_slot, box_of_row, measure, scan

LEAF = 0  # as a first child: the root is nobody's child
FULL = -1  # from a kernel: make room and call again
MAX_OBJECTS = 48
SPARE_DEPTH = 8  # levels allowed beyond those that evenly spread boxes need, for clusters


class Nodes(NamedTuple):
    first_child: Array
    start: Array  # a node's own boxes are the `held` slots from `start`
    held: Array
    depth: Array
    bounds: Array
    centre: Array  # where its split lines cross
    stack: Array  # scratch for walks: 7 waiting siblings on each of at most 100 levels


def make_nodes(capacity: int, dims: int) -> Nodes:
    first_child, start, held, depth = np.zeros((4, capacity), np.int32)
    bounds, centre = np.empty((capacity, 2 * dims)), np.empty((capacity, dims))
    return Nodes(first_child, start, held, depth, bounds, centre, np.empty((800, 2), np.int32))


@inline
def split(nodes: Nodes, node: int, first: int, dims: int) -> None:
    """Give `node` empty children, numbered from `first`, on either side of its centre."""
    nodes.first_child[node] = first
    for quadrant in range(1 << dims):
        child = first + quadrant
        nodes.first_child[child] = LEAF
        nodes.start[child] = nodes.held[child] = 0
        nodes.depth[child] = nodes.depth[node] + 1
        for axis in range(dims):
            high = quadrant >> axis & 1
            centre = nodes.centre[node, axis]
            nodes.bounds[child, axis] = centre if high else nodes.bounds[node, axis]
            nodes.bounds[child, dims + axis] = nodes.bounds[node, dims + axis] if high else centre
        find_centre(nodes, child, dims)


@inline
def find_centre(nodes: Nodes, node: int, dims: int) -> None:
    for axis in range(dims):
        low, high = nodes.bounds[node, axis], nodes.bounds[node, dims + axis]
        nodes.centre[node, axis] = 0.5 * low + 0.5 * high


@inline
def plant(nodes: Nodes, count: int, dims: int) -> None:
    """Make the root, whose bounds are set, a leaf that holds the first `count` slots."""
    nodes.first_child[0] = LEAF
    nodes.start[0] = nodes.depth[0] = 0
    nodes.held[0] = count
    find_centre(nodes, 0, dims)


@inline
def quadrant_of(nodes: Nodes, node: int, box: Box) -> int:
    """The child that takes the whole box, or -1 if the box lies on a split line."""
    dims = len(box) // 2
    below = above = 0
    for axis in range(dims):
        below |= (box[dims + axis] < nodes.centre[node, axis]) << axis
        above |= (box[axis] > nodes.centre[node, axis]) << axis
    return above if below | above == (1 << dims) - 1 else -1


@inline
def sides_touched(nodes: Nodes, node: int, box: Box) -> tuple[int, int]:
    """The first quadrant that a box touches, and the axes on which it reaches across the line."""
    dims = len(box) // 2
    low = high = 0
    for axis in range(dims):
        low |= (box[axis] < nodes.centre[node, axis]) << axis
        high |= (box[dims + axis] >= nodes.centre[node, axis]) << axis
    return high & ~low, high & low


@inline
def look_up(
    nodes: Nodes, slots: Slots, node: int, skip: int, row: int, box: Box, marks: int, sink: Sink
) -> None:
    """Test a box against `node`, but for its first `skip` boxes, and every node below it touches.

    Following one path down would lose partners: a box on a line has some on both sides of it.
    """
    waiting = 0
    while True:
        start = nodes.start[node]
        scan(slots, start + skip, start + nodes.held[node], row, box, marks, sink)
        skip = 0
        if nodes.first_child[node] != LEAF:
            quadrant, across = sides_touched(nodes, node, box)
            node = nodes.first_child[node] + quadrant
            beyond = across
            while beyond:  # each non-empty subset of those axes leads to one more child
                nodes.stack[waiting, 0] = node + beyond
                nodes.stack[waiting, 1] = marks | beyond
                waiting += 1
                beyond = (beyond - 1) & across
        elif waiting:
            waiting -= 1
            node, marks = nodes.stack[waiting, 0], nodes.stack[waiting, 1]
        else:
            return


@kernel
def find_pairs(nodes: Nodes, used: int, slots: Slots, sink: Sink) -> None:
    """Each box looks at the rest of its node and below. Boxes above it will look at it."""
    for node in range(used):
        for index in range(nodes.held[node]):
            slot = nodes.start[node] + index
            box, marks = box_in_slot(slots, slot), slots.marks[slot]
            look_up(nodes, slots, node, index + 1, slots.rows[slot], box, marks, sink)


@kernel
def find_hits(nodes: Nodes, slots: Slots, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        look_up(nodes, slots, 0, 0, probe, box_of_row(probes, probe, slots), 0, sink)


class Tree(Compiled):
    """A quadtree, less the way in which boxes get into it."""

    parameters = (
        Parameter(
            "max_objects",
            int,
            MAX_OBJECTS,
            "a node splits past this",
            low=1,
            high=10**9,
            tries=(3, 8, 16, 32, 48, 96, 192, 384),
        ),
        Parameter(
            "max_depth",
            int,
            None,
            "levels below the root",
            low=0,
            high=48,
            tries=(2, 3, 4, 5, 6, 8, 12),
        ),
    )

    def __init__(self, max_objects: int = MAX_OBJECTS, max_depth: int | None = None) -> None:
        super().__init__()
        self._max_objects, self._max_depth = max_objects, max_depth
        self._nodes = make_nodes(0, 0)
        self._used = 0

    def _depth_limit(self, dims: int) -> int:
        if self._max_depth is not None:
            return self._max_depth
        return math.ceil(self._n.bit_length() / dims) + SPARE_DEPTH

    def _root(self, frame: Frame, at_least: int = 0) -> Nodes:
        """Nodes for this frame, with the root's bounds set to its world, or else its boxes."""
        if self._nodes.centre.shape[1] != frame.dims or len(self._nodes.held) < at_least:
            guess = 64 + (2 << frame.dims) * self._n // (self._max_objects + 1)
            self._nodes = make_nodes(max(guess, at_least), frame.dims)
        if frame.world is None:
            measure(frame.boxes, self._slots, self._nodes.bounds[0])
        else:
            self._nodes.bounds[0] = frame.world
        return self._nodes

    def _find_pairs(self, sink: Sink) -> None:
        find_pairs(self._nodes, self._used, self._slots, sink)

    def _find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self._nodes, self._slots, probes, sink)

    def counters(self) -> dict[str, float]:
        nodes, used = self._nodes, self._used
        parents = nodes.first_child[:used] != LEAF
        children = int(parents.sum()) << nodes.centre.shape[1]
        lowest = nodes.depth[:used][parents].max() + 1 if children else nodes.depth[0]
        return super().counters() | {
            "nodes": 1 + children,
            "depth": int(lowest - nodes.depth[0]),
            "max_objects": self._max_objects,
            "in_parents": int(nodes.held[:used][parents].sum()),
            "in_root": int(nodes.held[0]),
        }

    def cells(self) -> Array:
        nodes, fanout = self._nodes, 1 << self._nodes.centre.shape[1]
        firsts = nodes.first_child[: self._used]
        children = firsts[firsts != LEAF, None] + np.arange(fanout)
        return nodes.bounds[np.append(0, children)]

    def stuck(self) -> Array:
        """The rows that are held by nodes which have children."""
        nodes = self._nodes
        parents = np.flatnonzero(nodes.first_child[: self._used] != LEAF)
        runs = [self._slots.rows[nodes.start[node] :][: nodes.held[node]] for node in parents]
        return np.unique(np.concatenate([np.empty(0, np.int32), *runs]))
