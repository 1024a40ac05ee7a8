"""From a spec to a strategy."""

from functools import partial

from ..core import Strategy
from ..core.strategy import Make
from .derived.wrapping import with_wrapping
from .registry import BUILTIN, adapter_class, builtin_class, check_name, is_layer_lists
from .spec import EXEC, parse_spec, read_settings


def create(spec: str) -> Strategy:
    """A new strategy from a spec such as "grid" or "quadtree:max_objects=3,max_depth=5"."""
    return with_wrapping(factory(spec)())


def factory(text: str) -> Make:
    """Check a spec, and return what makes strategies of it.

    They are bare: unless one declares `wrap`, it needs `with_wrapping` for a frame that wraps.
    """
    name = check_name(text)
    if name in BUILTIN:
        kind = builtin_class(name)
        settings = read_settings(parse_spec(text), kind.parameters)
        if is_layer_lists(text):
            from .layer_lists import LayerLists  # This loads Numba.

            return LayerLists
        inner = [p.name for p in kind.parameters if p.type is Strategy and p.name in settings]
        return partial(kind, **settings | {key: factory(settings[key]) for key in inner})
    from .foreign import program  # they load Numba
    from .foreign.python import loading  # they load Numba

    if name == EXEC:
        return program.launcher(text.strip())
    if (spec := parse_spec(text)).is_file:
        target, namespace = loading.load_file(spec)
        return loading.adapt(target, spec, namespace)
    return loading.adapt(adapter_class(name), spec)
