"""Inferring from a whole scene which of its layers collide, and which never move."""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ...core.frame import Array, with_parts
from ...core.matching import matching_rows
from ...scenarios.scene import Scene
from ...strategies import create


class LayerRules(NamedTuple):
    collides: Array  # a square matrix, indexed by the scene's layers
    static: tuple[int, ...] = ()  # layers that never move, and have no pairs among themselves


def layer_rules(scene: Scene) -> LayerRules:
    """Two layers collide if they do in any frame that has objects on both.

    A recording's rules for a layer are unreliable before its first object appears. So for two
    layers that are never in the same frame, the last frame's rule is used.
    """
    count = len(scene.layer_names)
    collides, were_together, latest_rules = np.zeros((3, count, count), bool)
    moves, sizes, before = np.zeros(count, bool), np.zeros(count, int), None
    for frame in scene.frames():
        per_layer = np.bincount(frame.layers, minlength=count)
        known_count = min(len(frame.collides), count)
        latest_rules[:known_count, :known_count] = frame.collides[:known_count, :known_count]
        together = np.outer(per_layer > 0, per_layer > 0)
        collides |= together & latest_rules
        were_together |= together
        sizes = np.maximum(sizes, per_layer)
        if before is not None:
            moves[_moved_layers(before, frame, moves)] = True
        before = with_parts(frame, boxes=frame.boxes.copy(), layers=frame.layers.copy())
    collides |= ~were_together & latest_rules
    unmoving = np.flatnonzero(~moves & (sizes > 0)).tolist() if len(scene.frame_numbers) > 1 else []
    return LayerRules(
        collides, _layers_without_pairs(scene, sorted(unmoving, key=lambda k: -sizes[k]))
    )


def _moved_layers(before: Frame, now: Frame, already_moved: Array) -> list[int]:
    old, new = matching_rows(before.ids, now.ids)
    differs = (before.boxes[old] != now.boxes[new]).any(axis=1)
    differs &= before.layers[old] == now.layers[new]
    candidates = [
        layer for layer in np.unique(now.layers[new][differs]).tolist() if not already_moved[layer]
    ]
    # Bare rects use their rows as ids, so they seem to move when an earlier layer grows. Comparing
    # each layer's boxes as a whole rules that out.
    return [
        layer
        for layer in candidates
        if not np.array_equal(before.boxes[before.layers == layer], now.boxes[now.layers == layer])
    ]


def _layers_without_pairs(scene: Scene, unmoving: list[int]) -> tuple[int, ...]:
    """Choose layers greedily, in the given order, so that no pair ever lies within the chosen."""
    count = len(scene.layer_names)
    has_pairs, index = np.zeros((count, count), bool), create("auto")
    for frame in scene.frames() if unmoving else ():
        rows = np.isin(frame.layers, unmoving)
        layers = frame.layers[rows]
        index.update(with_parts(frame, boxes=frame.boxes[rows], ids=frame.ids[rows], layers=layers))
        first, second = layers[index.pairs()].T
        has_pairs[first, second] = has_pairs[second, first] = True
    chosen: list[int] = []
    for layer in map(int, unmoving):
        if not has_pairs[layer, [layer, *chosen]].any():
            chosen.append(layer)
    return tuple(sorted(chosen))
