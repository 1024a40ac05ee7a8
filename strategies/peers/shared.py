"""What the libraries' adapters share."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ..derived.circles import centres_and_radii


def each_once(first: Array, second: Array) -> Array:
    """Keep each pair of a self-query once. It finds each in both orders, and each box itself."""
    keep = first < second
    return np.stack([first[keep], second[keep]], axis=1)


def flatten(lists: list[Any]) -> tuple[Array, Array]:
    """Turn one list of rows for each query into two columns: the query and the row."""
    counts = list(map(len, lists))
    queries = np.repeat(np.arange(len(lists)), counts)
    return queries, np.fromiter(chain.from_iterable(lists), np.int64, sum(counts))


def centres_and_halves(boxes: Array) -> tuple[Array, Array]:
    """The boxes' centres and half sizes. The sizes are padded so that rounding loses no pair."""
    low, high = np.hsplit(boxes.astype(np.float64) / 2, 2)
    return low + high, (high - low) + 1e-12 * (np.abs(low) + np.abs(high)) + 1e-9


def widest_cutoff(boxes: Array) -> tuple[float, bool]:
    """The greatest diameter of the boxes' circles, and whether all equal it within rounding."""
    if not len(boxes):
        return 0.0, True
    diameters = 2 * centres_and_radii(boxes)[1]
    rounding = 4 * float(np.finfo(boxes.dtype).eps) * float(np.abs(boxes).max())
    return float(diameters.max()), bool(np.ptp(diameters) <= rounding)


def margin_for(frame: Frame) -> float:
    """A bound on the rounding error of a centre, even after it is moved round the world."""
    furthest = float(np.abs(frame.boxes).max(initial=0))
    if True in frame.wrap and frame.world is not None:
        furthest = max(furthest, np.abs(frame.world[np.tile(frame.wrap, 2)]).max())
    return 1e-14 * furthest + 1e-150


class BodyCache:
    """One library object for each id.

    The box around a body changes size as the body turns. A simulation would keep the body, so it is
    resized where the library can do that, and otherwise made again with room to spare.
    """

    def __init__(
        self,
        make: Callable[[list[float]], Any],
        resize: Callable[[Any, list[float]], None] | None = None,
    ) -> None:
        self._make, self._resize = make, resize
        self._kept: dict[int, tuple[Any, list[float]]] = {}

    def sync(self, frame: Frame, halves: Array) -> tuple[list[Any], list[Any], list[Any]]:
        """Update the cache. Returns each row's object, the added objects and the removed ones."""
        before, self._kept = self._kept, {}
        added, removed = [], []
        for id_, half in zip(frame.ids.tolist(), halves.tolist(), strict=True):
            entry = before.pop(id_, None)
            if entry and self._resize and not _fits(half, entry[1], 0.99):
                self._resize(entry[0], half)
                entry = entry[0], half
            elif entry is None or not _fits(half, entry[1], 0.75):
                if entry:
                    removed.append(entry[0])
                # Even a new entry gets some room, since float32 rounding changes a box's size.
                padded = [side * (1.15 if entry else 1.002) for side in half]
                entry = self._make(padded), padded
                added.append(entry[0])
            self._kept[id_] = entry
        removed += [body for body, _ in before.values()]
        return [body for body, _ in self._kept.values()], added, removed


def _fits(half: Iterable[float], capacity: Iterable[float], min_ratio: float) -> bool:
    return all(
        min_ratio * available <= needed <= available
        for needed, available in zip(half, capacity, strict=True)
    )
