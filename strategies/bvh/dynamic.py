"""A dynamic AABB tree with fattened boxes, as in Box2D and Bullet.

The idea: a binary tree of enclosing boxes that persists. Each leaf's box is larger than its object,
by a margin and by some frames of its motion, so the tree is touched only when an object escapes its
leaf. The pairs of overlapping leaves are cached, so only reinserted leaves are searched for.

The cost: O(log n) for each object that escaped, and a test for each cached pair. It needs no
world bounds, takes any sizes, and answers single queries well, which is why engines use it.

What defeats it: fast or short-lived objects, which are reinserted again and again.
"""

import numpy as np

from ...core import Frame, Parameter
from ...core.matching import NEW, rows_of_ids
from ..kernel.closest import Closest
from ..kernel.compiled import Walking
from ..kernel.ids import same_ids
from ..kernel.jit import Array, kernel
from ..kernel.slots import FOUND, TESTS, Sink, Slots, box_of_row, store
from .search import Near, find_closest, find_hits, find_pairs, tighten
from .tree import (
    HEIGHT,
    LEFT,
    NONE,
    ROOT,
    USED,
    Bvh,
    assert_valid,
    free_node,
    insert,
    new_node,
    remove,
)

# If a larger share of the leaves is stale, walking the tree against itself is quicker.
MAX_STALE_SHARE = 0.25
# More cached pairs than this for each object are not worth their memory.
MAX_CACHED_PER_OBJECT = 32
# After the cache of leaf pairs overflows, wait this many frames before trying it again.
RETRY_FRAMES = 16
_NO_NODE_LAYERS = np.empty((0, 2), np.int64)  # `Near.layers` for the fat tree


def _empty_cache(capacity: int, node_count: int) -> Near:
    """An empty cache that counts as overflowed, so that the next search rebuilds it."""
    return Near(
        np.empty((capacity, 2), np.int32),
        np.array([capacity + 1]),
        np.zeros(node_count, bool),
        _NO_NODE_LAYERS,
    )


