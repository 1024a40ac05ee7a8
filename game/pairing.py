"""The pairs among a space's layers, in an order that depends only on the order of their objects.

An object's *key* is `layer_number << KEY_ROW_BITS | row`, and pairs are sorted by their two keys.
Addresses serve only to follow an object from one frame to the next, and are never pickled.

The strategy finds the pairs of boxes. A pair with a circle is then tested by its true shapes.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..core import InputError, LimitError, Strategy
from ..core.frame import Array, unchecked_frame
from ..core.matching import previous_values
from ..strategies import create
from ..strategies.derived.wrapping import with_wrapping
from ..strategies.native import with_swept_pairs
from .native import (
    KEY_ROW_BITS,
    Layer,
    StaticOverlaps,
    addresses,
    pair_keys,
    swept_times,
    things_in_pairs,
    touching_keys,
)
from .pickles import PICKLE_VERSION, migrated_finder
from .world import World

Pair = tuple[Any, Any]
_SHAPE_WIDTH = 7
# If paths cover a static layer more times than this, taking all of it is cheaper than searching.
_MAX_COVERAGE = 4


def duplicate_object_error() -> InputError:
    return InputError("an object is in the space twice. Give each one layer, and one place in it.")


def check_distinct(ids: Array) -> None:
    ordered = np.sort(ids)
    if (ordered[1:] == ordered[:-1]).any():
        raise duplicate_object_error()


class Pairs:
    """The pairs of one frame."""

    def __init__(
        self, things: list[Pair], keys: Array, times: Array | None, renewed: Sequence[Any] = ()
    ) -> None:
        """`renewed` lists the objects removed since the frame before. They count as new."""
        self.things, self._keys, self.times, self.renewed = things, keys, times, renewed

    def __reduce__(self) -> Any:
        """Leave out the cached identities, because a copy of an object has another address."""
        return Pairs, (self.things, self._keys, self.times, self.renewed)

    @cached_property
    def _identities(self) -> list[tuple[int, int]]:
        return [(id(a), id(b)) if id(a) < id(b) else (id(b), id(a)) for a, b in self.things]

    def indices_not_in(self, other: "Pairs", renewed: Sequence[Any]) -> list[int]:
        other_pairs = set(other._identities)
        if new := set(map(id, renewed)):
            other_pairs = {pair for pair in other_pairs if new.isdisjoint(pair)}
        return [index for index, ids in enumerate(self._identities) if ids not in other_pairs]

    def select(
        self, indices: range | list[int], first: int | None, second: int | None
    ) -> dict[int, Pair]:
        """The pairs between two layers, by index, with each pair's objects in that order."""
        found, keys = {}, self._keys.tolist()
        for index in indices:
            lower = keys[index] >> 32 + KEY_ROW_BITS
            upper = (keys[index] & 0xFFFFFFFF) >> KEY_ROW_BITS
            if first in (None, lower) and second in (None, upper):
                found[index] = self.things[index]
            elif first in (None, upper) and second in (None, lower):
                found[index] = self.things[index][::-1]
        return found


class Movers(NamedTuple):
    """All the objects of the layers that are not static."""

    things: list[Any]
    boxes: Array
    layers: Array
    keys: Array
    counts: list[int]  # This has the number of objects in each moving layer.
    shapes: Array | None = None  # A swept space keeps these while it has circles.


class Start(NamedTuple):
    """Where an object's path begins, if that is not where the latest update found it."""

    thing: Any
    layer: int = 0
    box: Array | None = None  # This is None if the object has no path.
    shape: Array | None = None


def _no_movers(width: int) -> Movers:
    return Movers([], np.empty((0, width)), np.empty(0, np.uint8), np.empty(0, np.int32), [])


def _shapes_of(movers: Movers) -> Array:
    """The movers' shapes, in the format of `Layer.shapes_at`."""
    if movers.shapes is not None:
        return movers.shapes
    return np.pad(movers.boxes, ((0, 0), (0, _SHAPE_WIDTH - movers.boxes.shape[1])))


