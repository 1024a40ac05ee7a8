"""`cbench check`: look for a failing case, shrink it, and describe it."""

import itertools
import shlex
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...core import Capabilities, Frame, InputError
from ...core.frame import Array
from ...core.progress import watcher
from ...results.export.counterexample import write_counterexample
from ...results.store.counterexample import Counterexample, Verdict
from ...results.store.folder import new_folder, remove_if_empty
from ...results.store.records import Replay, Source
from ..run.frame_store import FrameStore
from ..run.machine import default_max_memory
from ..run.prepare import open_source, prepare
from ..workers.client import JobFailed
from ..workers.jobs import LoadReference, PlayCase, TakeSample, Wrong
from ..workers.pool import LOADING_SECONDS, Workers
from ..workloads.pairs import Pairs
from ..workloads.step import Step, copied
from ..workloads.workload import Workload
from .adversary import Adversary
from .case import Case, Failure, all_boxes
from .explain import traits, what_happened
from .shrink import Shrinker

SEARCH_SECONDS = 7
SHRINK_SECONDS = 8
MOST_CASES, FEWEST_CASES = 3000, 60
PATIENCE_SECONDS = 3.0  # for one made-up case
MAX_MEMORY = 2_000_000_000
_MOST_ROWS = 20_000_000  # of a scenario's frames, held in memory to be shrunk


@dataclass
class Request:
    spec: str
    seed: int = 1
    world: tuple[float, ...] | None = None
    source: Source | None = None
    workload: Workload = field(default_factory=Pairs)  # for the source; made-up cases ask all
    timeout: float | None = None


