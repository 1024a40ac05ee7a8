"""pygame-ce: `FRect.collidelistall`, which is brute force in C.

An FRect holds a float32 position and size, and takes touching rectangles to be apart. Each is
padded slightly, and cbench filters what it finds. Making them is not timed: a game already holds
them.
"""

import os

import numpy as np

from ...core import Capabilities, Frame
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import flatten

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
from pygame import FRect


class PygameRects(Adapter):
    repeats_pairs = False

    def __init__(self) -> None:
        super().__init__(Capabilities(dims=(2,), candidates=True))

    def _to_rects(self, boxes: Array) -> list[FRect]:
        with self.untimed():
            low, high = np.hsplit(np.clip(boxes.astype(np.float64), -1e37, 1e37), 2)
            margin = 1e-6 * (np.abs(low) + np.abs(high)) + 1e-30
            return [
                FRect(*row) for row in np.hstack([low - margin, high - low + 2 * margin]).tolist()
            ]

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            self._rects = self._to_rects(frame.boxes)

    def foreign_pairs(self) -> Array:
        earlier, hits = [], []
        for rect in self._rects:
            hits.append(rect.collidelistall(earlier))
            earlier.append(rect)
        with self.untimed():
            return np.stack(flatten(hits), axis=1)

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        hits = [rect.collidelistall(self._rects) for rect in self._to_rects(probes)]
        with self.untimed():
            return np.stack(flatten(hits), axis=1)
