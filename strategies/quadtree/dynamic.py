"""A quadtree that persists from frame to frame.

The idea: most objects stay in their node, so leave them there. Only one that has left its node, or
now fits a child, is removed and inserted again. Nodes split when they fill and merge when they
empty, and the root doubles towards an object that leaves it. Objects are followed by id, so rows
may appear, vanish and change order.

The cost: one comparison for each object that stood still, and O(log n) for each that changed node.
The search is the same as in `quadtree`.

What defeats it: scenes in which everything is fast or short-lived, where one insertion after
another costs more than a rebuild; and boxes on split lines, as for `quadtree`.
"""

import numpy as np

from ...core import Frame
from ...core.matching import NEW, rows_of_ids
from ..kernel.ids import same_ids
from ..kernel.jit import Array, inline, kernel
from ..kernel.slots import Box, Slots, assert_holds, box_in_slot, box_of_row, make_slots, store
from .pool import (
    INSERTED,
    NO_NODE,
    NODES_USED,
    REMOVED,
    THINNED,
    WAITING,
    Pool,
    add_children,
    add_row,
    drop_children,
    empty_pool,
    push,
    remove_row,
    repack,
    with_more_nodes,
)
from .textbook import LEAF, NO_QUADRANT, NODES_FULL, Nodes, QuadtreeBase, quadrant_of

SLOTS_FULL, IDS_CHANGED = -2, -3  # Kernels return these, or NODES_FULL, for a retry.
# The root doubles at most this often. An object that is still outside is kept in the root.
MAX_DOUBLINGS = 40


@inline
def inside(nodes: Nodes, node: int, box: Box) -> bool:
    dims = len(box) // 2
    fits = True
    for axis in range(dims):
        fits &= box[axis] >= nodes.bounds[node, axis]
        fits &= box[dims + axis] < nodes.bounds[node, dims + axis]
    return fits


@inline
def child_for(nodes: Nodes, node: int, box: Box) -> int:
    """The child that a box inside `node` sinks to, or LEAF if it stays."""
    if nodes.first_child[node] == LEAF:
        return LEAF
    quadrant = quadrant_of(nodes, node, box)
    return LEAF if quadrant == NO_QUADRANT else nodes.first_child[node] + quadrant


@inline
def lowest_node_for(nodes: Nodes, box: Box) -> int:
    node = 0
    while True:
        child = child_for(nodes, node, box)
        if child == LEAF:
            return node
        node = child


@kernel
def renumber(nodes: Nodes, slots: Slots, old: Pool, new: Pool, old_rows: Array) -> None:
    """Adapt the tree to a frame with other rows: remove vanished objects, and queue new ones."""
    # The stack of waiting rows is free between frames, so use it as scratch.
    survives = old.waiting
    for old_row in range(len(old.boxes)):
        survives[old_row] = False
    for old_row in old_rows:
        if old_row != NEW:
            survives[old_row] = True
    for old_row in range(len(old.boxes)):
        if not survives[old_row]:
            push(new, new.thinned, THINNED, old.node_of[old_row])
            remove_row(nodes, slots, old, old_row)
    for row, old_row in enumerate(old_rows):
        if old_row == NEW:
            new.node_of[row] = NO_NODE
            push(new, new.waiting, WAITING, row)
        else:
            new.node_of[row], new.slot_of[row] = old.node_of[old_row], old.slot_of[old_row]
            if row != old_row:
                slots.rows[new.slot_of[row]] = row
            for side in range(len(slots.columns)):
                new.boxes[row, side] = old.boxes[old_row, side]


@inline
def refresh(boxes: Array, nodes: Nodes, slots: Slots, pool: Pool) -> int:
    """Update each object's box, and queue those that must change node. Returns their number."""
    removed = 0
    for row in range(len(boxes)):
        box = box_of_row(boxes, row, slots)
        moved = False
        for side in range(len(box)):
            moved |= box[side] != pool.boxes[row, side]
        if not moved:
            continue
        for side in range(len(box)):
            pool.boxes[row, side] = box[side]
        node = pool.node_of[row]
        if node == NO_NODE:
            continue
        if inside(nodes, node, box) and child_for(nodes, node, box) == LEAF:
            store(slots, pool.slot_of[row], row, box)
        else:
            remove_row(nodes, slots, pool, row)
            push(pool, pool.thinned, THINNED, node)
            push(pool, pool.waiting, WAITING, row)
            removed += 1
    return removed


