"""A strategy, with what a game keeps beside it from one frame to the next."""

from typing import Any

from ...core.native import ContactLog
from ...core.strategy import Strategy
from ...strategies.native import with_paths
from ...strategies.wrapping import with_wrapping


class Player:
    def __init__(self, strategy: Strategy, sweeps: bool, may_wrap: bool) -> None:
        if may_wrap:
            strategy = with_wrapping(strategy)
        self.index: Any = with_paths(strategy) if sweeps else strategy
        self.update, self.log = self.index.update, ContactLog()
