"""A test case is a list of steps. This module has the helpers that inspect and transform one."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...core.frame import Array, Frame, periods_of
from ...harness.verify import geometry
from ...harness.verify.compare import Difference
from ...harness.workloads.step import Arrays, Step, coordinates_of, replaced, with_rows
from ...harness.workloads.workload import Answer, Workload

Case = list[Step]
_MAX_LAPS = 1e6


@dataclass(frozen=True)
class Failure:
    kind: str  # One of missed, extra, repeated, invalid, crash and hang.
    frame: int | None = None  # This is None if the process died without reporting a frame.
    workload: Workload | None = None  # The workload that was running, if update() had returned.
    difference: Difference | None = None
    reason: str = ""
    details: str = ""
    exhausted: bool = False  # Whether the strategy ran out of time or memory.
    answer: Answer | None = None  # The strategy's wrong answer, if it was short enough to keep.

    @property
    def only_touching(self) -> bool:
        return self.difference is not None and self.difference.only_touching

    def resembles(self, other: "Failure | None") -> bool:
        """Whether `other` is the same fault, so that shrinking has not switched to another."""
        if (
            not other
            or self.exhausted != other.exhausted
            or self.only_touching != other.only_touching
        ):
            return False
        same_error = self.reason.partition(":")[0] == other.reason.partition(":")[0]
        return self.exhausted or (self.kind == other.kind and (self.kind != "crash" or same_error))


@dataclass(frozen=True)
class PlayResult:
    failure: Failure | None
    slowest: float = 0.0  # The time of the slowest frame, in seconds.
    # For each workload, the largest number of results that the reference found in one frame.
    most_found: dict[str, int] = field(default_factory=dict)


def can_ask(workload: Workload, step: Step) -> bool:
    """Whether the step has the workload's inputs. A step need not have every kind of question."""
    return not workload.input_names or workload.input_names[0] in step.inputs


def inputs_for(workload: Workload, inputs: Arrays) -> Arrays:
    return {name: inputs[name] for name in workload.input_names if name in inputs}


def with_questions(case: Case, workload: Workload, kept: Array | slice) -> Case:
    """Returns the case with only the `kept` questions of the workload in its last step."""
    *earlier, last = case
    fewer = {name: array[kept] for name, array in inputs_for(workload, last.inputs).items()}
    return [*earlier, replaced(last, **fewer)]


def wraps(case: Case) -> bool:
    return any(any(step.frame.wrap) for step in case)


def has_one_world(case: Case) -> bool:
    worlds = (None if s.frame.world is None else s.frame.world.tobytes() for s in case)
    return len(set(worlds)) == 1 and len({step.frame.wrap for step in case}) == 1


def max_objects(case: Case) -> int:
    return max(len(step.frame) for step in case)


def first_rows(case: Case, count: int) -> Case:
    return [with_rows(step, slice(count)) for step in case]


def with_objects(case: Case, ids: Array) -> Case:
    return [with_rows(step, np.isin(step.frame.ids, ids)) for step in case]


def as_points(case: Case) -> Case:
    """Returns the case with each box reduced to its min corner."""
    return [replaced(s, boxes=np.tile(s.frame.boxes[:, : s.frame.dims], 2)) for s in case]


def holds_only_points(case: Case) -> bool:
    halves = (np.hsplit(step.frame.boxes, 2) for step in case)
    return all(np.array_equal(low, high) for low, high in halves)


def _as_boxes(coordinates: Array, step: Step) -> Array:
    """Returns a copy in which points have become boxes of zero size."""
    return np.tile(coordinates, 2 * step.frame.dims // coordinates.shape[1])


def mapped(case: Case, change: Callable[[Array], Array]) -> Case:
    """Applies `change` to the coordinates of every box and question, but not to the world."""

    def apply(step: Step) -> Step:
        shapes = coordinates_of(step).items()
        changed = {
            k: change(_as_boxes(v, step))[:, : v.shape[1]].astype(v.dtype) for k, v in shapes
        }
        return replaced(step, **changed)

    with np.errstate(over="ignore"):
        return list(map(apply, case))


def moved_by_laps(case: Case, laps_of: Callable[[Frame, Array], Array]) -> Case:
    """Moves each box and question by the number of laps that `laps_of` gives for its centre.

    Both ends of a ray move by the laps of its start.
    """

    def apply(step: Step) -> Step:
        changed, shifts = {}, {}
        for name, shapes in coordinates_of(step).items():
            if name == "ray_ends":
                shifts[name] = shifts["ray_starts"]
            else:
                laps = laps_of(step.frame, geometry.centres(_as_boxes(shapes, step)))
                shifts[name] = laps * periods_of(step.frame)
            moved = shapes + np.tile(shifts[name], shapes.shape[1] // step.frame.dims)
            changed[name] = moved.astype(shapes.dtype)
        return replaced(step, **changed)

    with np.errstate(over="ignore"):
        return list(map(apply, case))


def laps_to_world(frame: Frame, points: Array) -> Array:
    """Returns the number of laps on each axis that brings each point into the frame's world."""
    if frame.world is None:
        return np.zeros_like(points)
    with np.errstate(all="ignore"):
        laps = -np.floor((points - frame.world[: frame.dims]) / periods_of(frame))
    # A very distant point stays where it is, since moving it would leave only rounding error.
    return np.where(np.abs(laps) < _MAX_LAPS, laps, 0) * frame.wrap


def all_boxes(case: Case) -> Array:
    parts = [_as_boxes(part, step) for step in case for part in coordinates_of(step).values()]
    return np.concatenate(parts).astype(np.float64)


def all_ids(case: Case) -> Array:
    return np.unique(np.concatenate([step.frame.ids for step in case]))


def within(boxes: Array, world: Array) -> bool:
    dims = len(world) // 2
    return bool((boxes[:, :dims] >= world[:dims]).all() and (boxes[:, dims:] <= world[dims:]).all())


def stays_within(case: Case, world: Array) -> bool:
    """Whether the case fits in the world. If that wraps, only the boxes' centres must be inside."""
    if not wraps(case):
        return within(all_boxes(case), world)
    return all(within(np.tile(geometry.centres(step.frame.boxes), 2), world) for step in case)


def up_to_failure(case: Case, failure: Failure) -> Case:
    return case if failure.frame is None else case[: failure.frame + 1]
