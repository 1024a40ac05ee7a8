"""A base that gives rays, casts, nearest() and within() to a strategy which has box queries."""

import numpy as np

from ...core.limits import MAX_LAYERS
from ...core.native import Index
from ...core.questions import (
    CALLS,
)
from ...core.validating import ValidatingStrategy
from . import probing
from .closest import Closest
from .jit import Array

NO_LAYERS, NO_MASKS = np.empty(0, np.uint8), np.empty(0, np.int64)


class DerivedQueries(ValidatingStrategy):
    """A subclass's `update()` must call `reset_derived()`. It may override `find_closest`."""

    derived = CALLS
    _dims, _layer_count = 0, MAX_LAYERS
    _layout: probing.Layout | None = None
    _caster: Index | None = None

    def boxes_by_row(self) -> Array:
        """The latest frame's boxes, for derived answers. It is called twice in a frame at most."""
        raise NotImplementedError

    def reset_derived(self, dims: int, layer_count: int) -> None:
        """Drop what was cached from the last frame. `layer_count` is 0 if all layers collide."""
        self._dims, self._layer_count = dims, layer_count or MAX_LAYERS
        self._layout = self._caster = None

    def dims_and_layer_count(self) -> tuple[int, int]:
        return self._dims, self._layer_count

    def layout(self) -> probing.Layout:
        self._layout = self._layout or probing.layout_of(self.boxes_by_row())
        return self._layout

    def ray_hits(self, starts: Array, ends: Array, layers: Array | None) -> tuple[Array, Array]:
        rows, times = self._closest(np.concatenate([starts, ends], axis=1), True, 1, layers)
        return rows.ravel(), times.ravel()

    def new_caster(self) -> Index:
        caster = Index("strips")
        caster.update(self.boxes_by_row())
        return caster

    def cast_hits(
        self, movers: Array, ways: Array, layers: Array | None
    ) -> tuple[Array, Array, Array]:
        """libcbench finds the hits. A query around each path filters them by layer."""
        if self._caster is None:
            self._caster = self.new_caster()
        hits, times, normals = self._caster.cast(movers, ways)
        if layers is None:
            return hits, times, normals
        pair_to_key = np.array([1 << 32, 1])
        kept = np.isin(
            hits @ pair_to_key, self.hits(_around_paths(movers, ways), layers) @ pair_to_key
        )
        return hits[kept], times[kept], normals[kept]

    def nearest_hits(self, points: Array, k: int, layers: Array | None) -> tuple[Array, Array]:
        return self._closest(np.concatenate([points, points], axis=1), False, k, layers)

    def _closest(
        self, lines: Array, is_ray: bool, k: int, layers: Array | None
    ) -> tuple[Array, Array]:
        keys, rows = np.full((len(lines), k), np.inf), np.full((len(lines), k), -1, np.int32)
        unfiltered = NO_LAYERS, NO_LAYERS, NO_MASKS, NO_MASKS
        closest = Closest(lines, is_ray, keys, rows, np.empty((1, lines.shape[1])), *unfiltered)
        self.find_closest(closest, layers)
        return rows, keys

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        probing.find_closest(self.layout(), closest, layers, self.hits)

    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        lines = np.concatenate([points, points], axis=1)
        candidates = self.radius_candidates(lines, radii, layers)
        return probing.keep_within(self.layout(), lines, radii, candidates)

    def radius_candidates(self, lines: Array, radii: Array, layers: Array | None) -> Array:
        """A superset of what `within` returns, with no repeats."""
        return self.hits(probing.probes_around(self.layout(), lines, radii), layers)


def _around_paths(movers: Array, ways: Array) -> Array:
    if movers.shape == ways.shape:  # These are the starts and the ends of rays.
        return np.hstack([np.minimum(movers, ways), np.maximum(movers, ways)])
    with np.errstate(over="ignore"):
        return np.nan_to_num(movers + np.hstack([ways.clip(max=0), ways.clip(min=0)]))
