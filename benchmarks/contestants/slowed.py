"""The grid, made slower by a known share of its own time. `name` tells equal copies apart."""

import time
from collections.abc import Callable
from typing import Any

from cbench.core import Frame
from cbench.strategies import create


class Slowed:
    def __init__(self, by: float = 0.0, name: int = 0) -> None:
        self._grid, self._by = create("grid"), by

    def _call_slowly(self, call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = call()
        until = start + (time.perf_counter() - start) * (1 + self._by)
        while time.perf_counter() < until:
            pass
        return result

    def update(self, frame: Frame) -> None:
        self._call_slowly(lambda: self._grid.update(frame))

    def pairs(self) -> Any:
        return self._call_slowly(self._grid.pairs)
