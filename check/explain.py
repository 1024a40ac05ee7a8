"""Saying what went wrong in a case, and exporting it."""

import numpy as np

from ..core.frame import Array
from ..harness.run.wrong_answers import touching_only
from ..harness.workloads.kinds.pairs import PairsWorkload
from ..harness.workloads.outlines import outlines
from ..harness.workloads.workload import Workload
from ..results.store.counterexample import Counterexample
from .cases.case import Case, Failure, own_inputs


def what_happened(spec: str, case: Case, failure: Failure) -> str:
    where = f" in frame {failure.frame}" if len(case) > 1 and failure.frame is not None else ""
    wording = (failure.workload or Workload).wording
    who = wording.subject
    if failure.workload and failure.difference:
        words = wording.describe(failure.difference, case[failure.frame or 0], None)
        text = f"{who} {words.full}{where}."
        if failure.only_touching:
            text += f" It {touching_only(spec)}."
        return text
    verb = {"crash": "crashed", "hang": "hung", "invalid": "gave no valid answer"}[failure.kind]
    slow = ". If it is only slow, raise --timeout." if failure.kind == "hang" else ""
    return f"{who} {verb}{where}: {failure.reason}{slow}"


def exported(case: Case, failure: Failure, in_common: list[str]) -> Counterexample:
    def listed(array: Array | None) -> list | None:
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
    used = np.unique(np.concatenate([step.frame.layers for step in case])).tolist()
    meeting = [
        [a, b] for a in used for b in used if a <= b and layered and last.frame.collides[a, b]
    ]
    questions = own_inputs(workload, last.inputs)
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
        wrap=list(last.frame.wrap) if any(last.frame.wrap) else None,
        workload=workload.name,
        questions={name: array.tolist() for name, array in questions.items()},
        outlines=[line.tolist() for line in outlines(questions)],
        layers=[step.frame.layers.tolist() for step in case] if layered else None,
        collide=meeting if layered else None,
    )
