"""Code shared by the workloads whose answer is a list of overlapping rows, in any order."""

import numpy as np

from ....core.frame import Array, periods_of
from ....core.text import plural
from ...verify import geometry
from ...verify.compare import Difference, find_mismatch, is_exact
from ..step import Step
from ..wording import Description
from ..workload import Answer, Expected


def compare_overlaps(answer: Answer, expected: Expected, of_probes: bool) -> Difference | None:
    """If `of_probes` is true, the first row of each pair is a probe's. Otherwise it is a box's."""
    (found,), (keys,) = answer, expected.answer
    scratch = expected.scratch[0] if expected.scratch else None
    if is_exact(found, keys, scratch):
        return None
    frame, inputs = expected.step()
    probes = inputs["probes"] if of_probes else None
    first_boxes = frame.boxes if probes is None else probes
    layers = inputs.get("probe_layers") if of_probes else frame.layers

    def grazed(pairs: Array) -> Array:
        if not any(frame.wrap) and not expected.rounding:
            return np.zeros(len(pairs), bool)
        first, second = pairs.T
        graze = geometry.graze if expected.rounding else geometry.graze_across_seam
        close = graze(frame, first_boxes[first], frame.boxes[second])
        return close & geometry.collide(frame, layers, first, second)

    mismatch = find_mismatch(
        found, keys, frame.boxes, probes, expected.touching, scratch, periods_of(frame), grazed
    )
    if mismatch is None:
        return None
    rows, probe = (mismatch.pair, None) if probes is None else (mismatch.pair[1:], mismatch.pair[0])
    return Difference(mismatch.kind, rows, probe, mismatch.count, mismatch.only_touching)


def describe_overlaps(difference: Difference, step: Step, names: Array | None) -> Description:
    kind, probe = difference.kind, difference.question
    count_note = f" ({plural(difference.count, 'such pair')})" if difference.count > 1 else ""
    if kind == "invalid":
        pair = difference.rows if probe is None else (probe, *difference.rows)
        brief = f"returned {pair}, which is not a pair of rows{count_note}"
        is_self_pair = probe is None and 0 <= pair[0] == pair[1] < len(step.frame)
        full = f"paired box {step.frame.ids[pair[0]]} with itself" if is_self_pair else brief
        return Description(brief, full)
    ids = step.frame.ids[list(difference.rows)]
    first, *others = ids if names is None else names[ids]
    if probe is None:
        both, in_words = f"({first}, {others[0]})", f"boxes {first} and {others[0]}"
    else:
        both, in_words = f"(probe {probe}, {first})", f"probe {probe} and box {first}"
    if kind == "extra":
        brief, full = "reported the false pair", "reported an extra pair,"
    else:
        brief, full = f"{kind} the pair", f"{kind} the pair of"
    return Description(f"{brief} {both}{count_note}", f"{full} {in_words}")
