"""A run from start to end: check, prepare, compile, take samples, and store each as it comes."""

import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.progress import watcher
from ...results.store.folder import RunFolder
from ...results.store.records import Run, Settings, WorkloadRecord
from ...strategies.registry import check_name, innermost, libraries_of
from ..workers.client import JobFailed
from ..workers.jobs import TakeSample
from ..workers.pool import Workers
from ..workloads import choose_workload
from .machine import default_max_memory, this_machine
from .plan import MOST_ROUNDS
from .prepare import open_scenes, prepare
from .state import Contestants, RunState
from .thumbnails import thumbnails


def start(settings: Settings, out: Path | None, workers: Workers | None = None) -> RunFolder:
    """Take every sample into a new folder. Bad input leaves no folder behind."""
    with chdir(settings.directory):
        for spec in settings.strategies:
            check_name(innermost(spec))
    folder = RunFolder.create(out, settings.command)
    try:
        run_into(folder, settings, workers)
    except InputError:
        folder.discard_if_unused()
        raise
    return folder


def run_into(folder: RunFolder, settings: Settings, workers: Workers | None) -> None:
    workload = choose_workload(settings.workload)
    about = WorkloadRecord(name=workload.name, found=workload.found, caption=workload.caption)
    _run(Run(settings=settings, workload=about), folder, workers)


def resume(path: Path, **changes: Any) -> RunFolder:
    """Take the samples that an interrupted run lacks. `changes` say where to take them."""
    folder = RunFolder(path)
    with folder.locked():
        run = folder.read()
        if not run.complete:
            run.settings = run.settings.model_copy(update=changes)
            if not Path(run.settings.directory).is_dir():
                run.settings = run.settings.model_copy(update={"directory": str(Path.cwd())})
            _run(run, folder, None)
    return folder


@contextmanager
def _at_work(settings: Settings, folder: RunFolder, running: Workers | None) -> Iterator[Workers]:
    try:
        with folder.writing(), chdir(settings.directory), ExitStack() as stack:
            yield running or stack.enter_context(Workers())
    except (KeyboardInterrupt, OSError) as cause:
        words = ["cbench", settings.command, "--resume", str(folder.shown)]
        if settings.scheduler:
            words += ["--scheduler", settings.scheduler, "--per-host", str(settings.per_host)]
        again = shlex.join(words)
        kept = f" What was measured is kept. To finish: {again}" if folder.resumable else ""
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt(f"Interrupted.{kept}") from None
        raise OSError(f"{folder.shown}: {cause.strerror or cause}.{kept}") from None


def _run(run: Run, folder: RunFolder, running: Workers | None) -> None:
    settings = run.settings
    with _at_work(settings, folder, running) as workers:
        folder.write(run)
        scenes = open_scenes(settings)
        with watcher().task("Loading strategies", None):
            contestants = Contestants(settings, workers)
        _check_unchanged(run, contestants, folder)
        machine = this_machine(workers.mode, libraries_of(settings.strategies))
        if settings.scheduler is None:
            _check_same_machine(run, machine.identity(), folder)
            run.machines.setdefault(machine.host, machine)
        else:
            from ..workers.cluster import connect

            connect(settings.scheduler).close()  # better to fail now than after preparing
        prepared = prepare(scenes, choose_workload(settings.workload), folder.scratch(), workers)
        records = [item.record for item in prepared]
        if run.samples and [r.digest for r in records] != [r.digest for r in run.scenes]:
            raise InputError(
                f"{folder.shown}: the scenario now gives other frames than those already measured. "
                "Restore the scenario file, or start a new run."
            )
        run.scenes, run.files, run.glimpses = records, contestants.files, thumbnails(prepared)
        folder.write(run)
        state = RunState(run, folder, prepared, contestants)
        if settings.scheduler is None:
            _take_samples(state, workers, machine.host)
        else:
            from ..workers.cluster import take_samples

            take_samples(state)
        run.complete = True
        folder.write(run)


def _check_unchanged(run: Run, contestants: Contestants, folder: RunFolder) -> None:
    for name, digest in run.files.items():
        if run.samples and contestants.files.get(name) != digest:
            raise InputError(
                f"{folder.shown}: {name} has changed since its samples were taken. "
                "Restore it, or start a new run."
            )


def _check_same_machine(run: Run, identity: str, folder: RunFolder) -> None:
    known = [machine.identity() for machine in run.machines.values()]
    if run.samples and identity not in known:
        raise InputError(
            f"{folder.shown} was measured on {known[0]}, and this is {identity}. "
            "Resume it there, or start a new run."
        )


def _take_samples(state: RunState, workers: Workers, host: str) -> None:
    settings = state.run.settings
    with watcher().task(
        "Compiling kernels (cached for next time)", len(settings.strategies)
    ) as step:
        for strategy in settings.strategies:
            watcher().tick(strategy)
            if workers.mode == "fork" and not state.verdict_in_advance(strategy, 0):
                with suppress(JobFailed, InputError):  # its first sample will say what is wrong
                    workers.compile(strategy, state.scenes[0].folder, state.workload)
            step(1)
    if settings.fill_seconds and not state.run.samples:
        started = time.monotonic()
        _take_turns(state, workers, host, rounds=1)
        # The count follows from the clock alone. To stop once a result shows would bias it.
        fitting = int(settings.fill_seconds / max(time.monotonic() - started, 1e-3))
        settings.repeats = min(max(settings.repeats, fitting), MOST_ROUNDS)
        settings.fill_seconds = None
        state.save()
    _take_turns(state, workers, host, settings.repeats)


def _take_turns(state: RunState, workers: Workers, host: str, rounds: int) -> None:
    settings, schedule = state.run.settings, state.schedule
    turns = [turn for turn in schedule.turns(workers.mode == "reuse") if turn[2] < rounds]
    max_memory = settings.max_memory or default_max_memory()
    with watcher().task("Timing", len(turns) * settings.repeats / rounds) as step:
        for strategy, scene, round_number in turns:
            if schedule.wanted(strategy, scene, round_number):
                prepared = state.scenes[scene]
                watcher().tick(f"{strategy}, {prepared.record.scenario}, n = {prepared.scene.n:,}")
                job = TakeSample(strategy, prepared.folder, state.workload, settings.timeout)
                result = state.verdict_in_advance(strategy, scene) or workers.sample(
                    job, round_number, max_memory
                )
                state.store(strategy, scene, round_number, host, result)
            step(1)
