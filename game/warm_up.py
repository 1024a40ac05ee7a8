"""Compiling a strategy's Numba kernels ahead of time, behind a loading screen."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..core import Frame, InputError
from ..strategies import create
from ..strategies.native import Native
from ..strategies.registry import check_name, is_builtin
from .contacts import Contacts

_BOX_COUNT = 2000


def warm(
    progress: Callable[[float], object] | None = None,
    strategy: str = "auto",
    dims: int = 2,
    dtype: str = "float64",
) -> None:
    """Return once a strategy is at full speed. For `auto`, `strips` and `sleeping` that is at once.

    Any other built-in compiles its kernels, or loads them from the cache. Between the steps,
    `progress` is called with the fraction that is done. `Space` uses float64.
    """
    check_name(strategy)
    if not is_builtin(strategy) or dims not in (2, 3) or dtype not in ("float32", "float64"):
        raise InputError(
            "only built-in strategies are compiled, for dims 2 or 3 and float32 or float64."
        )
    calls = []
    if not isinstance(create(strategy), Native):
        calls = list(_every_call(strategy, dims, dtype))
    for done, call in enumerate(calls):
        if progress:
            progress(done / len(calls))
        with warnings.catch_warnings(action="ignore"):
            call()
    if progress:
        progress(1.0)


def _every_call(spec: str, dims: int, dtype: str) -> Iterator[Callable[[], object]]:
    """Yield calls that between them use every kernel.

    From frame to frame, boxes move and one is removed, since some strategies have kernels for that.
    """
    low = np.random.default_rng(0).uniform(0, 1000, (_BOX_COUNT, dims))
    boxes = np.hstack([low, low + 1]).astype(dtype)
    probes, points = boxes[:60], low[:20]
    for swept in (False, True):
        contacts = Contacts(spec, swept)
        for frame in (Frame(boxes), Frame(boxes + 1), Frame(boxes[1:], np.arange(1, _BOX_COUNT))):
            yield partial(contacts.step, frame)
        yield partial(contacts.index.query, probes)
        yield partial(contacts.index.query, probes.astype(np.float64))
        yield partial(contacts.index.raycast, points, points + 1)
        yield partial(contacts.index.within, points, 1)
