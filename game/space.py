"""A game's own objects in named layers, with their pairs and spatial queries."""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from threading import RLock
from typing import Any

import numpy as np

from ..core import InputError
from ..core.errors import quote, suggest
from ..core.frame import as_boxes
from ..core.limits import MAX_LAYERS
from ..core.questions import as_radii, check_k
from ..core.rects import is_rect, rect_of
from .casting import CastRules, Response, cast_among, response_number
from .exclude import excluded_by
from .hits import Box, Hit, Point, Slide
from .native import CastKind, ThingReader, addresses, has_same_items, list_of
from .pairing import Pair, PairFinder, Pairs, check_distinct, duplicate_object_error
from .pickles import PICKLE_VERSION, migrated_space
from .world import world_of

Layers = str | Iterable[str] | None


class Space:
    """Finds collisions among a game's objects. Call `update()` once a frame, after they move.

    layers   names, each with the collection that holds its objects: a list, a set, a sprite group.
             Each update reads the collections again, so keep adding to and removing from them.
             A single object may stand for a collection
    collide  the pairs of layers that collide. Default: all
    box      gives an object's corners or rect. Default: its `rect`, `bb` or `box`
    swept    a pair counts if it touches at any time since the last update
    static   the layers whose objects do not move. They never pair with each other
    circle   gives an object's centre and radius, or None for a box. Default: an object that has no
             box is a circle, with a `radius` and a `center`, a `position`, a `pos` or `x` and `y`
    world    a rect, or a box of corners
    wrap     whether the world's opposite sides join: one bool, or one for each axis

    Every query takes `layers` to search in, and an object or several to `exclude`.
    """

    def __init__(
        self,
        layers: Mapping[str, Iterable[Any]] | Iterable[Any],
        collide: Iterable[Sequence[str]] | None = None,
        box: Callable[[Any], Any] | None = None,
        swept: bool = False,
        strategy: str = "auto",
        *,
        static: Layers = None,
        circle: Callable[[Any], Any] | None = None,
        world: Any = None,
        wrap: bool | Sequence[bool] = False,
    ) -> None:
        self.layers: dict[Any, Any] = (
            dict(layers) if isinstance(layers, Mapping) else {"default": layers}
        )
        for name, things in self.layers.items():
            if _is_single_object(things):
                self.layers[name] = [things]
            elif isinstance(things, Iterator) or not isinstance(things, Iterable):
                raise InputError(
                    f"the layer {quote(name)} is a {type(things).__name__}. "
                    "Give a list, a set or a group, which can be read in every frame."
                )
        self._numbers = {name: number for number, name in enumerate(self.layers)}
        if (count := len(self.layers)) > MAX_LAYERS:
            raise InputError(f"{count} layers is past the limit of {MAX_LAYERS}. Merge some.")
        table = np.full((max(count, 1),) * 2, collide is None)
        for pair in collide or ():
            if isinstance(pair, str) or len(pair) != 2:
                raise InputError(
                    f'collide holds {quote(pair)}. List pairs, as [("player", "enemies")].'
                )
            table[self._layer_number(pair[0]), self._layer_number(pair[1])] = True
        for name, function in (("box", box), ("circle", circle)):
            if function is not None and not callable(function):
                raise InputError(f"{name} is {quote(function)}. Give a function of one object.")
        self._world = world_of(world, wrap)
        self._held = [
            self._world.new_layer(
                ThingReader(box, as_boxes, f"an object's box on the layer {quote(name)}", circle)
            )
            for name in self.layers
        ]
        self._read_box = ThingReader(None, as_boxes, "box")
        self._read_own_box = ThingReader(box, as_boxes, "box", circle)
        self._has_own_reader = box is not None or circle is not None
        self._has_circle_reader = circle is not None
        self._static = [] if static is None else self._layer_numbers(static)
        # This has each static layer's collection, as it was last listed.
        self._listed: dict[int, list[Any]] = {}
        # These objects went to added() or removed() since the latest update, by static layer.
        self._told: dict[int, list[Any]] = {}
        self._finder = PairFinder(
            self._held, self._static, table | table.T, strategy, swept, self._world
        )
        self._pairs: Pairs | None = None
        self._before = Pairs([], np.empty(0, np.int64), None)
        self._lock = RLock()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in self.__dict__.items() if name != "_lock"}
        return state | {"version": PICKLE_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(migrated_space(state))
        self._lock = RLock()

    def _layer_number(self, name: str) -> int:
        if not isinstance(name, Hashable) or name not in self._numbers:
            raise InputError(
                f"there is no layer {quote(name)}. {suggest(name, map(str, self._numbers))}"
            )
        return self._numbers[name]

    def _layer_numbers(self, layers: Layers) -> list[int]:
        if isinstance(layers, str) and layers in self._numbers:
            return [self._numbers[layers]]
        if layers is None:
            return list(self._numbers.values())
        if isinstance(layers, Iterable) and not isinstance(layers, str):
            return sorted(set(map(self._layer_number, layers)))
        return [self._layer_number(layers)]

    # Changes.

    def update(self) -> None:
        """Read the objects again and find their pairs. An error leaves the space as it was."""
        with self._lock:
            saved, listed = {}, self._listed.copy()
            try:
                changed = []
                for name, number in self._numbers.items():
                    layer, collection = self._held[number], self.layers[name]
                    if number not in self._static:
                        saved[number] = layer.snapshot(False)
                        layer.read(list_of(collection))
                    elif (
                        number not in listed
                        or number in self._told
                        or not has_same_items(collection, listed[number])
                    ):
                        saved[number] = layer.snapshot(True)
                        changed.append(name)
                if changed:
                    self._update_static(changed)
                pairs = self._finder.find()
            except BaseException:
                for number, state in saved.items():
                    self._held[number].restore(state)
                self._listed = listed
                raise
            self._before, self._pairs = self._pairs or self._before, pairs
            self._told.clear()

    def _update_static(self, names: list[Any]) -> None:
        """Update these static layers: read the objects that joined, and drop those that left."""
        joined = {}
        for name in names:
            number = self._numbers[name]
            before, now = self._listed.get(number), list_of(self.layers[name])
            gone, joined[number] = ([], now) if before is None else _differences(before, now)
            self._listed[number] = now
            if before is None or len(joined[number]) > len(now) // 2:
                self._held[number].read(now.copy())
                self._held[number].build_index()
                check_distinct(addresses(now))
                joined[number] = now
                continue
            if reported := self._told.get(number):
                members = set(map(id, now))
                gone += [thing for thing in reported if id(thing) not in members]
                joined[number] += [thing for thing in reported if id(thing) in members]
            for thing in gone:
                self._held[number].remove(thing)
            for thing in joined[number]:
                if not self._held[number].move(thing):
                    self._held[number].add(thing)
        for number, things in joined.items():
            others = (layer for layer in self._held if layer is not self._held[number])
            if any(layer.holds_any(things) for layer in others):
                raise duplicate_object_error()

    def reread(self, layer: str) -> None:
        """Read one layer's collection and boxes again now, static or not."""
        with self._lock:
            number, things = self._layer_number(layer), list_of(self.layers[layer])
            check_distinct(addresses(things))
            # An object may have left another layer's collection since that was read.
            stale = [
                name
                for name, other in self._numbers.items()
                if other != number and self._held[other].holds_any(things)
            ]
            lists = {self._numbers[name]: list_of(self.layers[name]) for name in stale}
            elsewhere = {id(thing) for members in lists.values() for thing in members}
            if set(map(id, things)) & elsewhere:
                raise duplicate_object_error()
            lists[number] = things
            saved = {other: self._held[other].snapshot(False) for other in lists}
            try:
                for other, members in lists.items():
                    self._held[other].read(members.copy())
            except BaseException:
                for other, state in saved.items():
                    self._held[other].restore(state)
                raise
            for other in lists.keys() & self._static:
                self._held[other].build_index()
                self._listed[other] = lists[other]

    def added(self, thing: Any, layer: str = "default") -> None:
        """Tell the space of an object that you have put in a layer's collection.

        In a swept space, its path begins where it is now.
        """
        with self._lock:
            number = self._layer_number(layer)
            target = self._held[number]
            if any(thing in other for other in self._held if other is not target):
                raise duplicate_object_error()
            if not target.move(thing):
                target.add(thing)
                self._finder.start_path(thing, number)
                self._note_change(thing, number)

    def _note_change(self, thing: Any, number: int) -> None:
        """Note a change to a static layer.

        An object may come and go between two updates, which would leave the collection unchanged.
        """
        if number in self._static:
            self._told.setdefault(number, []).append(thing)

    def moved(self, thing: Any) -> None:
        """Tell the space that an object's box or circle has changed."""
        with self._lock:
            for layer in self._held:
                if layer.move(thing):
                    return
            if self._pairs is not None:
                raise InputError(f"{quote(thing)} is not in the space. Call added() for a new one.")

    def teleported(self, thing: Any) -> None:
        """Tell the space that an object has jumped. In a swept space, it has no path this frame."""
        with self._lock:
            if not any(layer.move(thing) for layer in self._held):
                # This only checks that it has a shape. An unread object is new, so it has no path.
                self._read_own_box(thing)
            self._finder.drop_path(thing)

    def removed(self, thing: Any) -> None:
        """Tell the space of an object that you have taken out. Telling it twice does no harm."""
        with self._lock:
            for number, layer in enumerate(self._held):
                if layer.remove(thing):
                    self._finder.mark_removed(thing)
                    self._note_change(thing, number)

    # The pairs, as they were at the latest update.

    def _latest_pairs(self) -> Pairs:
        if self._pairs is None:
            raise RuntimeError("call update() before asking anything")
        return self._pairs

    def _select(
        self, pairs: Pairs, indices: range | list[int], first: str | None, second: str | None
    ) -> dict[int, Pair]:
        numbers = [None if name is None else self._layer_number(name) for name in (first, second)]
        return pairs.select(indices, *numbers)

    def pairs(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """The pairs that overlap or touch: all, or those between layers `first` and `second`."""
        now = self._latest_pairs()
        if first is None and second is None:
            return now.things.copy()
        return list(self._select(now, range(len(now.things)), first, second).values())

    def began(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """The pairs that were not pairs in the frame before."""
        with self._lock:
            now, before = self._latest_pairs(), self._before
        return list(
            self._select(now, now.indices_not_in(before, now.renewed), first, second).values()
        )

    def ended(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """The pairs that have parted, or that have lost an object, since the frame before."""
        with self._lock:
            now, before = self._latest_pairs(), self._before
        return list(
            self._select(before, before.indices_not_in(now, now.renewed), first, second).values()
        )

    def impacts(
        self, first: str | None = None, second: str | None = None
    ) -> list[tuple[Any, Any, float]]:
        """In a swept space: each pair and its first touch, from 0 to 1, the earliest first."""
        now = self._latest_pairs()
        if now.times is None:
            raise InputError("impacts() needs times. Make the space with swept=True.")
        found, times = self._select(now, range(len(now.things)), first, second), now.times.tolist()
        return [(*found[index], times[index]) for index in sorted(found, key=times.__getitem__)]

    # Queries. These also see the changes that were reported since the latest update.

    def _numbers_to_search(self, layers: Layers) -> list[int]:
        self._latest_pairs()
        return self._layer_numbers(layers)

    def query(self, box: Any, layers: Layers = None, *, exclude: Any = None) -> list[Any]:
        """The objects that overlap or touch a rect, a box of corners, or an object."""
        found = []
        with self._lock:
            core, radius = self._shape_of(box) if self._has_circle_reader else self._read_box(box)
            for number in self._numbers_to_search(layers):
                found += self._held[number].query(core, radius)
        return found if exclude is None else self._without(found, exclude)

    def within(
        self, point: Sequence[float], radius: float, layers: Layers = None, *, exclude: Any = None
    ) -> list[Any]:
        """The objects whose closest point is at most `radius` from `point`."""
        found, centre = [], _as_point(point, "point")
        if not (isinstance(radius, int | float) and 0 <= radius < math.inf):
            radius = as_radii(radius, 1).item()
        with self._lock:
            for number in self._numbers_to_search(layers):
                found += self._held[number].within(centre, radius)
        return found if exclude is None else self._without(found, exclude)

    def nearest(
        self,
        point: Sequence[float],
        k: int = 1,
        layers: Layers = None,
        *,
        exclude: Any = None,
        max_distance: float = math.inf,
    ) -> list[Any]:
        """Up to k objects, the nearest first. Distance is to the closest point of each."""
        check_k(k, 1)
        if not max_distance >= 0:
            raise InputError(f"max_distance is {quote(max_distance)}. Give a number from 0 up.")
        found, centre, excluded = [], _as_point(point, "point"), self._excluded(exclude)
        with self._lock:
            for number in self._numbers_to_search(layers):
                found += self._held[number].nearest(centre, k + len(excluded), max_distance, number)
        return [thing for _, _, thing in sorted(found) if id(thing) not in excluded][:k]

    def _excluded(self, exclude: Any) -> set[int]:
        with self._lock:
            return excluded_by(exclude, self._held, self._read_own_box)

    def _without(self, things: list[Any], exclude: Any) -> list[Any]:
        excluded = self._excluded(exclude)
        return [thing for thing in things if id(thing) not in excluded]

    def _cast(
        self,
        kind: CastKind,
        shape: tuple[Box, float],
        vector: Point,
        layers: Layers,
        ignores: Callable[[Any], bool] | None,
        response: Response = "slide",
        up: Point = (),
    ) -> Slide | None:
        """Return None if the layers hold nothing."""
        numbers = [number for number in self._numbers_to_search(layers) if len(self._held[number])]
        if isinstance(response, Mapping):
            given = {self._layer_number(name): response_number(r) for name, r in response.items()}
            rules = CastRules([given.get(number, 0) for number in numbers], ignores, None, up)
        elif callable(response):
            rules = CastRules([0] * len(numbers), ignores, response, up)
        else:
            rules = CastRules([response_number(response)] * len(numbers), ignores, None, up)
        if not numbers:
            return None
        return cast_among([self._held[number] for number in numbers], kind, *shape, vector, rules)

    def _ray_hits(
        self, kind: CastKind, start: Any, end: Any, layers: Layers, exclude: Any
    ) -> list[Hit]:
        start, end = _as_point(start, "start"), _as_point(end, "end")
        with self._lock:
            excluded = self._excluded(exclude)
            ignores = (lambda thing: id(thing) in excluded) if excluded else None
            result = self._cast(kind, (start, 0), end, layers, ignores)
        return result.hits if result else []

    def raycast(
        self,
        start: Sequence[float],
        end: Sequence[float],
        layers: Layers = None,
        *,
        exclude: Any = None,
    ) -> Hit | None:
        """The first object on a segment. An object that contains `start` is hit at time 0."""
        return next(iter(self._ray_hits(CastKind.FIRST_ON_RAY, start, end, layers, exclude)), None)

    def raycast_all(
        self,
        start: Sequence[float],
        end: Sequence[float],
        layers: Layers = None,
        *,
        exclude: Any = None,
    ) -> list[Hit]:
        """Every object on a segment, in the order in which it is reached."""
        return self._ray_hits(CastKind.ALL_ON_RAY, start, end, layers, exclude)

    def boxcast(
        self, box: Any, move: Sequence[float], layers: Layers = None, *, exclude: Any = None
    ) -> Hit | None:
        """The first object that a moving box or circle would go into. Touching is not a hit."""
        with self._lock:
            shape, step, ignores = self._prepare_cast(box, move, exclude)
            result = self._cast(CastKind.FIRST_ON_MOVE, shape, step, layers, ignores)
        return result.hits[0] if result and result.hits else None

    def slide(
        self,
        box: Any,
        move: Sequence[float],
        layers: Layers = None,
        *,
        exclude: Any = None,
        response: Response = "slide",
        up: Sequence[float] | None = None,
    ) -> Slide:
        """Move a box or a circle as far as it can go, sliding it along whatever stops it.

        response  what it does at an object: "slide", "stop", "bounce", "pass", "one-way" or
                  "ignore". Give one, or a dict by layer, or a function of the object
        up        the side on which a one-way platform is solid. Default: toward lesser y
        """
        with self._lock:
            shape, step, ignores = self._prepare_cast(box, move, exclude)
            upward = (0.0, -1.0, 0.0)[: len(step)] if up is None else _as_point(up, "up")
            if len(upward) != len(step) or not any(upward):
                raise InputError(f"up is {quote(up)}. Give a direction, such as (0, 1).")
            result = self._cast(CastKind.SLIDE, shape, step, layers, ignores, response, upward)
        return result or Slide(self._world.wrap_point(tuple(map(operator.add, shape[0], step))), [])

    def _shape_of(self, source: Any) -> tuple[Box, float]:
        """Read a core and a radius. The space's own objects are read with `box=` and `circle=`."""
        is_member = self._has_own_reader and any(source in layer for layer in self._held)
        return self._read_own_box(source) if is_member else self._read_box(source)

    def _prepare_cast(
        self, source: Any, move: Sequence[float], exclude: Any
    ) -> tuple[tuple[Box, float], Point, Callable[[Any], bool]]:
        core, radius = self._shape_of(source)
        step = _as_point(move, "move")
        if len(core) != 2 * len(step):
            raise InputError(f"move is {quote(move)}. Give one number for each axis of the box.")
        if not radius and any(map(operator.eq, core, core[len(step) :])):
            raise InputError(
                f"the box {quote(core)} is flat, and would slip between two tiles. "
                "Give it a size on each axis, or a radius, or use raycast()."
            )
        excluded = self._excluded(exclude)
        box_of = self._read_own_box.box_of

        def ignores(thing: Any) -> bool:
            """The mover is no obstacle, whether it is given as an object or as its own box."""
            if thing is source or id(thing) in excluded or getattr(thing, "rect", None) is source:
                return True
            return box_of is not None and not self._has_circle_reader and box_of(thing) is source

        return (core, radius), step, ignores


def _as_point(value: Any, name: str) -> Point:
    try:
        point = tuple(map(float, value))
    except (TypeError, ValueError):
        point = ()
    if len(point) not in (2, 3) or not all(map(math.isfinite, point)):
        raise InputError(f"{name} is {quote(value)}. Give a finite number for each axis.")
    return point


def _is_single_object(value: Any) -> bool:
    if rect_of(value) is not value or is_rect(value):
        return not hasattr(value, "sprites") and not isinstance(value, list | set | dict)
    return hasattr(value, "radius") and not isinstance(value, Iterable)


def _differences(before: list[Any], now: list[Any]) -> tuple[list[Any], list[Any]]:
    """Return the items to remove from `before`, and those to append, to turn it into `now`."""
    gone, kept = [], 0
    for thing in before:
        if kept < len(now) and now[kept] is thing:
            kept += 1
        else:
            gone.append(thing)
    return gone, now[kept:]