class _Checker:
    def __init__(self, request: Request, workers: Workers, scratch: Path) -> None:
        self._request, self._workers, self._scratch = request, workers, scratch
        self._bounds = None if request.world is None else np.array(request.world)
        self._patience = request.timeout or PATIENCE_SECONDS
        self._memory = min(MAX_MEMORY, default_max_memory())
        self._slowest = 0.0
        self._touching = True
        self._capabilities = Capabilities()
        self.verdict = Verdict(request.spec)

    def attempt(
        self, case: Case, seconds: float | None = None, overwrite: bool = False
    ) -> Failure | None:
        job = PlayCase(
            self._request.spec, case, seconds or self._patience, self._touching, overwrite
        )
        try:
            patience = self._patience + LOADING_SECONDS
            failure, took = self._workers.in_kept_process(job, patience, self._memory)
        except JobFailed as died:
            kind = "hang" if died.status == "timeout" else "crash"
            return Failure(kind, reason=died.reason, details=died.details, exhausted=died.exhausted)
        if not failure:
            self._slowest = max(self._slowest, took) if self.verdict.cases > 9 else 0
        elif failure.exhausted:
            self._workers.end_kept_process()  # it was interrupted in the middle of something
        return failure

    def run(self) -> None:
        spec = self._request.spec
        try:
            declared = self._workers.describe(spec, self._patience + LOADING_SECONDS)
        except JobFailed as died:
            self.verdict.ok, self.verdict.message = False, f"It cannot be loaded: {died.reason}"
            self.verdict.details = died.details
            return
        self._capabilities = declared.capabilities
        self._touching = self._capabilities.touching
        if self._bounds is not None:
            dims, dtype = len(self._bounds) // 2, self._capabilities.dtypes[0]
            if obstacle := self._capabilities.obstacle(dims, dtype):
                raise InputError(f"--world does not suit {spec}: {obstacle}.")
        with watcher().task("Compiling the reference (cached for next time)", None):
            self._workers.trusted(LoadReference(Pairs(), Step(Frame(np.zeros((99, 4))), {})))
        found = self._in_scenario(self._request.source) if self._request.source else self._made_up()
        if found:
            self._report(*found)

    def _first_failure(self, cases: Iterable[Case]) -> tuple[Case, Failure] | None:
        """A miss of boxes that only touch is reported only if nothing worse turns up."""
        mild = None
        for case in cases:
            self.verdict.cases += 1
            self.verdict.frames += len(case)
            failure = self.attempt(case)
            if failure and failure.only_touching:
                mild, self._touching = (case, failure), False
                failure = self.attempt(case)
            if failure:
                return case, failure
        self._touching = self._capabilities.touching
        return mild

    def _made_up(self) -> tuple[Case, Failure] | None:
        adversary = Adversary(self._capabilities, self._bounds, self._request.seed)

        def cases() -> Iterable[Case]:
            deadline = None
            with watcher().task("Looking for a fault", MOST_CASES) as advance:
                for number, case in enumerate(itertools.islice(adversary.cases(), MOST_CASES)):
                    yield case
                    advance(1)
                    if number == FEWEST_CASES:  # by now, anything that is compiled has been
                        deadline = time.monotonic() + SEARCH_SECONDS
                    if deadline and time.monotonic() > deadline:
                        break
            yield from adversary.sparse_cases()

        found = self._first_failure(cases())
        if found and not found[1].only_touching:
            return found
        self._touching &= not found
        if extreme := self._extremes(adversary):
            return extreme
        self._touching = self._capabilities.touching
        self._note_limits(adversary, found is None)
        return found

    def _extremes(self, adversary: Adversary) -> tuple[Case, Failure] | None:
        """To be slow with absurd coordinates is a limit worth knowing, but not a wrong answer."""
        for case in adversary.extreme_cases():
            self.verdict.cases += 1
            self.verdict.frames += 1
            failure = self.attempt(case, seconds=0.7)
            if failure and failure.exhausted:
                self.verdict.notes.append(
                    "It ran out of time or memory when a coordinate reached "
                    f"{np.abs(all_boxes(case)).max():.0e}. Larger ones were not tried."
                )
                return None
            if failure:
                return case, failure
        return None

    def _note_limits(self, adversary: Adversary, right: bool) -> None:
        if right and any(
            self.attempt(c, overwrite=True) for c in itertools.islice(adversary.cases(), 4)
        ):
            self.verdict.notes.append(
                "It reads the frame's arrays after update() has returned, when a game loop may "
                "have overwritten them. Copy what it keeps."
            )
        if self._capabilities.dims is None and self._bounds is None:
            self.verdict.notes.append(
                'Only 2D was tried. For 3D too, declare capabilities = {"dims": [2, 3]}.'
            )

    def _in_scenario(self, source: Source) -> tuple[Case, Failure] | None:
        request, workers = self._request, self._workers
        scene = open_source(source)
        if obstacle := request.workload.obstacle(self._capabilities, scene.dims, scene.dtype):
            raise InputError(f"{request.spec} cannot take this scene: {obstacle}.")
        folder = prepare([(source, scene)], request.workload, self._scratch, workers)[0].folder
        self._memory, self._patience = default_max_memory(), request.timeout or 60
        with watcher().task("Playing the scene", None):
            job = TakeSample(request.spec, folder, request.workload, self._patience)
            sample = workers.sample(job, 0, self._memory)
        self.verdict.cases, self.verdict.frames = 1, len(scene.frame_numbers)
        if isinstance(sample, Wrong):
            # Start from the failing frame alone, and reach further back only if it needs history.
            end, length = sample.frame + 1, 1
            sample = Replay(
                status="wrong", reason=sample.fault if isinstance(sample.fault, str) else None
            )
        elif sample.status == "ok":
            return None
        elif sample.status == "timeout" and "no answer" not in str(sample.reason):
            raise InputError(f"{request.spec} is right so far, but {sample.reason}. Raise it.")
        else:
            end = length = len(scene.frame_numbers)
        while min(length, end) * scene.n <= _MOST_ROWS:
            first = max(end - length, 0)
            steps = itertools.islice(FrameStore(folder).steps(first), end - first)
            case = [copied(step) for step in steps]
            if failure := self.attempt(case):
                self._touching &= failure.only_touching
                return case, failure
            if first == 0:
                break
            length *= 4
        self.verdict.ok, self.verdict.details = False, sample.details or ""
        self.verdict.message = (
            f"It failed ({sample.reason or sample.status}), but that could not be "
            "repeated in a case small enough to shrink. Try a lower --n."
        )
        return None

    def _report(self, case: Case, failure: Failure) -> None:
        if not failure.only_touching:
            self._touching = False
        # A hang costs its whole patience each time, so wait only as long as tells it from slow.
        seconds = min(max(10 * self._slowest, 0.15), 1) if failure.exhausted else None
        bounds = None if self._request.source else self._bounds
        float64 = "float64" in self._capabilities.dtypes
        start = case if failure.frame is None else case[: failure.frame + 1]
        shrinker = Shrinker(start, failure, lambda c: self.attempt(c, seconds), bounds, float64)
        with watcher().task("Shrinking", None):
            shrinker.run(SHRINK_SECONDS * (5 if self._request.source else 1))
            self._workers.end_kept_process()  # confirm it in a fresh process, with full patience
            confirmed = self.attempt(shrinker.case)
        if confirmed and failure.resembles(confirmed):
            case, failure = shrinker.case, confirmed
            if not shrinker.minimal:
                self.verdict.notes.append("Shrinking ran out of time: there may be a smaller case.")
        else:
            case = start
            self.verdict.notes.append(
                "A smaller case did not fail again in a fresh process. Does it use random numbers, "
                "or keep state in a global or a class attribute?"
            )

        def fails(other: Case) -> bool:
            return failure.resembles(self.attempt(other, seconds))

        self.verdict.ok, self.verdict.message = False, what_happened(case, failure)
        self.verdict.details = failure.details
        self.verdict.counterexample = _exported(case, failure, traits(case, failure, fails))
        if failure.kind == "crash" and failure.workload and failure.workload.crash_remedy:
            self.verdict.notes.append(failure.workload.crash_remedy)


