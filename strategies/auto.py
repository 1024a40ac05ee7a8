"""Pick a strategy from cheap statistics of the frames, and change it when they change.

    brute      for a hundred boxes or two, and for a few questions with no pairs() call
    sleeping   where most things stand still
    strips     everywhere else

`sleeping` says itself when too much has moved, and turns into `strips` at no cost. So a scene that
changes at a stroke never costs much more than a frame of `strips`. The costs below are in
nanoseconds on one machine. Only their ratios matter, and a wrong choice near a boundary costs
little, since the two sides cost about the same there.
"""

import math
from collections.abc import Sized
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core import Frame, Strategy
from ..core.frame import layers_matter, unchecked_frame
from ..core.questions import not_updated
from ..core.strategy import EXACT, THREADS
from .brute import Brute
from .kernel.jit import Array, kernel
from .sleeping.strategy import Sleeping
from .standby.exercise import Need
from .standby.loading import is_ready, load_now

FEW = 200  # boxes, up to which brute force is quickest
FEW_ON_LAYERS = 96  # the same, if it would also find overlaps that do not count
FEW_PROBES = 24  # brute force answers so many before an index of any size is built
CLOSEST_PROBES = 3  # what a ray or a point costs it, in probes
MOST_WHILE_LOADING = 20_000  # boxes. With more, a frame of brute force is itself a stall
WATCHED_ROWS = 256
MOST_SHIFT = 32  # rows: how far a watched object is looked for, from where it should be
REVIEW_FRAMES = 12
LOYALTY = 1.2  # another must promise this much before the work of changing is done
_SAVED, _AWAKE = 10.0, 90.0  # what `sleeping` saves on each box, and pays for each that is awake
_CALLS = 45_000  # and what it pays for its further calls
_NAMES = ("brute", "sweep", "strips", "layers", "sleeping")  # stored results have a key for each


