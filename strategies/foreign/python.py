"""A user's Python function or class as a strategy."""

import inspect
import math
import sys
import types
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core import Capabilities, Frame, InputError, Strategy
from ...core.errors import quote, suggest
from ...core.frame import Array
from ...core.questions import CALLS
from ...core.strategy import Make
from ..native import Native
from ..revisions import file_of
from ..spec import Spec, read_settings
from .adapter import Adapter
from .declarations import read_capabilities, read_parameters


class _Function(Adapter):
    def __init__(
        self,
        find_pairs: Any,
        module: dict[str, Any],
        settings: dict[str, Any],
        capabilities: Capabilities,
    ) -> None:
        query = module.get("query") if _accepts(module.get("query"), None, None) else None
        self._find_pairs, self._find_hits, self._module = find_pairs, query, module
        self._settings = settings
        asks = callable(query) and capabilities.query
        super().__init__(
            replace(
                capabilities, layers=False, query=asks, **_own_calls(module.get, capabilities, 1)
            )
        )

    def about(self) -> str:
        return self._find_pairs.__doc__ or "Your own Python function."

    def foreign_update(self, frame: Frame) -> None:
        """A function does all its work later."""

    def _call(self, function: Any, *arguments: Array, **settings: Any) -> Any:
        with self.untimed():  # it may sort or scale its boxes in place
            boxes = self.boxes_by_row().copy()
        return function(boxes, *arguments, **settings)

    def foreign_pairs(self) -> Any:
        return self._call(self._find_pairs, **self._settings)

    def foreign_query(self, probes: Array, layers: Array | None) -> Any:
        return self._call_with_its_settings(self._find_hits, probes)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        return self._call_with_its_settings(self._module[call], points, second)

    def _call_with_its_settings(self, function: Any, *arguments: Any) -> Any:
        with self.untimed():
            takes = inspect.signature(function).parameters
            settings = {key: value for key, value in self._settings.items() if key in takes}
        return self._call(function, *arguments, **settings)


class _Instance(Adapter):
    def __init__(self, instance: Any, capabilities: Capabilities) -> None:
        self._instance = instance
        asks = getattr(type(instance), "query", Strategy.query) is not Strategy.query
        # Tutorial code often has a `query(x, y)` of its own, which is not this one.
        self._wants_layers = asks and not _accepts(instance.query, None)
        if self._wants_layers:
            asks = capabilities.layers and _accepts(instance.query, None, None)
        own = _own_calls(lambda name: getattr(instance, name, None), capabilities, 0)
        super().__init__(replace(capabilities, query=asks and capabilities.query, **own))
        self.threads = int(getattr(instance, "threads", 1))

    def foreign_update(self, frame: Frame) -> None:
        self._instance.update(frame)

    def foreign_pairs(self) -> Any:
        return self._instance.pairs()

    def foreign_query(self, probes: Array, layers: Array | None) -> Any:
        if layers is None and not self._wants_layers:
            return self._instance.query(probes)
        return self._instance.query(probes, layers)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        method = getattr(self._instance, call)
        if layers is None:
            return method(points, second)
        return method(points, second, layers)

    def counters(self) -> dict[str, float]:
        counters = getattr(self._instance, "counters", {})
        values: Any = counters() if callable(counters) else counters
        items = values.items() if isinstance(values, Mapping) else ()
        return {str(name): float(value) for name, value in items if _is_number(value)}

    def about(self) -> str:
        return type(self._instance).__doc__ or "Your own Python class."

    def cells(self) -> Array | None:
        return self._optional("cells")

    def stuck(self) -> Array | None:
        return self._optional("stuck")

    def candidates(self, row: int) -> Array | None:
        return self._optional("candidates", row)

    def visited(self, row: int) -> Array | None:
        return self._optional("visited", row)

    def close(self) -> None:
        self._optional("close")

    def _optional(self, name: str, *arguments: Any) -> Any:
        method = getattr(self._instance, name, None)
        return method(*arguments) if callable(method) else None


_ARGUMENTS = {
    "raycast": ["starts", "ends"],
    "nearest": ["points", "k"],
    "within": ["points", "radius"],
}


