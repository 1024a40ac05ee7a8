"""Any strategy in a world that wraps. Nothing here loads Numba until a frame does wrap."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from ..core import Frame, Strategy
from ..core.frame import Array


def with_wrapping(strategy: Strategy) -> Strategy:
    """The strategy itself if it joins the world's sides, or else a wrapper that adds copies."""
    return strategy if strategy.capabilities.wrap else Wrapping(strategy)


class Wrapping(Strategy):
    """Passes a frame that does not wrap straight on, and one that does through `Copying`."""

    def __init__(self, inner: Strategy) -> None:
        self.inner = inner
        self._serve_with(inner)
        self._copying: Strategy | None = None
        self.capabilities = replace(inner.capabilities, wrap=True)
        self.parameters, self.threads = inner.parameters, inner.threads
        self.warm_up_seconds = inner.warm_up_seconds

    def __getattr__(self, name: str) -> Any:
        """What else the strategy has, such as its settings, can be read as if it were bare."""
        if name == "inner" or name.startswith("__"):  # Copying and unpickling ask for these.
            raise AttributeError(name)
        return getattr(self.inner, name)

    @property
    def derived(self) -> tuple[str, ...]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.inner.derived

    @property
    def untimed_ns(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.inner.untimed_ns

    def update(self, frame: Frame) -> None:
        serving = self.inner
        if True in frame.wrap:
            if self._copying is None:
                from .derived.copies import Copying  # This loads Numba.

                self._copying = Copying(self.inner)
            serving = self._copying
        if serving is not self._serving:
            self._serve_with(serving)
        serving.update(frame)

    def _serve_with(self, serving: Strategy) -> None:
        # In a small scene, one more call on the way to pairs() would be a twentieth of the time.
        self._serving, self.pairs = serving, serving.pairs

    def pairs(self) -> Array:
        return self._serving.pairs()

    def circle_pairs(self) -> Array:
        return self._serving.circle_pairs()

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        return self._serving.query(probes, layers)

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        return self._serving.raycast(starts, ends, layers)

    def raycast_all(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        return self._serving.raycast_all(starts, ends, layers)

    def boxcast(
        self, boxes: ArrayLike, moves: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        return self._serving.boxcast(boxes, moves, layers)

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        return self._serving.nearest(points, k, layers)

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        return self._serving.within(points, radius, layers)

    def counters(self) -> dict[str, float]:
        return self._serving.counters()

    def about(self) -> str:
        return self.inner.about()

    def remarks(self) -> dict[str, Any]:
        return self.inner.remarks()

    def validate(self, frame: Frame) -> None:
        self._serving.validate(frame)

    def close(self) -> None:
        self.inner.close()

    def cells(self) -> Array | None:
        return self._serving.cells()

    def stuck(self) -> Array | None:
        return self._serving.stuck()

    def candidates(self, row: int) -> Array | None:
        return self._serving.candidates(row)

    def visited(self, row: int) -> Array | None:
        return self._serving.visited(row)
