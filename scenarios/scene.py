"""A sequence of frames, whatever it came from, and the options that shape it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core import Frame, InputError
from ..core.errors import quote, suggest
from ..core.frame import Array
from ..core.text import folded

QUESTIONS = {"probes": 2, "rays": 2, "points": 1}  # each kind, and the points in one row of it


@dataclass(frozen=True)
class Options:
    """What the command line may change about a source. None leaves the source's own."""

    n: int | None = None
    frames: int | None = None
    seed: int | None = None
    sets: tuple[str, ...] = ()
    collide: str | None = None
    dtype: str | None = None
    columns: str | None = None
    box_size: float | None = None
    tile_layers: str | None = None
    encoding: str | None = None
    wrap: str | None = None
    world: str | None = None
    skip: int | None = None  # frames at the start of a recording

    @property
    def tile_layer_names(self) -> list[str]:
        return [name.strip() for name in (self.tile_layers or "").split(",") if name.strip()]

    def check_tile_layers(self, known: Sequence[str], path: Path) -> None:
        for name in self.tile_layer_names:
            if folded(name) not in ("all", *map(folded, known)):
                raise InputError(f"{path} has no tile layer {quote(name)}. {suggest(name, known)}")


@dataclass(frozen=True)
class Scene:
    name: str
    n: int  # the most objects in one frame
    rows: int  # the objects of all frames together
    dims: int
    dtype: str
    frame_numbers: Sequence[int]  # the source's own
    frames: Callable[[], Iterator[Frame]]  # each call starts again, and gives the same frames
    layer_names: tuple[str, ...]
    world: str = "recorded"  # how the world was sized, in words
    wrap: tuple[bool, ...] = ()  # for each axis, whether it wraps. May be empty if none does
    seed: int | None = None  # None for a recording
    scaled_from: int | None = None  # a recording's own n, if it was tiled or thinned
    id_names: Array | None = None  # for ids that are text: id k is called id_names[k]
    has_identities: bool = True  # False: one id may mean another object in the next frame
    y_down: bool | None = None  # as on a screen. None if the source does not say
    # What the game asked, by kind. Each call gives an array for one frame after another.
    questions: Mapping[str, Callable[[], Iterator[Array]]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what the user should know of how the source was read


def require_identities(scene: Scene, workload: str) -> None:
    if not scene.has_identities:
        raise InputError(
            f"{scene.name} has no ids, so `{workload}` cannot follow an object from frame to "
            "frame. Write the file with ids, or choose another workload."
        )


def layer_number(name: str, layer_names: Sequence[str]) -> int:
    """Layer names match in any letter case."""
    for number, known in enumerate(layer_names):
        if folded(known) == folded(name):
            return number
    raise InputError(f"there is no layer {quote(name)}. {suggest(name, layer_names)}")


def collision_table(pairs: Iterable[Sequence[str]], layer_names: Sequence[str]) -> Array:
    """The symmetric table in which just these pairs of layers collide."""
    table = np.zeros((len(layer_names), len(layer_names)), bool)
    for first, second in pairs:
        a, b = layer_number(first, layer_names), layer_number(second, layer_names)
        table[a, b] = table[b, a] = True
    return table


def drawn_y_down(scene: Scene) -> bool:
    """Where the source does not say, a 2D scene is taken to be a screen."""
    return scene.dims == 2 if scene.y_down is None else scene.y_down
