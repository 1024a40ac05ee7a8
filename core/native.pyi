from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

_Array = NDArray[Any]

def instruction_set() -> str:
    """The one that a new index gets: the processor's widest, unless CBENCH_SIMD caps it."""

def first_bad_row(values: _Array) -> int:
    """The first box that is not finite or is inside out, or else -1."""

def are_boxes(values: object, dims: int | None) -> bool:
    """Whether they are sound boxes, in an array that needs no converting."""

def default_parts(n: int) -> tuple[_Array, _Array, _Array]:
    """A frame's default ids, layers and collides. NumPy is slower to make them."""

def rows_of_ids(ids: _Array, wanted: _Array, may_repeat: bool = False) -> _Array:
    """For each wanted id, its row in `ids`, or -1. Say so if the wanted ones may repeat."""

def are_finite(values: _Array) -> bool: ...

class Index:
    """libcbench's index, which here takes frames of any precision and dimensions in turn."""

    dims: int  # This is 0 before the first update.
    layer_count: int  # A question's layer must be below this.

    def __init__(
        self, method: str, height: float = 0, threads: int = 1, swept: bool = False
    ) -> None: ...
    def update(
        self,
        boxes: _Array,
        ids: _Array | None = None,
        layers: _Array | None = None,
        collides: _Array | None = None,
        world: ArrayLike | None = None,
        wrap: Sequence[bool] | None = None,
    ) -> None: ...
    def update_circles(
        self,
        centres: _Array,
        radii: _Array,
        layers: _Array | None = None,
        collides: _Array | None = None,
        world: ArrayLike | None = None,
        wrap: Sequence[bool] | None = None,
    ) -> None:
        """A copy or a pickle of the index keeps only the boxes around them."""

    def pairs(self) -> _Array: ...
    def circle_pairs(self) -> _Array: ...
    def swept_pairs(self) -> tuple[_Array, _Array]: ...
    def query(
        self, probes: ArrayLike, layers: ArrayLike | None = None, candidates: bool = False
    ) -> _Array:
        """With `candidates`, it gives every box that a probe is tested against."""

    def within(
        self, points: ArrayLike, radii: ArrayLike, layers: ArrayLike | None = None
    ) -> _Array: ...
    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[_Array, _Array]: ...
    def cast(
        self, movers: ArrayLike, ways: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[_Array, _Array, _Array]:
        """All the hits of rays with their ends, or of boxes with their moves."""

    def nearest(
        self, points: ArrayLike, k: int, layers: ArrayLike | None = None
    ) -> tuple[_Array, _Array]: ...
    def counters(self) -> dict[str, Any]: ...
    def frame(self, age: int) -> tuple[_Array, _Array, _Array]:
        """The boxes, ids and layers of the latest frame, or with an age of 1 of the one before."""

    def cells(self) -> _Array: ...
    def candidates(self, row: int) -> _Array: ...
    def validate(self) -> None: ...

class ContactLog:
    def advance(self, rows: _Array, ids: _Array) -> tuple[_Array, _Array, _Array]:
        """From pairs of rows to pairs of ids, the smaller first: all, begun, and ended."""
