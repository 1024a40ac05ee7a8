"""The lines that a Python game pastes to use a strategy, with its scene's layers and questions."""

import keyword

import numpy as np

from ...core import Frame
from ..workloads.workload import Workload
from .layer_rules import LayerRules

_MAX_LINE_CHARS = 98
_RESERVED_NAMES = ("Space", "space", "a", "b", "t", "began", "ended")


def python_lines(
    spec: str, workload: Workload, frame: Frame, layer_names: tuple[str, ...], rules: LayerRules
) -> list[str]:
    """The lines to paste. `frame` is any frame of the scene, and supplies its world."""
    layers, arguments = "things", []
    if len(layer_names) > 1 or not rules.collides.all() or rules.static:
        entries = (f"{name!r}: {_variable(name, k)}" for k, name in enumerate(layer_names))
        layers = f"{{{', '.join(entries)}}}"
    if not rules.collides.all():
        layer_pairs = np.argwhere(np.triu(rules.collides))
        arguments.append(f"collide={[(layer_names[a], layer_names[b]) for a, b in layer_pairs]!r}")
    if rules.static:
        arguments.append(f"static={[layer_names[layer] for layer in rules.static]!r}")
    arguments.append(f"strategy={spec!r}")
    if frame.world is not None and any(frame.wrap):
        arguments.append(f"world={tuple(frame.world.tolist())}")
        arguments.append(f"wrap={all(frame.wrap) or frame.wrap}")
    if any(part.sweeps for part in workload.parts):
        arguments.append("swept=True")
    construction = [f"space = Space({layers}, {', '.join(arguments)})  # once"]
    if len(construction[0]) > _MAX_LINE_CHARS:
        construction = [
            "space = Space(  # once",
            *(f"    {argument}," for argument in (layers, *arguments)),
            ")",
        ]
    return [
        "from cbench.game import Space",
        *construction,
        "space.update()  # in each frame, after things have moved",
        *(part.wording.in_a_game for part in workload.parts if part.wording.in_a_game),
    ]


def _variable(name: str, number: int) -> str:
    is_free = name.isidentifier() and not keyword.iskeyword(name) and name not in _RESERVED_NAMES
    return name if is_free else f"layer_{number}"
