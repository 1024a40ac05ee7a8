"""The function that does each job."""

import gc
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial, singledispatch
from numbers import Real
from pkgutil import resolve_name
from typing import Any

import psutil

from ....core.strategy import Capabilities, Strategy
from ....results.store.records import Replay
from ....strategies.factory import factory
from ....strategies.foreign.adapter import Adapter
from ....strategies.foreign.files import source_files
from ....strategies.registry import PEERS, name_of
from ...workloads.frame_store import FrameStore
from ...workloads.kinds.circles import CirclesWorkload
from ...workloads.workload import Answer, Expected, by_part
from ..jobs import (
    CompiledLate,
    Describe,
    Job,
    LoadReference,
    Observe,
    Reap,
    Solve,
    Solved,
    StoreAnswers,
    StrategyInfo,
    TakeSample,
    WarmUp,
    WrongAnswer,
)
from ..messages import AtFrame, Running, SendReply, SetTimeout, Waiting
from .affinity import current_processor
from .observe import observe
from .replay import Replayer
from .warm_up import COMPILE_SECONDS, warm_up, watching_compiles

_REPORT_SECONDS = 0.25


def running() -> Running:
    return Running(psutil.Process().memory_info().rss)


def _reporter(send_reply: SendReply) -> Callable[[int], None]:
    """Returns a function that reports the current frame, but seldom, so the parent can sleep."""
    last = 0.0

    def report(frame: int) -> None:
        nonlocal last
        if time.monotonic() - last > _REPORT_SECONDS:
            last = time.monotonic()
            send_reply(AtFrame(frame))

    return report


@singledispatch
def handle(job: Job[Any], send_reply: SendReply) -> Any:
    return resolve_name(job.handler)(job, send_reply)


handle.register(Observe, observe)


@handle.register
def _reap(job: Reap, send_reply: SendReply) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(job.pid, 0)[1])


@handle.register
def _describe(job: Describe, send_reply: SendReply) -> StrategyInfo:
    with closing(factory(job.spec)()) as strategy:
        # Only this process can import a user's own types.
        plain_types = (int, float, bool, str, Real)
        parameters = [
            p if p.type in plain_types else replace(p, type=object) for p in strategy.parameters
        ]
        return StrategyInfo(
            Capabilities(**asdict(strategy.capabilities)),
            parameters,
            source_files(job.spec),
            _about(job.spec, strategy),
            strategy.derived,
            strategy.unused if isinstance(strategy, Adapter) else (),
        )


def _about(spec: str, strategy: Strategy) -> str:
    if peer := PEERS.get(name_of(spec)):
        return f"From the library {peer.package}. {peer.summary}"
    return strategy.about().strip().partition("\n")[0][:200]


@handle.register
def _load_reference(job: LoadReference, send_reply: SendReply) -> None:
    job.workload.reference(job.step, None)
    gc.freeze()


@handle.register
def _solve(job: Solve, send_reply: SendReply) -> Solved:
    report, counts = _reporter(send_reply), []
    circle_pairs = box_pairs = 0

    def counted(answer: Answer) -> Answer:
        nonlocal circle_pairs, box_pairs
        report(len(counts))
        counts.append(job.workload.count(answer))
        for part, part_answer in by_part(job.workload, answer):
            if isinstance(part, CirclesWorkload):
                circle_pairs += len(part_answer[0])
                box_pairs += part_answer[1].item()
        return answer

    scene = FrameStore(job.folder)
    scene.write_answers(map(counted, job.workload.references(scene.steps())))
    return Solved(counts, circle_pairs / box_pairs if box_pairs else None)


@handle.register
def _warm_up(job: WarmUp, send_reply: SendReply) -> None:
    warm_up(factory(job.spec), job.workload, job.folder, whole_scene=job.whole_scene)
    gc.freeze()  # After this, no collection in a timed frame has to walk Numba's objects.


@handle.register
def _take_sample(job: TakeSample, send_reply: SendReply) -> Replay | WrongAnswer | CompiledLate:
    make = factory(job.spec)
    report, compiling = _reporter(send_reply), False

    def on_compile() -> None:
        """Extends the timeout, since compiling is not a hang and counts against no budget."""
        nonlocal compiling
        if not compiling:
            compiling = True
            send_reply(SetTimeout(COMPILE_SECONDS))

    def on_frame(frame: int) -> None:
        nonlocal compiling
        if compiling:
            compiling = False
            send_reply(SetTimeout(job.timeout + 1))
        report(frame)

    with watching_compiles(on_compile):
        warm_up(make, job.workload, job.folder, report, job.compiles_late)
    gc.freeze()

    def on_start() -> None:
        """What the warm-up compiled and allocated does not count against the replay."""
        watch.forget()
        send_reply(running())
        send_reply(SetTimeout(job.timeout + 1))

    scene = FrameStore(job.folder)
    replayer = Replayer(
        make, job.workload, scene, job.timeout, job.round_number, on_frame, on_start
    )
    if job.takes_turns:
        replayer.wait_for_turn = lambda: send_reply(Waiting(current_processor()))
    with watching_compiles(on_compile) as watch:
        result = replayer.sample()
        if watch.seen and not job.compiles_late and not isinstance(result, WrongAnswer):
            return CompiledLate()
        if job.counts and isinstance(result, Replay) and result.status == "ok":
            replayer.add_counts(result)
    return result


@handle.register
def _store_answers(job: StoreAnswers, send_reply: SendReply) -> WrongAnswer | None:
    scene, report, faults = FrameStore(job.folder), _reporter(send_reply), []

    def answers(strategy: Strategy) -> Iterator[Answer]:
        player = job.workload.player(strategy)
        for index, (step, reference) in enumerate(zip(scene.steps(), scene.answers(), strict=True)):
            report(index)
            player.update(step.frame)
            answer = job.workload.ask(player, step)
            expected = Expected.of(strategy.capabilities, reference, partial(scene.step, index))
            if not faults and (difference := job.workload.compare(answer, expected)):
                faults.append(WrongAnswer(index, difference))
            yield answer

    with closing(factory(job.spec)()) as strategy:
        scene.write_answers(answers(strategy), "strategy")
    return faults[0] if faults else None
