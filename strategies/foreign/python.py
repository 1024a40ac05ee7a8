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
from ..derived.circles import centres_and_radii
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
    """`main` is the function whose settings these are: find_pairs, or else circle_pairs."""

    def __init__(
        self,
        main: Any,
        module: dict[str, Any],
        settings: dict[str, Any],
        capabilities: Capabilities,
    ) -> None:
        self._main, self._module, self._settings = main, module, settings
        self._world: dict[str, Any] = _world_arguments(capabilities)
        asks = capabilities.query and accepts(module.get("query"), None, None, **self._world)
        circles = main is module.get("circle_pairs") or _takes_circles(module, capabilities)
        own = _own_calls(module.get, capabilities, 1, **self._world)
        super().__init__(replace(capabilities, layers=False, query=asks, circles=circles, **own))
        self.note_unused(module.get)
        if main is module.get("circle_pairs"):
            self.lacks_pairs()

    def about(self) -> str:
        return self._main.__doc__ or "Your own Python function."

    def foreign_update(self, frame: Frame) -> None:
        """A function does all its work later."""
        if self._world:
            with self.untimed():
                world = None if frame.world is None else tuple(frame.world.tolist())
                self._world = {"world": world, "wrap": frame.wrap}

    def _call(self, function: Any, *arguments: Any) -> Any:
        """Each function gets those of the settings that it takes."""
        with self.untimed():
            keywords = self._settings
            if function is not self._main:
                takes = inspect.signature(function).parameters
                keywords = {key: value for key, value in keywords.items() if key in takes}
            keywords = keywords | self._world
        return function(*arguments, **keywords)

    def _own_boxes(self) -> Array:
        with self.untimed():  # It may sort or scale its boxes in place.
            return self.as_declared(self.boxes_by_row())

    def foreign_pairs(self) -> Any:
        return self._call(self._main, self._own_boxes())

    def foreign_circle_pairs(self) -> Any:
        with self.untimed():  # A simulation holds these already.
            centres, radii = centres_and_radii(self.boxes_by_row())
        return self._call(self._module["circle_pairs"], centres, radii)

    def foreign_query(self, probes: Array, layers: Array | None) -> Any:
        if not self.capabilities.query:
            return super().foreign_query(probes, layers)
        return self._call(self._module["query"], self._own_boxes(), probes)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        return self._call(self._module[call], self._own_boxes(), points, second)


def _world_arguments(capabilities: Capabilities) -> dict[str, Any]:
    """Each function of a strategy that declares `wrap` is also given these, by name."""
    return {"world": None, "wrap": None} if capabilities.wrap else {}


def _takes_circles(module: dict[str, Any], declared: Capabilities) -> bool:
    """Unless it is declared, circle_pairs() counts only if its second argument is `radii`."""
    function: Any = module.get("circle_pairs")
    if not accepts(function, None, None, **_world_arguments(declared)):
        return False
    return declared.circles or list(inspect.signature(function).parameters)[1:2] == ["radii"]


def _check_takes_the_world(
    main: Any, module: dict[str, Any], declared: Capabilities, where: str
) -> None:
    """Any function that cbench would call, were `wrap` not declared, must take the world."""
    is_used = _own_calls(module.get, declared, 1)
    is_used["query"] = declared.query and accepts(module.get("query"), None, None)
    is_used["circle_pairs"] = _takes_circles(module, replace(declared, wrap=False))
    others = [module[name] for name in is_used if is_used[name]]
    for function in filter(inspect.isfunction, [main, *others]):
        takes = inspect.signature(function).parameters
        has_keywords = any(each.kind is each.VAR_KEYWORD for each in takes.values())
        if not has_keywords and not {"world", "wrap"} <= set(takes):
            raise InputError(
                f"{where}: it declares `wrap`, so {function.__name__}() must be told which sides "
                "join. Give it the arguments `world` and `wrap`."
            )


class _WholeFrames(Instance):
    def __init__(self, instance: Any, capabilities: Capabilities) -> None:
        asks = getattr(type(instance), "query", Strategy.query) is not Strategy.query
        # Tutorial code often has a `query(x, y)` of its own, which is not this one.
        self._wants_layers = asks and not accepts(instance.query, None)
        if self._wants_layers:
            asks = capabilities.layers and accepts(instance.query, None, None)
        own = _own_calls(lambda name: getattr(instance, name, None), capabilities, 0)
        own["circles"] = _has_circle_method(instance)
        super().__init__(instance, replace(capabilities, query=asks and capabilities.query, **own))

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
        return self.optional("stuck")

    def candidates(self, row: int) -> Array | None:
        return self.optional("candidates", row)

    def visited(self, row: int) -> Array | None:
        return self.optional("visited", row)


def _has_circle_method(instance: Any) -> bool:
    method = getattr(instance, "circle_pairs", None)
    return getattr(method, "__func__", None) is not Strategy.circle_pairs and accepts(method)


_ARGUMENTS = {
    "raycast": ["starts", "ends"],
    "nearest": ["points", "k"],
    "within": ["points", "radius"],
}


def _own_calls(
    find: Callable[[str], Any], declared: Capabilities, skip: int, **keywords: Any
) -> dict[str, Any]:
    """Which of raycast(), nearest() and within() it has. `skip` arguments come before the points.

    A game's own code often has a method of such a name that takes one ray or one point. So unless
    it is declared, one counts only if its two arguments are named as cbench's are.
    """

    def has(call: str) -> bool:
        function, said = find(call), getattr(declared, call)
        if getattr(function, "__func__", None) is getattr(Strategy, call):
            return False
        if said is False or not accepts(function, *[None] * (skip + 2), **keywords):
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
    arguments, keywords, given = [], {}, "no argument"
    if not is_class:  # None stands for each array that a function is given.
        arguments, keywords, given = [None], _world_arguments(capabilities), "the boxes alone"
        if target is module.get("circle_pairs"):
            arguments, given = [None, None], "the centres and the radii alone"
        if capabilities.wrap:
            _check_takes_the_world(target, module, capabilities, spec.name)
    parameters = read_parameters(target, declared("parameters"), len(arguments), spec.name)
    parameters = tuple(each for each in parameters if each.name not in keywords)
    settings = read_settings(spec, parameters)
    settings = {p.name: p.default for p in parameters if p.default is not None} | settings
    if not accepts(target, *arguments, **settings, **keywords):
        wanted = f"{target.__name__}{inspect.signature(target)}"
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
        if capabilities.circles and not strategy.capabilities.circles:
            wanted = "circle_pairs(self)" if is_class else "circle_pairs(centres, radii)"
            raise InputError(f"{spec.name}: it declares `circles`. Give it {wanted}.")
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
    answers = any(_takes_frames(value, call) for call in ("query", "circle_pairs", *CALLS))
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
    if not found and "circle_pairs" in members:
        found = {"circle_pairs": members["circle_pairs"]}
    if len(set(map(id, found.values()))) > 1:
        choices = " or ".join(f"{spec.name}::{name}" for name in found)
        raise InputError(f"{spec.name} holds several strategies. Pick one: {choices}.")
    if not found:
        raise InputError(f"{spec.name} holds no strategy. {_SHAPES}")
    return next(iter(found.values()))
