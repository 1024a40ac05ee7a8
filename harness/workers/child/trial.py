"""For `cbench check`: play one case against a strategy, asking all that each step allows."""

import signal
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ....core import Frame, Strategy
from ....core.errors import BadAnswer, StrategyFault
from ....core.frame import unchecked_frame
from ....strategies.factory import factory
from ...check.case import Case, Failure
from ...workloads import WORKLOADS
from ...workloads.workload import Wanted
from ..jobs import PlayCase
from ..messages import Patience, Tell
from .tracebacks import own_traceback, summary_of

_loaded = cache(factory)


class _Overdue(BaseException):
    """Not an Exception, so that a strategy's own `except Exception` does not swallow it."""


def _compiling(frame: Any) -> bool:
    names = (Path(summary.filename).parts[-3:] for summary in traceback.extract_stack(frame))
    return ("numba", "core", "dispatcher.py") in names


@contextmanager
def _deadline(seconds: float, tell: Tell) -> Iterator[None]:
    """Interrupts Python code, which is quicker than being killed. The parent does the rest."""
    if not hasattr(signal, "setitimer"):
        yield
        return

    def ring(number: int, frame: Any) -> None:
        if not _compiling(frame):
            raise _Overdue
        tell(Patience(60))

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
        return unchecked_frame(boxes, ids, layers, frame.collides.copy(), world)


def play_case(job: PlayCase, tell: Tell) -> tuple[Failure | None, float]:
    make, where = _loaded(job.spec), Failure("crash", 0)
    workloads = [kind() for kind in WORKLOADS.values()]
    truths = [[(w, w.reference(*step)) for w in workloads if w.can_ask(step)] for step in job.case]

    def judge(strategy: Strategy) -> Failure | None:
        nonlocal where
        buffers = _Buffers(job.case)
        for index, step in enumerate(job.case):
            where, lent = Failure("crash", index), buffers.lend(step.frame)
            strategy.update(lent)
            if job.overwrite:
                lent.boxes[:] = np.arange(len(lent))[:, None]
            for workload, truth in truths[index]:
                where = replace(where, workload=workload)
                answer = workload.ask(strategy, {k: v.copy() for k, v in step.inputs.items()})
                wanted = Wanted(truth, partial(job.case.__getitem__, index), job.touching)
                if difference := workload.compare(answer, wanted):
                    return replace(where, kind=difference.kind, difference=difference)
        return None

    started = time.monotonic()
    try:
        with closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
            tell(Patience(job.seconds + 1))
            started = time.monotonic()
            with _deadline(job.seconds, tell):
                failure = judge(strategy)
    except StrategyFault as error:
        if not isinstance(error, BadAnswer):
            raise  # the parent adds what the program printed
        failure = replace(where, kind="invalid", reason=str(error))
    except _Overdue as error:
        reason, stuck = (
            f"no answer in {job.seconds:.2g} s",
            own_traceback(error).rpartition("\n")[0],
        )
        failure = replace(where, kind="hang", reason=reason, details=stuck, exhausted=True)
    except BaseException as error:
        starved = isinstance(error, MemoryError)
        failure = replace(
            where, reason=summary_of(error), details=own_traceback(error), exhausted=starved
        )
    return failure, time.monotonic() - started
