"""Frames for warming up, which are like a scene's own but never equal to them.

A process that has played a frame is quicker at it the next time, thanks to its caches and to the
processor's branch predictor. A game never gets that gain, so a timed replay must not get it either.
"""

import numpy as np

from ...core.frame import Array
from .step import Step, coordinates_of, copied, replaced, with_rows

_SHRINK = 0.0137  # This is not a simple fraction, so that no lattice of tiles maps onto itself.


def mirrored(step: Step, variant: int = 1) -> Step:
    """Returns a copy that is mirrored about its world's centre, slightly shrunk, and reversed.

    Each `variant` shrinks by a different amount. What lay inside the world still does.
    """
    step = copied(with_rows(step, slice(None, None, -1)))
    dims, middle, scale = step.frame.dims, _middle_of(step), 1 / (1 + _SHRINK * variant)
    arrays = {}
    for name, array in coordinates_of(step).items():
        corners = array.reshape(len(array), array.shape[1] // dims, dims)
        with np.errstate(over="ignore"):
            # Mirroring turns the min corner into the max corner.
            moved = middle - scale * (corners[:, ::-1] - middle)
        largest = np.finfo(array.dtype).max
        arrays[name] = moved.clip(-largest, largest).astype(array.dtype).reshape(array.shape)
    return replaced(step, **arrays)


def _middle_of(step: Step) -> Array:
    frame = step.frame
    corners = (frame.boxes if frame.world is None else frame.world).reshape(-1, frame.dims)
    if not len(corners):
        return np.zeros(frame.dims)
    low, high = corners.min(axis=0), corners.max(axis=0)
    return low.astype(np.float64) / 2 + high.astype(np.float64) / 2
