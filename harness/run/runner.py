"""A run from start to end: check, prepare, compile, take samples, and store each as it comes."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from ...core import InputError
from ...core.progress import watcher
from ...core.shell import command_line
from ...results.store.folder import RunFolder
from ...results.store.records import METHOD, Machine, Run, Settings, WorkloadRecord
from ...strategies.registry import check_name, innermost, libraries_of
from ..workers.call import JobFailed
from ..workers.jobs import TakeSample, WarmUp
from ..workers.pool import Workers
from ..workers.turns import MAX_ALIVE
from ..workloads import caption_of, choose_workload
from ..workloads.kinds.circles import asks_circles
from .machine import default_max_memory, this_machine
from .plan import MAX_ROUNDS
from .prepare import open_scenes, prepare
from .schedule import Heat
from .state import Contestants, RunState
from .thumbnails import thumbnails

_SAMPLE_SECONDS = 0.03  # A sample is assumed to take this long, until one has been timed.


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
    record = WorkloadRecord(
        name=workload.name, found=workload.wording.found, caption=caption_of(workload)
    )
    _run(Run(settings=settings, workload=record), folder, workers)


def resume(path: Path, **changes: Any) -> RunFolder:
    """Take the samples that an interrupted run lacks. `changes` override its cluster settings."""
    folder = RunFolder(path)
    with folder.locked():
        run = folder.read()
        if not run.complete:
            if run.samples and run.method != METHOD:
                watcher().warn(
                    f"{folder.shown} was begun by an earlier cbench, which timed in another way. "
                    "Its times will be a mixture of the two, so prefer a new run."
                )
            run.settings = run.settings.model_copy(update=changes)
            if not Path(run.settings.directory).is_dir():
                run.settings = run.settings.model_copy(update={"directory": str(Path.cwd())})
            _run(run, folder, None)
    return folder


@contextmanager
def _run_context(
    settings: Settings, folder: RunFolder, shared_workers: Workers | None
) -> Iterator[Workers]:
    try:
        with folder.writing(), chdir(settings.directory), ExitStack() as stack:
            yield shared_workers or stack.enter_context(Workers())
    except (KeyboardInterrupt, OSError) as cause:
        words = ["cbench", settings.command, "--resume", str(folder.shown)]
        if settings.scheduler:
            words += ["--scheduler", settings.scheduler, "--per-host", str(settings.per_host)]
        resume_command = command_line(words)
        hint = (
            f" What was measured is kept. To finish: {resume_command}" if folder.resumable else ""
        )
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt(f"Interrupted.{hint}") from None
        raise OSError(f"{folder.shown}: {cause.strerror or cause}.{hint}") from None


def _run(run: Run, folder: RunFolder, shared_workers: Workers | None) -> None:
    settings = run.settings
    with _run_context(settings, folder, shared_workers) as workers:
        folder.write(run)
        scenes = open_scenes(settings)
        with watcher().task("Loading strategies", None):
            contestants = Contestants(settings, workers)
        _check_unchanged(run, contestants, folder)
        if _reduce_to_points(settings, contestants):
            scenes = open_scenes(settings)
        machine = this_machine(workers.mode, libraries_of(settings.strategies))
        if settings.scheduler is None:
            _check_same_machine(run, machine, folder)
            run.machines.setdefault(machine.host, machine)
        else:
            from .cluster import connect

            # A bad address should fail now, and not after the scenes are prepared.
            connect(settings.scheduler).close()
        workload = choose_workload(settings.workload)
        timing_seconds = _estimated_seconds(settings, len(scenes))
        prepared = prepare(scenes, workload, folder.scratch(), workers, timing_seconds)
        records = [item.record for item in prepared]
        if run.samples and [r.digest for r in records] != [r.digest for r in run.scenes]:
            raise InputError(
                f"{folder.shown}: the scenario now gives other frames than those already measured. "
                "Restore the scenario file, or start a new run."
            )
        run.scenes, run.files = records, contestants.files
        run.glimpses = thumbnails(prepared, asks_circles(workload))
        run.about = contestants.about
        folder.write(run)
        state = RunState(run, folder, prepared, contestants)
        if settings.scheduler is None:
            _take_samples(state, workers, machine.host)
        else:
            from .cluster import take_samples

            take_samples(state)
        run.complete = True
        folder.write(run)


def _reduce_to_points(settings: Settings, contestants: Contestants) -> bool:
    """If any strategy takes only points, give points to all, since a race shares one scene."""
    points_only = [
        spec for spec, capabilities in contestants.capabilities.items() if capabilities.points
    ]
    if not points_only or all(source.points for source in settings.sources):
        return False
    settings.sources = [each.model_copy(update={"points": True}) for each in settings.sources]
    watcher().warn(f"{points_only[0]} holds only points, so each box is reduced to its centre.")
    return True


def _check_unchanged(run: Run, contestants: Contestants, folder: RunFolder) -> None:
    for name, digest in run.files.items():
        if run.samples and contestants.files.get(name) != digest:
            raise InputError(
                f"{folder.shown}: {name} has changed since its samples were taken. "
                "Restore it, or start a new run."
            )


def _check_same_machine(run: Run, current: Machine, folder: RunFolder) -> None:
    known = [machine.identity() for machine in run.machines.values()]
    if not any(machine.simd for machine in run.machines.values()):
        current = current.model_copy(update={"simd": None})
    identity = current.identity()
    if run.samples and identity not in known:
        raise InputError(
            f"{folder.shown} was measured on {known[0]}, and this is {identity}. "
            "Resume it there, or start a new run."
        )


def _estimated_seconds(settings: Settings, scenes: int) -> float:
    """Estimate how long the timing will take, for the progress bar, before any is measured."""
    samples = scenes * len(settings.strategies) * settings.repeats
    return max(samples * _SAMPLE_SECONDS, settings.fill_seconds or 0)


def _take_samples(state: RunState, workers: Workers, host: str) -> None:
    settings = state.run.settings
    label = "Compiling kernels (cached for next time)"
    timing_seconds = _estimated_seconds(settings, len(state.scenes))
    with watcher().task(label, len(settings.strategies), timing_seconds) as advance:
        for strategy in settings.strategies:
            watcher().tick(strategy)
            if workers.mode == "fork" and not state.known_result(strategy, 0):
                # The strategy's first sample will report the error.
                with suppress(JobFailed, InputError):
                    workers.compile(WarmUp(strategy, state.scenes[0].folder, state.workload))
            advance(1)
    _run_rounds(state, workers, host)


def _run_rounds(state: RunState, workers: Workers, host: str) -> None:
    """Run round by round, so that the machine's drift is spread evenly over all rows."""
    settings, started, rounds, reported = state.run.settings, time.monotonic(), 0, 0.0
    if state.run.samples:  # The run was resumed, so the clock does not cover its earlier rounds.
        settings.fill_seconds = None
    with watcher().task("Timing", 1) as advance:
        while rounds < settings.repeats:
            heats = list(state.schedule.heats(rounds, MAX_ALIVE))
            for number, heat in enumerate(heats, 1):
                _run_heat(state, workers, host, state.still_needed(heat, host))
                done = (rounds + number / len(heats)) / settings.repeats
                if settings.fill_seconds:
                    done = min(done, (time.monotonic() - started) / settings.fill_seconds)
                advance(max(done - reported, 0))
                reported = max(done, reported)
            rounds += 1
            if settings.fill_seconds:
                _extend_rounds(state, rounds, time.monotonic() - started)
    settings.fill_seconds = None


