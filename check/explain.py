"""Describes what went wrong in a case, and exports the case as a counterexample."""

import numpy as np

from ..core.frame import Array
from ..harness.run.wrong_answers import touching_only_message
from ..harness.workloads.kinds.pairs import PairsWorkload
from ..harness.workloads.outlines import outlines
from ..harness.workloads.workload import Workload
from ..results.store.counterexample import Counterexample
from .cases.case import Case, Failure, inputs_for


def describe_failure(spec: str, case: Case, failure: Failure) -> str:
    where = f" in frame {failure.frame}" if len(case) > 1 and failure.frame is not None else ""
    wording = (failure.workload or Workload).wording
    subject = wording.subject
    if failure.workload and failure.difference:
        description = wording.describe(failure.difference, case[failure.frame or 0], None)
        text = f"{subject} {description.full}{where}."
        if failure.only_touching:
            text += f" It {touching_only_message(spec)}."
        return text
    verb = {"crash": "crashed", "hang": "hung", "invalid": "gave no valid answer"}[failure.kind]
    hint = ". If it is only slow, raise --timeout." if failure.kind == "hang" else ""
    return f"{subject} {verb}{where}: {failure.reason}{hint}"


def to_counterexample(case: Case, failure: Failure, traits: list[str]) -> Counterexample:
    def to_list(array: Array | None) -> list | None:
        return None if array is None else array.tolist()

    last, fault, rows, workload = (
        case[-1],
        failure.difference,
        None,
        failure.workload or PairsWorkload(),
    )
    if fault:
        rows = list(fault.rows) if fault.question is None else [fault.question, *fault.rows]
    layered = any(not step.frame.collides.all() for step in case)
    used_layers = np.unique(np.concatenate([step.frame.layers for step in case])).tolist()
    colliding_layers = [
        [a, b]
        for a in used_layers
        for b in used_layers
        if a <= b and layered and last.frame.collides[a, b]
    ]
    questions = inputs_for(workload, last.inputs)
    return Counterexample(
        kind=failure.kind,
        frames=[step.frame.boxes.tolist() for step in case],
        ids=[step.frame.ids.tolist() for step in case],
        dims=last.frame.dims,
        dtype=last.frame.boxes.dtype.name,
        rows=rows,
        only_touching=failure.only_touching,
        traits=traits,
        world=to_list(last.frame.world),
        wrap=list(last.frame.wrap) if any(last.frame.wrap) else None,
        workload=workload.name,
        questions={name: array.tolist() for name, array in questions.items()},
        outlines=[line.tolist() for line in outlines(questions)],
        layers=[step.frame.layers.tolist() for step in case] if layered else None,
        collide=colliding_layers if layered else None,
    )
