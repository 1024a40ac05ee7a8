"""Telling a stall of the machine from a slow frame of the strategy's own.

All replays of a scene play the same frames. A frame that is slow in most of them, such as a
rebuild, is the strategy's own, and counts in full. One that is slow in only a few was stalled.
"""

from collections import defaultdict
from statistics import median

import numpy as np

from ...core.frame import Array
from ..store.records import Sample

STALL_FACTOR = 1.2  # A frame was stalled if it took over this many times its expected time.
# A program that got a smaller share of the processor than this was often stalled.
_MIN_CPU_SHARE = 0.8


def without_stalls(samples: list[Sample]) -> list[Sample]:
    """The samples of one row, with the expected time in place of each stalled frame's."""
    groups: dict[tuple[int, str], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.scene, sample.host].append(sample)
    corrected = {}
    for replays in groups.values():
        parts = np.array([(sample.update_ns, sample.search_ns) for sample in replays], float)
        delays = _delays(parts)
        if _may_pause_by_itself(replays):
            delays = _without_common_delay(delays)
        for sample, times in zip(replays, (parts - delays).round().astype(np.int64), strict=True):
            series = {"update_ns": times[0].tolist(), "search_ns": times[1].tolist()}
            corrected[id(sample)] = sample.model_copy(update=series)
    return [corrected[id(sample)] for sample in samples]


def _delays(parts: Array) -> Array:
    """The time that stalls added. `parts` is indexed by replay, update or search, and frame."""
    times = parts.sum(axis=1, keepdims=True)
    # For an even count, take the lower median, since a stall only ever adds time.
    median_replay = np.argsort(times, axis=0)[(len(times) - 1) // 2][None]
    usual_parts = np.take_along_axis(parts, median_replay, axis=0)
    usual = np.maximum(usual_parts.sum(axis=1, keepdims=True), 1)
    # A replay that is slow throughout ran while the machine was slow, as its rivals did. That
    # slowdown is kept, and shows in the interval.
    slowdowns = np.maximum(np.median(times / usual, axis=2, keepdims=True), 1)
    return np.where(times > STALL_FACTOR * slowdowns * usual, parts - slowdowns * usual_parts, 0)


def _may_pause_by_itself(replays: list[Sample]) -> bool:
    """Whether some delays may be an external program's own, such as garbage collections.

    Like stalls, those fall on different frames in each replay. On a busy machine every replay has
    stalls too, so the two cannot be told apart there.
    """
    shares = [1 if sample.cpu_share is None else sample.cpu_share for sample in replays]
    return replays[0].self_timed and median(shares) >= _MIN_CPU_SHARE


def _without_common_delay(delays: Array) -> Array:
    """Reduce the delays by the smallest total of any replay. That much is the strategy's own."""
    totals = delays[:, :, 1:].sum(axis=(1, 2), keepdims=True)
    return delays * (1 - totals.min() / np.maximum(totals, 1))
