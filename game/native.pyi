from collections.abc import Callable
from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]
_Numbers = tuple[float, ...]
_Collided = Callable[[Any, Any], object] | None

def offsets_and_distances(centres: _Array, pairs: _Array, periods: _Array) -> tuple[_Array, _Array]:
    """For each pair, the vector from its first centre to its second, and that vector's length.

    An axis that does not wrap has a period of 0.
    """

class ThingReader:
    """Reads the circle or the box of a game's object, or of what `box_of` returns for it."""

    box_of: Callable[[Any], Any] | None

    def __init__(
        self,
        box_of: Callable[[Any], Any] | None,
        as_boxes: Callable[..., _Array],
        name: str,
        circle_of: Callable[[Any], Any] | None = None,
    ) -> None:
        """`as_boxes` converts unusual forms of box. `name` says in errors what was being read."""

    def __call__(self, thing: Any) -> tuple[_Numbers, float]:
        """Return a core and a radius: a box's corners and 0, or a centre twice and a radius."""

KEY_ROW_BITS: int

class Layer:
    """Objects and their boxes. An object's key is `layer_number << KEY_ROW_BITS | row`."""

    has_circles: bool  # This may stay true after the last circle has gone.

    def __init__(self, reader: ThingReader, world: _Numbers | None = None, wrap: int = 0) -> None:
        """Bit k of `wrap` says whether axis k wraps."""

    def __contains__(self, thing: Any) -> bool: ...
    def holds_any(self, things: list[Any]) -> bool: ...
    def read(self, things: list[Any]) -> None:
        """Replace the contents with these objects. The layer takes ownership of the list."""

    def add(self, thing: Any) -> None: ...
    def move(self, thing: Any) -> bool:
        """Read an object's shape again. Like `remove`, return false if it is not in the layer."""

    def remove(self, thing: Any) -> bool: ...
    def __len__(self) -> int: ...
    def build_index(self) -> None:
        """Build the index now, instead of waiting until enough queries make that worthwhile."""

    def snapshot(self, copy: bool) -> object:
        """Return a state for `restore`. Without `copy`, only `read` leaves that state valid."""

    def restore(self, state: object) -> None: ...
    def shape_of(self, thing: Any) -> tuple[_Array, _Array]:
        """Return an object's box and its row of `shapes_at`, as they were last read."""

    def contents(self) -> tuple[list[Any], _Array]: ...
    def boxes_at(self, keys: _Array) -> _Array: ...
    def shapes_at(self, keys: _Array) -> _Array:
        """Return a row of 7 numbers for each key. It begins with a core, and ends with a radius."""

    def query(self, core: _Numbers, radius: float = 0) -> list[Any]: ...
    def within(self, point: _Numbers, radius: float) -> list[Any]: ...
    def nearest(
        self, point: _Numbers, max_count: int, max_distance: float, layer_number: int
    ) -> list[tuple[float, int, Any]]:
        """Return (distance, key, object) for the nearest objects."""

class CastKind(IntEnum):
    FIRST_ON_RAY = 0
    ALL_ON_RAY = 1
    FIRST_ON_MOVE = 2
    SLIDE = 3

def cast(
    layers: list[Layer],
    kind: CastKind,
    core: _Numbers,
    radius: float,
    vector: _Numbers,
    up: _Numbers,
    responses: bytes,
    answers: list[tuple[int, int, int]],
) -> tuple[_Numbers, list[tuple[Any, float, _Numbers, _Numbers, int]], list[tuple[int, int, Any]]]:
    """Make one of libcbench's casts. A *source* is an index into `layers`.

    `responses` has one for each layer. `answers` is a sorted list of (source, handle, response).
    This returns where the mover ends, (object, time, point, normal, response) for each hit, and
    (source, handle, object) for each object whose response has to be asked for.
    """

class StaticOverlaps:
    def __init__(self, layer: Layer, layer_number: int) -> None: ...
    def times_covered(self, boxes: _Array) -> float:
        """Estimate the total area of the boxes, as a multiple of the area that the layer spans."""

    def all_keys(self) -> _Array: ...
    def find(self, boxes: _Array, keys: _Array) -> _Array:
        """For each overlap, return the key of one of `boxes` and the key of a static object."""

def list_of(collection: Any) -> list[Any]: ...
def has_same_items(collection: Any, things: list[Any]) -> bool: ...
def addresses(things: list[Any]) -> _Array: ...
def pair_keys(pairs: _Array) -> _Array:
    """Pack each pair of keys into one int64, with the smaller key in the high half."""

def touching_keys(layers: list[Layer], keys: _Array) -> _Array:
    """Filter packed pairs whose bounds overlap, keeping those whose true shapes touch."""

def swept_times(layer: Layer, before: _Array, now: _Array, pairs: _Array, times: _Array) -> _Array:
    """Refine the times at which bounds first touch into those at which the true shapes do.

    An object that is new in this frame has a row of NaN in `before`. `layer` gives the world.
    """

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
    def invalidate(self) -> None: ...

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
