"""A base that gives rays, casts, nearest() and within() to a strategy which has box queries."""

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ...core import Strategy
from ...core.frame import as_boxes
from ...core.limits import MAX_LAYERS
from ...core.native import Index
from ...core.questions import (
    CALLS,
    as_ends,
    as_moves,
    as_points,
    as_radii,
    as_segments,
    check_k,
    first_hits,
    not_updated,
    probe_layers,
)
from . import probing
from .closest import Closest
from .jit import Array

NO_LAYERS, NO_MASKS = np.empty(0, np.uint8), np.empty(0, np.int64)


class Answering(Strategy):
    """`update()` must call `forget_boxes()`. Override `find_closest` to search natively."""

    derived = CALLS
    _dims, _layer_count = 0, MAX_LAYERS
    _layout: probing.Layout | None = None
    _caster: Index | None = None

    def boxes_by_row(self) -> Array:
        """The latest frame's boxes, for derived answers. It is called twice in a frame at most."""
        raise NotImplementedError

    @abstractmethod
    def hits(self, probes: Array, layers: Array | None) -> Array:
        """`query` for probes that are known to be valid."""

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        boxes = as_boxes(probes, "probes", self.dims)
        return self.hits(boxes, self.asking_layers(layers, len(boxes)))

    def forget_boxes(self, dims: int, layer_count: int) -> None:
        """`layer_count` is 0 if all layers collide."""
        self._dims, self._layer_count = dims, layer_count or MAX_LAYERS
        self._layout = self._caster = None

    @property
    def dims(self) -> int:
        if not self._dims:
            raise not_updated()
        return self._dims

    def layout(self) -> probing.Layout:
        self._layout = self._layout or probing.layout_of(self.boxes_by_row())
        return self._layout

    def asking_layers(self, layers: ArrayLike | None, count: int) -> Array | None:
        return None if layers is None else probe_layers(layers, count, self._layer_count)

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        rows, times = self._closest(as_segments(starts, ends, self.dims), True, 1, layers)
        return rows.ravel(), times.ravel()

    def raycast_all(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        starts = as_points(starts, "starts", self.dims)
        ends = as_ends(ends, starts)
        around = np.hstack([np.minimum(starts, ends), np.maximum(starts, ends)])
        return self._cast(starts, ends, around, layers)

    def boxcast(
        self, boxes: ArrayLike, moves: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        boxes = as_boxes(boxes, "boxes", self.dims)
        moves = as_moves(moves, boxes)
        with np.errstate(over="ignore"):
            around = np.nan_to_num(boxes + np.hstack([moves.clip(max=0), moves.clip(min=0)]))
        return first_hits(len(boxes), *self._cast(boxes, moves, around, layers))

    def new_caster(self) -> Index:
        caster = Index("strips")
        caster.update(self.boxes_by_row())
        return caster

    def _cast(
        self, movers: Array, ways: Array, around: Array, layers: ArrayLike | None
    ) -> tuple[Array, Array, Array]:
        """libcbench finds the hits. A query `around` each path filters them by layer."""
        if self._caster is None:
            self._caster = self.new_caster()
        hits, times, normals = self._caster.cast(movers, ways)
        if layers is None:
            return hits, times, normals
        as_one_number = np.array([1 << 32, 1])
        kept = np.isin(hits @ as_one_number, self.query(around, layers) @ as_one_number)
        return hits[kept], times[kept], normals[kept]

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        points = as_points(points, "points", self.dims)
        check_k(k, len(points))
        return self._closest(np.concatenate([points, points], axis=1), False, k, layers)

    def _closest(
        self, lines: Array, is_ray: bool, k: int, layers: ArrayLike | None
    ) -> tuple[Array, Array]:
        keys, rows = np.full((len(lines), k), np.inf), np.full((len(lines), k), -1, np.int32)
        unfiltered = NO_LAYERS, NO_LAYERS, NO_MASKS, NO_MASKS
        closest = Closest(lines, is_ray, keys, rows, np.empty((1, lines.shape[1])), *unfiltered)
        self.find_closest(closest, self.asking_layers(layers, len(lines)))
        return rows, keys

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        probing.find_closest(self.layout(), closest, layers, self.hits)

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        points = as_points(points, "points", self.dims)
        lines, radii = np.concatenate([points, points], axis=1), as_radii(radius, len(points))
        near = self.near_circles(lines, radii, self.asking_layers(layers, len(points)))
        return probing.keep_within(self.layout(), lines, radii, near)

    def near_circles(self, lines: Array, radii: Array, layers: Array | None) -> Array:
        """A superset of what `within` returns, with no repeats."""
        return self.hits(probing.probes_around(self.layout(), lines, radii), layers)
