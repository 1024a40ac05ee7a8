"""What `cbench list` shows."""

from typing import Any

from ...scenarios.generator.properties import PROPERTIES
from ...scenarios.source import builtin_names, read_scenario
from ...strategies.registry import ALIASES, BUILTIN, PEERS, builtin_class, plugins


def catalogue() -> dict[str, list[dict[str, Any]]]:
    strategies: list[dict[str, Any]] = []
    for name in BUILTIN:
        strategy_class = builtin_class(name)
        parameters = [
            {"name": p.name, "default": p.default, "values": p.describe(), "help": p.help}
            for p in strategy_class.parameters
        ]
        entry = _entry(
            name, "builtin", (2, 3), True, (strategy_class.__doc__ or "").splitlines()[0]
        )
        aliases = [alias for alias, target in ALIASES.items() if target == name]
        strategies.append(entry | {"parameters": parameters, "aliases": aliases})
    for name, peer in PEERS.items():
        entry = _entry(name, "peer", peer.dims, peer.available, peer.summary)
        strategies.append(entry | {"package": peer.package})
    # Plugins are not loaded, so that listing them runs none of their code.
    for name, plugin in plugins().items():
        package = plugin.dist.name if plugin.dist else plugin.module
        strategies.append(
            _entry(name, "peer", (2,), True, f"From {package}.") | {"package": package}
        )
    scenarios = [
        {
            "name": name,
            "dims": scenario.axes,
            "wrap": list(scenario.wrap),
            "description": scenario.description,
        }
        for name in builtin_names()
        if (scenario := read_scenario(name))
    ]
    properties = [{"name": name, "description": text} for name, text in PROPERTIES.items()]
    return {"strategies": strategies, "scenarios": scenarios, "properties": properties}


def _entry(
    name: str, kind: str, dims: tuple[int, ...], available: bool, text: str
) -> dict[str, Any]:
    return {
        "name": name,
        "kind": kind,
        "dims": list(dims),
        "available": available,
        "description": text,
        "parameters": [],
        "aliases": [],
    }
