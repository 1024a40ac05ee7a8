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
from ...harness.workers.child.tracebacks import summary_of, user_traceback
from ...harness.workers.child.warm_up import COMPILE_SECONDS, CompileWatch, watching_compiles
from ...harness.workers.messages import SendReply, SetTimeout
from ...harness.workloads.player import Player
from ...harness.workloads.step import Step, copied
from ...harness.workloads.workload import Answer, Expected, Workload
from ...strategies.factory import factory
from ...strategies.registry import innermost, name_of
from ...strategies.spec import EXEC
from ..cases.case import Case, Failure, PlayResult, can_ask, wraps
from .jobs import Judge, PlayCase, SweptFrames

_cached_factory = cache(factory)
_REPORT_SECONDS = 0.25
_MAX_KEPT_ANSWER_SIZE = 10_000


class _FrameTimeout(BaseException):
    """This is not an Exception, so that a strategy's `except Exception` does not swallow it."""


def _is_compiling(frame: Any) -> bool:
    names = (Path(summary.filename).parts[-3:] for summary in traceback.extract_stack(frame))
    return ("numba", "core", "dispatcher.py") in names


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """Interrupts Python code at the timeout, which is quicker than killing the process.

    The parent process still kills code that cannot be interrupted.
    """
    if not hasattr(signal, "setitimer"):
        yield
        return

    def on_alarm(number: int, frame: Any) -> None:
        if not _is_compiling(frame):
            raise _FrameTimeout

    signal.signal(signal.SIGALRM, on_alarm)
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
    def __init__(self, job: PlayCase, send_reply: SendReply) -> None:
        self._job, self._send_reply, self._buffers = job, send_reply, _Buffers(job.case)
        # A fault is reported with this frame and workload, which follow the case's progress.
        self.pending_failure = Failure("crash", 0)
        self.slowest = 0.0
        self.most_found: dict[str, int] = {}

    def judge(self, strategy: Strategy, watch: CompileWatch) -> Failure | None:
        if self._job.declared:
            strategy.capabilities = replace(strategy.capabilities, **self._job.declared)
        last_report, parts, previous = -math.inf, self._job.workload.parts, None
        player = self._job.workload.player(strategy, wraps(self._job.case))
        for index, step in enumerate(self._job.case):
            references = [(w, w.reference(step, previous)) for w in parts if can_ask(w, step)]
            previous = step.frame
            for workload, reference in references:
                before = self.most_found.get(workload.name, 0)
                self.most_found[workload.name] = max(before, workload.count(reference))
            if watch.seen or time.monotonic() - last_report > _REPORT_SECONDS:
                self._send_reply(SetTimeout(self._job.seconds + 1))
                last_report, watch.seen = time.monotonic(), False
            started = time.monotonic()
            with _deadline(self._job.seconds):
                if failure := self._judge_step(player, strategy.capabilities, index, references):
                    return failure
            self.slowest = max(self.slowest, 0 if watch.seen else time.monotonic() - started)
        return None

    def _judge_step(
        self,
        player: Player,
        capabilities: Capabilities,
        index: int,
        references: list[tuple[Workload, Answer]],
    ) -> Failure | None:
        job, step = self._job, self._job.case[index]
        self.pending_failure, lent = Failure("crash", index), self._buffers.lend(step.frame)
        player.update(lent)
        if job.overwrite:
            lent.boxes[:] = np.arange(len(lent))[:, None]
        for workload, reference in references:
            self.pending_failure = replace(self.pending_failure, workload=workload)
            answer = workload.ask(player, copied(step))
            if difference := workload.compare(
                answer, Expected.of(capabilities, reference, lambda: step)
            ):
                kept = answer if answer[0].size <= _MAX_KEPT_ANSWER_SIZE else None
                return replace(
                    self.pending_failure, kind=difference.kind, difference=difference, answer=kept
                )
        return None


def judge(job: Judge, send_reply: SendReply) -> tuple[list[int], Difference | None]:
    reference, difference = job.workload.reference(job.step, None), None
    if job.answer is not None:
        difference = job.workload.compare(job.answer, Expected(reference, lambda: job.step))
    rows = reference[0] if job.workload.answer_arrays == 2 else to_pairs(reference[0])[:, 1]
    return rows.ravel().tolist(), difference


class _FrameCollector(Strategy):
    def __init__(self, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self.case: Case = []

    def update(self, frame: Frame) -> None:
        self.case.append(copied(Step(frame, {})))

    def pairs(self) -> Array:
        return np.empty((0, 2), np.int32)


def swept_frames(job: SweptFrames, send_reply: SendReply) -> Case:
    recorder = _FrameCollector(replace(job.capabilities, wrap=True))
    player = Player(recorder, sweeps=True, may_wrap=False)
    for step in job.case:
        player.update(step.frame)
    return recorder.case


def play_case(job: PlayCase, send_reply: SendReply) -> PlayResult:
    make, trial = _cached_factory(job.spec), _CasePlayer(job, send_reply)
    try:
        with (
            watching_compiles(lambda: send_reply(SetTimeout(COMPILE_SECONDS))) as watch,
            closing(make()) as strategy,
            warnings.catch_warnings(action="ignore"),
        ):
            failure = trial.judge(strategy, watch)
    except BadAnswer as error:
        failure = replace(trial.pending_failure, kind="invalid", reason=str(error))
    except StrategyFault as error:
        failure = replace(trial.pending_failure, reason=str(error))
    except _FrameTimeout as error:
        in_python = name_of(innermost(job.spec)) != EXEC
        stack = user_traceback(error).rpartition("\n")[0] if in_python else ""
        reason = f"no answer in {job.seconds:.2g} s"
        failure = replace(
            trial.pending_failure, kind="hang", reason=reason, details=stack, exhausted=True
        )
    except BaseException as error:
        out_of_memory, details = isinstance(error, MemoryError), user_traceback(error)
        failure = replace(
            trial.pending_failure,
            reason=summary_of(error),
            details=details,
            exhausted=out_of_memory,
        )
    return PlayResult(failure, trial.slowest, trial.most_found)
