"""Where a workload's questions come from: a recording, or places near the scene's objects."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np

from ...core import Capabilities, Frame, InputError, Parameter
from ...core.frame import Array, periods_of
from ...core.limits import MAX_OBJECTS
from ...scenarios.scene import Scene, layer_number
from .step import Arrays
from .workload import Workload

SOURCE_PARAMETERS = (
    Parameter("layer", str, None, "that the questions are on. Default: player, unless recorded"),
    Parameter("recorded", bool, False, "ask what the recording holds"),
)


class QuestionWorkload(Workload):
    """A workload that has questions. Its name is that of the call, and of the capability.

    Its first parameter is the number of questions in a frame. Its last input is their layers.
    """

    recorded_as: ClassVar[str]  # This is a recording's name for such questions.
    # These settings apply only to generated questions, and not to recorded ones.
    generator_settings: ClassVar[tuple[str, ...]]

    def obstacle(self, capabilities: Capabilities, dims: int, dtype: str) -> str | None:
        return capabilities.obstacle(dims, dtype, query=not getattr(capabilities, self.name))

    def questions(self) -> int:
        """Returns the number of questions in each frame, unless they are recorded."""
        return self.settings[self.parameters[0].name]

    def named_inputs(self, *arrays: Array | None) -> Arrays:
        named = zip(self.input_names, arrays, strict=True)
        return {name: np.ascontiguousarray(array) for name, array in named if array is not None}


def count_parameter(name: str, default: int) -> Parameter:
    return Parameter(name, int, default, "in each frame", low=1, high=MAX_OBJECTS)


def layers_for(scene: Scene, settings: dict[str, Any]) -> Callable[[int], Array | None]:
    """Returns a function that makes the layers for a number of questions, or None for no layer."""
    has_player = "player" in map(str.casefold, scene.layer_names) and not settings["recorded"]
    if not (name := settings["layer"] or ("player" if has_player else None)):
        return lambda count: None
    number = layer_number(name, scene.layer_names)
    return lambda count: np.full(count, number, np.uint8)


def recorded_questions(scene: Scene, kind: str) -> Iterator[Array]:
    if kind not in scene.questions:
        raise InputError(f"{scene.name} holds no recorded {kind}. Leave recorded=true out.")
    return scene.questions[kind]()


def typical_size(boxes: Array) -> float:
    """Returns the median of the boxes' longest sides, or for points a quarter of their spacing."""
    low, high = np.hsplit(boxes, 2)
    spacing = np.ptp(low, axis=0).max() / len(low) ** (1 / low.shape[1])
    return float(np.median((high - low).max(axis=1)) or spacing / 4 or 1)


class PlaceSampler:
    """Picks random positions for questions beside objects, and not in empty space."""

    def __init__(self, scene: Scene, salt: int) -> None:
        self.rng = np.random.default_rng([scene.seed or 0, salt])
        self._dtype, self._dims = scene.dtype, scene.dims
        self._max_coordinate = float(np.finfo(scene.dtype).max) / 16
        # This is the size of a typical box, once a frame with objects has been seen.
        self.size = 0.0

    def near_objects(self, frame: Frame, count: int) -> Array:
        if not len(frame):
            return np.zeros((count, self._dims))
        if not self.size:
            self.size = typical_size(self.clipped(frame.boxes))
        corners = self.clipped(frame.boxes[self.rng.integers(len(frame), size=count), : self._dims])
        places = corners + self.rng.normal(0, 4 * self.size, corners.shape)
        if frame.world is not None:
            # A place past the seam comes in at the other side, as it would in a game.
            periods = periods_of(frame)
            for axis in np.flatnonzero(periods):
                low = frame.world[axis]
                places[:, axis] = low + (places[:, axis] - low) % periods[axis]
        return places

    def clipped(self, values: Array) -> Array:
        return values.astype(np.float64).clip(-self._max_coordinate, self._max_coordinate)

    def to_scene_dtype(self, values: Array) -> Array:
        """Converts to the scene's precision, so that a float32 program reads the values exactly."""
        return self.clipped(values).astype(self._dtype)
