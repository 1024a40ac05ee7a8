"""One index for each layer.

The idea: as in `layer_lists.py`, but with any strategy in place of a list. Within a layer, the
inner strategy finds the pairs. Between two layers, the boxes of the smaller are looked up in the
inner strategy of the larger.

The cost: that of the inner strategy, for each layer that is searched.

What defeats it: whatever defeats the strategy inside.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..core import Frame, Parameter, Strategy
from ..core.frame import Array, layers_matter, unchecked_frame
from ..core.notices import Notice
from ..core.questions import not_updated
from ..core.strategy import Make
from .kernel.closest import Closest
from .kernel.compiled import Compiled
from .kernel.derived_queries import DerivedQueries
from .kernel.jit import kernel
from .kernel.joining import JoinedPairs, to_frame_rows
from .native import Native

_ONE_LAYER = np.ones((1, 1), bool)
_ONLY_BETWEEN_LAYERS = np.array([[False, True], [True, False]])
_Key = int | tuple[int, int]  # one layer, or two that share an index
_WORK_COUNTERS = ("tests", "insertions", "visits")
_SUMMED_COUNTERS = (
    *_WORK_COUNTERS,
    "retrieved",
    "nodes",
    "in_parents",
    "pieces",
    "reinsertions",
    "occupied_cells",
)


@kernel
def sort_by_layer(layers: Array, start: Array, rows: Array) -> None:
    """A counting sort: layer k gets rows[start[k]:start[k + 1]], in ascending order."""
    for layer in layers:
        start[layer] += 1
    for layer in range(1, len(start)):
        start[layer] += start[layer - 1]
    for row in range(len(layers) - 1, -1, -1):
        start[layers[row]] -= 1
        rows[start[layers[row]]] = row


class Layers(DerivedQueries):
    """One list per layer; layers that do not collide are never visited."""

    parameters = (Parameter("inner", Strategy, "brute", "the strategy inside each layer"),)

    def __init__(self, inner: Make) -> None:
        self._make = inner
        first = inner()
        self._inner: dict[_Key, Strategy] = {0: first}
        self.capabilities = replace(first.capabilities, wrap=False, circles=False)
        self.threads, self.warm_up_seconds = first.threads, first.warm_up_seconds
        self._lists: dict[_Key, tuple[Array, Frame]] = {}  # each layer's rows, and their boxes
        self._built: set[_Key] = set()
        # the pairs of layers that collide, each with the smaller layer first
        self._meetings: list[tuple[int, int]] = []
        self._collides = _ONE_LAYER
        self.derived, self._known = first.derived, 0

    def update(self, frame: Frame) -> None:
        layer_count = self._known = len(frame.collides)
        start, rows = np.zeros(layer_count + 1, np.int64), np.empty(len(frame), np.int32)
        sort_by_layer(frame.layers, start, rows)
        boxes, ids = frame.boxes.take(rows, axis=0), frame.ids.take(rows)
        zeros = np.zeros(len(frame), np.uint8)
        world = None if frame.world is None else frame.world.copy()
        self._collides = frame.collides.copy()
        self.reset_derived(frame.dims, layer_count if layers_matter(frame) else 0)
        self._lists, self._built = {}, set()
        offsets = start.tolist()
        for layer in range(layer_count):
            if offsets[layer] < offsets[layer + 1]:
                part = slice(offsets[layer], offsets[layer + 1])
                layer_frame = unchecked_frame(
                    boxes[part], ids[part], zeros[part], _ONE_LAYER, world
                )
                self._lists[layer] = rows[part], layer_frame
        sizes = {layer: offsets[layer + 1] - offsets[layer] for layer in range(layer_count)}
        by_size = sorted(filter(sizes.get, sizes), key=sizes.__getitem__)
        self._meetings = [
            (a, b) for k, a in enumerate(by_size) for b in by_size[k:] if self._collides[a, b]
        ]
        for a, b in self._meetings:
            if a == b or self.capabilities.query:
                self._index(b)
            else:  # Without query(), the inner strategy indexes the two layers together.
                self._lists[a, b] = _merge_layers(self._lists[a], self._lists[b])
                self._index((a, b))

    def _index(self, layer: _Key) -> Strategy:
        """The inner strategy of a layer. It is updated lazily, on its first use in a frame."""
        if layer not in self._built:
            if layer not in self._inner:
                self._inner[layer] = self._make()
            self._inner[layer].update(self._lists[layer][1])
            self._built.add(layer)
        return self._inner[layer]

    def pairs(self) -> Array:
        if not self._known:
            raise not_updated()
        answer = JoinedPairs()
        for a, b in self._meetings:
            if (a, b) in self._lists:  # The two layers share one index.
                query_key = index_key = (a, b)
            else:
                query_key, index_key = a, b
            (rows, smaller), inner = self._lists[query_key], self._inner[index_key]
            found = inner.pairs() if query_key == index_key else inner.query(smaller.boxes)
            to_frame_rows(found, rows, self._lists[index_key][0], True)
            answer.add(found)
        return answer.joined()

    def _searches(
        self, count: int, layers: Array | None
    ) -> Iterator[tuple[Strategy, Array, Array]]:
        """For each layer to search: its index, its rows, and the questions that include it."""
        all_questions = np.arange(count, dtype=np.int32)
        for layer, (rows, _) in list(self._lists.items()):
            if isinstance(layer, int):
                unfiltered = layers is None or self._collides.all()
                questions = (
                    all_questions if unfiltered else all_questions[self._collides[layers, layer]]
                )
                if len(questions):
                    yield self._index(layer), rows, questions

    def _search_layers(
        self, count: int, layers: Array | None, search: Callable[[Strategy, Array], Array]
    ) -> Array:
        answer = JoinedPairs()
        for inner, rows, questions in self._searches(count, layers):
            to_frame_rows(found := search(inner, questions), questions, rows, False)
            answer.add(found)
        return answer.joined()

    def boxes_by_row(self) -> Array:
        lists = [entry for layer, entry in self._lists.items() if isinstance(layer, int)]
        boxes = np.empty((sum(len(rows) for rows, _ in lists), 2 * self.dims))
        for rows, part in lists:
            boxes[rows] = part.boxes
        return boxes

    def hits(self, probes: Array, layers: Array | None) -> Array:
        return self._search_layers(
            len(probes), layers, lambda inner, questions: inner.query(probes[questions])
        )

    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        return self._search_layers(
            len(points),
            layers,
            lambda inner, questions: inner.within(points[questions], radii[questions]),
        )

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        k = closest.keys.shape[1]
        for inner, rows, questions in self._searches(len(closest.lines), layers):
            starts, ends = np.hsplit(closest.lines[questions], 2)
            found, keys = (
                inner.raycast(starts, ends) if closest.is_ray else inner.nearest(starts, k)
            )
            found = np.column_stack([closest.rows[questions], np.where(found < 0, -1, rows[found])])
            keys = np.column_stack([closest.keys[questions], keys])
            best = np.arange(len(questions))[:, None], np.argsort(keys, axis=1)[:, :k]
            closest.rows[questions], closest.keys[questions] = found[best], keys[best]

    def counters(self) -> dict[str, float]:
        inner = [self._inner[layer].counters() for layer in self._built]
        totals: dict[str, float] = {} if inner else dict.fromkeys(_WORK_COUNTERS, 0)
        for name in _SUMMED_COUNTERS:
            if inner and all(name in counters for counters in inner):
                totals[name] = sum(counters[name] for counters in inner)
        if "visits" in totals:  # Each object is visited once, to find its list.
            totals["visits"] += sum(len(rows) for rows, _ in self._lists.values())
        return totals | {"layer_pairs": len(self._meetings)}

    def cells(self) -> Array | None:
        parts = [cells for key in self._built if (cells := self._inner[key].cells()) is not None]
        return np.concatenate(parts) if parts else None

    def candidates(self, row: int) -> Array | None:
        tested = [np.empty(0, np.int32)]
        for a, b in self._meetings:
            query_rows, smaller = self._lists[a]
            index_rows, inner = self._lists[b][0], self._inner.get(b)
            if not isinstance(inner, Compiled | Native):
                return None
            for local_row in np.flatnonzero(query_rows == row).tolist():
                if a == b:
                    tested.append(index_rows[inner.candidates(local_row)])
                else:
                    tested.append(index_rows[inner.rows_tested_by(smaller.boxes[local_row])])
            if a != b:
                for local_row in np.flatnonzero(index_rows == row).tolist():
                    tested.append(query_rows[inner.probes_that_test(local_row, smaller.boxes)])
        return np.unique(np.concatenate(tested))

    @property
    def untimed_ns(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return sum([inner.untimed_ns for inner in self._inner.values()])

    def sample_fields(self) -> dict[str, Any]:
        return self._inner[next(iter(self._built), 0)].sample_fields()

    def notices(self) -> list[Notice]:
        return self._inner[next(iter(self._built), 0)].notices()

    def validate(self, frame: Frame) -> None:
        for key in self._built:
            rows, part = self._lists[key]
            assert np.array_equal(part.boxes, frame.boxes[rows])
            assert np.isin(frame.layers[rows], key).all()
            self._inner[key].validate(part)

    def close(self) -> None:
        for inner in self._inner.values():
            inner.close()


def _merge_layers(first: tuple[Array, Frame], second: tuple[Array, Frame]) -> tuple[Array, Frame]:
    a, b = first[1], second[1]
    boxes, ids = np.concatenate([a.boxes, b.boxes]), np.concatenate([a.ids, b.ids])
    layers = np.repeat(np.array([0, 1], np.uint8), [len(a), len(b)])
    return np.concatenate([first[0], second[0]]), unchecked_frame(
        boxes, ids, layers, _ONLY_BETWEEN_LAYERS, a.world
    )
