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
                changed.note(
                    frame,
                    layers := np.where(picked, np.uint8(layer_number(change.new, names)), layers),
                )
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
    sides = np.arange(boxes.shape[-1]).reshape(2, -1)
    if turned:
        sides[:, :2] = sides[:, [1, 0]]
    with np.errstate(over="ignore", invalid="ignore"):
        return np.ascontiguousarray(boxes[..., sides.ravel()] * scale)


class _ChangedLayers:
    """An object keeps the layer that an event gave it, until it dies or its pool parks it."""

    def __init__(self) -> None:
        self._ids, self._own, self._given = np.empty(0, np.int64), np.empty(0), np.empty(0)

    def note(self, frame: Frame, layers: Array) -> None:
        rows = np.flatnonzero(layers != frame.layers)
        self._ids, self._own, self._given = frame.ids[rows], frame.layers[rows], layers[rows]

    def applied_to(self, frame: Frame) -> Array:
        if not len(self._ids):
            return frame.layers
        known, rows = matching_rows(self._ids, frame.ids)
        layers, same = frame.layers.copy(), frame.layers[rows] == self._own[known]
        layers[rows[same]] = self._given[known[same]]
        self.note(frame, layers)
        return layers
