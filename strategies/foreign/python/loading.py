"""Loading a user's Python code, and turning each of its forms into one definition."""

import inspect
import sys
import types
from pathlib import Path
from typing import Any

from ....core import InputError, Strategy
from ....core.strategy import Make
from ...native import Native
from ...revisions import file_of
from ...spec import Spec, read_settings
from ..adapter import Adapter
from ..declarations import read_capabilities, read_parameters
from .definition import Definition
from .forms import (
    form_of,
    pick_strategy,
)
from .signatures import accepts


def adapt(target: Any, spec: Spec, namespace: dict[str, Any] | None = None) -> Make:
    """Return a factory of strategies for a function or class. `namespace` holds its globals."""
    if isinstance(target, type) and issubclass(target, Adapter | Native):
        settings = read_settings(spec, target.parameters)  # cbench's own classes need no checks.
        return lambda: target(**settings)
    form = form_of(target, spec.name)
    module = vars(sys.modules.get(target.__module__, types)) if namespace is None else namespace

    def declared(name: str) -> Any:
        value = getattr(target, name, None)
        return module.get(name) if value is None or value is getattr(Strategy, name) else value

    capabilities = read_capabilities(declared("capabilities"), spec.name)
    definition = Definition(spec.name, target, module, capabilities)
    fixed = form.check(definition)
    parameters = read_parameters(target, declared("parameters"), fixed.positional, spec.name)
    parameters = tuple(each for each in parameters if each.name not in fixed.keywords)
    settings = read_settings(spec, parameters)
    settings = {p.name: p.default for p in parameters if p.default is not None} | settings
    if not accepts(target, *[None] * fixed.positional, **settings, **dict.fromkeys(fixed.keywords)):
        signature = f"{target.__name__}{inspect.signature(target)}"
        raise InputError(
            f"{spec.name}: {signature} is called with {fixed.description}. "
            f"Give its other arguments defaults, or set them as {spec.name}:key=value."
        )

    def make() -> Strategy:
        strategy = form(definition, settings)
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
    return pick_strategy(module, spec), vars(module)
