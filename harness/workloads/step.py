"""What a strategy is given in one frame: the boxes, and the workload's questions about them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.frame import Array, Frame, unchecked_frame

Arrays = dict[str, Array]


class Step(NamedTuple):
    """A frame with its questions. Every input array has a row for each question.

    Rows of floats are points or boxes, and uint8 values are layers.
    """

    frame: Frame
    inputs: Arrays


def arrays_of(step: Step) -> Arrays:
    """Returns all the step's arrays. A scene's digest depends on their order, so keep it."""
    frame = step.frame
    parts = {name: getattr(frame, name) for name in ("boxes", "ids", "layers", "collides", "world")}
    parts |= {"wrap": np.array(frame.wrap) if any(frame.wrap) else None} | step.inputs
    return {name: array for name, array in parts.items() if array is not None}


def step_of(arrays: Mapping[str, Any]) -> Step:
    rest = {name: array for name, array in arrays.items() if array is not None}
    parts = [rest.pop(name) for name in ("boxes", "ids", "layers", "collides")]
    wrap = tuple(rest.pop("wrap").tolist()) if "wrap" in rest else None
    return Step(unchecked_frame(*parts, world=rest.pop("world", None), wrap=wrap), rest)


def replaced(step: Step, **arrays: Array | None) -> Step:
    """Returns the step with these arrays of its frame or inputs replaced. None removes an array."""
    return step_of(arrays_of(step) | arrays)


def with_rows(step: Step, rows: Array | slice) -> Step:
    frame = step.frame
    return replaced(step, boxes=frame.boxes[rows], ids=frame.ids[rows], layers=frame.layers[rows])


def copied(step: Step) -> Step:
    """Returns a deep copy, which is safe from the reuse of buffers and from a strategy's writes."""
    return step_of({name: array.copy() for name, array in arrays_of(step).items()})


def coordinates_of(step: Step) -> Arrays:
    """Returns the boxes, and the inputs that must move with them."""
    shapes = {
        name: array
        for name, array in step.inputs.items()
        if array.dtype.kind == "f" and array.ndim > 1
    }
    return {"boxes": step.frame.boxes} | shapes
