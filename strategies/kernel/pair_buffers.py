"""Memory for answers, which is used again once the caller has let go of them.

Fresh memory costs a page fault for every 512 pairs, which is more than finding them does.
"""

import weakref
from typing import Any

import numpy as np

from ...core.frame import Array

KEPT = 2  # a game often holds one frame's pairs until it has the next


class PairBuffers:
    def __init__(self) -> None:
        self._kept: list[tuple[memoryview, weakref.ref[Array]]] = []

    def take(self, least: int, generous: int) -> Array:
        """An (m, 2) array that no one holds, of `least` rows or more. A new one is `generous`."""
        for place, (memory, holder) in enumerate(self._kept):
            if holder() is None:
                del self._kept[place]
                if least <= len(memory) <= 4 * generous:
                    return self._lend(memory)
                break
        return self._lend(np.empty((generous, 2), np.int32).data)

    def _lend(self, memory: memoryview) -> Array:
        """Every view of this array keeps it alive, since what lies beneath it is not an array."""
        pairs = np.asarray(memory)
        self._kept.append((memory, weakref.ref(pairs)))
        del self._kept[:-KEPT]
        return pairs

    def __reduce__(self) -> tuple[Any, ...]:
        return PairBuffers, ()
