"""Ghost copies at the edges of a world that wraps, for a strategy that knows nothing of wrapping.

A box that crosses a side of the world is given to the strategy twice, once on each side, and at a
corner four times, or eight in 3D. The pairs of copies that it finds are turned back into pairs of
rows. Two boxes that both cross one side meet on both sides, and only the first of those counts.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ...core import Frame, Strategy
from ...core.errors import BadAnswer
from ...core.frame import layers_matter, unchecked_frame
from ...core.notices import Notice
from ..kernel.jit import Array, kernel, unsigned32
from .circles import keep_circles
from .folding import (
    MOVED,
    SECOND_COPY,
    WIDE,
    Folded,
    each_pair_once,
    fold_with_copies,
    meet,
    without_repeats,
    wrapped_world,
)
from .wrapped_queries import WrappedQueries, fold_lines, layers_of, point_images

_MOST_COPIES = SECOND_COPY + 1
_LARGEST_ID = np.iinfo(np.int64).max // _MOST_COPIES


# While the world does not wrap, these calls go straight to the inner strategy.
_FORWARDED = (
    *("pairs", "circle_pairs", "query", "raycast", "raycast_all", "boxcast", "nearest", "within"),
    *("counters", "validate", "cells", "stuck", "candidates", "visited"),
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
        """The inner strategy's methods hide this class's, so a call costs nothing extra."""
        self.folded = None
        vars(self).update({name: getattr(self._inner, name) for name in _FORWARDED})

    def __getattr__(self, name: str) -> Any:
        """What else the strategy has, such as its settings, can be read as if it were bare."""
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
        self.forget_boxes(frame.dims, len(frame.collides) if layers_matter(frame) else 0)
        ids, layers = np.empty(len(copies.rows), np.int64), np.empty(len(copies.rows), np.uint8)
        _name_copies(frame.ids, frame.layers, copies.rows, copies.marks, ids, layers)
        self._frame = unchecked_frame(copies.boxes, ids, layers, frame.collides.copy(), world.box)
        self._inner.update(self._frame)

    def boxes_by_row(self) -> Array:
        return self._copies.given

    def pairs(self) -> Array:
        return self._to_rows(self._inner.pairs(), self._copies)

    def hits(self, probes: Array, layers: Array | None) -> Array:
        asking = fold_with_copies(probes, self._copies.world)
        found = self._inner.query(asking.boxes, layers_of(asking.rows, layers))
        return self._to_rows(found, asking)

    def _to_rows(self, found: Array, asking: Folded) -> Array:
        held, found = self._copies, np.require(found, np.int32, ["C", "W"])
        sides = (asking.given, asking.rows, asking.marks), (held.given, held.rows, held.marks)
        kept = _keep_first_meetings(found, *sides, held.world.periods, asking is held)
        return each_pair_once(found[:kept], asking, held)

    def circle_pairs(self) -> Array:
        """The strategy's own. A box that was cut to the world's width is tested against all."""
        copies = self._copies
        found = self._to_rows(self._inner.circle_pairs(), copies)
        if copies.all_marks & WIDE:
            found = without_repeats(np.concatenate([found, *self._pairs_of_cut_boxes()]))
        return keep_circles(found, copies.given, copies.world.periods)

    def _pairs_of_cut_boxes(self) -> list[Array]:
        given, periods = self._copies.given, self._copies.world.periods
        low, high = np.hsplit(given.astype(np.float64) / 2, 2)
        is_cut = ((high - low >= 0.49 * periods) & (periods > 0)).any(axis=1)
        layers, pairs = self._frame.layers[: len(given)], []
        for row in np.flatnonzero(is_cut):
            others = np.flatnonzero(self._frame.collides[layers[row], layers])
            others = others[others != row]
            own = np.column_stack([np.minimum(others, row), np.maximum(others, row)])
            pairs.append(keep_circles(own, given, periods))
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
            # Two copies of one box took two of the k places, so ask for enough to make up for it.
            further_copies = len(self._copies.rows) - len(self._copies.given)
            enough = min(k << self.dims, k + further_copies)
            found, distances = self._inner.nearest(starts, enough, layers)
            rows = self.rows_of(found)
        return rows, distances

    def rows_of(self, found: Array) -> Array:
        """The frame's rows for some of the strategy's. A -1, which means no box, stays."""
        rows = self._copies.rows
        if found.size and not -1 <= found.min() <= found.max() < len(rows):
            worst = found.max() if found.max() >= len(rows) else found.min()
            raise BadAnswer(
                f"it returned the row {worst}, but there are only {len(rows):,} boxes. "
                "Return row numbers, or -1 for no box."
            )
        if not len(rows):
            return found
        return np.where(found < 0, np.int32(-1), rows.take(found))

    def near_circles(self, lines: Array, radii: Array, layers: Array | None) -> Array:
        if "within" in self._inner.derived:
            return super().near_circles(lines, radii, layers)
        copies = self._copies
        # The radii grow by more than the rounding of a folded point or box.
        furthest = np.abs(copies.world.box[np.tile(copies.world.periods > 0, 2)]).max()
        radii = np.minimum(radii, 1e308) * (1 + 1e-14)
        radii += 4 * float(np.finfo(copies.given.dtype).eps) * furthest
        images, owners = point_images(copies, fold_lines(lines, copies)[0], radii, with_itself=True)
        near = self._inner.within(images[:, : self.dims], radii[owners], layers_of(owners, layers))
        return without_repeats(np.column_stack([owners[near[:, 0]], copies.rows[near[:, 1]]]))

    def cells(self) -> Array | None:
        return self._inner.cells()

    def stuck(self) -> Array | None:
        return self._given_rows([self._inner.stuck()])

    def candidates(self, row: int) -> Array | None:
        met = self._given_rows([self._inner.candidates(copy) for copy in self._copies_of(row)])
        return None if met is None else met[met != row]

    def visited(self, row: int) -> Array | None:
        places = [self._inner.visited(copy) for copy in self._copies_of(row)]
        if any(boxes is None for boxes in places):
            return None
        return np.concatenate(
            [np.reshape(np.asarray(boxes), (-1, 2 * self.dims)) for boxes in places]
        )

    def _copies_of(self, row: int) -> list[int]:
        return np.flatnonzero(self._copies.rows == row).tolist()

    def _given_rows(self, lists: list[Array | None]) -> Array | None:
        """For pictures. A user's strategy may give any iterable, and rows that do not exist."""
        if any(copies is None for copies in lists):
            return None
        named = [copy for copies in lists if copies is not None for copy in copies]
        return np.unique(self._copies.rows[np.isin(np.arange(len(self._copies.rows)), named)])

    def counters(self) -> dict[str, float]:
        return self._inner.counters() | {"copies": len(self._frame) - len(self._copies.given)}

    def validate(self, frame: Frame) -> None:
        assert np.array_equal(self._copies.given, frame.boxes)
        assert len(np.unique(self._frame.ids)) == len(self._frame)
        self._inner.validate(self._frame)


