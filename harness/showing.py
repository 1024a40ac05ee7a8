"""`cbench show`: play a scene through strategies, and collect what each one did."""

import pickle
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ..core import Capabilities, InputError
from ..core.errors import hint, quote
from ..core.progress import watcher
from ..results.drawing import Shot, View
from ..results.records import Source
from ..scenarios.scene import Scene
from ..scenarios.source import open_scene
from .frozen import Frozen, Step, copied, freeze
from .machine import default_max_memory
from .prepare import options_of
from .process import JobFailed
from .workers import Workers

MOST_ANIMATED_FRAMES = 300


def _focus_id(name: str, scene: Scene) -> int:
    if scene.id_names is not None:
        if len(matches := np.flatnonzero(scene.id_names == name)):
            return int(matches[0])
        remedy = hint(
            name, scene.id_names[:10_000].tolist(), "Name one that `cbench pairs` prints."
        )
        raise InputError(f"--focus: no object is called {quote(name)}. {remedy}")
    try:
        return int(name)
    except ValueError:
        raise InputError(
            f"--focus: {quote(name)} is not an id. This scene's are numbers."
        ) from None


def shots(
    source: Source,
    specs: Sequence[str],
    at: int | None,
    animated: bool,
    focus: str | None,
    timeout: float,
) -> list[Shot]:
    """The frame numbered `at`; or, if animated, the frames from it on."""
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        scene, folder = (
            open_scene(source.scenario, options_of(source, *source.sizes)),
            Path(scratch),
        )
        numbers = scene.frame_numbers
        if at is not None and at not in numbers:
            raise InputError(
                f"--at {at}: no such frame. The scene runs from {numbers[0]} to {numbers[-1]}."
            )
        first = 0 if at is None else numbers.index(at)
        stop = min(len(numbers), first + (MOST_ANIMATED_FRAMES if animated else 1))
        if animated and stop < len(numbers):
            watcher().warn(f"The animation stops after {MOST_ANIMATED_FRAMES} frames.")
        freeze(map(Step, islice(scene.frames(), stop)), folder)
        frames = [copied(step).frame for step in Frozen(folder).steps(first)]
        chosen = None if focus is None else _focus_id(focus, scene)
        if chosen is not None and chosen not in frames[0].ids.tolist():
            some = ", ".join(map(str, frames[0].ids[:3].tolist())) or "none"
            raise InputError(
                f"--focus: frame {numbers[first]} has no id {focus}. It has {some}, ..."
            )
        views = {}
        with watcher().task(
            "Playing the scene (and compiling, the first time)", len(specs)
        ) as advance:
            for spec in specs:
                views[spec] = _observed(workers, spec, scene, folder, (first, chosen), timeout)
                advance(1)
    return [
        Shot(
            source.scenario,
            numbers[first + k],
            frame,
            chosen,
            focus,
            {s: v[k] for s, v in views.items()},
        )
        for k, frame in enumerate(frames)
    ]


def _observed(
    workers: Workers, spec: str, scene: Scene, folder: Path, asked: tuple, timeout: float
) -> list[View]:
    try:
        capabilities = Capabilities(**workers.describe(spec, timeout)["capabilities"])
        if obstacle := capabilities.obstacle(scene.dims, scene.dtype):
            raise InputError(f"{spec} cannot take this scene: {obstacle}.")
        arguments = {"spec": spec, "folder": str(folder), "first": asked[0], "focus": asked[1]}
        workers.isolated(
            spec, "observing.observe", arguments, patience=timeout, max_memory=default_max_memory()
        )
    except JobFailed as failure:
        raise failure.blamed_on(spec) from None
    return pickle.loads((folder / "views").read_bytes())  # written by the worker a moment ago
