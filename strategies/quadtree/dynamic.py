"""A quadtree that persists from frame to frame.

The idea: most objects stay in their node, so leave them there. Only one that has left its node, or
now fits a child, is removed and inserted again. Nodes split when they fill and merge when they
empty, and the root doubles towards an object that leaves it. Objects are followed by id, so rows
may appear, vanish and change order.

The cost: one comparison for each object that stood still, and O(log n) for each that changed node.
The search is that of `quadtree`.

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
    LEFT,
    NODES_USED,
    OUT,
    THINNED,
    WAITING,
    Pool,
    add_children,
    drop_children,
    empty_pool,
    push,
    put_in,
    repack,
    take_out,
    with_more_nodes,
)
from .textbook import FULL, LEAF, STAYS, Nodes, Quadtree, quadrant_of

NO_ROOM_FOR_OBJECTS, OTHER_ROWS = -2, -3
# The root doubles at most this often. An object that is still outside is kept in the root.
MAX_GROWTH = 40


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
    return LEAF if quadrant == STAYS else nodes.first_child[node] + quadrant


@inline
def lowest_node_for(nodes: Nodes, box: Box) -> int:
    node = 0
    while True:
        child = child_for(nodes, node, box)
        if child == LEAF:
            return node
        node = child


@kernel
def renumber(nodes: Nodes, slots: Slots, old: Pool, new: Pool, previous: Array) -> None:
    """Carry the tree over to a frame with other rows: drop what vanished, queue what is new."""
    stays = old.waiting  # The stack of waiting rows is free between frames, so use it as scratch.
    for was in range(len(old.boxes)):
        stays[was] = False
    for was in previous:
        if was != NEW:
            stays[was] = True
    for was in range(len(old.boxes)):
        if not stays[was]:
            push(new, new.thinned, THINNED, old.node_of[was])
            take_out(nodes, slots, old, was)
    for row, was in enumerate(previous):
        if was == NEW:
            new.node_of[row] = OUT
            push(new, new.waiting, WAITING, row)
        else:
            new.node_of[row], new.slot_of[row] = old.node_of[was], old.slot_of[was]
            if row != was:
                slots.rows[new.slot_of[row]] = row
            for side in range(len(slots.columns)):
                new.boxes[row, side] = old.boxes[was, side]


@inline
def refresh(boxes: Array, nodes: Nodes, slots: Slots, pool: Pool) -> int:
    """Note where each object now is. Returns how many had to leave their node."""
    left = 0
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
        if node == OUT:
            continue
        if inside(nodes, node, box) and child_for(nodes, node, box) == LEAF:
            store(slots, pool.slot_of[row], row, box)
        else:
            take_out(nodes, slots, pool, row)
            push(pool, pool.thinned, THINNED, node)
            push(pool, pool.waiting, WAITING, row)
            left += 1
    return left


@inline
def merge(nodes: Nodes, slots: Slots, pool: Pool, max_objects: int) -> None:
    """Merge leaves that are empty, or half fill their parent: at full, it would split again."""
    for index in range(pool.state[THINNED]):
        node = pool.thinned[index]
        if nodes.first_child[node] == LEAF:
            node = pool.parent[node]
        while node != OUT:
            below, leaves = 0, True
            for quadrant in range(1 << len(slots.columns) // 2):
                below += nodes.held[nodes.first_child[node] + quadrant]
                leaves &= nodes.first_child[nodes.first_child[node] + quadrant] == LEAF
            if not leaves or (below and below + nodes.held[node] > max_objects // 2):
                break
            drop_children(nodes, slots, pool, node)
            node = pool.parent[node]
    pool.state[THINNED] = 0


@inline
def grow_root(nodes: Nodes, pool: Pool, box: Box) -> bool:
    """Double the root towards a box. What was below the root becomes one of its quadrants."""
    dims = len(box) // 2
    for side in range(2 * dims):
        if abs(nodes.bounds[0, side]) > 1e300 or nodes.depth[0] <= -MAX_GROWTH:
            return False
    below, quadrant = nodes.first_child[0], 0
    for axis in range(dims):
        low, high = nodes.bounds[0, axis], nodes.bounds[0, dims + axis]
        if box[axis] < low:
            quadrant |= 1 << axis
            nodes.bounds[0, axis], nodes.centre[0, axis] = low - (high - low), low
        else:
            nodes.bounds[0, dims + axis], nodes.centre[0, axis] = high + (high - low), high
    nodes.depth[0] -= 1  # This keeps `max_depth` meaning the same smallest node.
    if below != LEAF:
        add_children(nodes, pool, 0, dims)
        heir = nodes.first_child[0] + quadrant
        nodes.first_child[heir] = below
        for axis in range(dims):
            nodes.centre[heir, axis] = nodes.bounds[below, dims + axis]
        for child in range(below, below + (1 << dims)):
            pool.parent[child] = heir
    return True


@inline
def sink_objects(nodes: Nodes, slots: Slots, pool: Pool, node: int) -> None:
    """Queue those of a node's objects that fit one of its new children."""
    for slot in range(nodes.start[node] + nodes.held[node] - 1, nodes.start[node] - 1, -1):
        row, box = slots.rows[slot], box_in_slot(slots, slot)
        if inside(nodes, node, box) and child_for(nodes, node, box) != LEAF:
            take_out(nodes, slots, pool, row)
            push(pool, pool.waiting, WAITING, row)


