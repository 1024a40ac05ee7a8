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
from ..workers.turns import MOST_ALIVE
from ..workloads import caption_of, choose_workload
from ..workloads.kinds.circles import asks_circles
from .machine import default_max_memory, this_machine
from .plan import MOST_ROUNDS
from .prepare import open_scenes, prepare
from .schedule import Heat
from .state import Contestants, RunState
from .thumbnails import thumbnails

_SAMPLE_SECONDS = 0.03  # This is a guess, for the time left before any sample is taken.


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
    about = WorkloadRecord(
        name=workload.name, found=workload.wording.found, caption=caption_of(workload)
    )
    _run(Run(settings=settings, workload=about), folder, workers)


def resume(path: Path, **changes: Any) -> RunFolder:
    """Take the samples that an interrupted run lacks. `changes` say where to take them."""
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
def _at_work(settings: Settings, folder: RunFolder, running: Workers | None) -> Iterator[Workers]:
    try:
        with folder.writing(), chdir(settings.directory), ExitStack() as stack:
            yield running or stack.enter_context(Workers())
    except (KeyboardInterrupt, OSError) as cause:
        words = ["cbench", settings.command, "--resume", str(folder.shown)]
        if settings.scheduler:
            words += ["--scheduler", settings.scheduler, "--per-host", str(settings.per_host)]
        again = command_line(words)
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
        workload, timing = choose_workload(settings.workload), _usual_seconds(settings, len(scenes))
        prepared = prepare(scenes, workload, folder.scratch(), workers, timing)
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
    """If one strategy holds only points then all get points, since a race has one scene."""
    holders = [spec for spec, own in contestants.capabilities.items() if own.points]
    if not holders or all(source.points for source in settings.sources):
        return False
    settings.sources = [each.model_copy(update={"points": True}) for each in settings.sources]
    watcher().warn(f"{holders[0]} holds only points, so each box is reduced to its centre.")
    return True


def _check_unchanged(run: Run, contestants: Contestants, folder: RunFolder) -> None:
    for name, digest in run.files.items():
        if run.samples and contestants.files.get(name) != digest:
            raise InputError(
                f"{folder.shown}: {name} has changed since its samples were taken. "
                "Restore it, or start a new run."
            )


def _check_same_machine(run: Run, own: Machine, folder: RunFolder) -> None:
    known = [machine.identity() for machine in run.machines.values()]
    if not any(machine.simd for machine in run.machines.values()):
        own = own.model_copy(update={"simd": None})
    identity = own.identity()
    if run.samples and identity not in known:
        raise InputError(
            f"{folder.shown} was measured on {known[0]}, and this is {identity}. "
            "Resume it there, or start a new run."
        )


def _usual_seconds(settings: Settings, scenes: int) -> float:
    """What the timing is likely to take, for as long as there is no pace to go by."""
    samples = scenes * len(settings.strategies) * settings.repeats
    return max(samples * _SAMPLE_SECONDS, settings.fill_seconds or 0)


def _take_samples(state: RunState, workers: Workers, host: str) -> None:
    settings = state.run.settings
    label, timing = (
        "Compiling kernels (cached for next time)",
        _usual_seconds(settings, len(state.scenes)),
    )
    with watcher().task(label, len(settings.strategies), timing) as step:
        for strategy in settings.strategies:
            watcher().tick(strategy)
            if workers.mode == "fork" and not state.verdict_in_advance(strategy, 0):
                with suppress(JobFailed, InputError):  # its first sample will say what is wrong
                    workers.compile(WarmUp(strategy, state.scenes[0].folder, state.workload))
            step(1)
    _run_rounds(state, workers, host)


def _run_rounds(state: RunState, workers: Workers, host: str) -> None:
    """Round by round, so that the machine's drift is spread over all rows alike."""
    settings, started, rounds, shown = state.run.settings, time.monotonic(), 0, 0.0
    if state.run.samples:  # The run was resumed, so the clock does not cover its earlier rounds.
        settings.fill_seconds = None
    with watcher().task("Timing", 1) as advance:
        while rounds < settings.repeats:
            heats = list(state.schedule.heats(rounds, MOST_ALIVE))
            for number, heat in enumerate(heats, 1):
                _run_heat(state, workers, host, state.still_needed(heat, host))
                done = (rounds + number / len(heats)) / settings.repeats
                if settings.fill_seconds:
                    done = min(done, (time.monotonic() - started) / settings.fill_seconds)
                advance(max(done - shown, 0))
                shown = max(done, shown)
            rounds += 1
            if settings.fill_seconds:
                _fill(state, rounds, time.monotonic() - started)
    settings.fill_seconds = None


def _fill(state: RunState, rounds: int, seconds: float) -> None:
    """The count follows from the clock alone. To stop once a result shows would bias it."""
    settings = state.run.settings
    fitting = int(rounds * (settings.fill_seconds or 0) / max(seconds, 1e-3))
    if rounds == settings.repeats < min(fitting, MOST_ROUNDS):
        # Go half way to the estimate, and then estimate again.
        settings.repeats = (rounds + min(fitting, MOST_ROUNDS) + 1) // 2
        state.save()


def _run_heat(state: RunState, workers: Workers, host: str, heat: Heat) -> None:
    if not heat.strategies:
        return
    settings, prepared = state.run.settings, state.scenes[heat.scene]
    watcher().tick(f"round {heat.round + 1}, {prepared.record.scenario}, n = {prepared.scene.n:,}")
    jobs = [
        TakeSample(spec, prepared.folder, state.workload, settings.timeout, counts)
        for spec, counts in zip(heat.strategies, state.lacks_counts(heat), strict=True)
    ]
    max_memory = settings.max_memory or default_max_memory()
    results = workers.heat(jobs, heat.round, max_memory)
    for strategy, result in zip(heat.strategies, results, strict=True):
        state.store(strategy, heat.scene, heat.round, host, result)
