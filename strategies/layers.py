"""One index for each layer.

The idea: that of `layer_lists.py`, with any strategy in place of a list. Within a layer the inner
strategy finds the pairs. Between two, the boxes of the smaller are looked up in the inner strategy
of the larger.

The cost: that of the inner strategy, for each layer that is asked.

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
from .kernel.answers import JoinedPairs, to_frame_rows
from .kernel.closest import Closest
from .kernel.compiled import Compiled
from .kernel.derived_queries import DerivedQueries
from .kernel.jit import kernel
from .native import Native

_ONE_LAYER = np.ones((1, 1), bool)
_ACROSS = np.array([[False, True], [True, False]])
_Key = int | tuple[int, int]  # a layer, or two together
_WORK = ("tests", "insertions", "visits")
_SUMMED = (*_WORK, "nodes", "in_parents", "pieces", "reinsertions", "occupied_cells")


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
        self._meetings: list[tuple[int, int]] = []  # the smaller layer, then the larger
        self._collides = _ONE_LAYER
        self.derived, self._known = first.derived, 0

    def update(self, frame: Frame) -> None:
        known = self._known = len(frame.collides)
        start, rows = np.zeros(known + 1, np.int64), np.empty(len(frame), np.int32)
        sort_by_layer(frame.layers, start, rows)
        boxes, ids = frame.boxes.take(rows, axis=0), frame.ids.take(rows)
        zeros = np.zeros(len(frame), np.uint8)
        world = None if frame.world is None else frame.world.copy()
        self._collides = frame.collides.copy()
        self.forget_boxes(frame.dims, known if layers_matter(frame) else 0)
        self._lists, self._built = {}, set()
        edges = start.tolist()
        for layer in range(known):
            if edges[layer] < edges[layer + 1]:
                part = slice(edges[layer], edges[layer + 1])
                alone = unchecked_frame(boxes[part], ids[part], zeros[part], _ONE_LAYER, world)
                self._lists[layer] = rows[part], alone
        held = {layer: edges[layer + 1] - edges[layer] for layer in range(known)}
        by_size = sorted(filter(held.get, held), key=held.__getitem__)
        self._meetings = [
            (a, b) for k, a in enumerate(by_size) for b in by_size[k:] if self._collides[a, b]
        ]
        for a, b in self._meetings:
            if a == b or self.capabilities.query:
                self._index(b)
            else:  # without query(), the inner strategy gets the two lists as one
                self._lists[a, b] = _together(self._lists[a], self._lists[b])
                self._index((a, b))

    def _index(self, layer: _Key) -> Strategy:
        """The inner strategy of a layer, brought up to date only if something asks for it."""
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
            asker, asked = ((a, b),) * 2 if (a, b) in self._lists else (a, b)
            (rows, smaller), inner = self._lists[asker], self._inner[asked]
            found = inner.pairs() if asker == asked else inner.query(smaller.boxes)
            to_frame_rows(found, rows, self._lists[asked][0], True)
            answer.add(found)
        return answer.whole()

    def _askers(self, count: int, layers: Array | None) -> Iterator[tuple[Strategy, Array, Array]]:
        """For each layer that is asked: its index, its rows, and the questions that ask it."""
        everyone = np.arange(count, dtype=np.int32)
        for layer, (rows, _) in list(self._lists.items()):
            if isinstance(layer, int):
                unfiltered = layers is None or self._collides.all()
                askers = everyone if unfiltered else everyone[self._collides[layers, layer]]
                if len(askers):
                    yield self._index(layer), rows, askers

    def _joined(
        self, count: int, layers: Array | None, ask: Callable[[Strategy, Array], Array]
    ) -> Array:
        answer = JoinedPairs()
        for inner, rows, askers in self._askers(count, layers):
            to_frame_rows(found := ask(inner, askers), askers, rows, False)
            answer.add(found)
        return answer.whole()

    def boxes_by_row(self) -> Array:
        lists = [own for layer, own in self._lists.items() if isinstance(layer, int)]
        boxes = np.empty((sum(len(rows) for rows, _ in lists), 2 * self.dims))
        for rows, part in lists:
            boxes[rows] = part.boxes
        return boxes

    def hits(self, probes: Array, layers: Array | None) -> Array:
        return self._joined(len(probes), layers, lambda inner, askers: inner.query(probes[askers]))

    def radius_hits(self, points: Array, radii: Array, layers: Array | None) -> Array:
        return self._joined(
            len(points), layers, lambda inner, own: inner.within(points[own], radii[own])
        )

    def find_closest(self, closest: Closest, layers: Array | None) -> None:
        k = closest.keys.shape[1]
        for inner, rows, askers in self._askers(len(closest.lines), layers):
            starts, ends = np.hsplit(closest.lines[askers], 2)
            found, keys = (
                inner.raycast(starts, ends) if closest.is_ray else inner.nearest(starts, k)
            )
            found = np.column_stack([closest.rows[askers], np.where(found < 0, -1, rows[found])])
            keys = np.column_stack([closest.keys[askers], keys])
            best = np.arange(len(askers))[:, None], np.argsort(keys, axis=1)[:, :k]
            closest.rows[askers], closest.keys[askers] = found[best], keys[best]

    def counters(self) -> dict[str, float]:
        inner = [self._inner[layer].counters() for layer in self._built]
        totals: dict[str, float] = {} if inner else dict.fromkeys(_WORK, 0)
        for name in _SUMMED:
            if inner and all(name in counters for counters in inner):
                totals[name] = sum(counters[name] for counters in inner)
        if "visits" in totals:  # It looks at each object once, to find its list.
            totals["visits"] += sum(len(rows) for rows, _ in self._lists.values())
        return totals | {"layer_pairs": len(self._meetings)}

    def cells(self) -> Array | None:
        known = [cells for key in self._built if (cells := self._inner[key].cells()) is not None]
        return np.concatenate(known) if known else None

    def candidates(self, row: int) -> Array | None:
        met = [np.empty(0, np.int32)]
        for a, b in self._meetings:
            (asking, smaller), asked, inner = self._lists[a], self._lists[b][0], self._inner.get(b)
            if not isinstance(inner, Compiled | Native):
                return None
            for own in np.flatnonzero(asking == row).tolist():
                met.append(
                    asked[inner.candidates(own) if a == b else inner.asked_by(smaller.boxes[own])]
                )
            if a != b:
                for own in np.flatnonzero(asked == row).tolist():
                    met.append(asking[inner.askers_of(own, smaller.boxes)])
        return np.unique(np.concatenate(met))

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


def _together(first: tuple[Array, Frame], second: tuple[Array, Frame]) -> tuple[Array, Frame]:
    a, b = first[1], second[1]
    boxes, ids = np.concatenate([a.boxes, b.boxes]), np.concatenate([a.ids, b.ids])
    layers = np.repeat(np.array([0, 1], np.uint8), [len(a), len(b)])
    return np.concatenate([first[0], second[0]]), unchecked_frame(
        boxes, ids, layers, _ACROSS, a.world
    )
