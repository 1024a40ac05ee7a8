"""Ghost copies at the edges of a world that wraps, for a strategy that knows nothing of wrapping.

A box that crosses a side of the world is given to the strategy twice, once on each side, and at a
corner four times, or eight in 3D. The pairs of copies that it finds are turned back into pairs of
rows. Two boxes that both cross one side meet on both sides, and only the first of those counts.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import Frame, Strategy
from ...core.errors import BadAnswer
from ...core.frame import layers_matter, unchecked_frame
from ...core.notices import Notice
from ...core.strategy import Trace
from ..kernel.jit import Array, kernel, unsigned32
from .circles import keep_circles
from .folding import (
    MOVED,
    SECOND_COPY,
    WIDE,
    Folded,
    each_pair_once,
    fold_with_copies,
    overlaps_any_copy,
    without_repeats,
    wrapped_world,
)
from .wrapped_queries import WrappedQueries, fold_lines, layers_of, point_images

_MAX_COPIES = SECOND_COPY + 1
_MAX_ID = np.iinfo(np.int64).max // _MAX_COPIES


# While the world does not wrap, these calls go straight to the inner strategy.
_FORWARDED = (
    *("pairs", "circle_pairs", "query", "raycast", "raycast_all", "boxcast", "nearest", "within"),
    *("counters", "validate", "cells", "stuck", "candidates", "visited", "trace"),
)


class GhostCopies(WrappedQueries):
    """Wraps a strategy, so that it can take frames of a world that wraps."""

    def __init__(self, inner: Strategy) -> None:
        self._inner = inner
        self.capabilities = replace(inner.capabilities, wrap=True)
        self.parameters, self.threads = inner.parameters, inner.threads
        self.warm_up_seconds = inner.warm_up_seconds
        self._forward_calls()

    def _forward_calls(self) -> None:
        """Shadow this class's methods with the inner strategy's, so that calls cost no extra."""
        self.folded = None
        vars(self).update({name: getattr(self._inner, name) for name in _FORWARDED})

    def __getattr__(self, name: str) -> Any:
        """Expose the inner strategy's other attributes, such as its settings."""
        if name.startswith("_"):  # Copying and unpickling ask for these before `_inner` is set.
            raise AttributeError(name)
        return getattr(self._inner, name)

    @property
    def derived(self) -> tuple[str, ...]:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._inner.derived

    @property
    def untimed_ns(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._inner.untimed_ns

    def about(self) -> str:
        return self._inner.about()

    def sample_fields(self) -> dict[str, Any]:
        return self._inner.sample_fields()

    def notices(self) -> list[Notice]:
        return self._inner.notices()

    def close(self) -> None:
        self._inner.close()

    def update(self, frame: Frame) -> None:
        if True not in frame.wrap:
            if self.folded is not None:
                self._forward_calls()
            self._inner.update(frame)
            return
        if self.folded is None:
            for name in _FORWARDED:
                vars(self).pop(name, None)
        world = wrapped_world(frame)
        assert world is not None
        copies = fold_with_copies(frame.boxes.copy(), world, self._inner.capabilities.points)
        self.folded = self._copies = copies
        self.reset_derived(frame.dims, len(frame.collides) if layers_matter(frame) else 0)
        ids, layers = np.empty(len(copies.rows), np.int64), np.empty(len(copies.rows), np.uint8)
        _assign_copy_ids(frame.ids, frame.layers, copies.rows, copies.marks, ids, layers)
        self._frame = unchecked_frame(copies.boxes, ids, layers, frame.collides.copy(), world.box)
        self._inner.update(self._frame)

    def boxes_by_row(self) -> Array:
        return self._copies.given

    def pairs(self) -> Array:
        return self._to_rows(self._inner.pairs(), self._copies)

    def hits(self, probes: Array, layers: Array | None) -> Array:
        queries = fold_with_copies(probes, self._copies.world)
        found = self._inner.query(queries.boxes, layers_of(queries.rows, layers))
        return self._to_rows(found, queries)

    def _to_rows(self, found: Array, queries: Folded) -> Array:
        indexed, found = self._copies, np.require(found, np.int32, ["C", "W"])
        sides = (
            (queries.given, queries.rows, queries.marks),
            (indexed.given, indexed.rows, indexed.marks),
        )
        kept = _copy_pairs_to_rows(found, *sides, indexed.world.periods, queries is indexed)
        return each_pair_once(found[:kept], queries, indexed)

    def circle_pairs(self) -> Array:
        """The inner strategy's circle pairs, plus those of boxes cut to the world's width.

        Each box that was cut is tested against all the others.
        """
        copies = self._copies
        found = self._to_rows(self._inner.circle_pairs(), copies)
        if copies.all_marks & WIDE:
            found = without_repeats(np.concatenate([found, *self._pairs_of_cut_boxes()]))
        return keep_circles(found, copies.given, copies.world.periods)

    def _pairs_of_cut_boxes(self) -> list[Array]:
        originals, periods = self._copies.given, self._copies.world.periods
        low, high = np.hsplit(originals.astype(np.float64) / 2, 2)
        is_cut = ((high - low >= 0.49 * periods) & (periods > 0)).any(axis=1)
        layers, pairs = self._frame.layers[: len(originals)], []
        for row in np.flatnonzero(is_cut):
            others = np.flatnonzero(self._frame.collides[layers[row], layers])
            others = others[others != row]
            row_pairs = np.column_stack([np.minimum(others, row), np.maximum(others, row)])
            pairs.append(keep_circles(row_pairs, originals, periods))
        return pairs

    def search_folded(
        self, lines: Array, is_ray: bool, k: int, layers: Array | None
    ) -> tuple[Array, Array]:
        starts, ends = lines[:, : self.dims], lines[:, self.dims :]
        if is_ray:
            found, times = self._inner.raycast(starts, ends, layers)
            return self.rows_of(found).reshape(-1, 1), times.reshape(-1, 1)
        found, distances = self._inner.nearest(starts, k, layers)
        rows = self.rows_of(found)
        ordered = np.sort(rows, axis=1)
        if ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any():
            # Two copies of one box are among the k results, so ask for enough extra results.
            extra_copies = len(self._copies.rows) - len(self._copies.given)
            larger_k = min(k << self.dims, k + extra_copies)
            found, distances = self._inner.nearest(starts, larger_k, layers)
            rows = self.rows_of(found)
        return rows, distances

    def rows_of(self, found: Array) -> Array:
        """Map the inner strategy's rows to the frame's. A -1, which means no box, is kept."""
        rows = self._copies.rows
        if found.size and not -1 <= found.min() <= found.max() < len(rows):
            bad_row = found.max() if found.max() >= len(rows) else found.min()
            raise BadAnswer(
                f"it returned the row {bad_row}, but there are only {len(rows):,} boxes. "
                "Return row numbers, or -1 for no box."
            )
        if not len(rows):
            return found
        return np.where(found < 0, np.int32(-1), rows.take(found))

    def radius_candidates(self, lines: Array, radii: Array, layers: Array | None) -> Array:
        if "within" in self._inner.derived:
            return super().radius_candidates(lines, radii, layers)
        copies = self._copies
        # The radii grow by more than the rounding of a folded point or box.
        furthest = np.abs(copies.world.box[np.tile(copies.world.periods > 0, 2)]).max()
        radii = np.minimum(radii, 1e308) * (1 + 1e-14)
        radii += 4 * float(np.finfo(copies.given.dtype).eps) * furthest
        images, owners = point_images(copies, fold_lines(lines, copies)[0], radii, with_itself=True)
        candidates = self._inner.within(
            images[:, : self.dims], radii[owners], layers_of(owners, layers)
        )
        return without_repeats(
            np.column_stack([owners[candidates[:, 0]], copies.rows[candidates[:, 1]]])
        )

    def cells(self) -> Array | None:
        return self._inner.cells()

    def stuck(self) -> Array | None:
        return self._original_rows([self._inner.stuck()])

    def candidates(self, row: int) -> Array | None:
        tested = self._original_rows(
            [self._inner.candidates(copy) for copy in self._copies_of(row)]
        )
        return None if tested is None else tested[tested != row]

    def visited(self, row: int) -> Array | None:
        regions = [self._inner.visited(copy) for copy in self._copies_of(row)]
        if any(boxes is None for boxes in regions):
            return None
        return np.concatenate(
            [np.reshape(np.asarray(boxes), (-1, 2 * self.dims)) for boxes in regions]
        )

    def trace(self, ask: Callable[[], object]) -> Trace | None:
        found = self._inner.trace(ask)
        return found and found._replace(tested=np.unique(self._copies.rows[found.tested]))

    def _copies_of(self, row: int) -> list[int]:
        return np.flatnonzero(self._copies.rows == row).tolist()

    def _original_rows(self, lists: list[Array | None]) -> Array | None:
        """Map lists of copies to the frame's rows, for pictures.

        A user's strategy may give any iterable, and rows that do not exist.
        """
        if any(copies is None for copies in lists):
            return None
        all_copies = [copy for copies in lists if copies is not None for copy in copies]
        return np.unique(self._copies.rows[np.isin(np.arange(len(self._copies.rows)), all_copies)])

    def counters(self) -> dict[str, float]:
        return self._inner.counters() | {"copies": len(self._frame) - len(self._copies.given)}

    def validate(self, frame: Frame) -> None:
        assert np.array_equal(self._copies.given, frame.boxes)
        assert len(np.unique(self._frame.ids)) == len(self._frame)
        self._inner.validate(self._frame)


@kernel
def _assign_copy_ids(
    ids: Array, layers: Array, rows: Array, marks: Array, new_ids: Array, new_layers: Array
) -> None:
    """Give each copy a stable id of its own, so that a persistent index can follow it.

    If the scene's ids are too large to extend, row numbers are used instead.
    """
    ids_fit = True
    for id_ in ids:
        ids_fit &= -_MAX_ID <= id_ <= _MAX_ID
    for copy in range(len(rows)):
        row = unsigned32(rows[copy])
        base_id = ids[row] if ids_fit else np.int64(row)
        new_ids[copy] = base_id * _MAX_COPIES + (marks[copy] & SECOND_COPY)
        new_layers[copy] = layers[row]


@kernel
def _copy_pairs_to_rows(
    found: Array,
    queries: tuple[Array, ...],
    indexed: tuple[Array, ...],
    periods: Array,
    is_self_join: bool,
) -> int:
    """Turn pairs of copies into pairs of rows, move those that count to the front, and count them.

    `queries` and `indexed` each have the original boxes, and the row and the marks of each copy.
    """
    (query_boxes, query_rows, query_marks), (boxes, rows, marks), kept = queries, indexed, 0
    for index in range(len(found)):
        a, b = unsigned32(found[index, 0]), unsigned32(found[index, 1])
        if (query_marks[a] | marks[b]) & MOVED:
            if query_marks[a] & marks[b] & SECOND_COPY:
                continue
            a, b = unsigned32(query_rows[a]), unsigned32(rows[b])
            if (is_self_join and a == b) or not overlaps_any_copy(
                query_boxes, a, boxes, b, periods
            ):
                continue
            if is_self_join and b < a:
                a, b = b, a
        found[kept, 0], found[kept, 1] = a, b
        kept += 1
    return kept
