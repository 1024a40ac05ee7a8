"""Pymunk: Chipmunk's spatial hash, or its persistent AABB tree.

As Pymunk's documentation advises, the hash is for many moving shapes of like size, with cells of
their average size and ten times as many cells as shapes. The tree fattens its leaves by the bodies'
velocities, so those are given.

Pymunk offers its broad phase only inside `Space.step`, so the time includes a box-against-box
narrow phase. The bodies are kinematic, so nothing is solved, and the contacts are read in one
batch. Making and placing the bodies is not timed: a simulation already holds them.

Each layer is a category of a `ShapeFilter`, so shapes that do not collide get no narrow phase.
"""

from typing import Any

import numpy as np
import pymunk
from pymunk import batch

from ...core import Capabilities, Frame, Parameter
from ...core.frame import Array
from ..foreign.adapter import Adapter
from .shared import BodyCache, centres_and_halves, flatten

_TICK = 1e-30  # Chipmunk ignores a step of no time, so take one too short to move anything.
_FRAMES_A_SECOND = 60
# Chipmunk numbers cells in an int, so none may be further than this from the origin.
_MOST_CELLS = 1e9
# A ray that goes exactly through a vertex can miss both its edges. So the axes grow by different
# shares, which moves each vertex off the diagonals that rays in whole numbers follow.
_GROWTH = np.array([1, np.sqrt(2)])


# A filter has 32 bits. The last is the questions' own, and so the rest stand for several layers.
_CATEGORIES = 31
_QUESTIONS = 1 << _CATEGORIES


def _filters(collides: Array) -> tuple[list[pymunk.ShapeFilter], list[pymunk.ShapeFilter]]:
    """For each layer, the filter of its shapes, and that of its questions."""
    bits = 1 << np.arange(len(collides), dtype=np.int64) % _CATEGORIES
    masks = np.bitwise_or.reduce(collides * bits, axis=1).tolist()
    of_shapes = [
        pymunk.ShapeFilter(categories=bit, mask=mask | _QUESTIONS)
        for bit, mask in zip(bits.tolist(), masks, strict=True)
    ]
    return of_shapes, [pymunk.ShapeFilter(categories=_QUESTIONS, mask=mask) for mask in masks]


def _make(half: list[float]) -> pymunk.Poly:
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    shape = pymunk.Poly.create_box(body, (2 * half[0], 2 * half[1]))
    vars(shape)["held"] = body  # a shape refers to its body only weakly
    return shape


def _resize(shape: pymunk.Poly, half: list[float]) -> None:
    x, y = half
    shape.unsafe_set_vertices([(x, -y), (x, y), (-x, y), (-x, -y)])


class Pymunk(Adapter):
    parameters = (
        Parameter("index", str, "auto", "its broad phase", choices=("auto", "hash", "tree")),
    )

    offers_candidates = True

    def __init__(self, index: str = "auto") -> None:
        super().__init__(
            Capabilities(dims=(2,), layers=True, candidates=True, raycast=True, within=True)
        )
        self._index, self._buffer = index, batch.Buffer()
        self._start(0, 0)

    def _start(self, cell: float, count: int) -> None:
        """A new space. A `cell` of 0 means the tree."""
        self._space, self._bodies, self._cell = pymunk.Space(), BodyCache(_make, _resize), cell
        self._space.collision_persistence = 1
        if cell:
            self._space.use_spatial_hash(cell, 10 * count)

    def _cell_for(self, centres: Array, halves: Array) -> float:
        if self._index == "tree" or not len(halves):
            return 0
        cell = 2 * halves.mean()
        fits = (
            np.abs(centres).max() < _MOST_CELLS * cell
            and (halves / cell + 1).prod(axis=1).mean() < 100
        )
        alike = halves.max() < 4 * cell and len(halves) >= 100
        return cell if fits and (alike or self._index == "hash") else 0

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            centres, halves = centres_and_halves(frame.boxes)
            # Its narrow phase is not exact for boxes that barely meet, or are very thin.
            halves += _GROWTH * (1e-6 * halves.max(axis=1, keepdims=True, initial=0) + 1e-9)
            if not self._cell / 2 <= (cell := self._cell_for(centres, halves)) <= self._cell * 2:
                self._start(cell, len(frame))
            shapes, added, gone = self._bodies.follow(frame, halves)
            new = set(added)
            for shape, centre, half in zip(shapes, centres.tolist(), halves.tolist(), strict=True):
                step = centre - shape.body.position
                jumped = shape in new or step.length > 2 * max(half)
                shape.body.velocity = (0, 0) if jumped else step * _FRAMES_A_SECOND
                shape.body.position = centre
            self._layers, self._collides = frame.layers.copy(), frame.collides.copy()
            filters, self._asking_filters = _filters(frame.collides)
            for shape, layer in zip(shapes, frame.layers.tolist(), strict=True):
                shape.filter = filters[layer]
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
            return self._colliding(rows[(rows >= 0).all(axis=1)], self._layers)

    def _colliding(self, found: Array, asking: Array | None) -> Array:
        """Without what got past the filters, because layers share a bit or have just changed."""
        if asking is None:
            return found
        return found[self._collides[asking[found[:, 0]], self._layers[found[:, 1]]]]

    def _filters_for(self, count: int, layers: Array | None) -> list[pymunk.ShapeFilter]:
        if layers is None:
            return [pymunk.ShapeFilter()] * count
        return [self._asking_filters[layer] for layer in layers.tolist()]

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            areas = [pymunk.BB(*probe) for probe in probes.tolist()]
            questions = list(zip(areas, self._filters_for(len(probes), layers), strict=True))
        hits: list[Any] = [self._space.bb_query(area, wanted) for area, wanted in questions]
        with self.untimed():
            rows = [[self._row_of[shape.body.id] for shape in shapes] for shapes in hits]
            return self._colliding(np.stack(flatten(rows), axis=1), layers)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        """Its shapes are a hair too large, so it is asked for all hits, and not for the first."""
        space = self._space
        with self.untimed():
            others = (
                map(tuple, second.tolist())
                if call == "raycast"
                else (second * 1.000001 + 1e-9).tolist()
            )
            filters = self._filters_for(len(points), layers)
            asked: list[Any] = list(zip(map(tuple, points.tolist()), others, filters, strict=True))
        if call == "raycast":
            hits: list[Any] = [
                space.segment_query(start, end, 0, wanted) for start, end, wanted in asked
            ]
        else:
            hits = [space.point_query(point, radius, wanted) for point, radius, wanted in asked]
        with self.untimed():
            rows = [{self._row_of[hit.shape.body.id] for hit in own} for own in hits]
            return self._colliding(np.stack(flatten(rows), axis=1), layers)
