"""The lines that a Python game pastes to use a strategy, with its scene's layers and questions."""

import keyword

import numpy as np

from ...core import Frame
from ..workloads.kinds.circles import asks_circles
from ..workloads.workload import Workload

_MOST_LAYERS = 8  # more would not fit in a line to paste
_WIDTH = 98


def python_lines(
    spec: str, workload: Workload, frame: Frame, layer_names: tuple[str, ...]
) -> list[str]:
    layers, arguments = "things", [f"strategy={spec!r}"]
    if len(layer_names) > _MOST_LAYERS:
        layers, arguments = "layers", ["collide=colliding_layers", *arguments]
    elif len(layer_names) > 1 or not frame.collides.all():
        each = (f"{name!r}: {_variable(name, k)}" for k, name in enumerate(layer_names))
        layers, known = f"{{{', '.join(each)}}}", len(layer_names)
        couples = np.argwhere(np.triu(frame.collides[:known, :known]))
        collide = [(layer_names[a], layer_names[b]) for a, b in couples]
        if not frame.collides.all():
            arguments.insert(0, f"collide={collide!r}")
    if frame.world is not None and any(frame.wrap):
        arguments.append(f"world={tuple(frame.world.tolist())}")
        arguments.append(f"wrap={all(frame.wrap) or frame.wrap}")
    if any(part.sweeps for part in workload.parts):
        arguments.append("swept=True")
    making = [f"space = Space({layers}, {', '.join(arguments)})  # once"]
    if len(making[0]) > _WIDTH:
        making = ["space = Space(  # once", *(f"    {each}," for each in (layers, *arguments)), ")"]
    lines = [
        "from cbench.game import Space",
        *making,
        "space.update()  # in each frame, after things have moved",
        *(part.wording.in_a_game for part in workload.parts if part.wording.in_a_game),
    ]
    # The stand-ins for pygame's functions know only boxes, in a world that does not wrap.
    if not any(frame.wrap) and not asks_circles(workload):
        lines.append(
            "# For pygame, this is enough: from cbench.game import groupcollide, spritecollide"
        )
    return lines


def _variable(name: str, number: int) -> str:
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"layer_{number}"