def _own_calls(find: Callable[[str], Any], declared: Capabilities, skip: int) -> dict[str, Any]:
    """Which of raycast(), nearest() and within() it has. `skip` arguments come before the points.

    A game's own code often has a method of such a name that takes one ray or one point. So unless
    it is declared, one counts only if its two arguments are named as cbench's are.
    """

    def has(call: str) -> bool:
        function, said = find(call), getattr(declared, call)
        if getattr(function, "__func__", None) is getattr(Strategy, call):
            return False
        if said is False or not _accepts(function, *[None] * (skip + 2)):
            return False
        names = list(inspect.signature(function).parameters)
        return said or names[skip : skip + 2] == _ARGUMENTS[call]

    return {call: has(call) for call in CALLS}


def _is_number(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except TypeError:
        return False


def _accepts(function: Any, *arguments: Any, **settings: Any) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **settings)
    except TypeError:
        return False
    return True


def adapt(target: Any, spec: Spec, namespace: dict[str, Any] | None = None) -> Make:
    """What makes strategies of a function or a class. `namespace` holds its module's globals."""
    is_class = isinstance(target, type)
    if is_class and issubclass(target, Adapter | Native):  # cbench's own need no checks.
        settings = read_settings(spec, target.parameters)
        return lambda: target(**settings)
    if not (_is_strategy_class(target) if is_class else callable(target)):
        raise InputError(
            f"{spec.name}: it must be a function, or a class with update() and pairs()."
        )
    module = vars(sys.modules.get(target.__module__, types)) if namespace is None else namespace

    def declared(name: str) -> Any:
        own = getattr(target, name, None)
        return module.get(name) if own is None or own is getattr(Strategy, name) else own

    capabilities = read_capabilities(declared("capabilities"), spec.name)
    parameters = read_parameters(target, declared("parameters"), 0 if is_class else 1, spec.name)
    settings = read_settings(spec, parameters)
    settings = {p.name: p.default for p in parameters if p.default is not None} | settings
    arguments = [] if is_class else [None]  # None stands for a function's boxes.
    if not _accepts(target, *arguments, **settings):
        wanted = f"{target.__name__}{inspect.signature(target)}"
        given = "no argument" if is_class else "the boxes alone"
        raise InputError(
            f"{spec.name}: {wanted} is called with {given}. "
            f"Give its other arguments defaults, or set them as {spec.name}:key=value."
        )

    def make() -> Strategy:
        if is_class:
            strategy = _Instance(target(**settings), capabilities)
        else:
            strategy = _Function(target, module, settings, capabilities)
        strategy.parameters = parameters
        return strategy

    return make


def load_file(spec: Spec) -> tuple[Any, dict[str, Any]]:
    """Run a file as a module, with its own folder importable, and pick the strategy in it."""
    path = Path(file_of(spec)).resolve()
    module = types.ModuleType(f"cbench_user_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return _pick(module, spec), vars(module)


def _is_strategy_class(value: Any) -> bool:
    methods = [getattr(value, name, None) for name in ("update", "pairs")]
    return isinstance(value, type) and all(map(callable, methods)) and not inspect.isabstract(value)


def _pick(module: types.ModuleType, spec: Spec) -> Any:
    members = {name: value for name, value in vars(module).items() if callable(value)}
    if spec.member:
        if spec.member not in members:
            raise InputError(
                f"{spec.name} has no {quote(spec.member)}. {suggest(spec.member, members)}"
            )
        return members[spec.member]
    found = {
        name: value
        for name, value in members.items()
        if name == "find_pairs"
        or (_is_strategy_class(value) and value.__module__ == module.__name__ and name[0] != "_")
    }
    if len(set(map(id, found.values()))) > 1:
        choices = " or ".join(f"{spec.name}::{name}" for name in found)
        raise InputError(f"{spec.name} holds several strategies. Pick one: {choices}.")
    if not found:
        raise InputError(
            f"{spec.name} holds no strategy. Add `def find_pairs(boxes)`, or a class with "
            "update(frame) and pairs(). `cbench new strategy` writes an example."
        )
    return next(iter(found.values()))
