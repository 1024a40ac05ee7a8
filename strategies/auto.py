"""Pick a strategy from cheap statistics of the frames, and change it when they change.

The statistics are the number of boxes, the share of a sample of rows that has moved or jumped, and
how the boxes are spread over the axes and the layers. From them come rough costs for five others:

    brute      for a few boxes, where anything else costs more to set up
    sweep      for up to a thousand or so, or more if they are still or strung out in a line
    layers     where the colliding layers are small, as for one player among bullets
    sleeping   where most things stand still
    strips     everywhere else

The constants are in nanoseconds on one machine. Only their ratios matter, and a wrong choice near a
boundary costs little, since the two sides cost about the same there.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..core import Frame, Strategy
from .brute import Brute
from .kernel.compiled import EXACT, THREADS, layers_matter, not_updated
from .kernel.jit import Array, kernel
from .kernel.sampling import EXTENT, SAMPLES, TYPICAL, sampled_row, survey
from .layers import Layers
from .strips.sleeping import Sleeping
from .strips.strategy import Strips
from .sweep import Sweep

WATCHED_ROWS = 128
REVIEW_FRAMES = 24
REVIEW_BOXES = 100_000  # a small scene waits until it has shown so many, or reviews would tell
LOYALTY = 1.25  # another must promise this much before the work of changing is done
_TEST, _STRIPS_BOX = 0.22, {2: 22.0, 3: 40.0}
_CALLS = {"brute": 0, "sweep": 5_000, "strips": 28_000, "layers": 80_000, "sleeping": 60_000}
_PLAIN = {"brute": Brute, "sweep": Sweep, "layers": Layers}


@kernel
def shares_moved(boxes: Array, watched: Array) -> tuple[float, float]:
    """Of the watched rows, the share that has moved, and that which has jumped its own width."""
    count, moved, jumped = min(len(boxes), len(watched)), 0, 0
    for k in range(count):
        row, differs = sampled_row(k, len(boxes)), False
        high = boxes.shape[1] // 2
        jumped += boxes[row, 0] > watched[k, high] or boxes[row, high] < watched[k, 0]
        for side in range(boxes.shape[1]):
            differs |= watched[k, side] != boxes[row, side]
            watched[k, side] = boxes[row, side]
        moved += differs
    return moved / max(count, 1), jumped / max(count, 1)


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
        self._moving, self._jumping, self._rules = 1.0, 0.0, b""

    def update(self, frame: Frame) -> None:
        n, rules = len(frame), frame.collides.tobytes()
        if rules != self._rules:
            self._rules, self._n = rules, -1  # as if n had jumped
        if self._frames >= self._next_review - 1 or not 0.7 * self._n <= n <= 1.4 * self._n:
            self._review(frame)
        self._frames += 1
        self._chosen().update(frame)

    def _review(self, frame: Frame) -> None:
        """Motion shows between two frames running, so a review takes two."""
        n, motion = len(frame), shares_moved(frame.boxes, self._watched)
        if self._frames == 0:
            self._next_review = 1
        elif self._frames == self._next_review:
            self._moving, self._jumping = motion
            self._next_review += max(REVIEW_FRAMES, REVIEW_BOXES // max(n, 500))
        elif 0.7 * self._n <= n <= 1.4 * self._n:
            return
        survey(frame.boxes, self._survey, self._scratch)
        self._n, costs = n, self._costs(frame, self._moving)
        best = min(costs, key=costs.__getitem__)
        if not self.choice and best == "strips":
            # Hope that the scene stands still, since `sleeping` turns into `strips` at no cost.
            worth_it = self._costs(frame, 0)["sleeping"] * LOYALTY < costs[best]
            self._change_to("sleeping" if worth_it else best)
        elif costs[best] * LOYALTY < costs.get(self.choice, np.inf):
            self._change_to(best)

    def _costs(self, frame: Frame, moving: float) -> dict[str, float]:
        n, per_box = len(frame), _STRIPS_BOX[frame.dims]
        axes = self._survey[: frame.dims].tolist()
        slab = n * min(axis[TYPICAL] / axis[EXTENT] if axis[EXTENT] else 1 for axis in axes)
        sorting = moving * min(2.5 * slab, 22) + 30 * self._jumping
        costs = {
            "brute": n * (4 + n / 2 * _TEST),
            "sweep": n * (24 + sorting + 2 * _TEST * slab) * frame.dims / 2,
            "strips": n * per_box,
            "sleeping": n * (1.5 + 2.5 * per_box * moving),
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

    def validate(self, frame: Frame) -> None:
        self._chosen().validate(frame)

    def close(self) -> None:
        if self._current:
            self._current.close()
