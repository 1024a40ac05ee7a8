"""A binary tree of boxes that takes insertions and removals, and keeps itself shallow.

A search opens a node with a chance that grows with the node's perimeter, so a good tree is one
whose perimeters add up to little. Insertions and rotations both aim at that.
"""

from typing import NamedTuple

import numpy as np

from ..kernel.jit import Array, inline

NONE = -1
# A leaf has height 0, and stores its row in the LEFT column.
PARENT, LEFT, RIGHT, HEIGHT = range(4)
ROOT, USED, FREE = range(3)
# Siblings may differ in height by this much before balance matters more than perimeter. At 1, as in
# an AVL tree, rotations would undo good groupings; with no limit, coincident boxes make a chain.
MAX_IMBALANCE = 4
# Where two children both contain a new leaf, neither would grow. Their distance from it then
# decides, at a weight that is too small to outweigh any real growth.
DISTANCE_WEIGHT = 0.1


class Bvh(NamedTuple):
    bounds: Array  # by node. A leaf has its object's box, fattened
    links: Array  # by node: the four columns named above
    state: Array  # ROOT, USED, and FREE: the head of a list of unused nodes, linked by PARENT


@inline
def new_node(tree: Bvh) -> int:
    node = tree.state[FREE]
    if node == NONE:
        tree.state[USED] += 1
        return tree.state[USED] - 1
    tree.state[FREE] = tree.links[node, PARENT]
    return node


@inline
def free_node(tree: Bvh, node: int) -> None:
    tree.links[node, PARENT], tree.links[node, HEIGHT] = tree.state[FREE], NONE
    tree.state[FREE] = node


@inline
def half_perimeter(tree: Bvh, a: int, b: int, dims: int) -> float:
    """The sum of the side lengths of the box around two nodes."""
    total = 0.0
    for axis in range(dims):
        high = max(tree.bounds[a, dims + axis], tree.bounds[b, dims + axis])
        total += high - min(tree.bounds[a, axis], tree.bounds[b, axis])
    return total


@inline
def distance(tree: Bvh, a: int, b: int, dims: int) -> float:
    """The Manhattan distance between the centres of two nodes."""
    total = 0.0
    for axis in range(dims):
        ends = tree.bounds[a, dims + axis] - tree.bounds[b, dims + axis]
        total += abs(tree.bounds[a, axis] - tree.bounds[b, axis] + ends)
    return total / 2


@inline
def encloses(tree: Bvh, outer: int, inner: int, dims: int) -> bool:
    inside = True
    for axis in range(dims):
        inside &= tree.bounds[outer, axis] <= tree.bounds[inner, axis]
        inside &= tree.bounds[inner, dims + axis] <= tree.bounds[outer, dims + axis]
    return inside


@inline
def replace_child(tree: Bvh, parent: int, old: int, new: int) -> None:
    tree.links[new, PARENT] = parent
    if parent == NONE:
        tree.state[ROOT] = new
    else:
        tree.links[parent, LEFT if tree.links[parent, LEFT] == old else RIGHT] = new


@inline
def refit(tree: Bvh, node: int, dims: int) -> bool:
    """Recompute a node's box and height from its children. Returns whether either changed."""
    a, b = tree.links[node, LEFT], tree.links[node, RIGHT]
    height = 1 + max(tree.links[a, HEIGHT], tree.links[b, HEIGHT])
    changed, tree.links[node, HEIGHT] = height != tree.links[node, HEIGHT], height
    for axis in range(dims):
        low = min(tree.bounds[a, axis], tree.bounds[b, axis])
        high = max(tree.bounds[a, dims + axis], tree.bounds[b, dims + axis])
        changed |= (low != tree.bounds[node, axis]) | (high != tree.bounds[node, dims + axis])
        tree.bounds[node, axis], tree.bounds[node, dims + axis] = low, high
    return changed


