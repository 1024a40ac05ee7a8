"""Brute force by NumPy broadcasting, in chunks that fit the cache, over the upper triangle only."""

import numpy as np

from cbench.core.frame import Array


def find_pairs(boxes: Array, chunk: int = 64) -> Array:
    x0, y0, x1, y1 = np.ascontiguousarray(boxes.T)
    found = [np.empty((0, 2), np.int64)]
    for start in range(0, len(boxes), chunk):
        own, rest = slice(start, start + chunk), slice(start, None)
        meet = x0[own, None] <= x1[rest]
        meet &= x0[rest] <= x1[own, None]
        meet &= y0[own, None] <= y1[rest]
        meet &= y0[rest] <= y1[own, None]
        i, j = np.divmod(np.flatnonzero(meet), meet.shape[1])
        found.append(np.stack([i, j], axis=1)[i < j] + start)
    return np.concatenate(found)