@inline
def merge(nodes: Nodes, slots: Slots, pool: Pool, max_objects: int) -> None:
    """Merge sibling leaves that are empty or would half fill their parent.

    Merging at `max_objects` would only make the parent split again.
    """
    for index in range(pool.state[THINNED]):
        node = pool.thinned[index]
        if nodes.first_child[node] == LEAF:
            node = pool.parent[node]
        while node != NO_NODE:
            in_children, all_leaves = 0, True
            for quadrant in range(1 << len(slots.columns) // 2):
                in_children += nodes.held[nodes.first_child[node] + quadrant]
                all_leaves &= nodes.first_child[nodes.first_child[node] + quadrant] == LEAF
            if not all_leaves or (
                in_children and in_children + nodes.held[node] > max_objects // 2
            ):
                break
            drop_children(nodes, slots, pool, node)
            node = pool.parent[node]
    pool.state[THINNED] = 0


@inline
def grow_root(nodes: Nodes, pool: Pool, box: Box) -> bool:
    """Double the root towards a box. What was below the root becomes one of its quadrants."""
    dims = len(box) // 2
    for side in range(2 * dims):
        if abs(nodes.bounds[0, side]) > 1e300 or nodes.depth[0] <= -MAX_DOUBLINGS:
            return False
    old_first_child, quadrant = nodes.first_child[0], 0
    for axis in range(dims):
        low, high = nodes.bounds[0, axis], nodes.bounds[0, dims + axis]
        if box[axis] < low:
            quadrant |= 1 << axis
            nodes.bounds[0, axis], nodes.centre[0, axis] = low - (high - low), low
        else:
            nodes.bounds[0, dims + axis], nodes.centre[0, axis] = high + (high - low), high
    nodes.depth[0] -= 1  # This keeps `max_depth` meaning the same smallest node.
    if old_first_child != LEAF:
        add_children(nodes, pool, 0, dims)
        old_root = nodes.first_child[0] + quadrant
        nodes.first_child[old_root] = old_first_child
        for axis in range(dims):
            nodes.centre[old_root, axis] = nodes.bounds[old_first_child, dims + axis]
        for child in range(old_first_child, old_first_child + (1 << dims)):
            pool.parent[child] = old_root
    return True


@inline
def requeue_for_children(nodes: Nodes, slots: Slots, pool: Pool, node: int) -> None:
    """Queue those of a node's objects that fit one of its new children."""
    for slot in range(nodes.start[node] + nodes.held[node] - 1, nodes.start[node] - 1, -1):
        row, box = slots.rows[slot], box_in_slot(slots, slot)
        if inside(nodes, node, box) and child_for(nodes, node, box) != LEAF:
            remove_row(nodes, slots, pool, row)
            push(pool, pool.waiting, WAITING, row)


@kernel
def insert_waiting(nodes: Nodes, slots: Slots, pool: Pool, max_objects: int, max_depth: int) -> int:
    """Insert the queued rows. Returns the number of nodes used, NODES_FULL or SLOTS_FULL.

    After the caller has made room, another call resumes the work.
    """
    dims = len(slots.columns) // 2
    while pool.state[WAITING]:
        if pool.state[NODES_USED] + (1 << dims) > len(nodes.held):
            return NODES_FULL
        row = pool.waiting[pool.state[WAITING] - 1]
        box = box_of_row(pool.boxes, row, slots)
        node = 0
        if inside(nodes, 0, box):
            node = lowest_node_for(nodes, box)
        elif grow_root(nodes, pool, box):
            requeue_for_children(nodes, slots, pool, 0)
            continue
        if not add_row(nodes, slots, pool, node, row, box):
            return SLOTS_FULL
        pool.state[WAITING] -= 1
        crowded = nodes.held[node] > max_objects and nodes.depth[node] < max_depth
        if crowded and nodes.first_child[node] == LEAF:
            add_children(nodes, pool, node, dims)
            requeue_for_children(nodes, slots, pool, node)
    return pool.state[NODES_USED]


@kernel
def advance(
    boxes: Array,
    ids: Array,
    known_ids: Array,
    nodes: Nodes,
    slots: Slots,
    pool: Pool,
    max_objects: int,
    max_depth: int,
) -> int:
    """Update the tree. Returns what `insert_waiting` does, or IDS_CHANGED if the ids differ."""
    if not same_ids(known_ids, ids):
        return IDS_CHANGED
    pool.state[REMOVED] = refresh(boxes, nodes, slots, pool)
    pool.state[INSERTED] = pool.state[WAITING]
    merge(nodes, slots, pool, max_objects)
    return insert_waiting(nodes, slots, pool, max_objects, max_depth)


class DynamicQuadtree(QuadtreeBase):
    """Persists; only boxes that left their node are reinserted."""

    _pool: Pool
    _ids = np.empty(0, np.int64)
    _kind = (0, 0)  # the item size and the width of the boxes in the tree

    def build(self, frame: Frame) -> None:
        boxes = frame.boxes
        rebuild = (boxes.itemsize, self.sides) != self._kind
        if self.n > self.max_objects and self.n > len(self._ids) and not rebuild:
            # A root that was fitted to a few boxes may not suit the many that are added later.
            rebuild = self.nodes.first_child[0] == LEAF
        if rebuild:
            self._start_empty(frame)
        limit, depth = self.max_objects, self.depth_limit()
        used = advance(
            boxes, frame.ids, self._ids, self.nodes, self.slots, self._pool, limit, depth
        )
        if used == IDS_CHANGED:
            self._renumber(frame)
            used = advance(
                boxes, frame.ids, self._ids, self.nodes, self.slots, self._pool, limit, depth
            )
        while used < 0:
            if used == NODES_FULL:
                self.nodes, self._pool = with_more_nodes(self.nodes, self._pool)
            else:
                self._repack()
            used = insert_waiting(self.nodes, self.slots, self._pool, limit, depth)
        self.used = used
        if rebuild and used > 1:
            self._repack()

    def _start_empty(self, frame: Frame) -> None:
        self._kind = frame.boxes.itemsize, self.sides
        self.allocate(0, frame.boxes)
        self.slots = make_slots(4 * self.n + 64, frame.boxes)
        nodes, dims = self.nodes, frame.dims
        nodes.bounds[0] = self.bounds_of(frame) if frame.world is None else frame.world
        low, high = nodes.bounds[0, :dims], nodes.bounds[0, dims:]
        with np.errstate(over="ignore"):
            # A node excludes its high edge, and a flat root could never grow by doubling.
            high += np.where(high > low, 0, (high - low).max() or 1)
            nodes.centre[0] = 0.5 * low + 0.5 * high
            high[:] = np.nextafter(high, np.inf)
        nodes.first_child[0] = nodes.start[0] = nodes.held[0] = nodes.depth[0] = 0
        self._pool = empty_pool(len(nodes.held), frame.boxes)
        self._ids = frame.ids[:0].copy()

    def _renumber(self, frame: Frame) -> None:
        old = self._pool
        node_of, slot_of, waiting = np.empty((3, self.n), np.int32)
        self._pool = old._replace(
            boxes=np.empty_like(frame.boxes),
            node_of=node_of,
            slot_of=slot_of,
            waiting=waiting,
            thinned=np.empty(max(self.n, len(old.boxes)), np.int32),
        )
        renumber(self.nodes, self.slots, old, self._pool, rows_of_ids(self._ids, frame.ids))
        self._ids = frame.ids.copy()

    def _repack(self) -> None:
        old, self.slots = self.slots, make_slots(4 * self.n + 64, self._pool.boxes)
        repack(self.nodes, self._pool, old, self.slots)

    def boxes_by_row(self) -> Array:
        return self._pool.boxes

    def insertions(self) -> int:
        """Only the objects that are new, or have left their node, go down the tree."""
        return super().insertions() * self._pool.state.item(INSERTED) // max(self.n, 1)

    def build_visits(self) -> int:
        return self.n

    def counters(self) -> dict[str, float]:
        return super().counters() | {"reinsertions": self._pool.state.item(REMOVED)}

    def validate(self, frame: Frame) -> None:
        """Each object is in one slot of one node, lies inside it, and could sink no further."""
        nodes, pool, reached = self.nodes, self._pool, [0]
        for node in reached:  # The list grows as it is read.
            if (first := nodes.first_child[node]) != LEAF:
                reached += range(first, first + (1 << frame.dims))
                assert (pool.parent[first : first + (1 << frame.dims)] == node).all()
        owner, offset = pool.node_of, pool.slot_of - nodes.start[pool.node_of]
        assert np.isin(owner, reached).all()
        assert nodes.held[reached].sum() == len(frame)
        assert ((offset >= 0) & (offset < nodes.held[owner])).all()
        assert (nodes.held[reached] <= pool.room[reached]).all()
        assert_holds(self.slots, pool.slot_of, frame.boxes)
        assert np.array_equal(pool.boxes, frame.boxes)
        (low, high), (start, end) = np.hsplit(frame.boxes, 2), np.hsplit(nodes.bounds[owner], 2)
        inside = ((low >= start) & (high < end)).all(axis=1)
        on_a_line = ((low <= nodes.centre[owner]) & (high >= nodes.centre[owner])).any(axis=1)
        # The root keeps the boxes that it cannot grow to enclose.
        assert (inside | (owner == 0)).all()
        assert (on_a_line | ~inside | (nodes.first_child[owner] == LEAF)).all()
