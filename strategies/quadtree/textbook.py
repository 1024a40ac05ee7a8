"""The textbook quadtree, rebuilt every frame. In 3D it is an octree.

The idea: cut space into four, and again wherever a part holds more than `max_objects` boxes, down
to `max_depth`. A box that lies on a split line fits no child, and stays in the parent. Two boxes
can overlap only if they share a node, or if one's node is above the other's.

The cost: O(n log n) to build, one pass over the boxes for each level. It adapts to clusters and to
mixed sizes, which a grid does not.

What defeats it: boxes on split lines. Those in one node are all tested against each other, however
far apart along the line they are. In a long thin world, whose nodes soon get thinner than the
boxes, that is nearly all of them.

There are two ways to search it for pairs. Going *down* from each box's own node tests each pair
once. The usual tutorial instead has each box *retrieve* its candidates from the root, so a box
meets all that are stuck in the nodes above it, however far away those are.

A tutorial has an object for each node, with a list of boxes and four children. Here a node is a
number, and each of its fields is an array. Its list is a run of adjacent slots (`kernel/slots.py`).
Its children are adjacent too, and are numbered by *quadrant*: bit k is set for the child on the
high side of axis k. Only split lines steer a search, so the outer nodes reach to infinity, and a
box outside the root needs no special case.
"""

from typing import NamedTuple

import numpy as np

from ...core import Frame, Parameter
from ..kernel.closest import Closest
from ..kernel.compiled import Walking
from ..kernel.jit import Array, inline, kernel
from ..kernel.slots import (
    EACH_PAIR_TWICE,
    Box,
    Sink,
    Slots,
    box_in_slot,
    box_of_row,
    measure_bounds,
    scan,
    store,
    visit,
)
from .closest import walk

LEAF = 0  # As a first child, this marks a leaf, since the root is nobody's child.
NO_QUADRANT = -1  # As a quadrant, this means that the box fits no child.
NODES_FULL = -1  # A kernel returns this to ask Python to make room and call again.
DEFAULT_MAX_OBJECTS = 48
EXTRA_DEPTH = 8  # levels allowed beyond those that evenly spread boxes need, for clusters


class Nodes(NamedTuple):
    first_child: Array
    start: Array  # A node's own boxes are in the `held` slots from `start`.
    held: Array
    depth: Array
    bounds: Array
    centre: Array  # where its split lines cross
    stack: Array  # scratch for walks: 7 pending siblings on each of at most 100 levels


def make_nodes(capacity: int, dims: int) -> Nodes:
    first_child, start, held, depth = np.zeros((4, capacity), np.int32)
    bounds, centre = np.empty((capacity, 2 * dims)), np.empty((capacity, dims))
    return Nodes(first_child, start, held, depth, bounds, centre, np.empty((800, 2), np.int32))


@kernel
def build(
    boxes: Array,
    root: Array,
    nodes: Nodes,
    slots: Slots,
    scratch: Array,
    max_objects: int,
    max_depth: int,
) -> int:
    """Put all boxes in the root, then split each crowded node. Returns the number of nodes used.

    It goes depth first, so that a subtree's boxes stay in the cache.
    """
    dims = len(slots.columns) // 2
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
                quadrant = quadrant_of(nodes, node, box_of_row(boxes, row, slots))
                assign(nodes, node, quadrant, row, scratch, index)
            distribute_rows(nodes, node, slots, scratch, count)
            used, top = used + (1 << dims), push_children(nodes, node, top, dims)
        copy_own_boxes(boxes, nodes, node, slots)
    return used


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
def start_at_root(nodes: Nodes, bounds: Array, count: int, dims: int) -> int:
    """Make the root a leaf of `count` slots, and push it. Returns the stack's size, which is 1."""
    for side in range(2 * dims):
        nodes.bounds[0, side] = bounds[side]
    nodes.first_child[0] = LEAF
    nodes.start[0] = nodes.depth[0] = 0
    nodes.held[0] = count
    find_centre(nodes, 0, dims)
    nodes.stack[0, 0] = 0
    return 1


@inline
def quadrant_of(nodes: Nodes, node: int, box: Box) -> int:
    """The child that takes the whole box, or NO_QUADRANT if the box lies on a split line."""
    dims = len(box) // 2
    below = above = 0
    for axis in range(dims):
        below |= (box[dims + axis] < nodes.centre[node, axis]) << axis
        above |= (box[axis] > nodes.centre[node, axis]) << axis
    return above if below | above == (1 << dims) - 1 else NO_QUADRANT


