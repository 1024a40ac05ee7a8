"""A strategy, with what a game keeps beside it from one frame to the next."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from ...core.frame import Array, Frame, with_parts
from ...core.native import ContactLog
from ...core.strategy import Strategy
from ...strategies.derived.wrapping import with_wrapping
from ...strategies.native import with_swept_pairs


class Player:
    def __init__(self, strategy: Strategy, sweeps: bool, may_wrap: bool) -> None:
        if may_wrap:
            strategy = with_wrapping(strategy)
        self.index: Any = with_swept_pairs(strategy) if sweeps else strategy
        self.update, self.log = self.index.update, ContactLog()

    @cached_property
    def circle_pairs(self) -> Callable[[Frame], Array]:
        """Returns the strategy's own call, or else one that tests each of its box pairs exactly."""
        index = self.index
        if index.capabilities.circles:
            return lambda frame: index.circle_pairs()
        from ...strategies.derived.circles import touching_circles  # These two imports load Numba.
        from ...strategies.foreign.adapter import Adapter

        def derived(frame: Frame) -> Array:
            if isinstance(index, Adapter):  # A user's code may have changed the frame's boxes.
                frame = with_parts(frame, boxes=index.boxes_by_row())
            return touching_circles(frame, index.pairs())

        return derived
