from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]
_Numbers = tuple[float, ...]
_Collided = Callable[[Any, Any], object] | None

def offsets_and_distances(centres: _Array, pairs: _Array, periods: _Array) -> tuple[_Array, _Array]:
    """From the first centre of each pair to the second. A period is 0 where nothing wraps."""

class ThingReader:
    """It reads the circle or the box of a game's object, or of what `box_of` gives for it."""

    box_of: Callable[[Any], Any] | None

    def __init__(
        self,
        box_of: Callable[[Any], Any] | None,
        as_boxes: Callable[..., _Array],
        name: str,
        circle_of: Callable[[Any], Any] | None = None,
    ) -> None:
        """`as_boxes` converts what is unusual, or refuses it under that name."""

    def __call__(self, thing: Any) -> tuple[_Numbers, float]:
        """Its core and its radius: a box's corners and 0, or a circle's centre twice and radius."""

KEY_ROW_BITS: int

class Layer:
    """Objects and their boxes. An object's key is a layer's number, and then its row's bits."""

    has_circles: bool  # It may stay true after the last circle has gone.

    def __init__(self, reader: ThingReader, world: _Numbers | None = None, wrap: int = 0) -> None:
        """Bit k of `wrap` says whether axis k wraps."""

    def __contains__(self, thing: Any) -> bool: ...
    def holds_any(self, things: list[Any]) -> bool: ...
    def read(self, things: list[Any]) -> None:
        """It keeps the list."""

    def add(self, thing: Any) -> None: ...
    def move(self, thing: Any) -> bool:
        """This and `remove` give false if it does not hold the object."""

    def remove(self, thing: Any) -> bool: ...
    def rebuild(self) -> None:
        """Index all of it now, and not when its questions have made that worthwhile."""

    def saved(self, copy: bool) -> object:
        """What `restore` takes. Without a `copy` it outlasts `read`, and no other change."""

    def restore(self, saved: object) -> None: ...
    def shape_of(self, thing: Any) -> tuple[_Array, _Array]:
        """Its box, and its row of `shapes_at`, as they were last read."""

    def contents(self) -> tuple[list[Any], _Array]: ...
    def box_of(self, key: int) -> _Numbers: ...
    def boxes_at(self, keys: _Array) -> _Array: ...
    def shapes_at(self, keys: _Array) -> _Array:
        """Rows of 7, which begin with a core and end with a radius."""

    def is_circle(self, key: int) -> bool: ...
    def query(self, core: _Numbers, radius: float = 0) -> list[Any]: ...
    def within(self, point: _Numbers, radius: float) -> list[Any]: ...
    def nearest(self, point: _Numbers, wanted: int, number: int) -> list[tuple[float, int, Any]]:
        """Distances, keys and objects, in no order, among which are the nearest."""

    def cast(
        self, mover: _Numbers, way: _Numbers, is_ray: bool, number: int
    ) -> list[tuple[float, int, int, Any, _Numbers]]:
        """For each hit on a box or bounds: three numbers to sort by, the object, and the normal."""

    def strike(
        self, key: int, core: _Numbers, radius: float, move: _Numbers, is_ray: bool
    ) -> tuple[float, int, _Numbers, _Numbers, _Numbers] | None:
        """The exact hit on one object: time, sides, normal, limits for the core, and way out."""

class StaticOverlaps:
    def __init__(self, layer: Layer, number: int) -> None: ...
    def times_covered(self, boxes: _Array) -> float:
        """About how often the boxes, between them, cover the area that the layer spans."""

    def all_keys(self) -> _Array: ...
    def find(self, boxes: _Array, keys: _Array) -> _Array:
        """For each overlap, the key of one of those boxes and that of one of the layer's."""

def list_of(collection: Any) -> list[Any]: ...
def lists_same(collection: Any, things: list[Any]) -> bool: ...
def addresses(things: list[Any]) -> _Array: ...
def pair_keys(pairs: _Array) -> _Array:
    """For each two keys, one number: the lesser above the greater."""

def touching_keys(layers: list[Layer], keys: _Array) -> _Array:
    """Of pairs whose bounds overlap, those whose shapes touch."""

def swept_times(
    before: _Array, now: _Array, pairs: _Array, times: _Array, periods: _Numbers
) -> _Array:
    """The first touches of shapes, from those of their bounds. A new shape was NaN before."""

def things_in_pairs(layers: list[Layer], keys: _Array) -> list[tuple[Any, Any]]: ...

class SpriteIndex:
    margin: float
    reach: float | None
    check: bool
    is_promised: bool

    def __init__(
        self, margin: float, reach: float | None, check: bool, static: bool = False, rect: str = ...
    ) -> None: ...
    def query(self, rect: Any, group: Any) -> list[Any]: ...
    def added(self, sprite: Any) -> None: ...
    def removed(self, sprite: Any) -> None: ...
    def moved(self, sprite: Any) -> None: ...
    def forget(self) -> None: ...

def spritecollide(
    sprite: Any, group: Any, dokill: bool, collided: _Collided = None, *, reach: float | None = None
) -> list[Any]: ...
def spritecollideany(
    sprite: Any, group: Any, collided: _Collided = None, *, reach: float | None = None
) -> Any: ...
def groupcollide(
    groupa: Any,
    groupb: Any,
    dokilla: bool,
    dokillb: bool,
    collided: _Collided = None,
    *,
    reach: float | None = None,
) -> dict[Any, list[Any]]: ...
