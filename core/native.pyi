from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

_Array = NDArray[Any]

def instruction_set() -> str:
    """Return a new index's instruction set: the processor's widest, unless CBENCH_SIMD caps it."""

def first_bad_row(values: _Array) -> int:
    """Return the row of the first box that is not finite or has a min above its max, or -1."""

def are_boxes(values: object, dims: int | None) -> bool:
    """Return whether `values` is an array of valid boxes that needs no conversion."""

def default_parts(n: int) -> tuple[_Array, _Array, _Array]:
    """Return a frame's default ids, layers and collides, faster than NumPy can make them."""

def rows_of_ids(ids: _Array, target_ids: _Array, may_repeat: bool = False) -> _Array:
    """Return the row in `ids` of each target id, or -1. Set `may_repeat` if targets can repeat."""

def are_finite(values: _Array) -> bool: ...

class Index:
    """Wraps libcbench's index. Precision and dimensions may change from one frame to the next."""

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
        """Update from circles. A copy or a pickle of the index keeps only their bounding boxes."""

    def pairs(self) -> _Array: ...
    def circle_pairs(self) -> _Array: ...
    def swept_pairs(self) -> tuple[_Array, _Array]: ...
    def query(
        self, probes: ArrayLike, layers: ArrayLike | None = None, candidates: bool = False
    ) -> _Array:
        """With `candidates`, the result has every box that a probe is tested against."""

    def within(
        self, points: ArrayLike, radii: ArrayLike, layers: ArrayLike | None = None
    ) -> _Array: ...
    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[_Array, _Array]: ...
    def cast(
        self, starts_or_boxes: ArrayLike, ends_or_moves: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[_Array, _Array, _Array]:
        """Return every hit. The arguments are the starts and ends of rays, or boxes and moves."""

    def nearest(
        self, points: ArrayLike, k: int, layers: ArrayLike | None = None
    ) -> tuple[_Array, _Array]: ...
    def counters(self) -> dict[str, Any]: ...
    def frame(self, age: int) -> tuple[_Array, _Array, _Array]:
        """Return the boxes, ids and layers of the latest frame (age 0) or the one before (1)."""

    def cells(self) -> _Array: ...
    def candidates(self, row: int) -> _Array: ...
    def validate(self) -> None: ...

class ContactLog:
    def advance(self, rows: _Array, ids: _Array) -> tuple[_Array, _Array, _Array]:
        """Take this frame's pairs of rows. Return the current, begun and ended pairs of ids.

        Each pair has the smaller id first.
        """