@kernel
def _name_copies(
    ids: Array, layers: Array, rows: Array, marks: Array, new_ids: Array, new_layers: Array
) -> None:
    """Each copy gets an id of its own that lasts, so an index that persists can follow it.

    If the scene's ids leave no room for that, rows stand in for them.
    """
    ids_fit = True
    for id_ in ids:
        ids_fit &= -_LARGEST_ID <= id_ <= _LARGEST_ID
    for copy in range(len(rows)):
        row = unsigned32(rows[copy])
        own = ids[row] if ids_fit else np.int64(row)
        new_ids[copy] = own * _MOST_COPIES + (marks[copy] & SECOND_COPY)
        new_layers[copy] = layers[row]


@kernel
def _keep_first_meetings(
    found: Array, asking: tuple[Array, ...], held: tuple[Array, ...], periods: Array, same: bool
) -> int:
    """Turn pairs of copies into pairs of rows, move those that count to the front, and count them.

    `asking` and `held` each have the given boxes, and the row and the marks of each copy.
    """
    (asking_boxes, asking_rows, asking_marks), (boxes, rows, marks), kept = asking, held, 0
    for index in range(len(found)):
        a, b = unsigned32(found[index, 0]), unsigned32(found[index, 1])
        if (asking_marks[a] | marks[b]) & MOVED:
            if asking_marks[a] & marks[b] & SECOND_COPY:
                continue
            a, b = unsigned32(asking_rows[a]), unsigned32(rows[b])
            if (same and a == b) or not meet(asking_boxes, a, boxes, b, periods):
                continue
            if same and b < a:
                a, b = b, a
        found[kept, 0], found[kept, 1] = a, b
        kept += 1
    return kept
