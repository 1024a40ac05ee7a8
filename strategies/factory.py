"""Creating a strategy from its spec."""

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
    """Check a spec, and return a function that creates its strategy.

    Unless that strategy declares `wrap`, it needs `with_wrapping` to take a frame that wraps.
    """
    name = check_name(text)
    if name in BUILTIN:
        strategy_class = builtin_class(name)
        settings = read_settings(parse_spec(text), strategy_class.parameters)
        if is_layer_lists(text):
            from .layer_lists import LayerLists  # This loads Numba.

            return LayerLists
        inner_keys = [
            p.name for p in strategy_class.parameters if p.type is Strategy and p.name in settings
        ]
        return partial(
            strategy_class, **settings | {key: factory(settings[key]) for key in inner_keys}
        )
    from .foreign import program  # This loads Numba.
    from .foreign.python import loading  # This loads Numba.

    if name == EXEC:
        return program.launcher(text.strip())
    if (spec := parse_spec(text)).is_file:
        target, namespace = loading.load_file(spec)
        return loading.adapt(target, spec, namespace)
    return loading.adapt(adapter_class(name), spec)
