"""A user's Python function or class as a strategy."""

import inspect
import sys
import types
from collections.abc import Callable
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
from .handles import HandleIndex, check_methods, has_handles
from .instance import Instance, accepts

_SHAPES = (
    "Write `def find_pairs(boxes)`, a class with update(frame) and pairs(), or a class with "
    "insert(id, box), remove(id, box) and query(box). `cbench new strategy` writes an example."
)


class _Function(Adapter):
    def __init__(
        self,
        find_pairs: Any,
        module: dict[str, Any],
        settings: dict[str, Any],
        capabilities: Capabilities,
    ) -> None:
        query = module.get("query") if accepts(module.get("query"), None, None) else None
        self._find_pairs, self._find_hits, self._module = find_pairs, query, module
        self._settings = settings
        asks = callable(query) and capabilities.query
        super().__init__(
            replace(
                capabilities, layers=False, query=asks, **_own_calls(module.get, capabilities, 1)
            )
        )
        self.note_unused(module.get)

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


class _WholeFrames(Instance):
    def __init__(self, instance: Any, capabilities: Capabilities) -> None:
        asks = getattr(type(instance), "query", Strategy.query) is not Strategy.query
        # Tutorial code often has a `query(x, y)` of its own, which is not this one.
        self._wants_layers = asks and not accepts(instance.query, None)
        if self._wants_layers:
            asks = capabilities.layers and accepts(instance.query, None, None)
        own = _own_calls(lambda name: getattr(instance, name, None), capabilities, 0)
        super().__init__(instance, replace(capabilities, query=asks and capabilities.query, **own))

    def foreign_update(self, frame: Frame) -> None:
        self.instance.update(frame)

    def foreign_pairs(self) -> Any:
        return self.instance.pairs()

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
        return self.optional("stuck")

    def candidates(self, row: int) -> Array | None:
        return self.optional("candidates", row)

    def visited(self, row: int) -> Array | None:
        return self.optional("visited", row)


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
        if said is False or not accepts(function, *[None] * (skip + 2)):
            return False
        names = list(inspect.signature(function).parameters)
        return said or names[skip : skip + 2] == _ARGUMENTS[call]

    return {call: has(call) for call in CALLS}


def adapt(target: Any, spec: Spec, namespace: dict[str, Any] | None = None) -> Make:
    """What makes strategies of a function or a class. `namespace` holds its module's globals."""
    is_class = isinstance(target, type)
    if is_class and issubclass(target, Adapter | Native):  # cbench's own need no checks.
        settings = read_settings(spec, target.parameters)
        return lambda: target(**settings)
    takes_frames = _takes_frames(target)
    if not takes_frames and not has_handles(target):
        takes_frames = _answers_questions_alone(target)
    if not callable(target) or (is_class and not takes_frames and not has_handles(target)):
        raise InputError(f"{spec.name}: it is no strategy. {_SHAPES}")
    module = vars(sys.modules.get(target.__module__, types)) if namespace is None else namespace

    def declared(name: str) -> Any:
        own = getattr(target, name, None)
        return module.get(name) if own is None or own is getattr(Strategy, name) else own

    capabilities = read_capabilities(declared("capabilities"), spec.name)
    if is_class and not takes_frames:
        check_methods(target, capabilities, spec.name)
    parameters = read_parameters(target, declared("parameters"), 0 if is_class else 1, spec.name)
    settings = read_settings(spec, parameters)
    settings = {p.name: p.default for p in parameters if p.default is not None} | settings
    arguments = [] if is_class else [None]  # None stands for a function's boxes.
    if not accepts(target, *arguments, **settings):
        wanted = f"{target.__name__}{inspect.signature(target)}"
        given = "no argument" if is_class else "the boxes alone"
        raise InputError(
            f"{spec.name}: {wanted} is called with {given}. "
            f"Give its other arguments defaults, or set them as {spec.name}:key=value."
        )

    def make() -> Strategy:
        if takes_frames:
            strategy = _WholeFrames(target(**settings), capabilities)
        elif is_class:
            strategy = HandleIndex(target(**settings), capabilities)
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


def _takes_frames(value: Any, answers_by: str = "pairs") -> bool:
    methods = [getattr(value, name, None) for name in ("update", answers_by)]
    if not isinstance(value, type) or not all(map(callable, methods)) or inspect.isabstract(value):
        return False
    # An index with handles may have an update(id, box) of its own.
    return not has_handles(value) or accepts(methods[0], "self", "frame")


def _answers_questions_alone(value: Any) -> bool:
    """As a k-d tree may, it takes frames and has no pairs()."""
    answers = any(_takes_frames(value, call) for call in ("query", *CALLS))
    return answers and accepts(value.update, "self", "frame")


def _pick(module: types.ModuleType, spec: Spec) -> Any:
    members = {name: value for name, value in vars(module).items() if callable(value)}
    if spec.member:
        if spec.member not in members:
            raise InputError(
                f"{spec.name} has no {quote(spec.member)}. {suggest(spec.member, members)}"
            )
        return members[spec.member]
    own = {
        name: value
        for name, value in members.items()
        if getattr(value, "__module__", None) == module.__name__ and name[0] != "_"
    }
    found = {name: value for name, value in own.items() if _takes_frames(value)}
    if "find_pairs" in members:
        found["find_pairs"] = members["find_pairs"]
    if not found:
        # Beside any other strategy, such an index is only a part of that one.
        found = {name: value for name, value in own.items() if has_handles(value)}
    if not found:
        found = {name: value for name, value in own.items() if _answers_questions_alone(value)}
    if len(set(map(id, found.values()))) > 1:
        choices = " or ".join(f"{spec.name}::{name}" for name in found)
        raise InputError(f"{spec.name} holds several strategies. Pick one: {choices}.")
    if not found:
        raise InputError(f"{spec.name} holds no strategy. {_SHAPES}")
    return next(iter(found.values()))
