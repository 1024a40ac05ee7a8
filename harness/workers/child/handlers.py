"""The function that does each job."""

import gc
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict, replace
from functools import partial, singledispatch
from numbers import Real
from typing import Any

import psutil

from ....core.strategy import Capabilities, Make, Strategy
from ....results.store.records import Replay
from ....strategies.factory import factory
from ....strategies.foreign.adapter import Adapter
from ....strategies.foreign.files import source_files
from ....strategies.foreign.program import KeptPrograms
from ....strategies.registry import PEERS, name_of
from ...workloads.frame_store import FrameStore
from ...workloads.kinds.circles import Circles
from ...workloads.workload import Answer, Wanted, by_part
from ..jobs import (
    Declared,
    Describe,
    Job,
    Judge,
    LoadReference,
    Observe,
    PlayCase,
    Reap,
    Solve,
    Solved,
    StoreAnswers,
    TakeSample,
    WarmUp,
    Wrong,
)
from ..messages import AtFrame, Patience, Running, Tell, Waiting
from .observe import observe
from .processor import current_processor
from .replay import Replayer
from .trial import judge, play_case
from .warm_up import COMPILE_SECONDS, warm_up, watching_compiles

_REPORT_SECONDS = 0.25
_KEPT_PROGRAMS = KeptPrograms()


def running() -> Running:
    return Running(psutil.Process().memory_info().rss)


def _reporter(tell: Tell) -> Callable[[int], None]:
    """Tells the parent which frame is being played: seldom, so as not to wake it often."""
    last = 0.0

    def report(frame: int) -> None:
        nonlocal last
        if time.monotonic() - last > _REPORT_SECONDS:
            last = time.monotonic()
            tell(AtFrame(frame))

    return report


def _maker(job: Describe | TakeSample) -> Make:
    return _KEPT_PROGRAMS.launcher(job.spec) if job.keeps_program else factory(job.spec)


@singledispatch
def handle(job: Job[Any], tell: Tell) -> Any:
    raise TypeError(f"nothing handles {type(job).__name__}")


handle.register(Observe, observe)
handle.register(PlayCase, play_case)
handle.register(Judge, judge)


@handle.register
def _reap(job: Reap, tell: Tell) -> int:
    return os.waitstatus_to_exitcode(os.waitpid(job.pid, 0)[1])


@handle.register
def _describe(job: Describe, tell: Tell) -> Declared:
    with closing(_maker(job)()) as strategy:
        # Only this process can import a user's own types.
        plain = (int, float, bool, str, Real)
        parameters = [
            p if p.type in plain else replace(p, type=object) for p in strategy.parameters
        ]
        return Declared(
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
def _load_reference(job: LoadReference, tell: Tell) -> None:
    job.workload.reference(job.step, None)
    gc.freeze()


@handle.register
def _solve(job: Solve, tell: Tell) -> Solved:
    report, counts = _reporter(tell), []
    circle_pairs = box_pairs = 0

    def counted(answer: Answer) -> Answer:
        nonlocal circle_pairs, box_pairs
        report(len(counts))
        counts.append(job.workload.count(answer))
        for part, own in by_part(job.workload, answer):
            if isinstance(part, Circles):
                circle_pairs, box_pairs = circle_pairs + len(own[0]), box_pairs + own[1].item()
        return answer

    tiny, scene = FrameStore(job.folder / "tiny"), FrameStore(job.folder)
    tiny.write_answers(job.workload.references(tiny.steps()))
    scene.write_answers(map(counted, job.workload.references(scene.steps())))
    return Solved(counts, circle_pairs / box_pairs if box_pairs else None)


@handle.register
def _warm_up(job: WarmUp, tell: Tell) -> None:
    warm_up(factory(job.spec), job.workload, job.folder)
    gc.freeze()  # so that no collection in a timed frame has to walk Numba's own objects


@handle.register
def _take_sample(job: TakeSample, tell: Tell) -> Replay | Wrong:
    make = _maker(job)
    report, compiling = _reporter(tell), True

    def on_compile() -> None:
        """Compiling is no hang, and counts against no budget."""
        nonlocal compiling
        compiling = True
        tell(Patience(COMPILE_SECONDS))

    def on_frame(frame: int) -> None:
        nonlocal compiling
        if compiling:
            compiling = False
            tell(Patience(job.timeout + 1))
        report(frame)

    with watching_compiles(on_compile):
        warm_up(make, job.workload, job.folder, report)
    scene = FrameStore(job.folder)
    gc.freeze()
    tell(running())
    replayer = Replayer(make, job.workload, scene, job.timeout, on_frame)
    if job.takes_turns:
        replayer.wait_for_turn = lambda: tell(Waiting(current_processor()))
    return replayer.sample(on_compile, job.passes if job.takes_turns else 1)


@handle.register
def _store_answers(job: StoreAnswers, tell: Tell) -> Wrong | None:
    scene, report, faults = FrameStore(job.folder), _reporter(tell), []

    def answers(strategy: Strategy) -> Iterator[Answer]:
        player = job.workload.player(strategy)
        for index, (step, truth) in enumerate(zip(scene.steps(), scene.answers(), strict=True)):
            report(index)
            player.update(step.frame)
            answer = job.workload.ask(player, step)
            wanted = Wanted(truth, partial(scene.step, index), strategy.capabilities.touching)
            if not faults and (difference := job.workload.compare(answer, wanted)):
                faults.append(Wrong(index, difference))
            yield answer

    with closing(factory(job.spec)()) as strategy:
        scene.write_answers(answers(strategy), "strategy")
    return faults[0] if faults else None
