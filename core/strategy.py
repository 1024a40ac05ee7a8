"""The interface of a broadphase."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from .errors import InputError, quote, suggest
from .frame import Array, Frame
from .notices import Notice

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """A keyword argument that a spec may set. A strategy may list these as its `parameters`.

    type     int, float, bool or str
    default  None means that it is chosen from the scene
    low      the least value that is allowed, and `high` the greatest
    choices  the words that are allowed
    tries    the values that `tune` tries. By default it spreads them over the range
    unit     "median" or "largest", if `tries` are multiples of the width of that box
    """

    name: str
    # The type is int, float, bool or str. Real accepts an int or a float, and object also text.
    type: type
    default: Any = None
    help: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    # `tune` tries these values. With None, it tries values spread across the range.
    tries: tuple[float, ...] | None = None
    # With "median" or "largest", `tries` are multiples of the width of that box of the scene.
    unit: str | None = None

    def parse(self, text: str) -> Any:
        """Internal: convert a spec's text to a value, and check that it is allowed."""
        if self.choices and text not in self.choices:
            raise InputError(f"{self.name} cannot be {quote(text)}. {suggest(text, self.choices)}")
        if self.type is bool:
            if text.lower() not in _BOOLEANS:
                raise InputError(f"{self.name} cannot be {quote(text)}. Give true or false.")
            return _BOOLEANS[text.lower()]
        if self.type not in (int, float, Real, object):
            return text
        try:
            is_integer = self.type is int or (
                self.type is not float and text.lstrip("+-").isdigit()
            )
            value = int(text) if is_integer else float(text)
            if math.isfinite(value) and self._in_range(value):
                return value
        except (ValueError, OverflowError):
            if self.type is object:
                return text
        raise InputError(f"{self.name} cannot be {quote(text)}. Give {self.describe()}.")

    def describe(self) -> str:
        """Internal: describe the allowed values in words."""
        if self.choices:
            return " or ".join(self.choices)
        kind = {int: "a whole number", float: "a number", Real: "a number", bool: "true or false"}
        low = "" if self.low is None else f" from {self.low:,.10g}"
        high = "" if self.high is None else f" up to {self.high:,.10g}"
        return kind.get(self.type, "text") + low + high

    def _in_range(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


@dataclass(frozen=True)
class Capabilities:
    """What a strategy declares that it supports. A scene that it does not support is skipped.

    A strategy may give this as its `capabilities`, or a dict with the same keys. The page "Your
    strategy" says what each one means.
    """

    # A strategy that leaves this as None is given frames of any dimension.
    dims: tuple[int, ...] | None = None
    dtypes: tuple[str, ...] = ("float32", "float64")
    query: bool = True  # The strategy implements query().
    # The strategy leaves out pairs whose layers do not collide. Otherwise cbench filters them.
    layers: bool = False
    # The strategy returns a superset of the pairs, maybe with duplicates, which cbench filters.
    candidates: bool = False
    touching: bool = True  # Boxes that only touch count as overlapping.
    # These are True if the strategy has the call, False if cbench derives it, or None if unstated.
    raycast: bool | None = None
    nearest: bool | None = None
    within: bool | None = None
    points: bool = False  # The strategy holds only points, so it is checked and timed on points.
    pairs: bool = True  # If False, the strategy answers only ray or neighbour queries.
    wrap: bool = False  # The strategy wraps the world itself. Otherwise cbench adds ghost copies.
    circles: bool = False  # The strategy has circle_pairs(). Otherwise cbench filters box pairs.
    positive: bool = False  # Every box and probe must have a positive size along every axis.
    rounding: bool = False  # A hit that is within rounding error of a miss may be reported or not.

    def obstacle(self, dims: int, dtype: str, query: bool = False) -> str | None:
        """Internal: return why the strategy cannot run such a scene, or None if it can."""
        if self.dims is not None and dims not in self.dims:
            return f"it is {self.dims[0]}D only, and the scene is {dims}D"
        if dtype not in self.dtypes:
            only = self.dtypes[0]
            return f"it is {only} only, and the scene is {dtype}: add --dtype {only}"
        return "it has no query()" if query and not self.query else None


class Trace(NamedTuple):
    """What a search did."""

    tested: Array  # rows
    visited: Array | None  # the boxes of nodes or cells


class Strategy(ABC):
    """Finds the overlapping boxes of one frame after another.

    `create` returns one of these. Your own class may derive from it, but need not.
    """

    parameters: tuple[Parameter, ...] = ()
    capabilities: Capabilities = Capabilities()
    threads: int = 1
    # A runtime with a JIT compiler plays real frames for this long before it is timed.
    warm_up_seconds: float = 0
    derived: tuple[str, ...] = ()  # These calls are answered by way of query().
    # An adapter accumulates its own overhead here, so that it is not counted in the timings.
    untimed_ns: int = 0

    @abstractmethod
    def update(self, frame: Frame) -> None:
        """Build or refresh the index. Afterwards the caller may overwrite the frame's arrays."""

    @abstractmethod
    def pairs(self) -> Array:
        """Return each overlapping pair once, in any order, as (k, 2) int32 rows with i < j."""

    def circle_pairs(self) -> Array:
        """Return the pairs among the largest circles or spheres that fit centred in the boxes."""
        raise NotImplementedError(f"{type(self).__name__} has no circle_pairs()")

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        """Return (k, 2) int32 probe rows and box rows. `layers` has each probe's layer, if any."""
        raise NotImplementedError(f"{type(self).__name__} has no query()")

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """Return each segment's first box row and `t` from 0 to 1, or -1 and inf for a miss."""
        raise NotImplementedError(f"{type(self).__name__} has no raycast()")

    def raycast_all(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        """Return every hit as (m, 2) int32 ray rows and box rows, with the times and the normals.

        The hits are sorted by ray and then by time.
        """
        raise NotImplementedError(f"{type(self).__name__} has no raycast_all()")

    def boxcast(
        self, boxes: ArrayLike, moves: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        """Return the row of the first box that each moving box hits, the time, and the normal."""
        raise NotImplementedError(f"{type(self).__name__} has no boxcast()")

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """Return (p, k) rows and distances, nearest first, padded with -1 and infinity."""
        raise NotImplementedError(f"{type(self).__name__} has no nearest()")

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        """Return (m, 2) int32 point rows and box rows. `radius` is a number, or one per point."""
        raise NotImplementedError(f"{type(self).__name__} has no within()")

    def counters(self) -> dict[str, float]:
        """Return the latest frame's counters; `tests` counts box tests. This call is not timed."""
        return {}

    def about(self) -> str:
        """Describe the strategy. Reports show the first line."""
        return type(self).__doc__ or ""

    def sample_fields(self) -> dict[str, Any]:
        """Internal: return the fields to add to a stored sample, such as `self_timed`."""
        return {}

    def notices(self) -> list[Notice]:
        """Internal: return notices about how the strategy was run."""
        return []

    def validate(self, frame: Frame) -> None:  # noqa: B027
        """Internal: assert the index's invariants after `update(frame)`."""

    def close(self) -> None:  # noqa: B027
        """Release what the garbage collector would not, such as another process."""

    def cells(self) -> Array | None:
        """Return the cells or nodes of the index as boxes, or None if that is unsupported."""
        return None

    def stuck(self) -> Array | None:
        """Return the rows that a tree holds in its inner nodes, or None if that is unsupported."""
        return None

    def candidates(self, row: int) -> Array | None:
        """Return the rows that are tested against `row`, or None if that is unsupported."""
        return None

    def trace(self, ask: Callable[[], object]) -> Trace | None:
        """Internal: call `ask`, which asks this strategy something, and say what that searched."""
        ask()
        return None

    def visited(self, row: int) -> Array | None:
        """Return the boxes of the cells or nodes that `row` visits, or None if unsupported."""
        return None


Make = Callable[[], Strategy]


# The built-in strategies share these declarations.
EXACT = Capabilities(dims=(2, 3), layers=True, raycast=True, nearest=True, within=True)
THREADS = Parameter("threads", int, 1, "threads to use", low=1, high=64, tries=())
