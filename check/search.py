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
from ..harness.workers.jobs import LoadReference, TakeSample, Wrong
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
from .cases.case import Case, has_one_world, holds_only_points
from .cases.seams import Wraps
from .coverage import count_passed, count_scene, untried, unused_calls
from .diagnosis import report
from .explain import what_happened
from .generated import Found, MadeUpSearch
from .limits import as_flag, read_limits
from .saved import NAME, read_case, write_case
from .trials.tester import PATIENCE_SECONDS, Tester

_MOST_ROWS = 20_000_000  # At most this many of a scenario's rows are held in memory to be shrunk.


@dataclass
class Request:
    spec: str
    seed: int = 1
    world: tuple[float, ...] | None = None
    source: Source | None = None
    # This is asked of the source. Made-up cases ask every kind of question.
    workload: Workload = field(default_factory=PairsWorkload)
    timeout: float | None = None
    points: bool = False  # Try it on points alone, even if it does not declare them.
    wrap: Wrap = False  # The axes that wrap in every made-up case.
    declare: Sequence[str] = ()  # These are limits that it has, besides those that it declares.
    replay: Sequence[Path] = ()  # These saved cases are played in place of any search.


def load_reference(workers: Workers) -> None:
    """Into the worker that the others are forks of, so that no restart has to load it again."""
    with watcher().task("Compiling the reference (cached for next time)", None):
        workers.trusted(LoadReference(PairsWorkload(), Step(Frame(np.zeros((99, 4))), {})))


def _examine(
    request: Request, workers: Workers, scratch: Path, verdict: Verdict
) -> tuple[Case, Tester] | None:
    """Fills in the verdict, and returns the counterexample with the tester that it fails in."""
    limits = read_limits(request.declare)
    spec, patience = request.spec, request.timeout or PATIENCE_SECONDS
    saved = {path: read_case(path) for path in request.replay}
    try:
        declared = workers.describe(spec, patience + LOADING_SECONDS)
    except JobFailed as died:
        verdict.ok, verdict.message = False, f"It cannot be loaded: {died.reason}"
        verdict.details = died.details
        return None
    if request.points:
        declared = replace(declared, capabilities=replace(declared.capabilities, points=True))
    declared = replace(declared, capabilities=replace(declared.capabilities, **limits))
    capabilities = declared.capabilities
    if capabilities.points and capabilities.positive:
        raise InputError("a point has no size, so `points` and `positive` clash. Leave one out.")
    verdict.questions, verdict.points = untried(declared), capabilities.points
    verdict.notes += unused_calls(spec, declared)
    world = None if request.world is None else np.array(request.world)
    if world is not None and (
        why := capabilities.obstacle(len(world) // 2, capabilities.dtypes[0])
    ):
        raise InputError(f"--world does not suit {spec}: {why}.")
    if wrap := _wraps(request.wrap, capabilities, world):
        if capabilities.dims:
            declared = replace(declared, capabilities=replace(capabilities, dims=tuple(wrap)))
        if not capabilities.wrap:
            verdict.notes.append(
                "It was given copies at the edges, in a world that does not wrap. If it joins the "
                f"sides itself, {how_to_declare(spec, 'wrap', True)}."
            )
    load_reference(workers)
    tester = Tester(spec, declared, workers, patience, world)
    tester.limits = limits
    if not tester.workload.parts:
        raise InputError(f"{spec} has no call that cbench can ask. {' '.join(verdict.notes)}")
    if saved:
        _replay(saved, tester, verdict)
        return None
    if request.source:
        found = _in_scenario(request, request.source, tester, scratch, verdict)
    else:
        found = MadeUpSearch(tester, verdict, world, request.seed, wrap).run()
    if not found:
        return None
    with watcher().task("Shrinking", None):
        return report(found, tester, limits, world, bool(wrap), verdict), tester


def _wraps(wrap: Wrap, capabilities: Capabilities, world: Array | None) -> Wraps | None:
    """What `--wrap` means in each number of dimensions that it suits. None if nothing wraps."""
    found, refusal = {}, None
    for dims in (len(world) // 2,) if world is not None else capabilities.dims or (2,):
        try:
            found[dims] = for_each_axis(wrap, dims)
            if world is not None:
                as_wrap(found[dims], world, dims)
        except InputError as error:
            found.pop(dims, None)
            refusal = error
    if not found:
        raise InputError(f"--wrap: {refusal}")
    return found if any(map(any, found.values())) else None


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
        played = tester.play_patiently(case)
        verdict.cases, verdict.frames = verdict.cases + 1, verdict.frames + len(case)
        if failure := played.failure:
            verdict.ok, verdict.details = False, failure.details
            verdict.message = f"{path}: {what_happened(tester.spec, case, failure)}"
            return
        count_passed(verdict, workload, case, played.most_found)


def _in_scenario(
    request: Request, source: Source, tester: Tester, scratch: Path, verdict: Verdict
) -> Found | None:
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
    tester.memory, tester.patience = default_max_memory(), request.timeout or 60
    with watcher().task("Playing the scene", None):
        job = TakeSample(request.spec, prepared.folder, workload, tester.patience, counts=False)
        (sample,) = tester.workers.heat([job], 0, tester.memory)
    verdict.cases, verdict.frames = 1, len(scene.frame_numbers)
    if isinstance(sample, Wrong):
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
    while min(length, end) * scene.n <= _MOST_ROWS:
        first = max(end - length, 0)
        steps = itertools.islice(FrameStore(prepared.folder).steps(first), end - first)
        case = [copied(step) for step in steps]
        if failure := tester.play(case).failure:
            return Found(case, failure, tester)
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
        if request.replay:  # It writes nothing, so that it can run among a project's tests.
            _examine(request, workers, Path(scratch), verdict)
            return verdict
        folder, made = new_folder(out, "check")
        try:
            found = _examine(request, workers, Path(scratch), verdict)
        finally:
            if verdict.counterexample is None:
                remove_if_empty(made)
    if found and (example := verdict.counterexample):
        case, tester = found
        write_counterexample(example, folder, verdict.message)
        write_case(folder / NAME, case, tester.workload, verdict.message)
        example.saved = str(folder / NAME)
        words = ["cbench", "check", request.spec, "--replay", example.saved]
        words += as_flag(tester.limits)
        if request.timeout:
            words += ["--timeout", f"{request.timeout:g}"]
        is_all_in_csv = example.layers is None and not any(step.inputs for step in case)
        if tester.limits or (example.wrap and not has_one_world(case)):
            is_all_in_csv = False
        if example.workload == PairsWorkload.name and is_all_in_csv:
            words = ["cbench", "pairs", str(example.csv), "--strategy", request.spec]
            words += example.flags()
        example.replay = command_line(words)
    return verdict
