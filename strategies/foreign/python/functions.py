"""A user's Python functions as a strategy: find_pairs(boxes), and others beside it."""

import inspect
from dataclasses import replace
from typing import Any

from ....core import Capabilities, Frame, InputError
from ....core.frame import Array
from ...derived.circles import centres_and_radii
from .definition import Definition, FixedArguments, PythonStrategy
from .signatures import accepts, implemented_calls


class FunctionStrategy(PythonStrategy):
    """The settings are those of the main function, which is find_pairs or else circle_pairs."""

    circle_signature = "circle_pairs(centres, radii)"

    @staticmethod
    def check(definition: Definition) -> FixedArguments:
        name, main, module, declared = definition
        if declared.wrap:
            _check_takes_the_world(main, module, declared, name)
        keywords = tuple(_world_arguments(declared))
        if main is module.get("circle_pairs"):
            return FixedArguments(2, keywords, "the centres and the radii alone")
        return FixedArguments(1, keywords, "the boxes alone")

    def attach(self, definition: Definition, settings: dict[str, Any]) -> Capabilities:
        _, main, module, declared = definition
        self._main, self._module, self._settings = main, module, settings
        self._world: dict[str, Any] = _world_arguments(declared)
        has_query = declared.query and accepts(module.get("query"), None, None, **self._world)
        has_circles = main is module.get("circle_pairs") or _takes_circles(module, declared)
        implemented = implemented_calls(module.get, declared, 1, **self._world)
        return replace(declared, layers=False, query=has_query, circles=has_circles, **implemented)

    def member(self, name: str) -> Any:
        if name == "pairs":
            return None if self._main is self._module.get("circle_pairs") else self._main
        return self._module.get(name)

    def about(self) -> str:
        return self._main.__doc__ or "Your own Python function."

    def foreign_update(self, frame: Frame) -> None:
        """Only record the world. The functions do all their work when a question is asked."""
        if self._world:
            with self.untimed():
                world = None if frame.world is None else tuple(frame.world.tolist())
                self._world = {"world": world, "wrap": frame.wrap}

    def _call(self, function: Any, *arguments: Any) -> Any:
        """Call one of the user's functions, with those of the settings that it takes."""
        with self.untimed():
            keywords = self._settings
            if function is not self._main:
                parameters = inspect.signature(function).parameters
                keywords = {key: value for key, value in keywords.items() if key in parameters}
            keywords = keywords | self._world
        return function(*arguments, **keywords)

    def _copy_of_boxes(self) -> Array:
        # The function may sort or scale its boxes in place, so it gets a copy.
        with self.untimed():
            return self.foreign_copy(self.boxes_by_row())

    def foreign_pairs(self) -> Any:
        return self._call(self._main, self._copy_of_boxes())

    def foreign_circle_pairs(self) -> Any:
        with self.untimed():  # A simulation holds these already.
            centres, radii = centres_and_radii(self.boxes_by_row())
        return self._call(self._module["circle_pairs"], centres, radii)

    def foreign_query(self, probes: Array, layers: Array | None) -> Any:
        if not self.capabilities.query:
            return super().foreign_query(probes, layers)
        return self._call(self._module["query"], self._copy_of_boxes(), probes)

    def foreign_call(self, call: str, points: Array, second: Any, layers: Array | None) -> Any:
        return self._call(self._module[call], self._copy_of_boxes(), points, second)


def _world_arguments(capabilities: Capabilities) -> dict[str, Any]:
    """The keyword arguments that every function gets if the strategy declares `wrap`."""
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
    """Check that each function which would be used without `wrap` also takes the world."""
    is_used = implemented_calls(module.get, declared, 1)
    is_used["query"] = declared.query and accepts(module.get("query"), None, None)
    is_used["circle_pairs"] = _takes_circles(module, replace(declared, wrap=False))
    others = [module[name] for name in is_used if is_used[name]]
    for function in filter(inspect.isfunction, [main, *others]):
        parameters = inspect.signature(function).parameters
        has_keywords = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        if not has_keywords and not {"world", "wrap"} <= set(parameters):
            raise InputError(
                f"{where}: it declares `wrap`, so {function.__name__}() must be told which sides "
                "join. Give it the arguments `world` and `wrap`."
            )