def _exported(case: Case, failure: Failure, in_common: list[str]) -> Counterexample:
    def listed(array: Array | None) -> list | None:
        return None if array is None else array.tolist()

    last, fault, rows = case[-1], failure.difference, None
    if fault:
        rows = list(fault.rows) if fault.question is None else [fault.question, *fault.rows]
    layered = any(not step.frame.collides.all() for step in case)
    used = np.unique(np.concatenate([step.frame.layers for step in case])).tolist()
    meeting = [
        [a, b] for a in used for b in used if a <= b and layered and last.frame.collides[a, b]
    ]
    return Counterexample(
        kind=failure.kind,
        frames=[step.frame.boxes.tolist() for step in case],
        ids=[step.frame.ids.tolist() for step in case],
        dims=last.frame.dims,
        dtype=last.frame.boxes.dtype.name,
        rows=rows,
        only_touching=failure.only_touching,
        traits=in_common,
        world=listed(last.frame.world),
        probes=listed(failure.workload and failure.workload.shapes(last.inputs)),
        layers=[step.frame.layers.tolist() for step in case] if layered else None,
        collide=meeting if layered else None,
    )


def check(request: Request, out: Path | None) -> Verdict:
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        folder, made = new_folder(out, "check")
        checker = _Checker(request, workers, Path(scratch))
        try:
            checker.run()
        finally:
            if checker.verdict.counterexample is None:
                remove_if_empty(made)
    if example := checker.verdict.counterexample:
        write_counterexample(example, folder, checker.verdict.message)
        if example.probes is None:  # `cbench pairs` takes no inputs but the boxes
            words = ["cbench", "pairs", str(example.csv), "--strategy", request.spec]
            example.replay = shlex.join([*words, *example.flags()])
    return checker.verdict
