"""Pick a strategy from cheap statistics of the frames, and change it when they change.

The statistics are the number of boxes, the share of a sample of rows that has moved lately, and how
the boxes are spread over the axes and the layers. From them come rough costs for five contenders:

    brute      for a few boxes, where anything else costs more to set up
    sweep      for up to a thousand or two, or more if they are strung out in a line
    layers     where the colliding layers are small, as for one player among bullets
    sleeping   where most things stand still
    strips     everywhere else

The constants are in nanoseconds on one machine. Only their ratios matter, and a wrong choice near a
boundary costs little, since the two sides cost about the same there.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core import Frame, Strategy
from ._base import EXACT, THREADS, layers_matter, not_updated
from ._jit import Array, kernel
from ._sizes import EXTENT, SAMPLES, TYPICAL, sampled_row, survey
from .brute import Brute
from .layers import Layers
from .sleeping import Sleeping
from .strips import Strips
from .sweep import Sweep

WATCHED_ROWS = 128
REVIEW_FRAMES = 24
HOPEFUL_FROM = 10_000  # boxes
LOYALTY = 1.25  # another must promise this much before the work of changing is done
_TEST, _STRIPS_BOX = 0.22, {2: 22.0, 3: 40.0}
_CALLS = {"brute": 0, "sweep": 5_000, "strips": 32_000, "layers": 80_000, "sleeping": 90_000}
_PLAIN = {"brute": Brute, "sweep": Sweep, "layers": Layers}


@kernel
def share_moved(boxes: Array, watched: Array) -> float:
    """The share of the watched rows that differ from when they were last looked at."""
    count, moved = min(len(boxes), len(watched)), 0
    for k in range(count):
        row, differs = sampled_row(k, len(boxes)), False
        for side in range(boxes.shape[1]):
            differs |= watched[k, side] != boxes[row, side]
            watched[k, side] = boxes[row, side]
        moved += differs
    return moved / max(count, 1)


class Auto(Strategy):
    """Picks among the built-ins from statistics of the frames, and can change its mind."""

    capabilities = EXACT
    adapts = True
    parameters = (THREADS,)

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.choice = ""
        self._current: Strategy | None = None
        self._watched = np.zeros((WATCHED_ROWS, 6))
        self._survey, self._scratch = np.empty((3, 3)), np.empty((3, SAMPLES))
        self._frames = self._next_review = self._n = 0
        self._moving = 0.0

    def update(self, frame: Frame) -> None:
        n = len(frame)
        if self._frames >= self._next_review - 1 or not 0.7 * self._n <= n <= 1.4 * self._n:
            self._review(frame)
        self._frames += 1
        self._chosen().update(frame)

    def _review(self, frame: Frame) -> None:
        """Motion shows between two frames running, so a review takes two."""
        moved = share_moved(frame.boxes, self._watched)
        if self._frames == self._next_review:
            self._moving = moved
            self._next_review += (
                REVIEW_FRAMES if self._frames or len(frame) < HOPEFUL_FROM // 4 else 1
            )
        elif 0.7 * self._n <= len(frame) <= 1.4 * self._n:
            return
        self._n, costs = len(frame), self._costs(frame)
        best = min(costs, key=costs.__getitem__)
        if costs[best] * LOYALTY < costs.get(self.choice, np.inf):
            self._change_to(best)

    def _costs(self, frame: Frame) -> dict[str, float]:
        n, per_box = len(frame), _STRIPS_BOX[frame.dims]
        survey(frame.boxes, self._survey, self._scratch)
        axes = self._survey[: frame.dims].tolist()
        slab = n * min(axis[TYPICAL] / axis[EXTENT] if axis[EXTENT] else 1 for axis in axes)
        # With one frame to go by, hope that a large scene stands still: `sleeping` turns into
        # `strips` at no cost. For a small one, a change would cost more than it could save.
        moving = self._moving if self._frames else float(n < HOPEFUL_FROM)
        costs = {
            "brute": n * (4 + n / 2 * _TEST),
            "sweep": n * (15 + moving * min(2 * slab, 18) + 2 * _TEST * slab),
            "strips": n * per_box,
            "sleeping": n * (1.5 + 3.5 * per_box * moving),
        }
        if layers_matter(frame):
            held = np.bincount(frame.layers, minlength=len(frame.collides)).astype(float)
            costs["layers"] = 10 * n + held @ frame.collides @ held / 2 * _TEST
        return {name: cost + _CALLS[name] for name, cost in costs.items()}

    def _change_to(self, name: str) -> None:
        old, self.choice = self._current, name
        if name == "strips" and isinstance(old, Sleeping):
            self._current, old.sleepers.keep = old.sleepers, False  # its memory is ready for use
        elif name in ("strips", "sleeping"):
            self._current = (Strips if name == "strips" else Sleeping)(threads=self.threads)
        else:
            self._current = _PLAIN[name]()
        if old:
            old.close()

    def _chosen(self) -> Strategy:
        if self._current is None:
            raise not_updated()
        return self._current

    def pairs(self) -> Array:
        return self._chosen().pairs()

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        return self._chosen().query(probes, layers)

    def counters(self) -> dict[str, float]:
        used = {f"used_{name}": name == self.choice for name in _CALLS}
        return {"tests": self._chosen().counters()["tests"]} | used

    def cells(self) -> Array | None:
        return self._chosen().cells()

    def candidates(self, row: int) -> Array | None:
        return self._chosen().candidates(row)

    def close(self) -> None:
        if self._current:
            self._current.close()
