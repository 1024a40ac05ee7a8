"""The pairs of each frame by id, with those that have begun and ended."""

from typing import Any, NamedTuple

from ..core import Frame, Strategy
from ..core.frame import Array, unchecked_frame
from ..strategies import create
from ..strategies.registry import check_name, is_builtin
from ..strategies.standby.exercise import CALLS, Need
from ..strategies.standby.loading import is_ready, load_of
from .standby_contacts import StandbyContacts

MANY = 20_000  # boxes. With more, to load cached kernels is quicker than a few frames without them


class ContactStep(NamedTuple):
    """The first three are (k, 2) ids, the smaller first, in no order."""

    pairs: Array
    began: Array
    ended: Array  # their boxes parted, their layers no longer collide, or one of them is gone
    times: Array | None  # when swept: for each pair, its first touch, from 0 to 1


class Contacts:
    """With `swept`, a pair counts if it touches at any time since the frame before.

    A built-in strategy that is given by name is stood in for until its kernels are ready.
    """

    def __init__(self, strategy: str | Strategy = "auto", swept: bool = False) -> None:
        self._strategy, self._swept = strategy, swept
        self._standby: StandbyContacts | None = StandbyContacts(swept)
        self._index: Any = self._standby.index
        if isinstance(strategy, str):
            check_name(strategy)

    @property
    def index(self) -> Strategy:
        """To ask about the latest frame. Do not keep it: it changes once the kernels are ready."""
        return self._index

    @property
    def ready(self) -> bool:
        """Whether it runs at full speed."""
        return self._standby is None

    def step(self, frame: Frame) -> ContactStep:
        if self._standby and not self._take_over(self._standby, frame):
            return ContactStep(*self._standby.step(frame))
        index, like = self._index, self._like
        if not len(frame) or frame.boxes.itemsize < like.itemsize:  # to need no other kernels
            boxes = frame.boxes.astype(like.dtype) if len(frame) else like
            world = frame.world if len(frame) else None
            frame = unchecked_frame(boxes, frame.ids, frame.layers, frame.collides, world)
        index.update(frame)
        rows, times = index.swept_pairs() if self._swept else (index.pairs(), None)
        pairs, began, ended = self._log.advance(rows, frame.ids)
        return ContactStep(pairs.copy(), began, ended, times)

    def _take_over(self, standby: StandbyContacts, frame: Frame) -> bool:
        spec = self._strategy
        if isinstance(spec, str) and is_builtin(spec):
            if not len(frame):  # it may not have the dimensions or the precision of later ones
                return False
            for need in (Need(spec, frame.dims, frame.boxes.dtype.name, c) for c in CALLS):
                if not is_ready(need) and len(frame) >= MANY:
                    load_of(need).cache_tried.wait()
                if not is_ready(need):
                    return False
        from ..strategies.derived.events import ContactLog  # these load Numba
        from ..strategies.derived.swept import Swept

        inner = create(spec) if isinstance(spec, str) else spec
        self._index, self._log = Swept(inner) if self._swept else inner, ContactLog()
        if standby.last is not None and len(standby.last):
            self._index.update(standby.last)
            self._log.advance(standby.rows, standby.last.ids)
        self._standby, self._like = None, frame.boxes[:0].copy()
        return True
