"""Playing one case against a strategy, asking all that each step allows."""

import math
import signal
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...core import Capabilities, Frame, Strategy
from ...core.errors import BadAnswer, StrategyFault
from ...core.frame import Array, unchecked_frame
from ...harness.verify.compare import Difference, to_pairs
from ...harness.workers.child.tracebacks import own_traceback, summary_of
from ...harness.workers.child.warm_up import COMPILE_SECONDS, CompileWatch, watching_compiles
from ...harness.workers.messages import Patience, Tell
from ...harness.workloads.player import Player
from ...harness.workloads.step import Step, copied
from ...harness.workloads.workload import Answer, Wanted, Workload
from ...strategies.factory import factory
from ...strategies.registry import innermost, name_of
from ...strategies.spec import EXEC
from ..cases.case import Case, Failure, Played, can_ask, wraps
from .jobs import Judge, PlayCase, SweptFrames

_loaded = cache(factory)
_REPORT_SECONDS = 0.25
_LONGEST_KEPT_ANSWER = 10_000


class _Overdue(BaseException):
    """Not an Exception, so that a strategy's own `except Exception` does not swallow it."""


def _compiling(frame: Any) -> bool:
    names = (Path(summary.filename).parts[-3:] for summary in traceback.extract_stack(frame))
    return ("numba", "core", "dispatcher.py") in names


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """Interrupts Python code, which is quicker than being killed. The parent does the rest."""
    if not hasattr(signal, "setitimer"):
        yield
        return

    def ring(number: int, frame: Any) -> None:
        if not _compiling(frame):
            raise _Overdue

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
        return unchecked_frame(boxes, ids, layers, frame.collides.copy(), world, frame.wrap)


class _CasePlayer:
    def __init__(self, job: PlayCase, tell: Tell) -> None:
        self._job, self._tell, self._buffers = job, tell, _Buffers(job.case)
        self.where = Failure("crash", 0)
        self.slowest = 0.0
        self.most_found: dict[str, int] = {}

    def judge(self, strategy: Strategy, watch: CompileWatch) -> Failure | None:
        if self._job.declared:
            strategy.capabilities = replace(strategy.capabilities, **self._job.declared)
        told, parts, previous = -math.inf, self._job.workload.parts, None
        player = self._job.workload.player(strategy, wraps(self._job.case))
        for index, step in enumerate(self._job.case):
            truths = [(w, w.reference(step, previous)) for w in parts if can_ask(w, step)]
            previous = step.frame
            for workload, truth in truths:
                before = self.most_found.get(workload.name, 0)
                self.most_found[workload.name] = max(before, workload.count(truth))
            if watch.seen or time.monotonic() - told > _REPORT_SECONDS:
                self._tell(Patience(self._job.seconds + 1))
                told, watch.seen = time.monotonic(), False
            started = time.monotonic()
            with _deadline(self._job.seconds):
                if failure := self._judge_step(player, strategy.capabilities, index, truths):
                    return failure
            self.slowest = max(self.slowest, 0 if watch.seen else time.monotonic() - started)
        return None

    def _judge_step(
        self,
        player: Player,
        declared: Capabilities,
        index: int,
        truths: list[tuple[Workload, Answer]],
    ) -> Failure | None:
        job, step = self._job, self._job.case[index]
        self.where, lent = Failure("crash", index), self._buffers.lend(step.frame)
        player.update(lent)
        if job.overwrite:
            lent.boxes[:] = np.arange(len(lent))[:, None]
        for workload, truth in truths:
            self.where = replace(self.where, workload=workload)
            answer = workload.ask(player, copied(step))
            if difference := workload.compare(answer, Wanted.of(declared, truth, lambda: step)):
                kept = answer if answer[0].size <= _LONGEST_KEPT_ANSWER else None
                return replace(self.where, kind=difference.kind, difference=difference, answer=kept)
        return None


def judge(job: Judge, tell: Tell) -> tuple[list[int], Difference | None]:
    truth, difference = job.workload.reference(job.step, None), None
    if job.answer is not None:
        difference = job.workload.compare(job.answer, Wanted(truth, lambda: job.step))
    rows = truth[0] if job.workload.answer_arrays == 2 else to_pairs(truth[0])[:, 1]
    return rows.ravel().tolist(), difference


class _FrameCollector(Strategy):
    def __init__(self, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.case: Case = []

    def update(self, frame: Frame) -> None:
        self.case.append(copied(Step(frame, {})))

    def pairs(self) -> Array:
        return np.empty((0, 2), np.int32)


def swept_frames(job: SweptFrames, tell: Tell) -> Case:
    recorder = _FrameCollector(replace(job.capabilities, wrap=True))
    player = Player(recorder, sweeps=True, may_wrap=False)
    for step in job.case:
        player.update(step.frame)
    return recorder.case


def play_case(job: PlayCase, tell: Tell) -> Played:
    make, trial = _loaded(job.spec), _CasePlayer(job, tell)
    try:
        with (
            watching_compiles(lambda: tell(Patience(COMPILE_SECONDS))) as watch,
            closing(make()) as strategy,
            warnings.catch_warnings(action="ignore"),
        ):
            failure = trial.judge(strategy, watch)
    except BadAnswer as error:
        failure = replace(trial.where, kind="invalid", reason=str(error))
    except StrategyFault as error:
        failure = replace(trial.where, reason=str(error))
    except _Overdue as error:
        in_python = name_of(innermost(job.spec)) != EXEC
        stuck = own_traceback(error).rpartition("\n")[0] if in_python else ""
        reason = f"no answer in {job.seconds:.2g} s"
        failure = replace(trial.where, kind="hang", reason=reason, details=stuck, exhausted=True)
    except BaseException as error:
        starved, details = isinstance(error, MemoryError), own_traceback(error)
        failure = replace(trial.where, reason=summary_of(error), details=details, exhausted=starved)
    return Played(failure, trial.slowest, trial.most_found)
