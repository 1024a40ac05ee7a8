"""Brute force by NumPy broadcasting, in chunks that fit the cache, over the upper triangle only."""

import numpy as np

from cbench.core.frame import Array


def find_pairs(boxes: Array, chunk: int = 64) -> Array:
    x0, y0, x1, y1 = np.ascontiguousarray(boxes.T)
    found = [np.empty((0, 2), np.int64)]
    for start in range(0, len(boxes), chunk):
        block, rest = slice(start, start + chunk), slice(start, None)
        overlaps = x0[block, None] <= x1[rest]
        overlaps &= x0[rest] <= x1[block, None]
        overlaps &= y0[block, None] <= y1[rest]
        overlaps &= y0[rest] <= y1[block, None]
        i, j = np.divmod(np.flatnonzero(overlaps), overlaps.shape[1])
        found.append(np.stack([i, j], axis=1)[i < j] + start)
    return np.concatenate(found)
