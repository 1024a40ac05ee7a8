"""What a whole scene says of its layers: which collide, and which never move."""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ...core.frame import Array, with_parts
from ...core.matching import matching_rows
from ...scenarios.scene import Scene
from ...strategies import create


class LayerRules(NamedTuple):
    collides: Array  # It has a row and a column for each of the scene's layers.
    static: tuple[int, ...] = ()  # To leave out the pairs among these layers loses none.


def layer_rules(scene: Scene) -> LayerRules:
    """Two layers collide if they do in any frame that has objects on both.

    A recording says nothing sound of a layer before its first object, so for two that never meet in
    one frame, the last frame counts.
    """
    count = len(scene.layer_names)
    collides, were_together, last = np.zeros((3, count, count), bool)
    moves, sizes, before = np.zeros(count, bool), np.zeros(count, int), None
    for frame in scene.frames():
        own, known = np.bincount(frame.layers, minlength=count), min(len(frame.collides), count)
        last[:known, :known] = frame.collides[:known, :known]
        together = np.outer(own > 0, own > 0)
        collides |= together & last
        were_together |= together
        sizes = np.maximum(sizes, own)
        if before is not None:
            moves[_moved_layers(before, frame, moves)] = True
        before = with_parts(frame, boxes=frame.boxes.copy(), layers=frame.layers.copy())
    collides |= ~were_together & last
    still = np.flatnonzero(~moves & (sizes > 0)).tolist() if len(scene.frame_numbers) > 1 else []
    return LayerRules(collides, _without_pairs(scene, sorted(still, key=lambda k: -sizes[k])))


def _moved_layers(before: Frame, now: Frame, known: Array) -> list[int]:
    old, own = matching_rows(before.ids, now.ids)
    differs = (before.boxes[old] != now.boxes[own]).any(axis=1)
    differs &= before.layers[old] == now.layers[own]
    suspects = [layer for layer in np.unique(now.layers[own][differs]).tolist() if not known[layer]]
    # Bare rects have their rows for ids, so these seem to move when an earlier layer grows.
    return [
        layer
        for layer in suspects
        if not np.array_equal(before.boxes[before.layers == layer], now.boxes[now.layers == layer])
    ]


def _without_pairs(scene: Scene, still: list[int]) -> tuple[int, ...]:
    """As many of these layers as never make a pair among themselves, the first for preference."""
    count = len(scene.layer_names)
    met, index = np.zeros((count, count), bool), create("auto")
    for frame in scene.frames() if still else ():
        rows = np.isin(frame.layers, still)
        layers = frame.layers[rows]
        index.update(with_parts(frame, boxes=frame.boxes[rows], ids=frame.ids[rows], layers=layers))
        first, second = layers[index.pairs()].T
        met[first, second] = met[second, first] = True
    chosen: list[int] = []
    for layer in map(int, still):
        if not met[layer, [layer, *chosen]].any():
            chosen.append(layer)
    return tuple(sorted(chosen))
