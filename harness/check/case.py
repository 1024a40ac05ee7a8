"""A case is a sequence of steps. These are the ways to take one apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ..frozen import Step

Case = list[Step]


@dataclass(frozen=True)
class Failure:
    kind: str  # missed, extra, repeated, invalid, crash or hang
    frame: int | None = None  # None if the process died without saying
    pair: tuple[int, int] | None = None  # rows; or a probe and a row
    in_query: bool = False
    only_touching: bool = False
    reason: str = ""
    details: str = ""
    exhausted: bool = False  # it ran out of time or memory

    def resembles(self, other: "Failure | None") -> bool:
        """Whether a smaller case still shows this fault, and has not slipped to another."""
        if other is None or (self.exhausted, self.only_touching) != (
            other.exhausted,
            other.only_touching,
        ):
            return False
        same_error = self.reason.partition(":")[0] == other.reason.partition(":")[0]
        return self.exhausted or (self.kind == other.kind and (self.kind != "crash" or same_error))


def replaced(step: Step, **parts: Array | None) -> Step:
    frame = step.frame
    names = ("boxes", "ids", "layers", "collides", "world")
    own: list = [parts.pop(name, getattr(frame, name)) for name in names]
    return step._replace(frame=Frame._trusted(*own), **parts)


def with_rows(step: Step, keep: Array) -> Step:
    frame = step.frame
    return replaced(step, boxes=frame.boxes[keep], ids=frame.ids[keep], layers=frame.layers[keep])


def with_objects(case: Case, ids: Array) -> Case:
    return [with_rows(step, np.isin(step.frame.ids, ids)) for step in case]


def mapped(case: Case, change: Callable[[Array], Array]) -> Case:
    """With every box and probe changed. The world stays."""

    def apply(boxes: Array | None) -> Array | None:
        return None if boxes is None else change(boxes.copy()).astype(boxes.dtype)

    with np.errstate(over="ignore"):
        return [replaced(s, boxes=apply(s.frame.boxes), probes=apply(s.probes)) for s in case]


def all_boxes(case: Case) -> Array:
    parts = [part for step in case for part in (step.frame.boxes, step.probes) if part is not None]
    return np.concatenate(parts).astype(np.float64)


def all_ids(case: Case) -> Array:
    return np.unique(np.concatenate([step.frame.ids for step in case]))


def within(boxes: Array, world: Array) -> bool:
    dims = len(world) // 2
    return bool((boxes[:, :dims] >= world[:dims]).all() and (boxes[:, dims:] <= world[dims:]).all())
