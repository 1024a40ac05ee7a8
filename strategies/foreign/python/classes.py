"""What the two forms of a user's Python class share: counters, cells and closing."""

import math
from collections.abc import Mapping
from typing import Any

from ....core.frame import Array
from .definition import Definition, PythonStrategy


def _is_number(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except TypeError:
        return False


class ClassStrategy(PythonStrategy):
    def __init__(self, definition: Definition, settings: dict[str, Any]) -> None:
        self.instance = definition.target(**settings)
        super().__init__(definition, settings)
        self.threads = int(getattr(self.instance, "threads", 1))

    def member(self, name: str) -> Any:
        return getattr(self.instance, name, None)

    def counters(self) -> dict[str, float]:
        counters = getattr(self.instance, "counters", {})
        values: Any = counters() if callable(counters) else counters
        items = values.items() if isinstance(values, Mapping) else ()
        return {str(name): float(value) for name, value in items if _is_number(value)}

    def about(self) -> str:
        return type(self.instance).__doc__ or "Your own Python class."

    def cells(self) -> Array | None:
        return self.call_if_present("cells")

    def close(self) -> None:
        self.call_if_present("close")

    def call_if_present(self, name: str, *arguments: Any) -> Any:
        method = self.member(name)
        return method(*arguments) if callable(method) else None
