"""Telling a stall of the machine from a slow frame of the strategy's own.

All replays of a scene play the same frames. A frame that is slow in most of them, such as a
rebuild, is the strategy's own, and counts in full. One that is slow in only a few was stalled.
"""

from collections import defaultdict
from statistics import median

import numpy as np

from ...core.frame import Array
from ..store.records import Sample

STALL = 1.2  # A frame was stalled if it took this many times as long as was to be expected.
_BUSY_SHARE = 0.8  # A program that ran for less of the time that it wanted to was often stalled.


def without_stalls(samples: list[Sample]) -> list[Sample]:
    """The samples of one row, with the expected time in place of each stalled frame's."""
    alike: dict[tuple[int, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        alike[sample.scene, sample.host].append(sample)
    mended = {}
    for replays in alike.values():
        parts = np.array([(sample.update_ns, sample.search_ns) for sample in replays], float)
        delays = _delays(parts)
        if _may_pause_by_itself(replays):
            delays = _without_common_share(delays)
        for sample, own in zip(replays, (parts - delays).round().astype(np.int64), strict=True):
            series = {"update_ns": own[0].tolist(), "search_ns": own[1].tolist()}
            mended[id(sample)] = sample.model_copy(update=series)
    return [mended[id(sample)] for sample in samples]


def _delays(parts: Array) -> Array:
    """What stalls added to the times, which are by replay, then update or search, then frame."""
    times = parts.sum(axis=1, keepdims=True)
    # Of two replays in the middle, take the quicker, since a stall only ever adds time.
    middle = np.argsort(times, axis=0)[(len(times) - 1) // 2][None]
    usual_parts = np.take_along_axis(parts, middle, axis=0)
    usual = np.maximum(usual_parts.sum(axis=1, keepdims=True), 1)
    # A replay that is slow throughout met a slower machine, as its rivals did. That stays in, and
    # shows in the interval.
    paces = np.maximum(np.median(times / usual, axis=2, keepdims=True), 1)
    return np.where(times > STALL * paces * usual, parts - paces * usual_parts, 0)


def _may_pause_by_itself(replays: list[Sample]) -> bool:
    """A program's garbage collector runs in other frames in each replay, as stalls do.

    On a busy machine every replay has stalls too, so the two cannot be told apart there.
    """
    shares = [1 if sample.cpu_share is None else sample.cpu_share for sample in replays]
    return replays[0].self_timed and median(shares) >= _BUSY_SHARE


def _without_common_share(delays: Array) -> Array:
    """As much delay as even the least delayed replay had is the strategy's own."""
    totals = delays[:, :, 1:].sum(axis=(1, 2), keepdims=True)
    return delays * (1 - totals.min() / np.maximum(totals, 1))