@kernel
def share_awake(
    boxes: Array, ids: Array, watched: Array, watched_ids: Array, compare: bool
) -> float:
    """Note some rows; or `compare` with that note, and return the share that has changed."""
    awake = shift = 0
    for k in range(WATCHED_ROWS):
        if not compare:
            row = int((k + k * 0.618 % 1) * len(ids) / WATCHED_ROWS)  # in no pattern's step
            watched_ids[k, 0], watched_ids[k, 1] = row, ids[row]
            for side in range(boxes.shape[1]):
                watched[k, side] = boxes[row, side]
            continue
        same = False
        for step in range(2 * MOST_SHIFT):
            row = watched_ids[k, 0] + shift + (step // 2 if step % 2 == 0 else -1 - step // 2)
            if 0 <= row < len(ids) and ids[row] == watched_ids[k, 1]:
                same, shift = True, row - watched_ids[k, 0]
                for side in range(boxes.shape[1]):
                    same &= watched[k, side] == boxes[row, side]
                break
        awake += not same
    return awake / WATCHED_ROWS


def _count(questions: ArrayLike) -> int:
    return len(questions) if isinstance(questions, Sized) else 0


class Auto(Strategy):
    """Picks among the built-ins from statistics of the frames, and can change its mind."""

    capabilities = EXACT
    adapts = True
    parameters = (THREADS,)

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.choice = ""
        self._current: Strategy | None = None
        self._brute = Brute()
        self._watched = np.zeros((WATCHED_ROWS, 6)), np.zeros((WATCHED_ROWS, 2), np.int64)
        self._frames = 0
        self._calls: tuple[str, ...] = ("pairs",)
        self._ready: tuple | None = None  # the kind of box and the calls that are loaded
        self._few = False
        self._asked = math.inf  # the questions of this frame, in probes. Pairs count as endless

    @cached_property
    def _sleeping(self) -> Sleeping:
        return Sleeping(self.threads)

    def update(self, frame: Frame) -> None:
        (n, sides), asked, self._asked = frame.boxes.shape, self._asked, 0
        self._kind = sides // 2, frame.boxes.dtype
        few = n <= FEW_ON_LAYERS or (n <= FEW and not layers_matter(frame))
        self._few = few or not self._may_choose(n)
        if self._few or 0 < asked <= FEW_PROBES:
            self.choice, self._current, self._frames = "brute", self._brute, 0
            self._collides = frame.collides if self._few else frame.collides.copy()
            self._brute.update(frame)
            return
        sleeping, rests = self._sleeping, n * _SAVED > _CALLS and self._rests(frame)
        if rests and self.choice != "sleeping":
            sleeping.take_snapshot(frame)
        elif not (rests and sleeping.follow(frame)):
            rests = False
            sleeping.sleepers.update(frame)
        self.choice, self._current = (
            ("sleeping", sleeping) if rests else ("strips", sleeping.sleepers)
        )

    def _may_choose(self, n: int) -> bool:
        """Whether the kernels of every choice are ready. Only a first frame waits for them.

        A game that began with a few boxes stays with brute force while they load in the background.
        """
        if (self._kind, self._calls) != self._ready:
            needs = [
                Need("auto", self._kind[0], self._kind[1].name, calls) for calls in self._calls
            ]
            if self.choice == "brute" and self._ready is None and n <= MOST_WHILE_LOADING:
                if not all(map(is_ready, needs)):
                    return False
            else:
                for need in needs:
                    load_now(need)
            self._ready = self._kind, self._calls
        return True

    def _about_to_search(self, probes: int) -> Strategy:
        """The first ray or point loads what every choice needs for it."""
        if len(self._calls) == 1:
            self._calls = "pairs", "questions"
            if self._ready:
                self._may_choose(0)
        return self._about_to_ask(probes)

    def _rests(self, frame: Frame) -> bool:
        """Whether `sleeping` pays. A first frame hopes so, and then two frames running tell."""
        sleeping, phase = self.choice == "sleeping", self._frames % REVIEW_FRAMES
        self._frames += 1
        if phase > 1:
            return sleeping
        awake = share_awake(frame.boxes, frame.ids, *self._watched, phase == 1)
        if phase == 0:
            return sleeping or self._frames == 1
        return awake * _AWAKE < (_SAVED - _CALLS / len(frame)) * (
            LOYALTY if sleeping else 1 / LOYALTY
        )

    def _chosen(self) -> Strategy:
        if self._current is None:
            raise not_updated()
        return self._current

    def _about_to_ask(self, probes: float) -> Strategy:
        """If brute force was chosen for a few questions and many come, build an index after all."""
        self._asked += probes
        if self._current is self._brute and not self._few and self._asked > 2 * FEW_PROBES:
            brute, strips = self._brute, self._sleeping.sleepers
            layers = brute.layers if len(brute.layers) else np.zeros(brute.n, np.uint8)
            strips.update(
                unchecked_frame(
                    brute.boxes_by_row(), np.arange(brute.n), layers, self._collides, None
                )
            )
            self.choice, self._current = "strips", strips
        return self._chosen()

    def pairs(self) -> Array:
        return (self._brute if self._few else self._about_to_ask(math.inf)).pairs()

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        return self._about_to_ask(_count(probes)).query(probes, layers)

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        return self._about_to_search(CLOSEST_PROBES * _count(starts)).raycast(starts, ends, layers)

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        return self._about_to_search(CLOSEST_PROBES * _count(points)).nearest(points, k, layers)

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        return self._about_to_search(_count(points)).within(points, radius, layers)

    @property
    def derived(self) -> tuple[str, ...]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return (self._current or self._brute).derived

    def counters(self) -> dict[str, float]:
        used = {f"used_{name}": name == self.choice for name in _NAMES}
        return {"tests": self._chosen().counters()["tests"]} | used

    def cells(self) -> Array | None:
        return self._chosen().cells()

    def candidates(self, row: int) -> Array | None:
        return self._chosen().candidates(row)

    def validate(self, frame: Frame) -> None:
        self._chosen().validate(frame)

    def close(self) -> None:
        if self.threads > 1:
            self._sleeping.close()
