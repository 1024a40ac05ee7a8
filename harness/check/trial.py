"""Playing one case against a strategy. This runs in a worker process, which it does not leave."""

import pickle
import signal
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...core import Frame, Strategy
from ...core.errors import BadAnswer, StrategyFault
from ...core.frame import Array
from ...strategies.registry import factory
from ..reference import true_hits, true_pairs
from ..tracebacks import own_traceback
from ..verify import find_mismatch
from .case import Case, Failure

_loaded = cache(factory)


class _Overdue(BaseException):
    """Not an Exception, so that a strategy's own `except Exception` does not swallow it."""


def _compiling(frame: Any) -> bool:
    names = (Path(summary.filename).parts[-3:] for summary in traceback.extract_stack(frame))
    return ("numba", "core", "dispatcher.py") in names


@contextmanager
def _deadline(seconds: float, tell: Callable[..., None]) -> Iterator[None]:
    """Interrupts Python code, which is quicker than being killed. The parent does the rest."""
    if not hasattr(signal, "setitimer"):
        yield
        return

    def ring(number: int, frame: Any) -> None:
        if not _compiling(frame):
            raise _Overdue
        tell(patience=60)

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class _Buffers:
    """Hands out frames as a run does: each one overwrites the arrays of the one before."""

    def __init__(self, case: Case) -> None:
        longest = max((step.frame for step in case), key=len)
        self._arrays = [part.copy() for part in (longest.boxes, longest.ids, longest.layers)]

    def lend(self, frame: Frame) -> Frame:
        boxes, ids, layers = (array[: len(frame)] for array in self._arrays)
        boxes[:], ids[:], layers[:] = frame.boxes, frame.ids, frame.layers
        world = None if frame.world is None else frame.world.copy()
        return Frame._trusted(boxes, ids, layers, frame.collides.copy(), world)


def load(tell: Callable[..., None]) -> None:
    """The reference's kernels, before any strategy's patience is counted."""
    true_pairs(Frame(np.zeros((99, 4))))


def run(
    tell: Callable[..., None], spec: str, file: str, seconds: float, touching: bool, spoil: bool
) -> dict[str, Any]:
    """The failure, if any, and the time that the strategy took.

    If `spoil`, the boxes are overwritten as soon as update() returns.
    """
    case: Case = pickle.loads(Path(file).read_bytes())  # written by the parent a moment ago
    make, where = _loaded(spec), Failure("crash", 0)
    truths = [
        (true_pairs(frame), None if probes is None else true_hits(frame, probes, layers))
        for frame, probes, layers in case
    ]

    def judge(strategy: Strategy) -> Failure | None:
        nonlocal where
        buffers = _Buffers(case)
        for index, ((frame, probes, layers), truth) in enumerate(zip(case, truths, strict=True)):
            where, lent = Failure("crash", index), buffers.lend(frame)
            strategy.update(lent)
            if spoil:
                lent.boxes[:] = np.arange(len(lent))[:, None]
            failure = compare(strategy.pairs(), truth[0], frame, None)
            if not failure and probes is not None and truth[1] is not None:
                where = replace(where, in_query=True)
                failure = compare(strategy.query(probes.copy(), layers), truth[1], frame, probes)
            if failure:
                return failure
        return None

    def compare(found: Array, truth: Array, frame: Frame, probes: Array | None) -> Failure | None:
        if wrong := find_mismatch(found, truth, frame.boxes, probes, touching):
            return replace(
                where, kind=wrong.kind, pair=wrong.pair, only_touching=wrong.only_touching
            )
        return None

    started = time.monotonic()
    try:
        with closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
            tell(patience=seconds + 1)
            started = time.monotonic()
            with _deadline(seconds, tell):
                failure = judge(strategy)
    except _Overdue as error:
        reason, stuck = f"no answer in {seconds:.2g} s", own_traceback(error).rpartition("\n")[0]
        failure = replace(where, kind="hang", reason=reason, details=stuck, exhausted=True)
    except BadAnswer as error:
        failure = replace(where, kind="invalid", reason=str(error))
    except StrategyFault:
        raise  # the parent adds what the program printed
    except BaseException as error:
        reason = traceback.format_exception_only(error)[-1].strip()[:300]
        starved = isinstance(error, MemoryError)
        failure = replace(where, reason=reason, details=own_traceback(error), exhausted=starved)
    return {"failure": failure and asdict(failure), "seconds": time.monotonic() - started}
