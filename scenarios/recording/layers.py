"""The layers of a recording in progress: names, numbers, and Pymunk's filters and bodies."""

import itertools
import warnings
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np

from ...core import InputError
from ...core.frame import Array
from ...core.limits import MAX_LAYERS
from ...core.text import normalised_name

_Filter = tuple[int, int, int]  # Pymunk's group, categories and mask
_COLLIDES_WITH_ALL: _Filter = (0, -1, -1)
_SPARE_LAYERS = 16  # Per-body layers leave this many free for names and filters.


class RecordedLayers:
    def __init__(self, collide: Iterable[Sequence[str | int]] | None) -> None:
        self._collide = None if collide is None else list(map(_two_layers, collide))
        self._names: dict[int, str] = {}
        self._filters: dict[_Filter, int] = {}
        # This maps each per-body layer to the layer that it stands for, and to the body's id.
        self._body_layers: dict[int, tuple[int, int]] = {}
        self._table: Array | None = None

    def unused_names(self) -> list[str]:
        """Return the layers that `collide` names but that no object was on."""
        named = {name for pair in self._collide or () for name in pair}
        return sorted(str(name) for name in named if self._find(name) is None)

    def layers_for_body(self, body: int, names: list[str]) -> list[str] | None:
        """Return layers that keep the shapes of one body from pairing with each other.

        The result is None if too few layers are free.
        """
        bases = list(map(self.number, names))
        if not np.triu(self.collides()[np.ix_(bases, bases)], 1).any():
            return names
        body_layer_names = {base: f"{self._names[base]} (body {body})" for base in bases}
        new = [base for base, name in body_layer_names.items() if self._find(name) is None]
        if new and len(self._names) + len(new) > MAX_LAYERS - _SPARE_LAYERS:
            return None
        self._body_layers |= {self.number(body_layer_names[base]): (base, body) for base in new}
        return [body_layer_names[base] for base in bases]

    def layer_for_filter(self, shape_filter: Any) -> str:
        key = shape_filter.group, shape_filter.categories, shape_filter.mask
        if key not in self._filters:
            if len(self._names) < MAX_LAYERS:
                name = f"categories={key[1]:#x} mask={key[2]:#x}"
                if key[0]:
                    name += f" group={key[0]}"
                self._filters[key], self._table = self.number(name), None
            else:
                key = self._overflow_filter()
        return self._names[self._filters[key]]

    def _overflow_filter(self) -> _Filter:
        if _COLLIDES_WITH_ALL not in self._filters:
            warnings.warn(
                f"the space's collision filters need more than {MAX_LAYERS} layers. The rest share "
                "the last, which collides with all, so the recording has some pairs too many.",
                stacklevel=5,
            )
            self._filters[_COLLIDES_WITH_ALL], self._table = MAX_LAYERS - 1, None
        return _COLLIDES_WITH_ALL

    def _find(self, layer: str | int) -> int | None:
        if not isinstance(layer, str):
            return layer if layer in self._names else None
        return next(
            (
                k
                for k, name in self._names.items()
                if normalised_name(name) == normalised_name(layer)
            ),
            None,
        )

    def number(self, name: str) -> int:
        if (known := self._find(name)) is not None:
            return known
        free = [number for number in range(MAX_LAYERS) if number not in self._names]
        if not free:
            raise InputError(f"the layer {name!r} is one more than the limit of {MAX_LAYERS}.")
        self._names[free[0]], self._table = name, None
        return free[0]

    def numbers(self, layers: Any, n: int) -> Array:
        values = np.asarray("default" if layers is None else layers)
        if values.dtype.kind in "iu" and values.size and 0 <= values.min() <= values.max() < 64:
            for number in np.flatnonzero(np.bincount(values.ravel().astype(np.intp))).tolist():
                if number not in self._names:
                    self._names[number], self._table = str(number), None
        elif values.dtype.kind in "UO" and n:
            names, codes = np.unique(values.astype(str), return_inverse=True)
            numbers = np.array([self.number(name) for name in names.tolist()])
            values = np.asarray(numbers[codes.reshape(values.shape)])
        return np.broadcast_to(values if n else 0, n) if values.ndim == 0 else values

    def names(self) -> list[str]:
        max_layer = max(self._names, default=0)
        return [self._names.get(number, str(number)) for number in range(max_layer + 1)]

    def collides(self) -> Array:
        if self._table is None:
            table = np.full((len(self.names()),) * 2, self._collide is None)
            for a, b in (map(self._find, pair) for pair in self._collide or ()):
                if a is not None and b is not None:
                    table[a, b] = table[b, a] = True
            filters = {number: key for key, number in self._filters.items()}
            for (a, one), (b, other) in itertools.product(filters.items(), repeat=2):
                same_group = one[0] and one[0] == other[0]
                table[a, b] = bool(not same_group and one[1] & other[2] and other[1] & one[2])
            for number, (base, _) in self._body_layers.items():
                table[number], table[:, number] = table[base], table[:, base]
            for (a, one), (b, other) in itertools.product(self._body_layers.items(), repeat=2):
                table[a, b] = table[one[0], other[0]] and one[1] != other[1]
            self._table = table
        return self._table


def _two_layers(pair: Sequence[str | int]) -> tuple[str | int, str | int]:
    if isinstance(pair, str) or not isinstance(pair, Sized) or len(pair) != 2:
        raise InputError(f'collide= holds {pair!r}. List pairs, as [("player", "enemies")].')
    return pair[0], pair[1]
