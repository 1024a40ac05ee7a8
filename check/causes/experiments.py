"""Which hypotheses are tried on a failing case, and in which order."""

from ...core.frame import Array
from ..cases.case import all_boxes, wraps
from ..shrinking.shrink import FEW
from . import history, questions, shapes, sizes
from .hypothesis import FailingCase
from .seams import SeamHypotheses, unwanted_wrapping


def find_causes(fault: FailingCase, bounds: Array | None) -> tuple[list[str], int | None]:
    """Returns the confirmed causes, and the smallest failing number of objects if it is large.

    `bounds` is the world from `--world`, if any.
    """
    if len(fault.frame) < 2 and not fault.failure.difference and not fault.question_workload:
        return fault.confirmed(sizes.emptiness(fault)), None
    found, threshold = sizes.measure_object_limit(fault)
    if stateful := fault.confirmed(history.kept_state(fault)):
        found += stateful + fault.confirmed(history.changes(fault))
    found += fault.confirmed(history.ids_and_layers(fault))
    return found + _causes_in_last_frame(fault, bounds), threshold


def _causes_in_last_frame(fault: FailingCase, bounds: Array | None) -> list[str]:
    """Each early return is a cause that would make the later experiments pass by chance."""
    if found := fault.confirmed(sizes.question_limit(fault)):
        return found
    if len(all_boxes(fault.case)) > FEW:
        return fault.confirmed(
            each for each in questions.hypotheses(fault) if not each.keeps_answer
        )
    if found := fault.confirmed(unwanted_wrapping(fault)):
        return found
    if found := fault.confirmed(shapes.circles(fault), max_count=1):
        return found
    if wraps(fault.case):  # The other experiments take no account of the seam.
        if fault.rows and any(fault.frame.wrap):
            found = fault.confirmed(SeamHypotheses(fault).all(), max_count=1)
        return found + fault.confirmed(sizes.other_objects(fault))
    if found := questions.measure_rounding(fault):
        return found
    found = fault.confirmed(questions.hypotheses(fault), max_count=1)
    found = found or fault.confirmed(questions.grazing(fault))
    if not len(fault.frame):
        return found + fault.confirmed(sizes.emptiness(fault))
    found += fault.confirmed(shapes.shared_point(fault)) or fault.confirmed(shapes.extents(fault))
    found += fault.confirmed(shapes.place(fault, bounds), max_count=1)
    if fault.is_pair:
        found += fault.confirmed(shapes.gap(fault), max_count=1)
        found += fault.confirmed([*sizes.other_objects(fault), *shapes.direction(fault)])
    return found
