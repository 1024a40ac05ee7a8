"""An instance of a user's Python class, and the calls that it may have of any kind of strategy."""

import inspect
import math
from collections.abc import Mapping
from typing import Any

from ...core import Capabilities
from ...core.frame import Array
from .adapter import Adapter


def accepts(function: Any, *arguments: Any, **settings: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **settings)
    except TypeError:
        return False
    except ValueError:  # Compiled code may not say what it takes.
        pass
    return True


def _is_number(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except TypeError:
        return False


class Instance(Adapter):
    def __init__(self, instance: Any, capabilities: Capabilities) -> None:
        super().__init__(capabilities)
        self.instance = instance
        self.note_unused(lambda name: getattr(instance, name, None))
        if not callable(getattr(instance, "pairs", None)):
            self.lacks_pairs()
        self.threads = int(getattr(instance, "threads", 1))

    def counters(self) -> dict[str, float]:
        counters = getattr(self.instance, "counters", {})
        values: Any = counters() if callable(counters) else counters
        items = values.items() if isinstance(values, Mapping) else ()
        return {str(name): float(value) for name, value in items if _is_number(value)}

    def about(self) -> str:
        return type(self.instance).__doc__ or "Your own Python class."

    def cells(self) -> Array | None:
        return self.optional("cells")

    def close(self) -> None:
        self.optional("close")

    def optional(self, name: str, *arguments: Any) -> Any:
        method = getattr(self.instance, name, None)
        return method(*arguments) if callable(method) else None
