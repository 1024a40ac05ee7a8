"""What `Contacts` does, in plain NumPy, until its kernels are ready."""

import numpy as np

from ..core import Frame
from ..core.frame import Array, unchecked_frame
from ..strategies.standby.plain import Plain, first_touches, reach_past


def _absent(pairs: Array, others: Array) -> Array:
    whole = np.dtype((np.void, 16))
    return pairs[~np.isin(pairs.view(whole).ravel(), others.view(whole).ravel())]


class StandbyContacts:
    def __init__(self, swept: bool) -> None:
        self.index, self._swept = Plain(), swept
        self.last: Frame | None = None
        self.rows, self._pairs = np.empty((0, 2), np.int32), np.empty((0, 2), np.int64)

    def step(self, frame: Frame) -> tuple[Array, Array, Array, Array | None]:
        self.index.update(frame)
        self.rows, times = self._sweep(frame) if self._swept else (self.index.pairs(), None)
        self.last, before = self.index.frame, self._pairs
        self._pairs = pairs = np.sort(frame.ids[self.rows], axis=1)
        return pairs.copy(), _absent(pairs, before), _absent(before, pairs), times

    def _sweep(self, frame: Frame) -> tuple[Array, Array]:
        now, dims, known = frame.boxes, frame.dims, np.zeros(len(frame), bool)
        before = now.astype(np.float64)
        if self.last is not None and self.last.dims == dims:
            _, rows, old = np.intersect1d(frame.ids, self.last.ids, True, True)
            before[rows], known[rows] = self.last.boxes[old], True
        paths = np.hstack([np.minimum(before, now)[:, :dims], np.maximum(before, now)[:, dims:]])
        index = Plain()
        index.update(unchecked_frame(paths, frame.ids, frame.layers, frame.collides, None))
        a, b = (rows := index.pairs()).T
        end = reach_past(now[a], now[b])
        times = first_touches(reach_past(before[a], before[b]), end)
        times = np.where(known[a] & known[b], times, np.where((end >= 0).all(axis=1), 1, np.inf))
        return rows[times <= 1], times[times <= 1]
