"""A game's own objects in named layers, and every question about them."""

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
from .excluding import excluded_by
from .hits import Box, Hit, Point, hit_on
from .movement.casting import Caster, ray_hits
from .movement.sliding import Slide, slide
from .native import Layer, ThingReader, addresses, list_of, lists_same
from .pairing import Pair, PairFinder, Pairs, check_distinct, twice_in_the_space
from .pickles import PICKLE_VERSION, migrated_space
from .world import world_of

Layers = str | Iterable[str] | None


class Space:
    """Call `update()` once in each frame, after things have moved, and then ask.

    layers   names, each with the collection that holds its objects: a list, a set, a sprite group.
             Each update reads them afresh, so go on adding to and removing from them. A lone
             object may stand for a collection of itself
    collide  the pairs of layers that collide. Default: all
    box      gives an object's corners or rect. Default: its `rect`, `bb` or `box`
    swept    a pair counts if it touches at any time since the last update
    static   the layers whose objects do not move. They never pair with each other
    circle   gives an object's centre and radius, or None for a box. Default: an object that has no
             box is a circle, with a `radius` and a `center`, a `position`, a `pos` or `x` and `y`
    world    a rect, or a box of corners
    wrap     whether the world's opposite sides join: one truth, or one for each axis

    Every question takes `layers` to search in, and an object or several to `exclude`.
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
            if _is_lone_object(things):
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
            table[self._number(pair[0]), self._number(pair[1])] = True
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
        self._static = [] if static is None else self._named(static)
        self._listed: dict[int, list[Any]] = {}  # What each static layer's collection last held.
        # These were added to or removed from each static layer since the latest update.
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

    def _number(self, name: str) -> int:
        if not isinstance(name, Hashable) or name not in self._numbers:
            raise InputError(
                f"there is no layer {quote(name)}. {suggest(name, map(str, self._numbers))}"
            )
        return self._numbers[name]

    def _named(self, layers: Layers) -> list[int]:
        if isinstance(layers, str) and layers in self._numbers:
            return [self._numbers[layers]]
        if layers is None:
            return list(self._numbers.values())
        if isinstance(layers, Iterable) and not isinstance(layers, str):
            return sorted(set(map(self._number, layers)))
        return [self._number(layers)]

    # Changes.

    def update(self) -> None:
        """If it raises, the space is left as it was."""
        with self._lock:
            saved, listed = {}, self._listed.copy()
            try:
                changed = []
                for name, number in self._numbers.items():
                    held, collection = self._held[number], self.layers[name]
                    if number not in self._static:
                        saved[number] = held.saved(False)
                        held.read(list_of(collection))
                    elif (
                        number not in listed
                        or number in self._told
                        or not lists_same(collection, listed[number])
                    ):
                        saved[number] = held.saved(True)
                        changed.append(name)
                if changed:
                    self._follow_static(changed)
                pairs = self._finder.find()
            except BaseException:
                for number, own in saved.items():
                    self._held[number].restore(own)
                self._listed = listed
                raise
            self._before, self._pairs = self._pairs or self._before, pairs
            self._told.clear()

    def _follow_static(self, names: list[Any]) -> None:
        """Read only the objects that have joined these layers' collections, and drop the rest."""
        joined = {}
        for name in names:
            number = self._numbers[name]
            before, now = self._listed.get(number), list_of(self.layers[name])
            gone, joined[number] = ([], now) if before is None else _differences(before, now)
            self._listed[number] = now
            if before is None or len(joined[number]) > len(now) // 2:
                self._held[number].read(now.copy())
                self._held[number].rebuild()
                check_distinct(addresses(now))
                joined[number] = now
                continue
            if told := self._told.get(number):
                members = set(map(id, now))
                gone += [thing for thing in told if id(thing) not in members]
                joined[number] += [thing for thing in told if id(thing) in members]
            for thing in gone:
                self._held[number].remove(thing)
            for thing in joined[number]:
                if not self._held[number].move(thing):
                    self._held[number].add(thing)
        for number, things in joined.items():
            others = (held for held in self._held if held is not self._held[number])
            if any(held.holds_any(things) for held in others):
                raise twice_in_the_space()

    def reread(self, layer: str) -> None:
        """Read one layer's collection and boxes again now, static or not."""
        with self._lock:
            number, things = self._number(layer), list_of(self.layers[layer])
            check_distinct(addresses(things))
            # An object may have left another layer's collection since that was read.
            stale = [
                name
                for name, other in self._numbers.items()
                if other != number and self._held[other].holds_any(things)
            ]
            lists = {self._numbers[name]: list_of(self.layers[name]) for name in stale}
            if set(map(id, things)) & {id(thing) for own in lists.values() for thing in own}:
                raise twice_in_the_space()
            lists[number] = things
            saved = {other: self._held[other].saved(False) for other in lists}
            try:
                for other, own in lists.items():
                    self._held[other].read(own.copy())
            except BaseException:
                for other, state in saved.items():
                    self._held[other].restore(state)
                raise
            for other in lists.keys() & self._static:
                self._held[other].rebuild()
                self._listed[other] = lists[other]

    def added(self, thing: Any, layer: str = "default") -> None:
        """Tell the space of an object that you have put in a layer's collection.

        In a swept space, its path begins where it is now.
        """
        with self._lock:
            number = self._number(layer)
            own = self._held[number]
            if any(thing in held for held in self._held if held is not own):
                raise twice_in_the_space()
            if not own.move(thing):
                own.add(thing)
                self._finder.start_path(thing, number)
                self._note_told(thing, number)

    def _note_told(self, thing: Any, number: int) -> None:
        """It may come and go again before the next update, which would then see no change."""
        if number in self._static:
            self._told.setdefault(number, []).append(thing)

    def moved(self, thing: Any) -> None:
        """Tell the space that an object's box or circle has changed."""
        with self._lock:
            for held in self._held:
                if held.move(thing):
                    return
            if self._pairs is not None:
                raise InputError(f"{quote(thing)} is not in the space. Call added() for a new one.")

    def teleported(self, thing: Any) -> None:
        """Tell the space that an object has jumped. In a swept space, it has no path this frame."""
        with self._lock:
            if not any(held.move(thing) for held in self._held):
                self._read_own_box(thing)  # One that is yet to be read is new, and has no path.
            self._finder.drop_path(thing)

    def removed(self, thing: Any) -> None:
        """Tell the space of an object that you have taken out. Telling it twice does no harm."""
        with self._lock:
            for number, held in enumerate(self._held):
                if held.remove(thing):
                    self._finder.forget(thing)
                    self._note_told(thing, number)

    # Pairs, as they were at the latest update.

    def _latest(self) -> Pairs:
        if self._pairs is None:
            raise RuntimeError("call update() before asking anything")
        return self._pairs

    def _select(
        self, pairs: Pairs, places: range | list[int], first: str | None, second: str | None
    ) -> dict[int, Pair]:
        numbers = [None if name is None else self._number(name) for name in (first, second)]
        return pairs.select(places, *numbers)

    def pairs(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """All that overlap or touch; or those with one object on `first`, and one on `second`."""
        now = self._latest()
        if first is None and second is None:
            return now.things.copy()
        return list(self._select(now, range(len(now.things)), first, second).values())

    def began(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        with self._lock:
            now, before = self._latest(), self._before
        return list(
            self._select(now, now.places_not_in(before, now.renewed), first, second).values()
        )

    def ended(self, first: str | None = None, second: str | None = None) -> list[Pair]:
        """Those that have parted, and those of which one has left the space."""
        with self._lock:
            now, before = self._latest(), self._before
        return list(
            self._select(before, before.places_not_in(now, now.renewed), first, second).values()
        )

    def impacts(
        self, first: str | None = None, second: str | None = None
    ) -> list[tuple[Any, Any, float]]:
        """In a swept space: each pair and its first touch, from 0 to 1, the earliest first."""
        now = self._latest()
        if now.times is None:
            raise InputError("impacts() needs times. Make the space with swept=True.")
        found, times = self._select(now, range(len(now.things)), first, second), now.times.tolist()
        return [(*found[place], times[place]) for place in sorted(found, key=times.__getitem__)]

    # Questions, which also see the changes that the space has been told of since.

    def _asked(self, layers: Layers) -> list[int]:
        self._latest()
        return self._named(layers)

    def query(self, box: Any, layers: Layers = None, *, exclude: Any = None) -> list[Any]:
        """The objects that overlap or touch a rect, a box of corners, or an object."""
        found = []
        with self._lock:
            core, radius = self._shape_of(box) if self._has_circle_reader else self._read_box(box)
            for number in self._asked(layers):
                found += self._held[number].query(core, radius)
        return found if exclude is None else self._without(found, exclude)

    def within(
        self, point: Sequence[float], radius: float, layers: Layers = None, *, exclude: Any = None
    ) -> list[Any]:
        found, place = [], _as_point(point, "point")
        if not (isinstance(radius, int | float) and 0 <= radius < math.inf):
            radius = as_radii(radius, 1).item()
        with self._lock:
            for number in self._asked(layers):
                found += self._held[number].within(place, radius)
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
        found, place, excluded = [], _as_point(point, "point"), self._excluded(exclude)
        with self._lock:
            for number in self._asked(layers):
                found += self._held[number].nearest(place, k + len(excluded), number)
        near = [thing for distance, _, thing in sorted(found) if distance <= max_distance]
        return [thing for thing in near if id(thing) not in excluded][:k]

    def _excluded(self, exclude: Any) -> set[int]:
        with self._lock:
            return excluded_by(exclude, self._held, self._read_own_box)

    def _without(self, things: list[Any], exclude: Any) -> list[Any]:
        excluded = self._excluded(exclude)
        return [thing for thing in things if id(thing) not in excluded]

    def _layers_asked(self, layers: Layers) -> dict[int, Layer]:
        return {number: self._held[number] for number in self._asked(layers)}

    def _ray_hits(self, start: Any, end: Any, layers: Layers, exclude: Any) -> Iterator[Hit]:
        start, end = _as_point(start, "start"), _as_point(end, "end")
        with self._lock:
            asked, excluded = self._layers_asked(layers), self._excluded(exclude)
            found = ray_hits(asked, self._world.periods, start, end, excluded)
        for t, _, _, thing, normal in found:
            point = tuple(a + t * (b - a) for a, b in zip(start, end, strict=True))
            yield hit_on(thing, t, self._world.inside(point), normal)

    def raycast(
        self,
        start: Sequence[float],
        end: Sequence[float],
        layers: Layers = None,
        *,
        exclude: Any = None,
    ) -> Hit | None:
        """The first object on a segment. One that holds `start` is hit at once."""
        return next(self._ray_hits(start, end, layers, exclude), None)

    def raycast_all(
        self,
        start: Sequence[float],
        end: Sequence[float],
        layers: Layers = None,
        *,
        exclude: Any = None,
    ) -> list[Hit]:
        """Every object on a segment, in the order in which it is reached."""
        return list(self._ray_hits(start, end, layers, exclude))

    def boxcast(
        self, box: Any, move: Sequence[float], layers: Layers = None, *, exclude: Any = None
    ) -> Hit | None:
        """The first object that a box or a circle would go into. To touch one is no hit."""
        with self._lock:
            core, way, cast = self._mover(box, move, layers, exclude)
            found = cast(core, way)
        if not found:
            return None
        first = found[0]
        point = tuple(a + first.t * b for a, b in zip(core, way, strict=False))
        return hit_on(first.thing, first.t, self._world.inside(point), first.normal)

    def slide(
        self, box: Any, move: Sequence[float], layers: Layers = None, *, exclude: Any = None
    ) -> Slide:
        """Where a box or a circle ends if it goes as far as it can, and slides along the rest."""
        with self._lock:
            ending = slide(*self._mover(box, move, layers, exclude))
        if not self._world.wrap:
            return ending
        inside = self._world.inside
        hits = [hit_on(hit.thing, hit.t, inside(hit.point), hit.normal) for hit in ending.hits]
        return Slide(inside(ending.position), hits)

    def _shape_of(self, given: Any) -> tuple[Box, float]:
        """One of the space's own objects is read as its layer reads it."""
        is_own = self._has_own_reader and any(given in held for held in self._held)
        return self._read_own_box(given) if is_own else self._read_box(given)

    def _mover(
        self, given: Any, move: Sequence[float], layers: Layers, exclude: Any
    ) -> tuple[Box, Point, Caster]:
        core, radius = self._shape_of(given)
        way = _as_point(move, "move")
        if len(core) != 2 * len(way):
            raise InputError(f"move is {quote(move)}. Give one number for each axis of the box.")
        if not radius and any(map(operator.eq, core, core[len(way) :])):
            raise InputError(
                f"the box {quote(core)} is flat, and would slip between two tiles. "
                "Give it a size on each axis, or a radius, or use raycast()."
            )
        asked, excluded = self._layers_asked(layers), self._excluded(exclude)
        box_of = self._read_own_box.box_of

        def ignores(thing: Any) -> bool:
            """The mover is no obstacle, whether it is given as an object or as its own box."""
            if thing is given or id(thing) in excluded or getattr(thing, "rect", None) is given:
                return True
            return box_of is not None and not self._has_circle_reader and box_of(thing) is given

        return core, way, Caster(asked, self._world.periods, ignores, radius)


def _as_point(given: Any, name: str) -> Point:
    try:
        point = tuple(map(float, given))
    except (TypeError, ValueError):
        point = ()
    if len(point) not in (2, 3) or not all(map(math.isfinite, point)):
        raise InputError(f"{name} is {quote(given)}. Give a finite number for each axis.")
    return point


def _is_lone_object(given: Any) -> bool:
    if rect_of(given) is not given or is_rect(given):
        return not hasattr(given, "sprites") and not isinstance(given, list | set | dict)
    return hasattr(given, "radius") and not isinstance(given, Iterable)


def _differences(before: list[Any], now: list[Any]) -> tuple[list[Any], list[Any]]:
    """What to take from a list, and then to append to it, to make it the other."""
    gone, kept = [], 0
    for thing in before:
        if kept < len(now) and now[kept] is thing:
            kept += 1
        else:
            gone.append(thing)
    return gone, now[kept:]
