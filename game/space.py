"""A game's own objects in named layers, and every question about them."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from ..core import InputError
from ..core.errors import quote, suggest
from ..core.frame import Array, as_boxes, unchecked_frame
from ..core.limits import MAX_LAYERS
from .contacts import Contacts, ContactStep

Pair = tuple[Any, Any]
Layers = str | Iterable[str] | None


class Hit(NamedTuple):
    thing: Any
    t: float  # from 0 at the ray's start to 1 at its end
    point: tuple[float, ...]


class Space:
    """Call `update()` once in each frame, after things have moved, and then ask.

    layers   names, each with the collection that holds its objects: a list, a set, a sprite group.
             Each update reads them afresh, so go on adding to and removing from them
    collide  the pairs of layers that collide. Default: all
    box      gives an object's corners or rect. Default: its `rect`, `bb` or `box`
    swept    a pair counts if it touches at any time since the last update
    """

    def __init__(
        self,
        layers: Mapping[str, Iterable[Any]] | Iterable[Any],
        collide: Iterable[Sequence[str]] | None = None,
        box: Callable[[Any], Any] | None = None,
        swept: bool = False,
        strategy: str = "auto",
    ) -> None:
        self.layers: dict[Any, Any] = (
            dict(layers) if isinstance(layers, Mapping) else {"default": layers}
        )
        for name, things in self.layers.items():
            if isinstance(things, Iterator) or not isinstance(things, Iterable):
                raise InputError(
                    f"the layer {quote(name)} is a {type(things).__name__}. "
                    "Give a list, a set or a group, which can be read in every frame."
                )
        self._numbers = {name: number for number, name in enumerate(self.layers)}
        if (count := len(self.layers)) > MAX_LAYERS // 2:
            raise InputError(
                f"{count} layers is past a space's limit of {MAX_LAYERS // 2}. Merge some."
            )
        # A question about layer k is asked from layer count + k, which collides with k alone.
        self._table = np.eye(2 * count, k=count, dtype=bool)
        self._table[:count, :count] = collide is None
        for pair in collide or ():
            if isinstance(pair, str) or len(pair) != 2:
                raise InputError(
                    f'collide holds {quote(pair)}. List pairs, as [("player", "enemies")].'
                )
            self._table[self._number(pair[0]), self._number(pair[1])] = True
        self._table |= self._table.T
        self._box, self._contacts = box, Contacts(strategy, swept)
        self._things: list[Any] = []
        self._known: dict[int, tuple[Any, int]] = {}  # by id: the object and its layer
        self._before: dict[int, tuple[Any, int]] = {}
        self._step: ContactStep | None = None

    def _number(self, name: str) -> int:
        if not isinstance(name, Hashable) or name not in self._numbers:
            raise InputError(
                f"there is no layer {quote(name)}. {suggest(name, map(str, self._numbers))}"
            )
        return self._numbers[name]

    def update(self) -> None:
        groups = [list(self.layers[name]) for name in self._numbers]
        things, counts = list(chain.from_iterable(groups)), list(map(len, groups))
        layers = chain.from_iterable(map(repeat, range(len(counts)), counts))
        known = dict(zip(map(id, things), zip(things, layers, strict=True), strict=True))
        if len(known) < len(things):
            raise InputError(
                "an object is in the space twice. Give each one layer, and one place in it."
            )
        boxes = as_boxes(
            list(map(self._box, things)) if self._box else things, "the objects' boxes"
        )
        ids = np.fromiter(known, np.int64, len(known))
        numbers = np.arange(len(counts), dtype=np.uint8).repeat(counts)
        frame = unchecked_frame(
            boxes.astype(np.float64, copy=False), ids, numbers, self._table, None
        )
        # The last frame's objects are held until now, so no new one can have the id of one of them.
        self._step, self._things = self._contacts.step(frame), things
        self._before, self._known = self._known, known

    def _latest(self) -> ContactStep:
        if self._step is None:
            raise RuntimeError("call update() before asking anything")
        return self._step

    def _select(
        self, ids: Array, known: dict, first: str | None, second: str | None
    ) -> list[tuple[Any, Any, int]]:
        """The pairs on these layers: their objects in the layers' order, and their places."""
        wanted = [None if name is None else self._number(name) for name in (first, second)]
        found = []
        for place, (a, b) in enumerate(ids.tolist()):
            lower, lower_layer = known[a]
            upper, upper_layer = known[b]
            if lower_layer > upper_layer:
                lower, lower_layer, upper, upper_layer = upper, upper_layer, lower, lower_layer
            if wanted[0] in (None, lower_layer) and wanted[1] in (None, upper_layer):
                found.append((lower, upper, place))
            elif wanted[0] in (None, upper_layer) and wanted[1] in (None, lower_layer):
                found.append((upper, lower, place))
        return found

    def pairs(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """All that overlap or touch; or those with one object on `first`, and one on `second`."""
        return [pair[:2] for pair in self._select(self._latest().pairs, self._known, first, second)]

    def began(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        return [pair[:2] for pair in self._select(self._latest().began, self._known, first, second)]

    def ended(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """Those that have parted, and those of which one has left the space."""
        return [
            pair[:2] for pair in self._select(self._latest().ended, self._before, first, second)
        ]

    def impacts(
        self, first: str | None = None, second: str | None = None
    ) -> list[tuple[Any, Any, float]]:
        """In a swept space: each pair and its first touch, from 0 to 1, the earliest first."""
        if (times := self._latest().times) is None:
            raise InputError("impacts() needs times. Make the space with swept=True.")
        found = self._select(self._latest().pairs, self._known, first, second)
        return sorted(
            ((a, b, times.item(place)) for a, b, place in found), key=lambda each: each[2]
        )

    def _ask(self, call: str, layers: Layers, *arguments: Any, **options: Any) -> Any:
        """One question for each layer that is named. None if the space is empty."""
        self._latest()
        several = isinstance(layers, Iterable) and not isinstance(layers, str)
        names: Any = () if layers is None else dict.fromkeys(layers) if several else [layers]
        asking = [len(self._numbers) + self._number(name) for name in names]
        if not self._things or not (asking or layers is None):
            return None
        rows = ([argument] * (len(asking) or 1) for argument in arguments)
        return getattr(self._contacts.index, call)(*rows, layers=asking or None, **options)

    def _found(self, hits: Array | None) -> list[Any]:
        return [] if hits is None else [self._things[row] for row in sorted(hits[:, 1].tolist())]

    def query(self, box: Any, layers: Layers = None) -> list[Any]:
        """The objects that overlap or touch a rect, or a box given by its corners."""
        return self._found(self._ask("query", layers, as_boxes([box], "box")[0].astype(np.float64)))

    def within(self, point: Sequence[float], radius: float, layers: Layers = None) -> list[Any]:
        return self._found(self._ask("within", layers, tuple(point), radius=radius))

    def nearest(self, point: Sequence[float], k: int = 1, layers: Layers = None) -> list[Any]:
        """Up to k objects, the nearest first. Distance is to the closest point of a box."""
        rows, distances = self._ask("nearest", layers, tuple(point), k=k) or np.empty((2, 0), int)
        return [
            self._things[row] for row in rows.ravel()[distances.ravel().argsort()[:k]] if row >= 0
        ]

    def raycast(
        self, start: Sequence[float], end: Sequence[float], layers: Layers = None
    ) -> Hit | None:
        """The first object on a segment. One that holds `start` is hit at once."""
        rows, times = self._ask("raycast", layers, tuple(start), tuple(end)) or ([-1], [np.inf])
        if (row := rows[first := int(np.argmin(times))]) < 0:
            return None
        t = float(times[first])
        return Hit(
            self._things[row], t, tuple(a + t * (b - a) for a, b in zip(start, end, strict=True))
        )
