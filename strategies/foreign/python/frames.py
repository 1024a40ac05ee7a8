"""A user's Python class as a strategy: it has update(frame), and pairs() or other questions."""

from dataclasses import replace
from typing import Any

from ....core import Capabilities, Frame, Strategy
from ....core.frame import Array
from .classes import ClassStrategy
from .definition import Definition
from .signatures import accepts, implemented_calls


class FrameStrategy(ClassStrategy):
    def attach(self, definition: Definition, settings: dict[str, Any]) -> Capabilities:
        instance, capabilities = self.instance, definition.capabilities
        has_query = getattr(type(instance), "query", Strategy.query) is not Strategy.query
        # Tutorial code often has a `query(x, y)` of its own, which is not cbench's query().
        self._wants_layers = has_query and not accepts(instance.query, None)
        if self._wants_layers:
            has_query = capabilities.layers and accepts(instance.query, None, None)
        implemented = implemented_calls(self.member, capabilities, 0)
        implemented["circles"] = _has_circle_method(instance)
        return replace(capabilities, query=has_query and capabilities.query, **implemented)

    def foreign_update(self, frame: Frame) -> None:
        self.instance.update(frame)

    def foreign_pairs(self) -> Any:
        return self.instance.pairs()

    def foreign_circle_pairs(self) -> Any:
        return self.instance.circle_pairs()

    def foreign_query(self, probes: Array, layers: Array | None) -> Any:
        if layers is None and not self._wants_layers:
            return self.instance.query(probes)
        return self.instance.query(probes, layers)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        method = getattr(self.instance, call)
        if layers is None:
            return method(points, second)
        return method(points, second, layers)

    def stuck(self) -> Array | None:
        return self.call_if_present("stuck")

    def candidates(self, row: int) -> Array | None:
        return self.call_if_present("candidates", row)

    def visited(self, row: int) -> Array | None:
        return self.call_if_present("visited", row)


def _has_circle_method(instance: Any) -> bool:
    method = getattr(instance, "circle_pairs", None)
    return getattr(method, "__func__", None) is not Strategy.circle_pairs and accepts(method)