@kernel
def renumber(
    tree: Bvh, old_leaves: Array, old_rows: Array, leaves: Array, slots: Slots, stale: Array
) -> None:
    """Write each row's leaf, or NONE, to `leaves`, and remove the leaves of vanished objects."""
    for row, old_row in enumerate(old_rows):
        leaves[row] = NONE
        if old_row != NEW:
            leaves[row], old_leaves[old_row] = old_leaves[old_row], NONE
            tree.links[leaves[row], LEFT] = row
    for leaf in old_leaves:
        if leaf != NONE:
            remove(tree, leaf, len(slots.columns) // 2)
            free_node(tree, leaf)
            stale[leaf] = True


@kernel
def refresh(
    boxes: Array,
    tree: Bvh,
    leaves: Array,
    last_corners: Array,
    slots: Slots,
    stale: Array,
    margin: float,
    ahead: float,
) -> int:
    """Insert new objects, and reinsert those that no longer fit. Returns the reinsertions.

    `last_corners` holds the min corner of each leaf's object in the previous frame.
    """
    dims, reinsertions = len(slots.columns) // 2, 0
    for row in range(len(boxes)):
        box, leaf = box_of_row(boxes, row, slots), leaves[row]
        store(slots, row, row, box)
        has_leaf = fits = leaf != NONE
        if has_leaf:
            for axis in range(dims):
                fits &= tree.bounds[leaf, axis] <= box[axis]
                fits &= box[dims + axis] <= tree.bounds[leaf, dims + axis]
                # A leaf that was stretched by a jump is shrunk once the object has slowed down.
                needed = (1 + 4 * margin) * (box[dims + axis] - box[axis])
                needed += 2 * ahead * abs(box[axis] - last_corners[leaf, axis])
                fits &= tree.bounds[leaf, dims + axis] - tree.bounds[leaf, axis] <= 4 * needed
        else:
            leaf = leaves[row] = new_node(tree)
            tree.links[leaf, LEFT], tree.links[leaf, HEIGHT] = row, 0
        if not fits:
            start = remove(tree, leaf, dims) if has_leaf else NONE
            for axis in range(dims):
                half = 0.5 * box[dims + axis] - 0.5 * box[axis]
                step = 0.5 * box[axis] - 0.5 * last_corners[leaf, axis] if has_leaf else 0.0
                # A longer step may be a jump, which says nothing of the object's speed.
                step = min(max(step, -half), half)
                padding, lead = 2 * margin * half, 2 * ahead * step
                tree.bounds[leaf, axis] = box[axis] - (padding - min(lead, 0.0))
                tree.bounds[leaf, dims + axis] = box[dims + axis] + (padding + max(lead, 0.0))
            insert(tree, leaf, start, dims)
            reinsertions, stale[leaf] = reinsertions + has_leaf, True
        for axis in range(dims):
            last_corners[leaf, axis] = box[axis]
    return reinsertions


class DynamicBvh(Walking):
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
            12.0,
            "frames of motion that a leaf allows for",
            low=0,
            high=256,
            tries=(0, 2, 5, 10, 20, 40),
        ),
    )

    def __init__(self, margin: float = 0.15, ahead: float = 12.0) -> None:
        super().__init__()
        self._fattening = float(margin), float(ahead)
        self._reinsertions = self._frames_to_wait = 0
        self._clear(np.empty((0, 0)))

    def _clear(self, like: Array) -> None:
        self._tree = Bvh(like[:0].copy(), np.empty((0, 4), np.int32), np.array([NONE, 0, NONE]))
        self._seen, self._near = like[:0].copy(), _empty_cache(0, 0)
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
            self._near = _empty_cache(4 * self.n, len(links))
        self._newcomers = 0
        if not same_ids(self._ids, frame.ids):
            old_leaves, self._leaves = self._leaves, np.empty(self.n, np.int32)
            renumber(
                self._tree,
                old_leaves,
                rows_of_ids(self._ids, frame.ids),
                self._leaves,
                slots,
                self._near.stale,
            )
            self._ids = frame.ids.copy()
            self._newcomers = int(np.count_nonzero(self._leaves == NONE))
        tree, fattening = self._tree, self._fattening
        self._reinsertions = refresh(
            boxes, tree, self._leaves, self._seen, slots, self._near.stale, *fattening
        )

    def _depth(self) -> int:
        root = self._tree.state[ROOT]
        return 0 if root == NONE else int(self._tree.links[root, HEIGHT])

    def _stack(self) -> Array:
        return np.empty((2 * self._depth() + 4, 2), np.int32)

    def find_pairs(self, sink: Sink) -> None:
        cache, self._frames_to_wait = self._near, self._frames_to_wait - 1
        if self._frames_to_wait < 0 and np.count_nonzero(cache.stale) <= MAX_STALE_SHARE * self.n:
            rebuild = cache.count.item() > len(cache.couples)
            if find_pairs(self._tree, self.slots, self._stack(), cache, rebuild, sink):
                return
            sink.tally[FOUND], self._frames_to_wait = 0, RETRY_FRAMES
        tests = self._search_tight_tree(sink)
        # A larger cache would save no tests.
        capacity = min(self.n + tests, MAX_CACHED_PER_OBJECT * self.n)
        self._near = _empty_cache(capacity, len(cache.stale))

    def _search_tight_tree(self, sink: Sink) -> int:
        """Find the pairs without the cache. Returns the number of tests made."""
        node_count, tests = len(self._seen), sink.tally.item(TESTS)
        tight = self._tree._replace(bounds=np.empty_like(self._tree.bounds))
        cache = _empty_cache(0, node_count)._replace(layers=np.empty((node_count + 1, 2), np.int64))
        tighten(tight, self.slots, np.empty(node_count + 2, np.int32), cache.layers, sink)
        find_pairs(tight, self.slots, self._stack(), cache, True, sink)
        return sink.tally.item(TESTS) - tests

    def find_hits(self, probes: Array, sink: Sink) -> None:
        find_hits(self._tree, self.slots, self._stack(), probes, sink)

    def walk(self, closest: Closest) -> None:
        find_closest(self._tree, self.slots, np.empty((self._depth() + 2, 3)), closest)

    def insertions(self) -> int:
        """An object goes down a balanced tree, and the boxes above it are then refitted."""
        return 2 * (self._newcomers + self._reinsertions) * self.n.bit_length()

    def build_visits(self) -> int:
        return self.n

    def counters(self) -> dict[str, float]:
        shape = {"nodes": max(2 * self.n - 1, 0), "depth": self._depth()}
        return super().counters() | shape | {"reinsertions": self._reinsertions}

    def cells(self) -> Array:
        used = self._tree.state[USED]
        return self._tree.bounds[:used][self._tree.links[:used, HEIGHT] >= 0]

    def validate(self, frame: Frame) -> None:
        """Each object has one leaf, whose box encloses the object's box."""
        assert_valid(self._tree, self._leaves)
        assert np.array_equal(self._tree.links[self._leaves, LEFT], np.arange(self.n))
        fat, dims = self._tree.bounds[self._leaves], frame.dims
        assert (fat[:, :dims] <= frame.boxes[:, :dims]).all()
        assert (fat[:, dims:] >= frame.boxes[:, dims:]).all()
