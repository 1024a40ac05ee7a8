"""A sequence of frames, whatever it came from, and the options that shape it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..core import Frame, InputError
from ..core.errors import quote, suggest
from ..core.frame import Array
from ..core.text import normalised_name

# This maps each kind of recorded question to the number of points in one of its rows.
QUESTIONS = {"probes": 2, "rays": 2, "points": 1}


@dataclass(frozen=True)
class Options:
    """What the command line may override in a source. None keeps the source's value."""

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
    skip: int | None = None  # This many frames are skipped at the start of a recording.

    @property
    def tile_layer_names(self) -> list[str]:
        return [name.strip() for name in (self.tile_layers or "").split(",") if name.strip()]

    def check_tile_layers(self, known: Sequence[str], path: Path) -> None:
        for name in self.tile_layer_names:
            if normalised_name(name) not in ("all", *map(normalised_name, known)):
                raise InputError(f"{path} has no tile layer {quote(name)}. {suggest(name, known)}")


@dataclass(frozen=True)
class Scene:
    name: str
    n: int  # This is the largest number of objects in any frame.
    rows: int  # This is the number of objects, summed over all frames.
    dims: int
    dtype: str
    frame_numbers: Sequence[int]  # The frames are numbered as in the source.
    frames: Callable[[], Iterator[Frame]]  # Each call restarts, and yields the same frames.
    layer_names: tuple[str, ...]
    world: str = "recorded"  # This says in words how the world was sized.
    wrap: tuple[bool, ...] = ()  # Each axis has a flag. The tuple may be empty if no axis wraps.
    seed: int | None = None  # A recording has no seed.
    scaled_from: int | None = None  # This is a recording's original n, if it was tiled or cropped.
    id_names: Array | None = None  # If the source's ids are text, id k is called id_names[k].
    has_identities: bool = True  # If False, an id may mean another object in the next frame.
    y_down: bool | None = None  # True if y points down, as on a screen; None if that is unknown.
    # These are the game's recorded questions, by kind. Each callable yields one array per frame.
    questions: Mapping[str, Callable[[], Iterator[Array]]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # These tell the user how the source was interpreted.


def require_identities(scene: Scene, workload: str) -> None:
    if not scene.has_identities:
        raise InputError(
            f"{scene.name} has no ids, so `{workload}` cannot follow an object from frame to "
            "frame. Write the file with ids, or choose another workload."
        )


def layer_number(name: str, layer_names: Sequence[str]) -> int:
    """Layer names match in any letter case."""
    for number, known in enumerate(layer_names):
        if normalised_name(known) == normalised_name(name):
            return number
    raise InputError(f"there is no layer {quote(name)}. {suggest(name, layer_names)}")


def collision_table(pairs: Iterable[Sequence[str]], layer_names: Sequence[str]) -> Array:
    """Return the symmetric table in which only these pairs of layers collide."""
    table = np.zeros((len(layer_names), len(layer_names)), bool)
    for first, second in pairs:
        a, b = layer_number(first, layer_names), layer_number(second, layer_names)
        table[a, b] = table[b, a] = True
    return table


def drawn_y_down(scene: Scene) -> bool:
    """Where the source does not say, a 2D scene is taken to be a screen."""
    return scene.dims == 2 if scene.y_down is None else scene.y_down
