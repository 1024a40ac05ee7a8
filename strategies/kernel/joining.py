"""For strategies that divide the objects among other strategies, and put the answers together."""

import numpy as np

from ...core.limits import MAX_PAIRS, too_many_pairs
from .jit import Array, kernel


@kernel
def to_frame_rows(found: Array, first: Array, second: Array | None, ordered: bool) -> None:
    """Map the two columns of `found` through `first` and `second`, in place.

    If `second` is None, that column already holds rows. `ordered` puts the lesser row first.
    """
    for index in range(len(found)):
        a, b = first[found[index, 0]], found[index, 1]
        if second is not None:
            b = second[b]
        found[index, 0], found[index, 1] = (b, a) if ordered and b < a else (a, b)


class JoinedPairs:
    def __init__(self) -> None:
        self._parts: list[Array] = []
        self._count = 0

    def add(self, found: Array) -> None:
        self._parts.append(found)
        self._count += len(found)
        if self._count > MAX_PAIRS:
            raise too_many_pairs()

    def joined(self) -> Array:
        if len(self._parts) == 1:
            return self._parts[0]
        return np.concatenate(self._parts) if self._parts else np.empty((0, 2), np.int32)
