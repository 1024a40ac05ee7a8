"""A dynamic AABB tree with fattened boxes, as in Box2D and Bullet.

The idea: a binary tree of enclosing boxes that persists. Each leaf's box is larger than its object,
by a margin and by some frames of its motion, so the tree is touched only when an object escapes its
leaf. Pairs come from walking the tree against itself.

The cost: O(log n) for each object that escaped, and a walk through scattered memory. It needs no
world bounds, takes any sizes, and answers single queries well, which is why engines use it.

What defeats it: fast or short-lived objects, which are reinserted again and again.
"""

import numpy as np

from ...core import Frame, Parameter
from ..kernel.compiled import Compiled
from ..kernel.ids import NEW, previous_rows, same_ids
from ..kernel.jit import Array, inline, kernel
from ..kernel.slots import TESTS, Box, Sink, Slots, box_in_slot, box_of_row, scan, store
from .tree import (
    HEIGHT,
    LEFT,
    NONE,
    RIGHT,
    ROOT,
    USED,
    Bvh,
    assert_sound,
    free_node,
    insert,
    new_node,
    remove,
)


@kernel
def renumber(tree: Bvh, before: Array, previous: Array, leaves: Array, slots: Slots) -> None:
    """`leaves` gets each row's leaf, or NONE. The leaves of objects that vanished are removed."""
    for row, was in enumerate(previous):
        leaves[row] = NONE
        if was != NEW:
            leaves[row], before[was] = before[was], NONE
            tree.links[leaves[row], LEFT] = row
    for leaf in before:
        if leaf != NONE:
            remove(tree, leaf, len(slots.columns) // 2)
            free_node(tree, leaf)


@kernel
def refresh(
    boxes: Array, tree: Bvh, leaves: Array, seen: Array, slots: Slots, margin: float, ahead: float
) -> int:
    """Returns the number of reinsertions. `seen` has each leaf's min corner in the last frame."""
    dims, escaped = len(slots.columns) // 2, 0
    for row in range(len(boxes)):
        box, leaf = box_of_row(boxes, row, slots), leaves[row]
        store(slots, row, row, box)
        known = fits = leaf != NONE
        if known:
            for axis in range(dims):
                fits &= tree.bounds[leaf, axis] <= box[axis]
                fits &= box[dims + axis] <= tree.bounds[leaf, dims + axis]
                # A leaf that a jump made long is cut back once the object has slowed down.
                room = (1 + 4 * margin) * (box[dims + axis] - box[axis])
                room += 2 * ahead * abs(box[axis] - seen[leaf, axis])
                fits &= tree.bounds[leaf, dims + axis] - tree.bounds[leaf, axis] <= 4 * room
        else:
            leaf = leaves[row] = new_node(tree)
            tree.links[leaf, LEFT], tree.links[leaf, HEIGHT] = row, 0
        if not fits:
            if known:
                remove(tree, leaf, dims)
            for axis in range(dims):
                half = 0.5 * box[dims + axis] - 0.5 * box[axis]
                step = 0.5 * box[axis] - 0.5 * seen[leaf, axis] if known else 0.0
                step = min(max(step, -half), half)  # a longer one may be a jump, and not a speed
                fat, lead = 2 * margin * half, 2 * ahead * step
                tree.bounds[leaf, axis] = box[axis] - (fat - min(lead, 0.0))
                tree.bounds[leaf, dims + axis] = box[dims + axis] + (fat + max(lead, 0.0))
            insert(tree, leaf, dims)
            escaped += known
        for axis in range(dims):
            seen[leaf, axis] = box[axis]
    return escaped


@inline
def meets(tree: Bvh, node: int, box: Box, sink: Sink) -> bool:
    sink.tally[TESTS] += 1
    dims, overlap = len(box) // 2, True
    for axis in range(dims):
        overlap &= tree.bounds[node, axis] <= box[dims + axis]
        overlap &= box[axis] <= tree.bounds[node, dims + axis]
    return overlap


@kernel
def find_pairs(tree: Bvh, slots: Slots, stack: Array, sink: Sink) -> None:
    """Any two leaves are first parted at one node, so open the two children of each node."""
    links = tree.links
    for node in range(tree.state[USED]):
        if links[node, HEIGHT] <= 0:
            continue
        stack[0, 0], stack[0, 1] = links[node, LEFT], links[node, RIGHT]
        waiting = int(meets(tree, stack[0, 0], box_of_row(tree.bounds, stack[0, 1], slots), sink))
        while waiting:
            waiting -= 1
            a, b = stack[waiting, 0], stack[waiting, 1]
            if links[a, HEIGHT] < links[b, HEIGHT]:
                a, b = b, a
            if links[a, HEIGHT] == 0:
                row, other = links[a, LEFT], links[b, LEFT]
                scan(slots, other, other + 1, row, box_in_slot(slots, row), 0, sink)
                continue
            box = box_of_row(tree.bounds, b, slots)
            for side in (LEFT, RIGHT):
                stack[waiting, 0], stack[waiting, 1] = links[a, side], b
                waiting += meets(tree, links[a, side], box, sink)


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


class DynamicBvh(Compiled):
    """A persistent tree of fattened boxes, as in Box2D and Bullet."""

    parameters = (
        Parameter(
            "margin",
            float,
            0.15,
            "fattening, as a share of a box's size",
            low=0,
            high=4,
            tries=(0, 0.05, 0.15, 0.4, 1),
        ),
        Parameter(
            "ahead",
            float,
            10.0,
            "frames of motion that a leaf allows for",
            low=0,
            high=256,
            tries=(0, 2, 5, 10, 20, 40),
        ),
    )

    def __init__(self, margin: float = 0.15, ahead: float = 10.0) -> None:
        super().__init__()
        self._fattening = float(margin), float(ahead)
        self._reinsertions = 0
        self._clear(np.empty((0, 0)))

    def _clear(self, like: Array) -> None:
        self._tree = Bvh(like[:0].copy(), np.empty((0, 4), np.int32), np.array([NONE, 0, NONE]))
        self._seen = like[:0].copy()
        self._ids, self._leaves = np.empty(0, np.int64), np.empty(0, np.int32)

    def build(self, frame: Frame) -> None:
        boxes, bounds = frame.boxes, self._tree.bounds
        if (bounds.dtype, bounds.shape[1]) != (boxes.dtype, boxes.shape[1]):
            self._clear(boxes)
        slots = self.reserve(self.n, boxes)
        if len(self._seen) < 2 * self.n:
            arrays = (*self._tree[:2], self._seen)
            bounds, links, self._seen = (
                np.resize(a, (5 * self.n // 2, a.shape[1])) for a in arrays
            )
            self._tree = Bvh(bounds, links, self._tree.state)
        if not same_ids(self._ids, frame.ids):
            before, self._leaves = self._leaves, np.empty(self.n, np.int32)
            renumber(self._tree, before, previous_rows(self._ids, frame.ids), self._leaves, slots)
            self._ids = frame.ids.copy()
        tree, fattening = self._tree, self._fattening
        self._reinsertions = refresh(boxes, tree, self._leaves, self._seen, slots, *fattening)

    def _depth(self) -> int:
        root = self._tree.state[ROOT]
        return 0 if root == NONE else int(self._tree.links[root, HEIGHT])

    def _stack(self) -> Array:
        return np.empty((2 * self._depth() + 4, 2), np.int32)

    def find_pairs(self, sink: Sink) -> None:
        find_pairs(self._tree, self.slots, self._stack(), sink)

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self._tree, self.slots, self._stack(), probes, sink)

    def counters(self) -> dict[str, float]:
        shape = {"nodes": max(2 * self.n - 1, 0), "depth": self._depth()}
        return super().counters() | shape | {"reinsertions": self._reinsertions}

    def cells(self) -> Array:
        used = self._tree.state[USED]
        return self._tree.bounds[:used][self._tree.links[:used, HEIGHT] >= 0]

    def validate(self, frame: Frame) -> None:
        """Each object has one leaf, whose box holds its own."""
        assert_sound(self._tree, self._leaves)
        assert np.array_equal(self._tree.links[self._leaves, LEFT], np.arange(self.n))
        fat, dims = self._tree.bounds[self._leaves], frame.dims
        assert (fat[:, :dims] <= frame.boxes[:, :dims]).all()
        assert (fat[:, dims:] >= frame.boxes[:, dims:]).all()
