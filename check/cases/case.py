"""A case is a sequence of steps. These are the ways to take one apart."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ...core.frame import Array, Frame, periods_of
from ...harness.verify import geometry
from ...harness.verify.compare import Difference
from ...harness.workloads.step import Arrays, Step, coordinates_of, replaced, with_rows
from ...harness.workloads.workload import Answer, Workload

Case = list[Step]
_MOST_LAPS = 1e6


@dataclass(frozen=True)
class Failure:
    kind: str  # missed, extra, repeated, invalid, crash or hang
    frame: int | None = None  # None if the process died without saying
    workload: Workload | None = None  # what it was being asked, if it got past update()
    difference: Difference | None = None
    reason: str = ""
    details: str = ""
    exhausted: bool = False  # it ran out of time or memory
    answer: Answer | None = None  # This is the wrong answer to a question, if it was a short one.

    @property
    def only_touching(self) -> bool:
        return self.difference is not None and self.difference.only_touching

    def resembles(self, other: "Failure | None") -> bool:
        """Whether a smaller case still shows this fault, and has not slipped to another."""
        if (
            not other
            or self.exhausted != other.exhausted
            or self.only_touching != other.only_touching
        ):
            return False
        same_error = self.reason.partition(":")[0] == other.reason.partition(":")[0]
        return self.exhausted or (self.kind == other.kind and (self.kind != "crash" or same_error))


@dataclass(frozen=True)
class Played:
    failure: Failure | None
    slowest: float = 0.0  # the seconds of one frame
    # By workload, the most that the reference found in one frame.
    most_found: dict[str, int] = field(default_factory=dict)


def can_ask(workload: Workload, step: Step) -> bool:
    """A case's steps need not all hold every kind of question."""
    return not workload.input_names or workload.input_names[0] in step.inputs


def own_inputs(workload: Workload, inputs: Arrays) -> Arrays:
    return {name: inputs[name] for name in workload.input_names if name in inputs}


def with_questions(case: Case, workload: Workload, kept: Array | slice) -> Case:
    """With only these of the workload's questions in the last step."""
    *earlier, last = case
    fewer = {name: array[kept] for name, array in own_inputs(workload, last.inputs).items()}
    return [*earlier, replaced(last, **fewer)]


def wraps(case: Case) -> bool:
    return any(any(step.frame.wrap) for step in case)


def has_one_world(case: Case) -> bool:
    worlds = (None if s.frame.world is None else s.frame.world.tobytes() for s in case)
    return len(set(worlds)) == 1 and len({step.frame.wrap for step in case}) == 1


def most_objects(case: Case) -> int:
    return max(len(step.frame) for step in case)


def first_rows(case: Case, count: int) -> Case:
    return [with_rows(step, slice(count)) for step in case]


def with_objects(case: Case, ids: Array) -> Case:
    return [with_rows(step, np.isin(step.frame.ids, ids)) for step in case]


def as_points(case: Case) -> Case:
    """With each box reduced to its min corner."""
    return [replaced(s, boxes=np.tile(s.frame.boxes[:, : s.frame.dims], 2)) for s in case]


def holds_only_points(case: Case) -> bool:
    halves = (np.hsplit(step.frame.boxes, 2) for step in case)
    return all(np.array_equal(low, high) for low, high in halves)


def _as_boxes(coordinates: Array, step: Step) -> Array:
    """A copy, in which points have become boxes of no size."""
    return np.tile(coordinates, 2 * step.frame.dims // coordinates.shape[1])


def mapped(case: Case, change: Callable[[Array], Array]) -> Case:
    """With the coordinates of every box and question changed. The world stays."""

    def apply(step: Step) -> Step:
        shapes = coordinates_of(step).items()
        changed = {
            k: change(_as_boxes(v, step))[:, : v.shape[1]].astype(v.dtype) for k, v in shapes
        }
        return replaced(step, **changed)

    with np.errstate(over="ignore"):
        return list(map(apply, case))


def moved_each(case: Case, laps_of: Callable[[Frame, Array], Array]) -> Case:
    """With each box and question moved by the laps of its centre. A ray goes by its start."""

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
    """The laps that bring each point into the frame's world."""
    if frame.world is None:
        return np.zeros_like(points)
    with np.errstate(all="ignore"):
        laps = -np.floor((points - frame.world[: frame.dims]) / periods_of(frame))
    # Far enough off, a move would leave only its own rounding.
    return np.where(np.abs(laps) < _MOST_LAPS, laps, 0) * frame.wrap


def all_boxes(case: Case) -> Array:
    parts = [_as_boxes(part, step) for step in case for part in coordinates_of(step).values()]
    return np.concatenate(parts).astype(np.float64)


def all_ids(case: Case) -> Array:
    return np.unique(np.concatenate([step.frame.ids for step in case]))


def within(boxes: Array, world: Array) -> bool:
    dims = len(world) // 2
    return bool((boxes[:, :dims] >= world[:dims]).all() and (boxes[:, dims:] <= world[dims:]).all())


def stays_within(case: Case, world: Array) -> bool:
    """Where the world wraps a box may cross its side, so only the centre need be inside."""
    if not wraps(case):
        return within(all_boxes(case), world)
    return all(within(np.tile(geometry.centres(step.frame.boxes), 2), world) for step in case)


def up_to_failure(case: Case, failure: Failure) -> Case:
    return case if failure.frame is None else case[: failure.frame + 1]
