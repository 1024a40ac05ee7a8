"""The interface of a broadphase."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

from numpy.typing import ArrayLike

from .errors import InputError, quote, suggest
from .frame import Array, Frame
from .notices import Notice

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """A keyword argument that a spec may set. A default of None means "chosen from the scene"."""

    name: str
    type: type  # int, float, bool or str; Real for int or float, object for a number or text
    default: Any = None
    help: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    tries: tuple[float, ...] | None = None  # what `tune` tries; None: points across the range
    unit: str | None = None  # "median" or "largest": `tries` are multiples of that box's width

    def parse(self, text: str) -> Any:
        """The value that `text` stands for in a spec."""
        if self.choices and text not in self.choices:
            raise InputError(f"{self.name} cannot be {quote(text)}. {suggest(text, self.choices)}")
        if self.type is bool:
            if text.lower() not in _BOOLEANS:
                raise InputError(f"{self.name} cannot be {quote(text)}. Give true or false.")
            return _BOOLEANS[text.lower()]
        if self.type not in (int, float, Real, object):
            return text
        try:
            whole = self.type is int or (self.type is not float and text.lstrip("+-").isdigit())
            value = int(text) if whole else float(text)
            if math.isfinite(value) and self._allows(value):
                return value
        except (ValueError, OverflowError):
            if self.type is object:
                return text
        raise InputError(f"{self.name} cannot be {quote(text)}. Give {self.describe()}.")

    def describe(self) -> str:
        """The values it takes, in words."""
        if self.choices:
            return " or ".join(self.choices)
        kind = {int: "a whole number", float: "a number", Real: "a number", bool: "true or false"}
        low = "" if self.low is None else f" from {self.low:,.10g}"
        high = "" if self.high is None else f" up to {self.high:,.10g}"
        return kind.get(self.type, "text") + low + high

    def _allows(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


@dataclass(frozen=True)
class Capabilities:
    """What a strategy declares of itself. A scene that it cannot take is skipped."""

    # None means that it did not say, so it is given frames of any dimension.
    dims: tuple[int, ...] | None = None
    dtypes: tuple[str, ...] = ("float32", "float64")
    query: bool = True  # it has query()
    # Whether it leaves out pairs whose layers do not collide. If not, cbench does.
    layers: bool = False
    candidates: bool = False  # it returns a superset, maybe with repeats, which cbench filters
    touching: bool = True  # False: it takes boxes that only touch to be apart
    # True if it answers the call itself, False if cbench derives it, and None if it did not say.
    raycast: bool | None = None
    nearest: bool | None = None
    within: bool | None = None
    points: bool = False  # It holds only boxes of no size, so it is checked and raced on those.
    pairs: bool = True  # False: it answers only rays or neighbours.
    wrap: bool = False  # It joins the world's sides itself. If not, cbench gives it copies.
    circles: bool = False  # It has circle_pairs(). If not, cbench tests the pairs of boxes.
    positive: bool = False  # Every box and probe must have a size along every axis.
    rounding: bool = False  # What is grazed to within rounding may be reported or not.

    def obstacle(self, dims: int, dtype: str, query: bool = False) -> str | None:
        """Why such a scene cannot be run, or None if it can."""
        if self.dims is not None and dims not in self.dims:
            return f"it is {self.dims[0]}D only, and the scene is {dims}D"
        if dtype not in self.dtypes:
            only = self.dtypes[0]
            return f"it is {only} only, and the scene is {dtype}: add --dtype {only}"
        return "it has no query()" if query and not self.query else None


class Strategy(ABC):
    """Finds the overlapping boxes of one frame after another."""

    parameters: tuple[Parameter, ...] = ()
    capabilities: Capabilities = Capabilities()
    threads: int = 1
    # A runtime with a JIT compiler plays real frames for this long before it is timed.
    warm_up_seconds: float = 0
    derived: tuple[str, ...] = ()  # the calls that it answers by way of query()
    # An adapter adds up here the time within calls that is not the strategy's own.
    untimed_ns: int = 0

    @abstractmethod
    def update(self, frame: Frame) -> None:
        """Build or refresh. Afterwards the caller may overwrite the frame's arrays."""

    @abstractmethod
    def pairs(self) -> Array:
        """(k, 2) int32 row numbers, i < j, each pair once, in any order."""

    def circle_pairs(self) -> Array:
        """As `pairs`, for the largest circle or sphere that fits in the middle of each box."""
        raise NotImplementedError(f"{type(self).__name__} has no circle_pairs()")

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        """(k, 2) int32 probe row and box row. `layers` gives the probes layers to filter by."""
        raise NotImplementedError(f"{type(self).__name__} has no query()")

    def raycast(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """The row of the first box on each segment, and `t` from 0 to 1; or -1 and infinity."""
        raise NotImplementedError(f"{type(self).__name__} has no raycast()")

    def raycast_all(
        self, starts: ArrayLike, ends: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        """(m, 2) int32 ray row and box row, by ray and then by time; the times; and the normals."""
        raise NotImplementedError(f"{type(self).__name__} has no raycast_all()")

    def boxcast(
        self, boxes: ArrayLike, moves: ArrayLike, layers: ArrayLike | None = None
    ) -> tuple[Array, Array, Array]:
        """The row of the first box that each would go into, the time, and the normal."""
        raise NotImplementedError(f"{type(self).__name__} has no boxcast()")

    def nearest(
        self, points: ArrayLike, k: int = 1, layers: ArrayLike | None = None
    ) -> tuple[Array, Array]:
        """(p, k) rows and distances, nearest first. Places left over hold -1 and infinity."""
        raise NotImplementedError(f"{type(self).__name__} has no nearest()")

    def within(
        self, points: ArrayLike, radius: ArrayLike, layers: ArrayLike | None = None
    ) -> Array:
        """(m, 2) int32 point row and box row. `radius` is one number, or one for each point."""
        raise NotImplementedError(f"{type(self).__name__} has no within()")

    def counters(self) -> dict[str, float]:
        """What explains the latest frame. `tests` counts its box-against-box tests. Not timed."""
        return {}

    def about(self) -> str:
        """What it is. Reports show the first line."""
        return type(self).__doc__ or ""

    def sample_fields(self) -> dict[str, Any]:
        """For adapters: fields that they add to a stored sample, such as `self_timed`."""
        return {}

    def notices(self) -> list[Notice]:
        """For adapters: what a reader should know of how it was run."""
        return []

    def validate(self, frame: Frame) -> None:  # noqa: B027
        """For tests: assert what must hold of all that is kept, after `update(frame)`."""

    def close(self) -> None:  # noqa: B027
        """Release what the garbage collector would not, such as another process."""

    def cells(self) -> Array | None:
        """The cells or nodes of the index as boxes, or None if it does not say."""
        return None

    def stuck(self) -> Array | None:
        """The rows that a tree holds in nodes which have children, or None if it does not say."""
        return None

    def candidates(self, row: int) -> Array | None:
        """The rows that are tested against `row`, or None if it does not say."""
        return None

    def visited(self, row: int) -> Array | None:
        """As boxes, the cells or nodes that `row` looks into, or None if it does not say."""
        return None


Make = Callable[[], Strategy]


# The built-in strategies share these declarations.
EXACT = Capabilities(dims=(2, 3), layers=True, raycast=True, nearest=True, within=True)
THREADS = Parameter("threads", int, 1, "threads to use", low=1, high=64, tries=())
