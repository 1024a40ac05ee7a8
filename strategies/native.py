"""`auto`, `strips` and `sleeping`, whose work is done by libcbench. Nothing here loads Numba."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from ..core import Frame, Parameter, Strategy
from ..core.frame import Array
from ..core.native import Index
from ..core.strategy import EXACT, THREADS
from ..core.validating import ValidatingStrategy

_METHODS = ("brute", "strips", "sleeping")


class Native(ValidatingStrategy):
    capabilities = replace(EXACT, wrap=True, circles=True)
    parameters = (THREADS,)
    method: ClassVar[str]
    counter_names: ClassVar[tuple[str, ...]]

    def __init__(self, threads: int = 1, height: float | None = None) -> None:
        self.threads = threads
        self._settings = self.method, height or 0, threads
        self._index = Index(*self._settings)

    def enable_swept_pairs(self) -> None:
        """Replace the index with an empty one that supports `swept_pairs`."""
        self._index = Index(*self._settings, swept=True)

    def update(self, frame: Frame) -> None:
        self._index.update(
            frame.boxes, frame.ids, frame.layers, frame.collides, frame.world, frame.wrap
        )

    def update_circles(
        self, centres: Array, radii: Array, layers: Array | None, rules: Frame
    ) -> None:
        """Update from circles, not boxes. The frame `rules` gives the world and layer table."""
        self._index.update_circles(centres, radii, layers, rules.collides, rules.world, rules.wrap)

    def pairs(self) -> Array:
        return self._index.pairs()

    def circle_pairs(self) -> Array:
        return self._index.circle_pairs()

    def swept_pairs(self) -> tuple[Array, Array]:
        """Pairs of rows, and for each the time of the first touch, from 0 to 1."""
        return self._index.swept_pairs()

    def dims_and_layer_count(self) -> tuple[int, int]:
        return self._index.dims, self._index.layer_count

    def hits(self, probes: Array, layers: Array | None) -> Array:
        return self._index.query(probes, layers)

    def ray_hits(self, starts: Array, ends: Array, layers: Array | None) -> tuple[Array, Array]:
        return self._index.raycast(starts, ends, layers)

    def cast_hits(
        self, movers: Array, ways: Array, layers: Array | None
    ) -> tuple[Array, Array, Array]:
        return self._index.cast(movers, ways, layers)

    def nearest_hits(self, points: Array, k: int, layers: Array | None) -> tuple[Array, Array]:
        return self._index.nearest(points, k, layers)

    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        return self._index.within(points, radii, layers)

    def counters(self) -> dict[str, float]:
        counters = self._index.counters()
        return {name: counters[name] for name in self.counter_names}

    def cells(self) -> Array:
        return np.unique(self._index.cells(), axis=0)

    def candidates(self, row: int) -> Array:
        return np.unique(self._index.candidates(row))

    def rows_tested_by(self, probe: Array) -> Array:
        """The rows that a query for `probe` tests."""
        return self._index.query(probe[None], candidates=True)[:, 1]

    def probes_that_test(self, row: int, probes: Array) -> Array:
        """The probes that a query tests against `row`."""
        tested = self._index.query(probes, candidates=True)
        return tested[tested[:, 1] == row, 0]

    def validate(self, frame: Frame) -> None:
        self._index.validate()
        stored = self._index.frame(0)
        assert all(map(np.array_equal, stored, (frame.boxes, frame.ids, frame.layers)))


class Strips(Native):
    """Horizontal strips, each sorted and swept. The fastest."""

    method = "strips"
    counter_names = ("tests", "parts", "strips", "strip_height", "pieces")
    parameters = (
        Parameter(
            "height",
            float,
            None,
            "of a strip, in typical boxes",
            low=1,
            high=256,
            tries=(3, 5, 8, 12, 16, 24, 40),
        ),
        THREADS,
    )


class Sleeping(Native):
    """Remembers the pairs of what stands still, and searches only around what moves."""

    method = "sleeping"
    counter_names = ("tests", "awake")


class Auto(Native):
    """Chooses among brute force, strips and sleeping in each frame."""

    method = "auto"

    @property
    def choice(self) -> str:
        """The method that was used for the latest frame."""
        return self._index.counters()["method"] if self._index.dims else ""

    def counters(self) -> dict[str, float]:
        counters = self._index.counters()
        used = {f"used_{name}": name == counters["method"] for name in _METHODS}
        return {"tests": counters["tests"]} | used

    def cells(self) -> Array | None:  # pyright: ignore[reportIncompatibleMethodOverride]
        return None if self.choice == "brute" else super().cells()


def with_swept_pairs(strategy: Strategy) -> Strategy:
    """A strategy that has `swept_pairs`: `strategy` itself if it is native, or else a wrapper."""
    if isinstance(strategy, Native):
        strategy.enable_swept_pairs()
        return strategy
    from .derived.swept import Swept  # This loads Numba.

    return Swept(strategy)
