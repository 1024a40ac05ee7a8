"""Recording a game's boxes from inside its loop. This imports nothing heavier than NumPy."""

import itertools
import warnings
from collections.abc import Iterable, Mapping, Sequence, Sized
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..core import Frame, InputError
from ..core.branchless import only_if
from ..core.frame import Array, as_boxes
from ..core.limits import MAX_LAYERS
from ..core.questions import as_points
from ..core.text import folded
from . import journal
from .recording import write_recording

_Filter = tuple[int, int, int]  # Pymunk's group, categories and mask
_ANYTHING: _Filter = (0, -1, -1)


class Recorder:
    """Appends frames to `level.npz.part`, which becomes `level.npz` on close.

        with Recorder("level.npz") as rec:
            while playing:
                rec.add(boxes, ids=ids, layers=layers)

    `collide` lists the pairs of layers that collide; by default all do. `world` is the level's box.
    An earlier file of the same name is kept, as level-1.npz.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        collide: Iterable[Sequence[str | int]] | None = None,
        world: ArrayLike | None = None,
    ) -> None:
        self.path = Path(path).absolute()
        if self.path.suffix.lower() != ".npz":
            raise InputError(f"{path}: a recording's name ends in .npz. Add that.")
        self.frames = 0
        self._collide = None if collide is None else list(map(_two_layers, collide))
        self._world, self._dims = world, 0
        self._y_down: bool | None = None
        self._names: dict[int, str] = {}
        self._filters: dict[_Filter, int] = {}
        self._ids: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._next_id = itertools.count()
        self._written: dict[str, Any] = {}
        self._table: Array | None = None
        self._part = self.path.with_name(f"{self.path.name}.part")
        self._keep_earlier(self._part, ".part")
        self._file = self._part.open("xb")
        self._file.write(journal.FIRST_LINE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add(
        self,
        boxes: Any,
        ids: ArrayLike | None = None,
        layers: Any = None,
        *,
        probes: Any = None,
        rays: ArrayLike | None = None,
        points: ArrayLike | None = None,
    ) -> None:
        """Record one frame.

        boxes   an (n, 4) or (n, 6) array of corners; pygame rects, sprites or groups; a Pymunk
                space; or a dict from layer names to any of those
        ids     integers. Sprites and shapes get their own; anything else its row
        layers  a name or a number below 64, for all boxes or for each. A space's come from its
                collision filters

        The rest are what the game asked in this frame, for cbench to ask again:

        probes  boxes, in any form that `boxes` may have
        rays    a start and an end for each, as (r, 2, d) or (r, 2 * d)
        points  (p, d), for nearest() and within()
        """
        if self._file.closed:
            raise InputError(f"{self.path.name} is closed. Add frames inside the `with` block.")
        if not isinstance(boxes, np.ndarray):
            boxes, own_ids, own_layers = self._unpack(boxes, layers is None)
            ids, layers = own_ids if ids is None else ids, own_layers if layers is None else layers
        numbers = self._layer_numbers(layers, len(boxes))
        world = self._world if len(boxes) else None
        frame = Frame(boxes, ids, numbers, self._collides(), world)
        if len(frame) and self._dims not in (0, frame.dims):
            raise InputError(f"this frame is {frame.dims}D, and those before are {self._dims}D.")
        self._dims = frame.dims if len(frame) else self._dims
        state: dict[str, Any] = {"layer_names": self._layer_names(), "collides": self._table}
        state["world"] = self._written.get("world") if frame.world is None else frame.world.tolist()
        state["y_down"] = self._y_down
        news = {key: v for key, v in state.items() if _differs(v, self._written.get(key))}
        news |= self._questions(probes, rays, points)
        self._written = state
        if "collides" in news:
            news["collides"] = frame.collides.tolist()
        self._file.write(journal.encode(frame, news))
        self._file.flush()
        self.frames += 1

    def _questions(
        self, probes: Any, rays: ArrayLike | None, points: ArrayLike | None
    ) -> dict[str, list]:
        dims, asked = self._dims or 2, {}
        if probes is not None:
            asked["probes"] = as_boxes(self._unpack(probes, False)[0], "probes", dims)
        if rays is not None:
            flat = np.asarray(rays, object)
            asked["rays"] = as_points(
                flat.reshape(len(flat), -1) if flat.size else [], "rays", 2 * dims
            )
        if points is not None:
            asked["points"] = as_points(points, "points", dims)
        return {kind: rows.tolist() for kind, rows in asked.items() if len(rows)}

    def close(self) -> None:
        if self._file.closed:
            return
        self._file.close()
        if self.frames:
            scene = journal.read_journal(self._part)
            self._keep_earlier(self.path, "")
            write_recording(scene, self.path)
        self._part.unlink()
        unseen = {
            str(name) for pair in self._collide or () for name in pair if self._find(name) is None
        }
        if unseen and self.frames:
            warnings.warn(
                f"collide= names {', '.join(sorted(unseen))}, but the layers that were recorded "
                f"are {', '.join(self._names.values())}. Mend it, or give cbench --collide.",
                stacklevel=2,
            )

    def _keep_earlier(self, path: Path, ending: str) -> None:
        if path.exists():
            names = (f"{self.path.stem}-{k}.npz{ending}" for k in itertools.count(1))
            path.rename(next(new for new in map(path.with_name, names) if not new.exists()))

    def _unpack(self, things: Any, use_filters: bool) -> tuple[Any, list[int] | None, Any]:
        """Boxes, ids if every object has an identity, and layers if they have any."""
        if hasattr(things, "__array__"):
            return np.asarray(things), None, None
        if pull := getattr(things, "gravity", (0, 0))[1]:  # a Pymunk space
            self._y_down = pull > 0
        named = things.items() if isinstance(things, Mapping) else [(None, things)]
        found = [(name, item) for name, group in named for item in _members(group)]
        homes: dict[int, Any] = {}
        boxes, layers, ids = [], [], []
        for name, item in found:
            shape = getattr(item, "rect", item)
            if hasattr(item, "bb"):
                boxes.append(tuple(item.bb))
                name = self._filter_layer(item.filter) if name is None and use_filters else name
            elif hasattr(shape, "right"):
                xs, ys = sorted((shape.left, shape.right)), sorted((shape.top, shape.bottom))
                boxes.append((xs[0], ys[0], xs[1], ys[1]))
                self._y_down = shape.top <= shape.bottom
            else:
                boxes.append(item)
            layers.append("default" if name is None else name)
            if shape is not item or hasattr(item, "bb"):
                ids.append(self._identity(item))
                if (home := homes.setdefault(ids[-1], name)) != name:
                    raise InputError(f"one object is under both {home!r} and {name!r}. Pick one.")
            else:
                ids.append(-len(boxes))  # among sprites, a bare box is known by its row
        known = any(name >= 0 for name in ids)
        return boxes, ids if known else None, layers if set(layers) != {"default"} else None

    def _identity(self, item: Any) -> int:
        try:
            if item not in self._ids:
                self._ids[item] = next(self._next_id)
            return self._ids[item]
        except TypeError:  # it cannot be hashed or weakly referred to, as a dataclass cannot
            return id(item)

    def _filter_layer(self, given: Any) -> str:
        key = given.group, given.categories, given.mask
        if key not in self._filters:
            if len(self._names) < MAX_LAYERS:
                name = f"categories={key[1]:#x} mask={key[2]:#x}" + only_if(
                    key[0], f" group={key[0]}"
                )
                self._filters[key], self._table = self._number(name), None
            else:
                key = self._overflow()
        return self._names[self._filters[key]]

    def _overflow(self) -> _Filter:
        if _ANYTHING not in self._filters:
            warnings.warn(
                f"the space's collision filters need more than {MAX_LAYERS} layers. The rest share "
                "the last, which collides with all, so the recording has some pairs too many.",
                stacklevel=5,
            )
            self._filters[_ANYTHING], self._table = MAX_LAYERS - 1, None
        return _ANYTHING

    def _find(self, layer: str | int) -> int | None:
        if not isinstance(layer, str):
            return layer if layer in self._names else None
        return next((k for k, name in self._names.items() if folded(name) == folded(layer)), None)

    def _number(self, name: str) -> int:
        if (known := self._find(name)) is not None:
            return known
        free = [number for number in range(MAX_LAYERS) if number not in self._names]
        if not free:
            raise InputError(f"the layer {name!r} is one more than the limit of {MAX_LAYERS}.")
        self._names[free[0]], self._table = name, None
        return free[0]

    def _layer_numbers(self, layers: Any, n: int) -> Array:
        values = np.asarray("default" if layers is None else layers)
        if values.dtype.kind in "iu" and values.size and 0 <= values.min() <= values.max() < 64:
            for number in np.flatnonzero(np.bincount(values.ravel().astype(np.intp))).tolist():
                if number not in self._names:
                    self._names[number], self._table = str(number), None
        elif values.dtype.kind in "UO" and n:
            names, codes = np.unique(values.astype(str), return_inverse=True)
            numbers = np.array([self._number(name) for name in names.tolist()])
            values = np.asarray(numbers[codes.reshape(values.shape)])
        return np.broadcast_to(values if n else 0, n) if values.ndim == 0 else values

    def _layer_names(self) -> list[str]:
        top = max(self._names, default=0)
        return [self._names.get(number, str(number)) for number in range(top + 1)]

    def _collides(self) -> Array:
        if self._table is None:
            table = np.full((len(self._layer_names()),) * 2, self._collide is None)
            for a, b in (map(self._find, pair) for pair in self._collide or ()):
                if a is not None and b is not None:
                    table[a, b] = table[b, a] = True
            filters = {number: key for key, number in self._filters.items()}
            for (a, one), (b, other) in itertools.product(filters.items(), repeat=2):
                apart = one[0] and one[0] == other[0]
                table[a, b] = bool(not apart and one[1] & other[2] and other[1] & one[2])
            self._table = table
        return self._table


def _differs(new: Any, old: Any) -> bool:
    return new is not old and (isinstance(new, np.ndarray) or new != old)


def _two_layers(pair: Sequence[str | int]) -> tuple[str | int, str | int]:
    if isinstance(pair, str) or not isinstance(pair, Sized) or len(pair) != 2:
        raise InputError(f'collide= holds {pair!r}. List pairs, as [("player", "enemies")].')
    return pair[0], pair[1]


def _members(thing: Any) -> list[Any]:
    """The shapes of a space, or the sprites of groups, each once; or else the items of a list."""
    if hasattr(thing, "shapes"):
        return list(thing.shapes)
    if hasattr(thing, "rect") or hasattr(thing, "right"):
        return [thing]
    items = list(thing)
    if items and isinstance(items[0], Real):  # one box
        return [items]
    if any(hasattr(item, "sprites") for item in items):
        parts = (part for item in items for part in (item if hasattr(item, "sprites") else [item]))
        return list({id(part): part for part in parts}.values())
    return items