class PairFinder:
    def __init__(
        self,
        layers: list[Layer],
        static: list[int],
        table: Array,
        strategy: Any,
        swept: bool,
        world: World,
    ) -> None:
        index: Strategy = create(strategy) if isinstance(strategy, str) else strategy
        if world.wrap:
            index = with_wrapping(index)
        self._world = world
        self._index: Any = with_swept_pairs(index) if swept else index
        self._layers, self._static, self._swept = layers, static, swept
        self._moving = [number for number in range(len(layers)) if number not in static]
        self._table = table.copy()
        self._table[np.ix_(static, static)] = False
        # Each static layer that collides with a moving one has an entry. Its mask says which layers
        # it collides with, and is None if that is all the moving ones.
        self._partners: list[tuple[StaticOverlaps, Array | None]] = []
        for number in static:
            if table[number, self._moving].any():
                partners = None if table[number, self._moving].all() else table[number]
                self._partners.append((StaticOverlaps(layers[number], number), partners))
        self._before = _no_movers(4 if world.corners is None else len(world.corners))
        self._ids: Array | None = None  # These are the ids that the index was last given.
        self._starts: list[Start] = []  # If an object has several starts, the last one counts.
        self._renewed: list[Any] = []

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_ids": None, "version": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(migrated_finder(state))

    def start_path(self, thing: Any, layer: int) -> None:
        """Start an object's path at the position that its layer has for it now."""
        if self._swept and layer not in self._static:
            self._starts.append(Start(thing, layer, *self._layers[layer].shape_of(thing)))

    def drop_path(self, thing: Any) -> None:
        if self._swept:
            self._starts.append(Start(thing))

    def mark_removed(self, thing: Any) -> None:
        """Note that an object was removed, so that it counts as new if it is added again."""
        if self._swept:
            self.drop_path(thing)
            self._renewed.append(thing)

    def find(self) -> Pairs:
        """Find this frame's pairs. After an error, the next call follows the last good frame."""
        try:
            pairs = self._find()
        except BaseException:
            self._ids = None  # The index may hold the frame that failed.
            raise
        self._starts, self._renewed = [], []
        return pairs

    def _find(self) -> Pairs:
        movers = self._gather()
        ids = addresses(movers.things)
        if self._ids is None or ids.tobytes() != self._ids.tobytes():
            check_distinct(ids)
            if any(self._layers[number].holds_any(movers.things) for number in self._static):
                raise duplicate_object_error()
        times = None
        if self._swept:
            found, times = self._swept_pairs(movers, ids)
        else:
            self._update(movers.boxes, ids, movers.layers)
            found = movers.keys.take(self._index.pairs())
            if self._partners:
                found = np.concatenate([found, *self._static_pairs(movers)])
        keys = pair_keys(found)
        if times is None:
            if self._has_circles():
                keys = touching_keys(self._layers, keys)
            keys.sort()
        else:
            order = keys.argsort()
            keys, times = keys[order], times[order]
        pairs = Pairs(things_in_pairs(self._layers, keys), keys, times, self._renewed)
        self._before, self._ids = movers, ids
        return pairs

    def _has_circles(self) -> bool:
        return any(layer.has_circles for layer in self._layers)

    def _shapes_at(self, keys: Array) -> Array:
        """The shapes of the objects with these keys, which must be sorted."""
        numbers = keys >> KEY_ROW_BITS
        by_layer = [
            self._layers[n].shapes_at(keys[numbers == n]) for n in np.unique(numbers).tolist()
        ]
        return np.concatenate([np.empty((0, _SHAPE_WIDTH)), *by_layer])

    def _gather(self) -> Movers:
        things, boxes, counts = [], [], []
        for number in self._moving:
            layer_things, layer_boxes = self._layers[number].contents()
            things += layer_things
            counts.append(len(layer_things))
            if layer_things:
                boxes.append(layer_boxes)
        if len({array.shape[1] for array in boxes}) > 1:
            raise InputError("some layers are 2D, and some are 3D. Give all the same axes.")
        _, before, layers, keys, old_counts, _ = self._before
        if counts != old_counts:
            layers = np.array(self._moving, np.uint8).repeat(counts)
            offsets = (np.cumsum(counts, dtype=int) - counts).repeat(counts)
            rows = np.arange(len(things)) - offsets
            keys = (layers.astype(np.int32) << KEY_ROW_BITS | rows).astype(np.int32)
        joined = boxes[0] if len(boxes) == 1 else np.concatenate(boxes or [before[:0]])
        shapes = self._shapes_at(keys) if self._swept and self._has_circles() else None
        return Movers(things, joined, layers, keys, counts, shapes)

    def _static_pairs(self, movers: Movers) -> list[Array]:
        """For each static layer, the keys of a mover and of an object that its box overlaps."""
        found = []
        for overlaps, partners in self._partners:
            if partners is None:
                found.append(overlaps.find(movers.boxes, movers.keys))
            else:
                selected = partners[movers.layers]
                found.append(overlaps.find(movers.boxes[selected], movers.keys[selected]))
        return found

    def _swept_pairs(self, movers: Movers, ids: Array) -> tuple[Array, Array]:
        """Return the keys and the times of the swept pairs.

        The static objects that are near a path are added to this frame and to the one before it.
        """
        before = self._before
        if before.boxes.shape[1] != movers.boxes.shape[1]:
            before = _no_movers(movers.boxes.shape[1])
        if self._starts:
            before = self._with_starts(before)
        near, old_ids = np.empty(0, np.int32), addresses(before.things)
        if self._partners:
            near = self._static_near(movers, self._paths(before.boxes, old_ids, movers.boxes, ids))
        if len(near) or self._starts or self._ids is None:
            self._update_with_static(before, old_ids, near)
        self._update_with_static(movers, ids, near)
        rows, times = self._index.swept_pairs()
        if movers.shapes is not None or before.shapes is not None:
            static_shapes = self._shapes_at(near)
            starts = np.concatenate([self._earlier_shapes(before, old_ids, ids), static_shapes])
            ends = np.concatenate([_shapes_of(movers), static_shapes])
            times = swept_times(max(self._layers, key=len), starts, ends, rows, times)
            rows, times = rows[times <= 1], times[times <= 1]
        return np.concatenate([movers.keys, near]).take(rows), times

    def _with_starts(self, before: Movers) -> Movers:
        """The frame before, with each object at the start of its path, if it has one."""
        starts = {id(start.thing): start for start in self._starts}
        kept = np.flatnonzero(~np.isin(addresses(before.things), list(starts)))
        width = before.boxes.shape[1]
        new = [each for each in starts.values() if each.box is not None and len(each.box) == width]
        shapes = np.vstack([_shapes_of(before)[kept], *(np.asarray(each.shape) for each in new)])
        return before._replace(
            things=[*(before.things[row] for row in kept.tolist()), *(each.thing for each in new)],
            boxes=np.vstack([before.boxes[kept], *(np.asarray(each.box) for each in new)]),
            layers=np.append(before.layers[kept], np.array([each.layer for each in new], np.uint8)),
            shapes=shapes if shapes[:, -1].any() else None,
        )

    def _static_near(self, movers: Movers, paths: Array) -> Array:
        """The keys of all the static objects that a path may touch, in order.

        The box around a long path holds far more objects than the path meets, so a whole layer is
        taken where searching it would cost more.
        """
        found = []
        for overlaps, partners in self._partners:
            selected = slice(None) if partners is None else partners[movers.layers]
            keys = None
            if overlaps.times_covered(paths[selected]) <= _MAX_COVERAGE:
                with suppress(LimitError):  # The paths may all cross one crowded spot.
                    keys = overlaps.find(paths[selected], movers.keys[selected])[:, 1]
            found.append(overlaps.all_keys() if keys is None else keys)
        return np.unique(np.concatenate(found))

    def _paths(self, before: Array, old_ids: Array, boxes: Array, ids: Array) -> Array:
        """The box around where each object was and where it is."""
        before = previous_values(before, old_ids, ids, boxes)
        if self._world.wrap:
            before = before + self._world.shifts(before, boxes)
        dims = boxes.shape[1] // 2
        return np.hstack([np.minimum(before, boxes)[:, :dims], np.maximum(before, boxes)[:, dims:]])

    def _earlier_shapes(self, before: Movers, old_ids: Array, ids: Array) -> Array:
        """Each mover's shape in the frame before, or NaN if it is new."""
        new = np.full((len(ids), _SHAPE_WIDTH), np.nan)
        return previous_values(_shapes_of(before), old_ids, ids, new)

    def _update_with_static(self, movers: Movers, ids: Array, near: Array) -> None:
        boxes, layers = movers.boxes, movers.layers
        if len(near):
            numbers = (near >> KEY_ROW_BITS).astype(np.uint8)
            static_boxes = [
                self._layers[number].boxes_at(near[numbers == number])
                for number in np.unique(numbers).tolist()
            ]
            boxes = np.concatenate([boxes, *static_boxes])
            layers = np.concatenate([layers, numbers])
            ids = np.concatenate([ids, -1 - near])  # No address is negative.
        self._update(boxes, ids, layers)

    def _update(self, boxes: Array, ids: Array, layers: Array) -> None:
        corners, wrap, _ = self._world
        self._index.update(unchecked_frame(boxes, ids, layers, self._table, corners, wrap))