@kernel
def insert_waiting(nodes: Nodes, slots: Slots, pool: Pool, max_objects: int, max_depth: int) -> int:
    """Returns the number of nodes used, or what it ran out of. Called again, it goes on."""
    dims = len(slots.columns) // 2
    while pool.state[WAITING]:
        if pool.state[NODES_USED] + (1 << dims) > len(nodes.held):
            return FULL
        row = pool.waiting[pool.state[WAITING] - 1]
        box = box_of_row(pool.boxes, row, slots)
        node = 0
        if inside(nodes, 0, box):
            node = lowest_node_for(nodes, box)
        elif grow_root(nodes, pool, box):
            sink_objects(nodes, slots, pool, 0)
            continue
        if not put_in(nodes, slots, pool, node, row, box):
            return NO_ROOM_FOR_OBJECTS
        pool.state[WAITING] -= 1
        crowded = nodes.held[node] > max_objects and nodes.depth[node] < max_depth
        if crowded and nodes.first_child[node] == LEAF:
            add_children(nodes, pool, node, dims)
            sink_objects(nodes, slots, pool, node)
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
    """Bring the tree up to date, and return what `insert_waiting` does; or else OTHER_ROWS."""
    if not same_ids(known_ids, ids):
        return OTHER_ROWS
    pool.state[LEFT] = refresh(boxes, nodes, slots, pool)
    pool.state[INSERTED] = pool.state[WAITING]
    merge(nodes, slots, pool, max_objects)
    return insert_waiting(nodes, slots, pool, max_objects, max_depth)


class DynamicQuadtree(Quadtree):
    """Persists; only boxes that left their node are reinserted."""

    _pool: Pool
    _ids = np.empty(0, np.int64)
    _kind = (0, 0)  # The tree holds boxes with so many bytes in a side, and so many sides.

    def build(self, frame: Frame) -> None:
        boxes = frame.boxes
        fresh = (boxes.itemsize, self.sides) != self._kind
        if self.n > self.max_objects and self.n > len(self._ids) and not fresh:
            # A root that was fitted to a few boxes may be of no use to the crowd that follows them.
            fresh = self.nodes.first_child[0] == LEAF
        if fresh:
            self._start_empty(frame)
        limit, depth = self.max_objects, self.depth_limit()
        used = advance(
            boxes, frame.ids, self._ids, self.nodes, self.slots, self._pool, limit, depth
        )
        if used == OTHER_ROWS:
            self._renumber(frame)
            used = advance(
                boxes, frame.ids, self._ids, self.nodes, self.slots, self._pool, limit, depth
            )
        while used < 0:
            if used == FULL:
                self.nodes, self._pool = with_more_nodes(self.nodes, self._pool)
            else:
                self._repack()
            used = insert_waiting(self.nodes, self.slots, self._pool, limit, depth)
        self.used = used
        if fresh and used > 1:
            self._repack()

    def _start_empty(self, frame: Frame) -> None:
        self._kind = frame.boxes.itemsize, self.sides
        self.make_room(0, frame.boxes)
        self.slots = make_slots(4 * self.n + 64, frame.boxes)
        nodes, dims = self.nodes, frame.dims
        nodes.bounds[0] = self.measured(frame) if frame.world is None else frame.world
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

    def visits_in_building(self) -> int:
        return self.n

    def counters(self) -> dict[str, float]:
        return super().counters() | {"reinsertions": self._pool.state.item(LEFT)}

    def validate(self, frame: Frame) -> None:
        """Each object is in one slot of one node, lies inside it, and could sink no further."""
        nodes, pool, reached = self.nodes, self._pool, [0]
        for node in reached:  # the list grows as it is read
            if (first := nodes.first_child[node]) != LEAF:
                reached += range(first, first + (1 << frame.dims))
                assert (pool.parent[first : first + (1 << frame.dims)] == node).all()
        owner, place = pool.node_of, pool.slot_of - nodes.start[pool.node_of]
        assert np.isin(owner, reached).all()
        assert nodes.held[reached].sum() == len(frame)
        assert ((place >= 0) & (place < nodes.held[owner])).all()
        assert (nodes.held[reached] <= pool.room[reached]).all()
        assert_holds(self.slots, pool.slot_of, frame.boxes)
        assert np.array_equal(pool.boxes, frame.boxes)
        (low, high), (start, end) = np.hsplit(frame.boxes, 2), np.hsplit(nodes.bounds[owner], 2)
        inside = ((low >= start) & (high < end)).all(axis=1)
        on_a_line = ((low <= nodes.centre[owner]) & (high >= nodes.centre[owner])).any(axis=1)
        assert (inside | (owner == 0)).all()  # the root keeps what it cannot grow to
        assert (on_a_line | ~inside | (nodes.first_child[owner] == LEAF)).all()
