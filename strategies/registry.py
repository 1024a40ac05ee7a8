"""Strategies by name. A module is imported only when its strategy is made."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from ..core import InputError, Parameter, Strategy
from ..core.errors import quote, suggest
from .spec import Spec, parse_spec

BUILTIN = {
    "brute": "brute:Brute",
    "layers": "layers:Layers",
    "grid": "grid:Grid",
    "quadtree": "quadtree:Quadtree",
    "quadtree-split": "quadtree_split:SplitQuadtree",
    "quadtree-dynamic": "quadtree_dynamic:DynamicQuadtree",
}
ALIASES = {"octree": "quadtree"}


def create(spec: str) -> Strategy:
    """A new strategy from a spec such as "grid" or "quadtree:max_objects=3,max_depth=5"."""
    return factory(spec)()


def factory(text: str) -> Callable[[], Strategy]:
    """Check a spec, and return what makes strategies of it."""
    spec = parse_spec(text)
    kind = strategy_class(spec.name)
    return partial(kind, **read_settings(spec, kind.parameters))


def canonical(name: str) -> str:
    """The registered name that `name` stands for."""
    known = ALIASES.get(name.lower(), name.lower())
    if known not in BUILTIN:
        raise InputError(f"unknown strategy {quote(name)}. {suggest(name, [*BUILTIN, *ALIASES])}")
    return known


def strategy_class(name: str) -> type[Strategy]:
    module, _, member = BUILTIN[canonical(name)].partition(":")
    return getattr(import_module(f".{module}", __package__), member)


def read_settings(spec: Spec, parameters: tuple[Parameter, ...]) -> dict[str, Any]:
    declared = {parameter.name: parameter for parameter in parameters}
    values = {}
    for key, text in spec.settings.items():
        if key not in declared:
            raise InputError(f"{spec.name} has no setting {quote(key)}. {suggest(key, declared)}")
        try:
            values[key] = declared[key].parse(text)
        except InputError as error:
            raise InputError(f"{spec.name}: {error}") from None
    return values
