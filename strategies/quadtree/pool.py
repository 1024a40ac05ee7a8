"""Storage for a tree that persists: each node owns a block of slots that can grow and move.

A full block is abandoned for one twice its size at the end of the pool. When the pool runs out,
`repack` moves the blocks into a fresh one, so the waste never passes a fixed share.
"""

from typing import NamedTuple

import numpy as np

from ..kernel.jit import Array, inline, kernel
from ..kernel.slots import Box, Slots, box_in_slot, store
from .textbook import LEAF, Nodes, push_children, split

# As a row's node, this means not in the tree. As a parent, the node is the root or unused.
NO_NODE = -1
# These index `Pool.state`. WAITING and THINNED are the sizes of the stacks of those names.
NODES_USED, SLOTS_USED, FREE_NODES, WAITING, THINNED = range(5)
REMOVED, INSERTED = 5, 6  # These count the objects that left a node or entered one, in a frame.


class Pool(NamedTuple):
    parent: Array  # by node
    room: Array  # by node: the size of its block
    boxes: Array  # by row: where the object was last seen
    node_of: Array  # by row
    slot_of: Array  # by row
    waiting: Array  # a stack of the rows that are to be inserted
    thinned: Array  # the nodes that have lost an object in this frame
    state: Array  # the counts named above. FREE_NODES heads a list linked through `room`


@inline
def remove_row(nodes: Nodes, slots: Slots, pool: Pool, row: int) -> None:
    """Remove a row from its node, whose last object fills the gap."""
    node, slot = pool.node_of[row], pool.slot_of[row]
    nodes.held[node] -= 1
    last = nodes.start[node] + nodes.held[node]
    store(slots, slot, slots.rows[last], box_in_slot(slots, last))
    pool.slot_of[slots.rows[slot]] = slot
    pool.node_of[row] = NO_NODE


@inline
def push(pool: Pool, stack: Array, size_index: int, value: int) -> None:
    stack[pool.state[size_index]] = value
    pool.state[size_index] += 1


@inline
def add_row(nodes: Nodes, slots: Slots, pool: Pool, node: int, row: int, box: Box) -> bool:
    """Add a row to a node. Returns False, having changed nothing, if the pool is full."""
    count = nodes.held[node]
    if count == pool.room[node]:
        start, capacity = pool.state[SLOTS_USED], 2 * count + 8
        if start + capacity > len(slots.rows):
            return False
        move_block(nodes, pool, node, slots, slots, capacity)
    slot = nodes.start[node] + count
    store(slots, slot, row, box)
    nodes.held[node] = count + 1
    pool.node_of[row], pool.slot_of[row] = node, slot
    return True


@inline
def move_block(nodes: Nodes, pool: Pool, node: int, old: Slots, new: Slots, capacity: int) -> None:
    start = pool.state[SLOTS_USED]
    for index in range(nodes.held[node]):
        slot = nodes.start[node] + index
        store(new, start + index, old.rows[slot], box_in_slot(old, slot))
        pool.slot_of[old.rows[slot]] = start + index
    nodes.start[node], pool.room[node] = start, capacity
    pool.state[SLOTS_USED] = start + capacity


@kernel
def repack(nodes: Nodes, pool: Pool, old: Slots, new: Slots) -> None:
    """Move every block into `new`, neighbours together. It takes 1.5 slots for each object."""
    pool.state[SLOTS_USED] = 0
    nodes.stack[0, 0] = 0
    top = 1
    while top:
        top -= 1
        node = nodes.stack[top, 0]
        move_block(nodes, pool, node, old, new, nodes.held[node] * 3 // 2)
        if nodes.first_child[node] != LEAF:
            top = push_children(nodes, node, top, len(old.columns) // 2)


@inline
def add_children(nodes: Nodes, pool: Pool, node: int, dims: int) -> None:
    """Split a node, reusing the children of one that merged if there are any."""
    first = pool.state[FREE_NODES]
    if first != LEAF:
        pool.state[FREE_NODES] = pool.room[first]
    else:
        first = pool.state[NODES_USED]
        pool.state[NODES_USED] += 1 << dims
    split(nodes, node, first, dims)
    for child in range(first, first + (1 << dims)):
        pool.parent[child], pool.room[child] = node, 0


@inline
def drop_children(nodes: Nodes, slots: Slots, pool: Pool, node: int) -> None:
    """Turn a parent of leaves into a leaf, and queue its children's objects for insertion."""
    first = nodes.first_child[node]
    for child in range(first, first + (1 << len(slots.columns) // 2)):
        for slot in range(nodes.start[child], nodes.start[child] + nodes.held[child]):
            pool.node_of[slots.rows[slot]] = NO_NODE
            push(pool, pool.waiting, WAITING, slots.rows[slot])
        nodes.held[child] = 0
        pool.parent[child] = NO_NODE
    nodes.first_child[node] = LEAF
    pool.room[first] = pool.state[FREE_NODES]
    pool.state[FREE_NODES] = first


def empty_pool(node_capacity: int, like: Array) -> Pool:
    """The pool of a tree that is one empty leaf."""
    parent, capacity = np.zeros((2, node_capacity), np.int32)
    parent[0] = NO_NODE
    empty = np.empty(0, np.int32)
    state = np.array([1, 0, LEAF, 0, 0, 0, 0], np.int64)
    return Pool(parent, capacity, like[:0].copy(), empty, empty, empty, empty, state)


def with_more_nodes(nodes: Nodes, pool: Pool) -> tuple[Nodes, Pool]:
    def doubled(array: Array) -> Array:
        return np.concatenate([array, np.zeros_like(array)])

    grown = Nodes._make([*map(doubled, nodes[:-1]), nodes.stack])
    return grown, pool._replace(parent=doubled(pool.parent), room=doubled(pool.room))
