"""The interface of a broadphase."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from .errors import InputError, quote, suggest
from .frame import Array, Frame

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """A keyword argument that a spec may set. A default of None means "chosen from the scene"."""

    name: str
    type: type
    default: Any = None
    help: str = ""
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    def parse(self, text: str) -> Any:
        """The value that `text` stands for in a spec."""
        if self.choices and text not in self.choices:
            raise InputError(f"{self.name} cannot be {quote(text)}. {suggest(text, self.choices)}")
        if self.type is bool:
            if text.lower() not in _BOOLEANS:
                raise InputError(f"{self.name} cannot be {quote(text)}. Give true or false.")
            return _BOOLEANS[text.lower()]
        if self.type not in (int, float):
            return text
        try:
            value = self.type(text)
            if math.isfinite(value) and self._allows(value):
                return value
        except (ValueError, OverflowError):
            pass
        raise InputError(f"{self.name} cannot be {quote(text)}. Give {self.describe()}.")

    def describe(self) -> str:
        """The values it takes, in words."""
        if self.choices:
            return " or ".join(self.choices)
        kind = {int: "a whole number", float: "a number", bool: "true or false"}
        low = "" if self.low is None else f" from {self.low:,.10g}"
        high = "" if self.high is None else f" up to {self.high:,.10g}"
        return kind.get(self.type, "text") + low + high

    def _allows(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


@dataclass(frozen=True)
class Capabilities:
    """The scenes a strategy can take. Any other is skipped, with the reason."""

    dims: tuple[int, ...] = (2, 3)
    dtypes: tuple[str, ...] = ("float32", "float64")
    query: bool = True


class Strategy(ABC):
    """Finds the overlapping boxes of one frame after another."""

    parameters: ClassVar[tuple[Parameter, ...]] = ()
    capabilities: Capabilities = Capabilities()

    @abstractmethod
    def update(self, frame: Frame) -> None:
        """Build or refresh. Afterwards the caller may overwrite the frame's arrays."""

    @abstractmethod
    def pairs(self) -> Array:
        """(k, 2) int32 row numbers, i < j, each pair once, in any order."""

    def query(self, probes: ArrayLike, layers: ArrayLike | None = None) -> Array:
        """(k, 2) int32 probe row and box row. `layers` gives the probes layers to filter by."""
        raise NotImplementedError(f"{type(self).__name__} has no query()")

    def counters(self) -> dict[str, float]:
        """What explains the latest frame. `tests` counts its box-against-box tests. Not timed."""
        return {}

    def cells(self) -> Array | None:
        """The cells or nodes of the index as boxes, or None if it does not say."""
        return None

    def candidates(self, row: int) -> Array | None:
        """The rows that are tested against `row`, or None if it does not say."""
        return None
