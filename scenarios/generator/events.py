"""A scenario's `collide` and `events`, applied to frames that are otherwise finished."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...core import Frame, InputError
from ...core.frame import Array, as_wrap, unchecked_frame
from ...core.matching import matching_rows
from ..scene import collision_table, layer_number
from .schema import Scenario


def with_events(
    frames: Iterable[Frame], scenario: Scenario, names: tuple[str, ...]
) -> Iterator[Frame]:
    rng, changed = np.random.default_rng([scenario.seed, 1]), _ChangedLayers()
    table = None if scenario.collide is None else collision_table(scenario.collide, names)
    turned, scale = False, 1.0
    for number, frame in enumerate(frames):
        layers = changed.applied_to(frame)
        for event in (event for event in scenario.events if event.is_due(number)):
            turned, scale = turned ^ event.turn, scale * event.scale
            if event.collide is not None:
                table = collision_table(event.collide, names)
            if change := event.change_layer:
                picked = (layers == layer_number(change.old, names)) & (
                    rng.random(len(frame)) < change.share
                )
                layers = np.where(picked, np.uint8(layer_number(change.new, names)), layers)
                changed.record(frame, layers)
        boxes, world, wrap = frame.boxes, frame.world, frame.wrap
        if turned or scale != 1:
            boxes = _transformed(boxes, turned, scale)
            world = None if world is None else _transformed(world, turned, scale)
            if not np.isfinite(boxes).all():
                raise InputError(
                    f"events: by frame {number} the scale is past what {boxes.dtype} holds. "
                    "Scale less, or less often."
                )
            if turned:
                wrap = (wrap[1], wrap[0], *wrap[2:])
            try:
                as_wrap(wrap, world, frame.dims)
            except InputError as error:
                raise InputError(f"events: by frame {number} {error}") from None
        yield unchecked_frame(
            boxes, frame.ids, layers, frame.collides if table is None else table, world, wrap
        )


def _transformed(boxes: Array, turned: bool, scale: float) -> Array:
    columns = np.arange(boxes.shape[-1]).reshape(2, -1)
    if turned:
        columns[:, :2] = columns[:, [1, 0]]
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ascontiguousarray(boxes[..., columns.ravel()] * scale)


class _ChangedLayers:
    """An object keeps the layer that an event gave it, until it dies or its pool parks it."""

    def __init__(self) -> None:
        self._ids = np.empty(0, np.int64)
        self._original_layers, self._new_layers = np.empty(0), np.empty(0)

    def record(self, frame: Frame, layers: Array) -> None:
        rows = np.flatnonzero(layers != frame.layers)
        self._ids = frame.ids[rows]
        self._original_layers, self._new_layers = frame.layers[rows], layers[rows]

    def applied_to(self, frame: Frame) -> Array:
        if not len(self._ids):
            return frame.layers
        indices, rows = matching_rows(self._ids, frame.ids)
        layers = frame.layers.copy()
        same = frame.layers[rows] == self._original_layers[indices]
        layers[rows[same]] = self._new_layers[indices[same]]
        self.record(frame, layers)
        return layers
