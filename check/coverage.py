"""What a verdict says of each kind of question: who answered it, and how far it was tried."""

from ..harness.workers.jobs import Declared
from ..harness.workloads import WORKLOADS
from ..harness.workloads.derivations import derivations
from ..harness.workloads.frame_store import FrameStore
from ..harness.workloads.kinds.circles import CirclesWorkload
from ..harness.workloads.kinds.pairs import PairsWorkload
from ..harness.workloads.step import Step
from ..harness.workloads.workload import Workload, by_part, question_count
from ..results.store.counterexample import Coverage, Verdict
from ..strategies.foreign.declarations import how_to_declare
from .cases.case import Case, can_ask, most_objects


def untried(declared: Declared) -> dict[str, Coverage]:
    capabilities, found = declared.capabilities, {}
    for name, kind in WORKLOADS.items():
        dims, dtype = (capabilities.dims or (2,))[0], capabilities.dtypes[0]
        if obstacle := kind().obstacle(capabilities, dims, dtype):
            found[name] = Coverage(obstacle=obstacle)
        else:
            derived = derivations(kind(), capabilities, declared.derived)
            found[name] = Coverage(derived_from=derived.get(name))
    return found


def unused_calls(spec: str, declared: Declared) -> list[str]:
    """A call that its author takes to be checked must not be passed over in silence."""
    notes = []
    for call in declared.unused:
        notes.append(
            f"Its own {call}() was not checked. If it is meant for cbench, give it the arguments "
            f"that docs/your-strategy.md lists, and {how_to_declare(spec, call, True)}."
        )
    return notes


def count_passed(verdict: Verdict, workload: Workload, case: Case, found: dict[str, int]) -> None:
    """`found` has the most that each part of the workload found in a frame."""
    verdict.most_objects = max(verdict.most_objects, most_objects(case))
    pairs = found.get(PairsWorkload.name, found.get(CirclesWorkload.name, 0))
    verdict.most_pairs = max(verdict.most_pairs, pairs)
    verdict.longest_run = max(verdict.longest_run, len(case))
    verdict.wrapped_frames += sum(any(step.frame.wrap) for step in case)
    for part in workload.parts:
        for step in case:
            if can_ask(part, step):
                _count_step(verdict.questions[part.name], part, step, found[part.name])


def count_scene(verdict: Verdict, workload: Workload, scene: FrameStore) -> None:
    for step, answer in zip(scene.steps(), scene.answers(), strict=True):
        verdict.wrapped_frames += any(step.frame.wrap)
        for part, own in by_part(workload, answer):
            _count_step(verdict.questions[part.name], part, step, part.count(own))


def _count_step(tried: Coverage, workload: Workload, step: Step, found: int) -> None:
    count = question_count(workload, step) if workload.input_names else 1
    tried.asked += count
    tried.most_at_once = max(tried.most_at_once, count)
    tried.most_objects = max(tried.most_objects, len(step.frame))
    tried.most_found = max(tried.most_found, found)
    if count and "nearest_k" in workload.input_names:
        tried.largest_k = max(tried.largest_k or 0, step.inputs["nearest_k"].item(0))
