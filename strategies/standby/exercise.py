"""Calls that make a built-in strategy compile, or load, every kernel that it may later need.

Run as a program, it does so in a process of its own, which leaves the kernels in the cache.
"""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from ...core import Frame

CALLS = ("pairs", "contacts", "questions")
MOST_BOXES = 20_000  # no choice of `auto`'s needs more


class Need(NamedTuple):
    spec: str
    dims: int
    dtype: str
    calls: str  # one of CALLS. Pairs bring query(), and questions are rays and neighbours


def warm_up_frames(n: int, dims: int, dtype: str) -> Iterator[Frame]:
    """Boxes that are far apart: a few move, then one is removed, and then all move."""
    ids = np.arange(min(n, MOST_BOXES))
    low = np.random.default_rng(0).uniform(0, 1000, (len(ids), dims))
    for first, moving in ((0, 0), (0, 5), (1, 5), (1, len(ids)), (1, len(ids))):
        low[:moving] += 1
        yield Frame(np.hstack([low, low + 1])[first:].astype(dtype), ids[first:])


def steps_for(need: Need) -> list[Callable[[], object]]:
    """By name, since `auto` uses this module, and they all load Numba."""

    def load(module: str) -> Any:
        return import_module(f"..{module}", __package__)

    def play(n: int, ask: bool) -> None:
        strategy, log = load("factory").create(need.spec), load("derived.events").ContactLog()
        index = load("derived.swept").Swept(strategy) if need.calls == "contacts" else strategy
        for frame in warm_up_frames(n, need.dims, need.dtype):
            with warnings.catch_warnings(action="ignore"):
                index.update(frame)
            pairs, points = index.pairs() if ask else None, frame.boxes[:20, : need.dims]
            if ask and need.calls != "pairs":
                index.raycast(points, points + 1)
                index.within(points, 1)
            if ask:
                index.query(frame.boxes[:60])
                index.query(frame.boxes[:60].astype(np.float64))
            if pairs is not None and need.calls == "contacts":
                log.advance(index.swept_pairs()[0], frame.ids)

    return [partial(play, n, ask) for n in (60, MOST_BOXES) for ask in (False, True)]


if __name__ == "__main__":
    for step in steps_for(Need(*json.loads(sys.argv[1]))):
        step()
        print(flush=True)
