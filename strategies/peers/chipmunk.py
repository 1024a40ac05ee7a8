"""Pymunk: Chipmunk's spatial hash, or its persistent AABB tree.

As Pymunk's documentation advises, the hash is for many moving shapes of like size, with cells of
their average size and ten times as many cells as shapes. The tree fattens its leaves by the bodies'
velocities, so the adapter sets those.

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
_FRAMES_PER_SECOND = 60
# Chipmunk numbers cells in an int, so none may be further than this from the origin.
_MAX_CELLS = 1e9
# A ray that goes exactly through a vertex can miss both its edges. So the two axes are padded by
# different factors, which moves each vertex off the diagonals that rays with whole coordinates
# follow.
_PADDING_FACTORS = np.array([1, np.sqrt(2)])


# A filter has 32 bits. The last is reserved for queries, so layers share the other 31.
_CATEGORIES = 31
_QUERY_BIT = 1 << _CATEGORIES


def _filters(collides: Array) -> tuple[list[pymunk.ShapeFilter], list[pymunk.ShapeFilter]]:
    """For each layer, the filter for its shapes, and the filter for queries on that layer."""
    bits = 1 << np.arange(len(collides), dtype=np.int64) % _CATEGORIES
    masks = np.bitwise_or.reduce(collides * bits, axis=1).tolist()
    of_shapes = [
        pymunk.ShapeFilter(categories=bit, mask=mask | _QUERY_BIT)
        for bit, mask in zip(bits.tolist(), masks, strict=True)
    ]
    return of_shapes, [pymunk.ShapeFilter(categories=_QUERY_BIT, mask=mask) for mask in masks]


def _make_shape(half: list[float]) -> pymunk.Poly:
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    shape = pymunk.Poly.create_box(body, (2 * half[0], 2 * half[1]))
    vars(shape)["held"] = body  # A shape refers to its body only weakly, so keep the body alive.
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
        self._reset_space(0, 0)

    def _reset_space(self, cell: float, count: int) -> None:
        """Create an empty space. A `cell` of 0 selects the tree, and any other selects the hash."""
        self._space, self._cell = pymunk.Space(), cell
        self._bodies = BodyCache(_make_shape, _resize)
        self._space.collision_persistence = 1
        if cell:
            self._space.use_spatial_hash(cell, 10 * count)

    def _choose_cell_size(self, centres: Array, halves: Array) -> float:
        if self._index == "tree" or not len(halves):
            return 0
        cell = 2 * halves.mean()
        fits = (
            np.abs(centres).max() < _MAX_CELLS * cell
            and (halves / cell + 1).prod(axis=1).mean() < 100
        )
        similar_sizes = halves.max() < 4 * cell and len(halves) >= 100
        return cell if fits and (similar_sizes or self._index == "hash") else 0

    def foreign_update(self, frame: Frame) -> None:
        with self.untimed():
            centres, halves = centres_and_halves(frame.boxes)
            # Chipmunk's narrow phase is not exact for boxes that barely meet, or are very thin.
            halves += _PADDING_FACTORS * (
                1e-6 * halves.max(axis=1, keepdims=True, initial=0) + 1e-9
            )
            cell = self._choose_cell_size(centres, halves)
            if not self._cell / 2 <= cell <= self._cell * 2:
                self._reset_space(cell, len(frame))
            shapes, added, removed = self._bodies.sync(frame, halves)
            new = set(added)
            for shape, centre, half in zip(shapes, centres.tolist(), halves.tolist(), strict=True):
                step = centre - shape.body.position
                jumped = shape in new or step.length > 2 * max(half)
                shape.body.velocity = (0, 0) if jumped else step * _FRAMES_PER_SECOND
                shape.body.position = centre
            self._layers, self._collides = frame.layers.copy(), frame.collides.copy()
            filters, self._asking_filters = _filters(frame.collides)
            for shape, layer in zip(shapes, frame.layers.tolist(), strict=True):
                shape.filter = filters[layer]
            self._row_of = {shape.body.id: row for row, shape in enumerate(shapes)}
        for change, changed in ((self._space.remove, removed), (self._space.add, added)):
            change(*(shape.body for shape in changed), *changed)
        self._space.step(_TICK)

    def foreign_pairs(self) -> Array:
        self._buffer.clear()
        fields = batch.ArbiterFields.BODY_A_ID | batch.ArbiterFields.BODY_B_ID
        batch.get_space_arbiters(self._space, fields, self._buffer)
        with self.untimed():
            ids = np.frombuffer(self._buffer.int_buf(), np.uintp).tolist()
            rows = np.array([self._row_of.get(id_, -1) for id_ in ids], np.int64).reshape(-1, 2)
            return self._colliding(rows[(rows >= 0).all(axis=1)], self._layers)

    def _colliding(self, found: Array, query_layers: Array | None) -> Array:
        """Drop the pairs that passed the filters because layers share a bit or have changed."""
        if query_layers is None:
            return found
        return found[self._collides[query_layers[found[:, 0]], self._layers[found[:, 1]]]]

    def _filters_for(self, count: int, layers: Array | None) -> list[pymunk.ShapeFilter]:
        if layers is None:
            return [pymunk.ShapeFilter()] * count
        return [self._asking_filters[layer] for layer in layers.tolist()]

    def foreign_query(self, probes: Array, layers: Array | None) -> Array:
        with self.untimed():
            areas = [pymunk.BB(*probe) for probe in probes.tolist()]
            questions = list(zip(areas, self._filters_for(len(probes), layers), strict=True))
        hits: list[Any] = [
            self._space.bb_query(area, shape_filter) for area, shape_filter in questions
        ]
        with self.untimed():
            rows = [[self._row_of[shape.body.id] for shape in shapes] for shapes in hits]
            return self._colliding(np.stack(flatten(rows), axis=1), layers)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        """The shapes are padded, so the first hit may be false. Return all hits as candidates."""
        space = self._space
        with self.untimed():
            ends_or_radii = (
                map(tuple, second.tolist())
                if call == "raycast"
                else (second * 1.000001 + 1e-9).tolist()
            )
            filters = self._filters_for(len(points), layers)
            questions: list[Any] = list(
                zip(map(tuple, points.tolist()), ends_or_radii, filters, strict=True)
            )
        if call == "raycast":
            hits: list[Any] = [
                space.segment_query(start, end, 0, shape_filter)
                for start, end, shape_filter in questions
            ]
        else:
            hits = [
                space.point_query(point, radius, shape_filter)
                for point, radius, shape_filter in questions
            ]
        with self.untimed():
            rows = [
                {self._row_of[hit.shape.body.id] for hit in question_hits} for question_hits in hits
            ]
            return self._colliding(np.stack(flatten(rows), axis=1), layers)
