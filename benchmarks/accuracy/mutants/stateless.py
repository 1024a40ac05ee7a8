"""The searches that the skin, the fattened boxes and the sleeping bodies share. None is mutated."""

import numpy as np

from cbench.core.frame import Array, Frame
from cbench.strategies import create

_INDEX = create("auto")


def overlapping(boxes: Array) -> Array:
    _INDEX.update(Frame(boxes))
    return _INDEX.pairs().copy()


def still_overlapping(pairs: Array, boxes: Array) -> Array:
    first, second = boxes[pairs.T]
    return pairs[((first[:, :2] <= second[:, 2:]) & (second[:, :2] <= first[:, 2:])).all(axis=1)]


def widened(boxes: Array, margin: float) -> Array:
    return boxes + margin * np.array([-1, -1, 1, 1])