def _extend_rounds(state: RunState, rounds: int, seconds: float) -> None:
    """Add rounds to fill `fill_seconds`.

    The count depends only on the clock, since stopping as soon as a result shows would bias it.
    """
    settings = state.run.settings
    affordable = int(rounds * (settings.fill_seconds or 0) / max(seconds, 1e-3))
    if rounds == settings.repeats < min(affordable, MAX_ROUNDS):
        # Go half way to the estimate, and then estimate again.
        settings.repeats = (rounds + min(affordable, MAX_ROUNDS) + 1) // 2
        state.save()


def _run_heat(state: RunState, workers: Workers, host: str, heat: Heat) -> None:
    if not heat.strategies:
        return
    settings, prepared = state.run.settings, state.scenes[heat.scene]
    watcher().tick(f"round {heat.round + 1}, {prepared.record.point}, n = {prepared.scene.n:,}")
    jobs = [
        TakeSample(spec, prepared.folder, state.workload, settings.timeout, counts)
        for spec, counts in zip(heat.strategies, state.lacks_counts(heat), strict=True)
    ]
    max_memory = settings.max_memory or default_max_memory()
    results = workers.heat(jobs, heat.round, max_memory)
    for strategy, result in zip(heat.strategies, results, strict=True):
        state.store(strategy, heat.scene, heat.round, host, result)
