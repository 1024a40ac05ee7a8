"""What a strategy is given in one frame: the boxes, and the workload's questions about them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.frame import Array, Frame, unchecked_frame

Arrays = dict[str, Array]


class Step(NamedTuple):
    """Every input has a row for each question.

    Rows of floats are points or boxes, and uint8s are layers.
    """

    frame: Frame
    inputs: Arrays


def arrays_of(step: Step) -> Arrays:
    """A scene's digest depends on their order, so that must stay as it is."""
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
    """With other arrays in the frame or among the inputs. None takes one away."""
    return step_of(arrays_of(step) | arrays)


def with_rows(step: Step, rows: Array | slice) -> Step:
    frame = step.frame
    return replaced(step, boxes=frame.boxes[rows], ids=frame.ids[rows], layers=frame.layers[rows])


def copied(step: Step) -> Step:
    """A step that outlives the buffers it was read into, and whatever a strategy does to them."""
    return step_of({name: array.copy() for name, array in arrays_of(step).items()})


def coordinates_of(step: Step) -> Arrays:
    """The boxes, and the inputs that must move with them."""
    shapes = {
        name: array
        for name, array in step.inputs.items()
        if array.dtype.kind == "f" and array.ndim > 1
    }
    return {"boxes": step.frame.boxes} | shapes