@inline
def assign(nodes: Nodes, node: int, quadrant: int, row: int, scratch: Array, index: int) -> None:
    """Record which node is to own a row, and count the row there."""
    owner = node if quadrant == NO_QUADRANT else nodes.first_child[node] + quadrant
    scratch[index, 0], scratch[index, 1] = row, owner
    nodes.held[owner] += 1


@inline
def distribute_rows(nodes: Nodes, node: int, slots: Slots, scratch: Array, count: int) -> None:
    """Share a node's run of `count` slots between it and its new children, by a counting sort."""
    nodes.held[node] -= count  # This leaves the rows that `assign` kept in the node.
    first, end = nodes.first_child[node], nodes.start[node] + nodes.held[node]
    nodes.start[node] = end  # Filling a run backwards turns this end into its start.
    for child in range(first, first + (1 << len(slots.columns) // 2)):
        end += nodes.held[child]
        nodes.start[child] = end
    for index in range(count):
        owner = scratch[index, 1]
        nodes.start[owner] -= 1
        slots.rows[nodes.start[owner]] = scratch[index, 0]


@inline
def push_children(nodes: Nodes, node: int, top: int, dims: int) -> int:
    """Push a node's children. Returns the new size of the stack."""
    for quadrant in range(1 << dims):
        nodes.stack[top + quadrant, 0] = nodes.first_child[node] + quadrant
    return top + (1 << dims)


@inline
def copy_own_boxes(boxes: Array, nodes: Nodes, node: int, slots: Slots) -> None:
    """Copy a node's boxes to its slots. Until its rows are final, only row numbers are moved."""
    for slot in range(nodes.start[node], nodes.start[node] + nodes.held[node]):
        row = slots.rows[slot]
        store(slots, slot, row, box_of_row(boxes, row, slots))


@kernel
def find_pairs(nodes: Nodes, used: int, slots: Slots, sink: Sink) -> None:
    """Test each box against the rest of its node and the nodes below. Those above test it."""
    for node in range(used):
        for index in range(nodes.held[node]):
            slot = nodes.start[node] + index
            look_up(nodes, slots, node, index + 1, slots.rows[slot], box_in_slot(slots, slot), sink)


@kernel
def retrieve_pairs(nodes: Nodes, count: int, slots: Slots, sink: Sink) -> None:
    """Test each box against every node that it reaches from the root, and so against itself too."""
    for slot in range(count):
        look_up(nodes, slots, 0, 0, slots.rows[slot], box_in_slot(slots, slot), sink)


@kernel
def find_hits(nodes: Nodes, slots: Slots, probes: Array, sink: Sink) -> None:
    for probe in range(len(probes)):
        look_up(nodes, slots, 0, 0, probe, box_of_row(probes, probe, slots), sink)


@inline
def look_up(
    nodes: Nodes, slots: Slots, node: int, skip: int, row: int, box: Box, sink: Sink
) -> None:
    """Test a box against `node`, skipping its first `skip` boxes, and the descendants it touches.

    Following one path down would lose partners: a box on a line has some on both sides of it.
    """
    top = 0
    while True:
        visit(sink, row, node, node + 1)
        start = nodes.start[node]
        scan(slots, start + skip, start + nodes.held[node], row, box, 0, sink)
        skip = 0
        if nodes.first_child[node] != LEAF:
            quadrant, crossed_axes = sides_touched(nodes, node, box)
            node = nodes.first_child[node] + quadrant
            subset = crossed_axes
            while subset:  # Each non-empty subset of the crossed axes leads to one more child.
                nodes.stack[top, 0] = node + subset
                top += 1
                subset = (subset - 1) & crossed_axes
        elif top:
            top -= 1
            node = nodes.stack[top, 0]
        else:
            return


@inline
def sides_touched(nodes: Nodes, node: int, box: Box) -> tuple[int, int]:
    """The first quadrant that a box touches, and the axes on which it reaches across the line."""
    dims = len(box) // 2
    low = high = 0
    for axis in range(dims):
        low |= (box[axis] < nodes.centre[node, axis]) << axis
        high |= (box[dims + axis] >= nodes.centre[node, axis]) << axis
    return high & ~low, high & low


class QuadtreeBase(Walking):
    """The textbook quadtree, with the settings that its variants share."""

    parameters = (
        Parameter(
            "max_objects",
            int,
            DEFAULT_MAX_OBJECTS,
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

    def __init__(
        self, max_objects: int = DEFAULT_MAX_OBJECTS, max_depth: int | None = None
    ) -> None:
        super().__init__()
        self.max_objects, self._max_depth = max_objects, max_depth
        self.nodes = make_nodes(0, 0)
        self.used, self.scratch = 0, np.empty((0, 2), np.int32)

    def build(self, frame: Frame) -> None:
        self.reserve(self.n, frame.boxes)
        root = self.bounds_of(frame) if frame.world is None else frame.world
        while (used := self.build_nodes(frame.boxes, root, self.depth_limit())) == NODES_FULL:
            self.nodes = make_nodes(2 * len(self.nodes.held), self.dims)
        self.used = used

    def allocate(self, capacity: int, like: Array) -> None:
        super().allocate(capacity, like)
        self.scratch = np.empty((capacity, 2), np.int32)
        if self.nodes.centre.shape[1] != self.dims:
            guess = 64 + (2 << self.dims) * self.n // (self.max_objects + 1)
            self.nodes = make_nodes(guess, self.dims)

    def build_nodes(self, boxes: Array, root: Array, max_depth: int) -> int:
        return build(boxes, root, self.nodes, self.slots, self.scratch, self.max_objects, max_depth)

    def depth_limit(self) -> int:
        if self._max_depth is not None:
            return self._max_depth
        even_depth = (2 * self.n.bit_length() + self.sides - 1) // self.sides
        return even_depth + EXTRA_DEPTH

    def bounds_of(self, frame: Frame) -> Array:
        """The box around a frame's boxes, which is the root if the frame has no world."""
        bounds = np.empty(self.sides)
        measure_bounds(frame.boxes, self.slots, bounds)
        return bounds

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self.nodes, self.used, self.slots, sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self.nodes, self.slots, probes, sink)

    def walk(self, closest: Closest) -> None:
        walk(self.nodes, self.nodes.bounds, self.nodes.bounds[0], self.slots, closest)

    def counters(self) -> dict[str, float]:
        nodes, used = self.nodes, self.used
        parents = nodes.first_child[:used] != LEAF
        children = int(parents.sum()) << nodes.centre.shape[1]
        lowest = nodes.depth[:used][parents].max() + 1 if children else nodes.depth[0]
        return super().counters() | {
            "nodes": 1 + children,
            "depth": int(lowest - nodes.depth[0]),
            "max_objects": self.max_objects,
            "in_parents": int(nodes.held[:used][parents].sum()),
            "in_root": int(nodes.held[0]),
        }

    def insertions(self) -> int:
        """A box passes through each level down to its own."""
        levels = self.nodes.depth[: self.used] - self.nodes.depth[0] + 1
        return int(self.nodes.held[: self.used].astype(np.int64) @ levels)

    def region_count(self) -> int:
        return self.used

    def region_boxes(self, regions: Array) -> Array:
        return self.nodes.bounds[regions]

    def cells(self) -> Array:
        nodes, fanout = self.nodes, 1 << self.nodes.centre.shape[1]
        firsts = nodes.first_child[: self.used]
        children = firsts[firsts != LEAF, None] + np.arange(fanout)
        return nodes.bounds[np.append(0, children)]

    def stuck(self) -> Array:
        """The rows that are held by nodes which have children."""
        nodes = self.nodes
        parents = np.flatnonzero(nodes.first_child[: self.used] != LEAF)
        runs = [self.slots.rows[nodes.start[node] :][: nodes.held[node]] for node in parents]
        return np.unique(np.concatenate([np.empty(0, np.int32), *runs]))


class Quadtree(QuadtreeBase):
    """Rebuilt every frame; boxes on a split line stay in the parent."""

    parameters = (
        *QuadtreeBase.parameters,
        Parameter(
            "search",
            str,
            "down",
            "down from each box's node, or retrieve from the root as tutorials do",
            choices=("down", "retrieve"),
            tries=(),
        ),
    )

    def __init__(
        self,
        max_objects: int = DEFAULT_MAX_OBJECTS,
        max_depth: int | None = None,
        search: str = "down",
    ) -> None:
        super().__init__(max_objects, max_depth)
        if search == "retrieve":
            self.mode = EACH_PAIR_TWICE

    def find_pairs(self, sink: Sink) -> None:
        if self.mode == EACH_PAIR_TWICE:
            retrieve_pairs(self.nodes, self.n, self.slots, sink)
        else:
            super().find_pairs(sink)

    def counters(self) -> dict[str, float]:
        retrieved = {"retrieved": self.tests} if self.mode == EACH_PAIR_TWICE else {}
        return super().counters() | retrieved
