"""Pymunk: Chipmunk's persistent AABB tree.

Pymunk offers its broad phase only inside `Space.step`, so the time includes a box-against-box
narrow phase. The bodies are kinematic, so nothing is solved, and the contacts are read in one
batch. Making and placing the bodies is not timed: a simulation already holds them.
"""

from typing import Any

import numpy as np
import pymunk
from pymunk import batch

from ...core import Capabilities, Frame
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import Bodies, centres_and_halves, flatten

_TICK = 1e-9  # nothing moves by itself, but a step of no time does nothing


def _make(half: list[float]) -> pymunk.Poly:
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    shape = pymunk.Poly.create_box(body, (2 * half[0], 2 * half[1]))
    vars(shape)["held"] = body  # a shape refers to its body only weakly
    return shape


class Pymunk(Adapter):
    def __init__(self) -> None:
        super().__init__(Capabilities(dims=(2,), candidates=True))
        self._space, self._bodies = pymunk.Space(), Bodies(_make)
        self._space.collision_persistence = 1
        self._buffer = batch.Buffer()

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            centres, halves = centres_and_halves(frame.boxes)
            # Its narrow phase is not exact for boxes that barely meet, or are very thin.
            halves += 1e-6 * halves.max(axis=1, keepdims=True, initial=0)
            shapes, added, gone = self._bodies.follow(frame, halves)
            for shape, centre in zip(shapes, centres.tolist(), strict=True):
                shape.body.position = centre
            self._row_of = {shape.body.id: row for row, shape in enumerate(shapes)}
        for change, changed in ((self._space.remove, gone), (self._space.add, added)):
            change(*(shape.body for shape in changed), *changed)
        self._space.step(_TICK)

    def foreign_pairs(self) -> Array:
        self._buffer.clear()
        wanted = batch.ArbiterFields.BODY_A_ID | batch.ArbiterFields.BODY_B_ID
        batch.get_space_arbiters(self._space, wanted, self._buffer)
        with self.untimed():
            ids = np.frombuffer(self._buffer.int_buf(), np.uintp).tolist()
            rows = np.array([self._row_of.get(name, -1) for name in ids], np.int64).reshape(-1, 2)
            return rows[(rows >= 0).all(axis=1)]

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            areas, anything = [pymunk.BB(*probe) for probe in probes.tolist()], pymunk.ShapeFilter()
        hits: list[Any] = [self._space.bb_query(area, anything) for area in areas]
        with self.untimed():
            rows = [[self._row_of[shape.body.id] for shape in shapes] for shapes in hits]
            return np.stack(flatten(rows), axis=1)
