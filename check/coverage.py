"""The coverage in a verdict: who answers each kind of question, and how far it was tested."""

from ..harness.workers.jobs import StrategyInfo
from ..harness.workloads import WORKLOADS
from ..harness.workloads.derivations import derivations
from ..harness.workloads.frame_store import FrameStore
from ..harness.workloads.kinds.circles import CirclesWorkload
from ..harness.workloads.kinds.pairs import PairsWorkload
from ..harness.workloads.step import Step
from ..harness.workloads.workload import Workload, by_part, question_count
from ..results.store.counterexample import Coverage, Verdict
from ..strategies.foreign.declarations import how_to_declare
from .cases.case import Case, can_ask, max_objects


def initial_coverage(declared: StrategyInfo) -> dict[str, Coverage]:
    capabilities, coverage = declared.capabilities, {}
    for name, kind in WORKLOADS.items():
        dims, dtype = (capabilities.dims or (2,))[0], capabilities.dtypes[0]
        if obstacle := kind().obstacle(capabilities, dims, dtype):
            coverage[name] = Coverage(obstacle=obstacle)
        else:
            derived = derivations(kind(), capabilities, declared.derived)
            coverage[name] = Coverage(derived_from=derived.get(name))
    return coverage


def unused_calls(spec: str, declared: StrategyInfo) -> list[str]:
    """Returns a note for each unused call, since its author may assume that it was checked."""
    notes = []
    for call in declared.unused:
        notes.append(
            f"Its own {call}() was not checked. If it is meant for cbench, give it the arguments "
            f"that docs/your-strategy.md lists, and {how_to_declare(spec, call, True)}."
        )
    return notes


def count_passed(verdict: Verdict, workload: Workload, case: Case, found: dict[str, int]) -> None:
    """Adds a passed case to the verdict. `found` has each part's peak results per frame."""
    verdict.most_objects = max(verdict.most_objects, max_objects(case))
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
        for part, part_answer in by_part(workload, answer):
            _count_step(verdict.questions[part.name], part, step, part.count(part_answer))


def _count_step(coverage: Coverage, workload: Workload, step: Step, found: int) -> None:
    count = question_count(workload, step) if workload.input_names else 1
    coverage.asked += count
    coverage.most_at_once = max(coverage.most_at_once, count)
    coverage.most_objects = max(coverage.most_objects, len(step.frame))
    coverage.most_found = max(coverage.most_found, found)
    if count and "nearest_k" in workload.input_names:
        coverage.largest_k = max(coverage.largest_k or 0, step.inputs["nearest_k"].item(0))
