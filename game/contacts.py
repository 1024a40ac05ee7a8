"""The pairs of each frame by id, with those that have begun and ended."""

from typing import NamedTuple

from ..core import Frame, Strategy
from ..core.frame import Array
from ..strategies import create
from ..strategies.derived.events import ContactLog
from ..strategies.derived.swept import Swept


class ContactStep(NamedTuple):
    """The first three are (k, 2) ids, the smaller first, in no order."""

    pairs: Array
    began: Array
    ended: Array  # their boxes parted, their layers no longer collide, or one of them is gone
    times: Array | None  # when swept: for each pair, its first touch, from 0 to 1


class Contacts:
    """With `swept`, a pair counts if it touches at any time since the frame before."""

    def __init__(self, strategy: str | Strategy = "auto", swept: bool = False) -> None:
        inner = create(strategy) if isinstance(strategy, str) else strategy
        self.index: Strategy = Swept(inner) if swept else inner  # to ask about the latest frame
        self._log = ContactLog()

    def step(self, frame: Frame) -> ContactStep:
        self.index.update(frame)
        index = self.index
        rows, times = index.swept_pairs() if isinstance(index, Swept) else (index.pairs(), None)
        pairs, began, ended = self._log.advance(rows, frame.ids)
        return ContactStep(pairs.copy(), began, ended, times)
