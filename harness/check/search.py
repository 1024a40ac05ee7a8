"""`cbench check`: look for a failing case, shrink it, and describe it."""

import itertools
import tempfile
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from ...core import Frame, InputError
from ...core.frame import Array
from ...core.progress import watcher
from ...core.questions import CALLS
from ...core.shell import command_line
from ...results.export.counterexample import write_counterexample
from ...results.store.counterexample import Verdict
from ...results.store.folder import new_folder, remove_if_empty
from ...results.store.records import Replay, Source
from ...strategies.foreign.declarations import how_to_declare
from ..run.machine import default_max_memory
from ..run.prepare import open_source, prepare
from ..workers.call import JobFailed
from ..workers.case import most_objects
from ..workers.jobs import LoadReference, TakeSample, Wrong
from ..workers.pool import Workers
from ..workers.turns import LOADING_SECONDS
from ..workloads.frame_store import FrameStore
from ..workloads.pairs import Pairs
from ..workloads.step import Step, copied
from ..workloads.workload import Workload
from .explain import exported, what_happened
from .made_up import LARGE_SECONDS, Found, MadeUpSearch
from .shrink import FEW, Shrinker
from .tester import PATIENCE_SECONDS, Tester
from .threshold import fewest_rows
from .traits import Experiments

SHRINK_SECONDS = 90
_MOST_ROWS = 20_000_000  # At most this many of a scenario's rows are held in memory to be shrunk.


@dataclass
class Request:
    spec: str
    seed: int = 1
    world: tuple[float, ...] | None = None
    source: Source | None = None
    # This is asked of the source. Made-up cases ask every kind of question.
    workload: Workload = field(default_factory=Pairs)
    timeout: float | None = None


def _examine(request: Request, workers: Workers, scratch: Path, verdict: Verdict) -> None:
    spec, patience = request.spec, request.timeout or PATIENCE_SECONDS
    try:
        capabilities = workers.describe(spec, patience + LOADING_SECONDS).capabilities
    except JobFailed as died:
        verdict.ok, verdict.message = False, f"It cannot be loaded: {died.reason}"
        verdict.details = died.details
        return
    world = None if request.world is None else np.array(request.world)
    if world is not None and (
        why := capabilities.obstacle(len(world) // 2, capabilities.dtypes[0])
    ):
        raise InputError(f"--world does not suit {spec}: {why}.")
    with watcher().task("Compiling the reference (cached for next time)", None):
        workers.trusted(LoadReference(Pairs(), Step(Frame(np.zeros((99, 4))), {})))
    tester = Tester(spec, capabilities, workers, patience)
    if request.source:
        found = _in_scenario(request, request.source, tester, scratch, verdict)
    else:
        found = MadeUpSearch(tester, verdict, world, request.seed).run()
    if found:
        with watcher().task("Shrinking", None):
            _report(found, tester, world, verdict)


def _in_scenario(
    request: Request, source: Source, tester: Tester, scratch: Path, verdict: Verdict
) -> Found | None:
    scene, workload = open_source(source), request.workload
    if obstacle := workload.obstacle(tester.capabilities, scene.dims, scene.dtype):
        raise InputError(f"{request.spec} cannot take this scene: {obstacle}.")
    (prepared,) = prepare([(source, scene)], workload, scratch, tester.workers)
    tester.workload = workload
    tester.memory, tester.patience = default_max_memory(), request.timeout or 60
    with watcher().task("Playing the scene", None):
        job = TakeSample(request.spec, prepared.folder, workload, tester.patience)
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
            return Found(case, failure)
        if first == 0:
            break
        length *= 4
    verdict.ok, verdict.details = False, sample.details or ""
    verdict.message = (
        f"It failed ({sample.reason or sample.status}), but that could not be "
        "repeated in a case small enough to shrink. Try a lower --n."
    )
    return None


def _report(found: Found, tester: Tester, world: Array | None, verdict: Verdict) -> None:
    failure = found.failure
    case = found.case if failure.frame is None else found.case[: failure.frame + 1]
    tester.touching = failure.only_touching
    # Every try of a hang waits until the limit, so keep that just above a slow frame's time.
    seconds = max(tester.patience, LARGE_SECONDS)
    if failure.exhausted:
        seconds = 1 if tester.slowest is None else max(5 * tester.slowest, 0.15)
    play = partial(tester.play, seconds=seconds)
    smaller = fewest_rows(case, failure, play) if most_objects(case) > FEW else (case, failure)
    float64 = "float64" in tester.capabilities.dtypes
    shrinker = Shrinker(*smaller, lambda other: play(other).failure, world, float64)
    shrinker.run(SHRINK_SECONDS)
    tester.restart()  # Confirm the fault in a fresh process, with the full time limit.
    confirmed = tester.play(shrinker.case, max(seconds, tester.patience)).failure
    if confirmed and shrinker.failure.resembles(confirmed):
        case, failure = shrinker.case, confirmed
        if not shrinker.minimal:
            verdict.notes.append("Shrinking ran out of time: there may be a smaller case.")
        experiments = Experiments(tester.spec, case, failure, play)
        traits, verdict.threshold = experiments.traits(), experiments.threshold
    else:
        traits = []
        verdict.notes.append(
            "A smaller case did not fail again in a fresh process, so this one is shown whole."
        )
    verdict.ok, verdict.message = False, what_happened(tester.spec, case, failure)
    verdict.details, verdict.counterexample = failure.details, exported(case, failure, traits)
    key = failure.workload and failure.workload.capability
    if failure.workload and key and (failure.kind in ("crash", "invalid") or key in CALLS):
        remedy = how_to_declare(tester.spec, key, False)
        verdict.notes.append(
            f"If its {failure.workload.subject} is not meant for cbench, {remedy}."
        )
    if failure.kind == "repeated":
        verdict.notes.append(
            f"If repeats are meant, {how_to_declare(tester.spec, 'candidates', True)}."
        )


def check(request: Request, out: Path | None) -> Verdict:
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        folder, made = new_folder(out, "check")
        verdict = Verdict(request.spec)
        try:
            _examine(request, workers, Path(scratch), verdict)
        finally:
            if verdict.counterexample is None:
                remove_if_empty(made)
    if example := verdict.counterexample:
        write_counterexample(example, folder, verdict.message)
        if example.workload == Pairs.name:  # `cbench pairs` takes no inputs but the boxes
            words = ["cbench", "pairs", str(example.csv), "--strategy", request.spec]
            example.replay = command_line([*words, *example.flags()])
    return verdict
