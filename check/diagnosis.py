"""Turns a failing case into a verdict: the smallest case, its causes, and limits that excuse it."""

from functools import partial
from typing import Any

from ..core.frame import Array
from ..core.questions import CALLS
from ..harness.workloads.kinds.pairs import PairsWorkload
from ..harness.workloads.questions import QuestionWorkload
from ..results.store.counterexample import Verdict
from ..strategies.foreign.declarations import how_to_declare
from .cases.case import Case, Failure, max_objects, up_to_failure
from .causes.experiments import find_causes
from .causes.hypothesis import FailingCase
from .declared_limits import as_flag, explain_limits
from .explain import describe_failure, to_counterexample
from .generated import LARGE_SECONDS, FaultFound
from .shrinking.shrink import FEW, Shrinker
from .shrinking.threshold import shortest_failing_prefix
from .trials.jobs import SweptFrames
from .trials.tester import Tester

SHRINK_SECONDS = 90


def report(
    found: FaultFound,
    tester: Tester,
    declared: dict[str, Any],
    world: Array | None,
    keeps_wrap: bool,
    verdict: Verdict,
) -> Case:
    """Shrinks and explains the failure, fills in the verdict, and returns the case to show.

    `declared` has the limits from `--declare`. The tester is left with the limits that the case
    needs.
    """
    if found.limits != tester.limits:
        verdict.passes_if = {k: v for k, v in tester.limits.items() if k not in declared}
        verdict.notes[:0] = explain_limits(tester.spec, verdict.passes_if)
    tester.workload, tester.limits = found.workload, found.limits
    case, failure = _as_sent(found, tester, verdict)
    # Every attempt that hangs waits for the whole timeout, so keep that just above the time of a
    # slow frame.
    seconds = max(tester.timeout, LARGE_SECONDS)
    if failure.exhausted:
        seconds = 1 if tester.slowest is None else max(5 * tester.slowest, 0.15)
    play = partial(tester.play, seconds=seconds)

    def attempt(other: Case) -> Failure | None:
        return play(other).failure if tester.allows(other) else None

    smaller = (
        shortest_failing_prefix(case, failure, play) if max_objects(case) > FEW else (case, failure)
    )
    shrinker = Shrinker(*smaller, attempt, world, tester.capabilities, keeps_wrap)
    shrinker.run(SHRINK_SECONDS)
    tester.restart()  # Confirm the fault in a fresh process, with the full time limit.
    confirmed = tester.play(shrinker.case, max(seconds, tester.timeout)).failure
    if confirmed and shrinker.failure.resembles(confirmed):
        case, failure = shrinker.case, confirmed
        if not shrinker.minimal:
            verdict.notes.append("Shrinking ran out of time: there may be a smaller case.")
        if tester.limits != declared:
            assumed, tester.limits = tester.limits, declared
            if not failure.resembles(attempt(case)):
                tester.limits = assumed
        traits, verdict.threshold = find_causes(FailingCase(tester, case, failure, play), world)
    else:
        traits = []
        verdict.notes.append(
            "A smaller case did not fail again in a fresh process, so this one is shown whole."
        )
    verdict.ok, verdict.message = False, describe_failure(tester.spec, case, failure)
    verdict.details = failure.details
    verdict.counterexample = to_counterexample(case, failure, traits)
    if tester.limits != declared:
        verdict.notes.append(f"It was played with {' '.join(as_flag(tester.limits))}.")
    if not verdict.passes_if:
        verdict.notes += _remedies(tester.spec, failure)
    return case


def _as_sent(found: FaultFound, tester: Tester, verdict: Verdict) -> tuple[Case, Failure]:
    """Returns the case as the strategy received it.

    The swept workload sends the box around each object's path, so those are the boxes to show.
    """
    failure, workload = found.failure, tester.workload
    case = up_to_failure(found.case, failure)
    if not any(part.sweeps for part in workload.parts):
        return case, failure
    paths = tester.conformed(tester.workers.run_trusted(SweptFrames(case, tester.capabilities)))
    tester.workload = PairsWorkload()
    if plain := tester.play(paths).failure:
        verdict.notes.append(
            "This was found in the workload `swept`, where it is sent the box around each object's "
            "path. The scene shows those boxes."
        )
        return up_to_failure(paths, plain), plain
    tester.workload = workload
    verdict.notes.append(
        "It fails only in the workload `swept`, where each box moves from its place in the frame "
        "before."
    )
    return case, failure


def _remedies(spec: str, failure: Failure) -> list[str]:
    notes, workload = [], failure.workload
    if isinstance(workload, QuestionWorkload) and (
        failure.kind in ("crash", "invalid") or workload.name in CALLS
    ):
        remedy = how_to_declare(spec, workload.name, False)
        notes.append(f"If its {workload.wording.subject} is not meant for cbench, {remedy}.")
    if failure.kind == "repeated":
        notes.append(f"If repeats are meant, {how_to_declare(spec, 'candidates', True)}.")
    return notes
