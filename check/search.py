"""`cbench check`: look for a failing case, shrink it, and describe it."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..core import Capabilities, Frame, InputError
from ..core.frame import Array, as_wrap
from ..core.progress import watcher
from ..core.shell import command_line
from ..harness.run.machine import default_max_memory
from ..harness.run.prepare import open_source, prepare
from ..harness.workers.call import JobFailed
from ..harness.workers.jobs import LoadReference, TakeSample, WrongAnswer
from ..harness.workers.pool import Workers
from ..harness.workers.turns import LOADING_SECONDS
from ..harness.workloads.frame_store import FrameStore
from ..harness.workloads.kinds.pairs import PairsWorkload
from ..harness.workloads.step import Step, copied
from ..harness.workloads.workload import Workload
from ..results.export.counterexample import write_counterexample
from ..results.store.counterexample import Verdict
from ..results.store.folder import new_folder, remove_if_empty
from ..results.store.records import Replay, Source
from ..scenarios.wrapping import Wrap, for_each_axis
from ..strategies.foreign.declarations import how_to_declare, how_to_declare_all
from .case_file import NAME, read_case, write_case
from .cases.case import Case, has_one_world, holds_only_points
from .cases.seams import Wraps
from .coverage import count_passed, count_scene, initial_coverage, unused_calls
from .declared_limits import as_flag, read_limits
from .diagnosis import report
from .explain import describe_failure
from .generated import FaultFound, GeneratedSearch
from .trials.tester import DEFAULT_TIMEOUT, Tester

_MAX_ROWS = 20_000_000  # At most this many of a scenario's rows are held in memory to be shrunk.


@dataclass
class Request:
    spec: str
    seed: int = 1
    world: tuple[float, ...] | None = None
    source: Source | None = None
    # This workload is run on the source. Generated cases ask every kind of question.
    workload: Workload = field(default_factory=PairsWorkload)
    timeout: float | None = None
    points: bool = False  # Test the strategy on points alone, even if it does not declare `points`.
    wrap: Wrap = False  # These axes wrap in every generated case.
    declare: Sequence[str] = ()  # These limits are added to those that the strategy declares.
    replay: Sequence[Path] = ()  # These saved cases are played in place of any search.


def load_reference(workers: Workers) -> None:
    """Loads the reference into the worker that others fork from, so no restart reloads it."""
    with watcher().task("Compiling the reference (cached for next time)", None):
        workers.run_trusted(LoadReference(PairsWorkload(), Step(Frame(np.zeros((99, 4))), {})))


def _examine(
    request: Request, workers: Workers, scratch: Path, verdict: Verdict
) -> tuple[Case, Tester] | None:
    """Fills in the verdict. Returns the counterexample and the tester that it fails in, if any."""
    limits = read_limits(request.declare)
    spec, timeout = request.spec, request.timeout or DEFAULT_TIMEOUT
    saved = {path: read_case(path) for path in request.replay}
    try:
        declared = workers.describe(spec, timeout + LOADING_SECONDS)
    except JobFailed as error:
        verdict.ok, verdict.message = False, f"It cannot be loaded: {error.reason}"
        verdict.details = error.details
        return None
    if request.points:
        declared = replace(declared, capabilities=replace(declared.capabilities, points=True))
    declared = replace(declared, capabilities=replace(declared.capabilities, **limits))
    capabilities = declared.capabilities
    if capabilities.points and capabilities.positive:
        raise InputError("a point has no size, so `points` and `positive` clash. Leave one out.")
    verdict.questions, verdict.points = initial_coverage(declared), capabilities.points
    verdict.notes += unused_calls(spec, declared)
    world = None if request.world is None else np.array(request.world)
    if world is not None and (
        obstacle := capabilities.obstacle(len(world) // 2, capabilities.dtypes[0])
    ):
        raise InputError(f"--world does not suit {spec}: {obstacle}.")
    if wrap := _resolve_wrap(request.wrap, capabilities, world):
        if capabilities.dims:
            declared = replace(declared, capabilities=replace(capabilities, dims=tuple(wrap)))
        if not capabilities.wrap:
            verdict.notes.append(
                "It was given copies at the edges, in a world that does not wrap. If it joins the "
                f"sides itself, {how_to_declare(spec, 'wrap', True)}."
            )
    load_reference(workers)
    tester = Tester(spec, declared, workers, timeout, world)
    tester.limits = limits
    if not tester.workload.parts:
        raise InputError(f"{spec} has no call that cbench can ask. {' '.join(verdict.notes)}")
    if saved:
        _replay(saved, tester, verdict)
        return None
    if request.source:
        found = _in_scenario(request, request.source, tester, scratch, verdict)
    else:
        found = GeneratedSearch(tester, verdict, world, request.seed, wrap).run()
    if not found:
        return None
    with watcher().task("Shrinking", None):
        return report(found, tester, limits, world, bool(wrap), verdict), tester


def _resolve_wrap(wrap: Wrap, capabilities: Capabilities, world: Array | None) -> Wraps | None:
    """Returns the axes of `--wrap` for each number of dimensions it suits, or None if none wrap."""
    axes_by_dims, last_error = {}, None
    for dims in (len(world) // 2,) if world is not None else capabilities.dims or (2,):
        try:
            axes_by_dims[dims] = for_each_axis(wrap, dims)
            if world is not None:
                as_wrap(axes_by_dims[dims], world, dims)
        except InputError as error:
            axes_by_dims.pop(dims, None)
            last_error = error
    if not axes_by_dims:
        raise InputError(f"--wrap: {last_error}")
    return axes_by_dims if any(map(any, axes_by_dims.values())) else None


def _replay(saved: dict[Path, tuple[Case, Workload]], tester: Tester, verdict: Verdict) -> None:
    for path, (case, workload) in saved.items():
        frame, capabilities = case[0].frame, tester.capabilities
        obstacle = workload.obstacle(capabilities, frame.dims, frame.boxes.dtype.name)
        if capabilities.points and not holds_only_points(case):
            obstacle = "it holds only points"
        elif not tester.allows(case):
            obstacle = "its sizes must be positive, and a box or a probe there has none"
        if obstacle:
            raise InputError(f"{path}: {tester.spec} cannot take this scene: {obstacle}.")
        tester.workload = workload
        tester.restart()
        played = tester.play_with_retry(case)
        verdict.cases, verdict.frames = verdict.cases + 1, verdict.frames + len(case)
        if failure := played.failure:
            verdict.ok, verdict.details = False, failure.details
            verdict.message = f"{path}: {describe_failure(tester.spec, case, failure)}"
            return
        count_passed(verdict, workload, case, played.most_found)


def _in_scenario(
    request: Request, source: Source, tester: Tester, scratch: Path, verdict: Verdict
) -> FaultFound | None:
    if request.declare:
        raise InputError(
            "--declare is for made-up scenes. With --scenario, "
            f"{how_to_declare_all(request.spec, tester.limits)}."
        )
    source = source.model_copy(update={"points": tester.capabilities.points})
    scene, workload = open_source(source), request.workload
    if obstacle := workload.obstacle(tester.capabilities, scene.dims, scene.dtype):
        raise InputError(f"{request.spec} cannot take this scene: {obstacle}.")
    (prepared,) = prepare([(source, scene)], workload, scratch, tester.workers)
    tester.workload = workload
    tester.memory, tester.timeout = default_max_memory(), request.timeout or 60
    with watcher().task("Playing the scene", None):
        job = TakeSample(request.spec, prepared.folder, workload, tester.timeout, counts=False)
        (sample,) = tester.workers.heat([job], 0, tester.memory)
    verdict.cases, verdict.frames = 1, len(scene.frame_numbers)
    if isinstance(sample, WrongAnswer):
        # Start from the failing frame alone, and reach further back only if it needs history.
        end, length = sample.frame + 1, 1
        sample = Replay(
            status="wrong", reason=sample.fault if isinstance(sample.fault, str) else None
        )
    elif sample.status == "ok":
        verdict.most_objects, verdict.longest_run = scene.n, verdict.frames
        verdict.most_pairs = max(prepared.record.pairs)
        count_scene(verdict, workload, FrameStore(prepared.folder))
        return None
    elif sample.status == "timeout" and "no answer" not in str(sample.reason):
        raise InputError(f"{request.spec} is right so far, but {sample.reason}. Raise it.")
    else:
        end = length = verdict.frames
    while min(length, end) * scene.n <= _MAX_ROWS:
        first = max(end - length, 0)
        steps = itertools.islice(FrameStore(prepared.folder).steps(first), end - first)
        case = [copied(step) for step in steps]
        if failure := tester.play(case).failure:
            return FaultFound(case, failure, tester)
        if first == 0:
            break
        length *= 4
    verdict.ok, verdict.details = False, sample.details or ""
    verdict.message = (
        f"It failed ({sample.reason or sample.status}), but that could not be "
        "repeated in a case small enough to shrink. Try a lower --n."
    )
    return None


def check(request: Request, out: Path | None) -> Verdict:
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        verdict = Verdict(request.spec)
        if request.replay:  # A replay writes no files, so that it can run among a project's tests.
            _examine(request, workers, Path(scratch), verdict)
            return verdict
        folder, created = new_folder(out, "check")
        try:
            found = _examine(request, workers, Path(scratch), verdict)
        finally:
            if verdict.counterexample is None:
                remove_if_empty(created)
    if found and (example := verdict.counterexample):
        case, tester = found
        write_counterexample(example, folder, verdict.message)
        write_case(folder / NAME, case, tester.workload, verdict.message)
        example.saved = str(folder / NAME)
        command = ["cbench", "check", request.spec, "--replay", example.saved]
        command += as_flag(tester.limits)
        if request.timeout:
            command += ["--timeout", f"{request.timeout:g}"]
        is_all_in_csv = example.layers is None and not any(step.inputs for step in case)
        if tester.limits or (example.wrap and not has_one_world(case)):
            is_all_in_csv = False
        if example.workload == PairsWorkload.name and is_all_in_csv:
            command = ["cbench", "pairs", str(example.csv), "--strategy", request.spec]
            command += example.flags()
        example.replay = command_line(command)
    return verdict