@inline
def rotate(tree: Bvh, node: int, dims: int) -> None:
    """Swap a child with a grandchild on the other side, if that makes the boxes smaller.

    Where one side has grown much taller, as with boxes that coincide, height decides instead.
    """
    best_gain, uncle, nephew = 0.0, NONE, NONE
    for side in (LEFT, RIGHT):
        short, tall = tree.links[node, side], tree.links[node, LEFT + RIGHT - side]
        if tree.links[tall, HEIGHT] == 0:
            continue
        imbalance = tree.links[tall, HEIGHT] - tree.links[short, HEIGHT]
        for pick in (LEFT, RIGHT):
            promoted, remaining = tree.links[tall, pick], tree.links[tall, LEFT + RIGHT - pick]
            gain = half_perimeter(tree, tall, tall, dims) - half_perimeter(
                tree, short, remaining, dims
            )
            if (
                imbalance > MAX_IMBALANCE
                and tree.links[promoted, HEIGHT] >= tree.links[remaining, HEIGHT]
            ):
                gain = np.inf
            if (
                gain > best_gain
                and tree.links[short, HEIGHT] - tree.links[promoted, HEIGHT] < MAX_IMBALANCE
            ):
                best_gain, uncle, nephew = gain, short, promoted
    if uncle != NONE:
        old_parent = tree.links[nephew, PARENT]
        replace_child(tree, node, uncle, nephew)
        replace_child(tree, old_parent, nephew, uncle)
        refit(tree, old_parent, dims)


@inline
def refit_upwards(tree: Bvh, node: int, dims: int) -> None:
    while node != NONE:
        rotate(tree, node, dims)
        if not refit(tree, node, dims):
            return
        node = tree.links[node, PARENT]


@inline
def insert(tree: Bvh, leaf: int, start: int, dims: int) -> None:
    """Walk down to the sibling beside which the leaf adds least to the tree's perimeters.

    An object seldom goes far, so the walk begins at the lowest node above `start` that encloses it.
    """
    while start != NONE and not encloses(tree, start, leaf, dims):
        start = tree.links[start, PARENT]
    sibling = tree.state[ROOT] if start == NONE else start
    if sibling == NONE:
        replace_child(tree, NONE, NONE, leaf)
        return
    while tree.links[sibling, HEIGHT] > 0:
        cheapest, choice = np.inf, tree.links[sibling, LEFT]
        for side in (LEFT, RIGHT):
            child = tree.links[sibling, side]
            cost = half_perimeter(tree, child, leaf, dims)
            if tree.links[child, HEIGHT] > 0:
                # The child only grows, since the new node is placed further down.
                cost += half_perimeter(tree, leaf, leaf, dims) - half_perimeter(
                    tree, child, child, dims
                )
            cost += DISTANCE_WEIGHT * distance(tree, child, leaf, dims)
            if cost < cheapest:
                cheapest, choice = cost, child
        sibling = choice
    parent = new_node(tree)
    replace_child(tree, tree.links[sibling, PARENT], sibling, parent)
    tree.links[parent, LEFT], tree.links[parent, RIGHT] = sibling, leaf
    # No real height equals this, so refitting is sure to see a change.
    tree.links[parent, HEIGHT] = NONE
    tree.links[sibling, PARENT] = tree.links[leaf, PARENT] = parent
    refit_upwards(tree, parent, dims)


@inline
def remove(tree: Bvh, leaf: int, dims: int) -> int:
    """Unlink a leaf, whose sibling replaces their parent. Returns the former grandparent."""
    parent = tree.links[leaf, PARENT]
    if parent == NONE:
        tree.state[ROOT] = NONE
        return NONE
    sibling = tree.links[parent, LEFT] + tree.links[parent, RIGHT] - leaf
    grandparent = tree.links[parent, PARENT]
    replace_child(tree, grandparent, parent, sibling)
    free_node(tree, parent)
    refit_upwards(tree, grandparent, dims)
    return grandparent


def assert_valid(tree: Bvh, leaves: Array) -> None:
    """The nodes in use form one tree over `leaves`, and each parent just encloses its children."""
    links, dims = tree.links[: tree.state[USED]], tree.bounds.shape[1] // 2
    parents = np.flatnonzero(links[:, HEIGHT] > 0)
    children = links[parents][:, [LEFT, RIGHT]]
    assert np.array_equal(np.flatnonzero(links[:, HEIGHT] == 0), np.sort(leaves))
    assert len(parents) == max(len(leaves) - 1, 0)
    assert (links[children, PARENT] == parents[:, None]).all()
    assert (links[parents, HEIGHT] == 1 + links[children, HEIGHT].max(axis=1)).all()
    assert links[tree.state[ROOT], PARENT] == NONE if len(leaves) else tree.state[ROOT] == NONE
    assert np.array_equal(tree.bounds[parents, :dims], tree.bounds[children, :dims].min(axis=1))
    assert np.array_equal(tree.bounds[parents, dims:], tree.bounds[children, dims:].max(axis=1))
