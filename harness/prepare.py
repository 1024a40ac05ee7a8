"""Before any timing: open each scene, freeze its frames, and work out the right answers."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..core import InputError
from ..core.progress import watcher
from ..core.units import format_bytes
from ..results.records import SceneRecord, Settings, Source
from ..scenarios.scene import Options, Scene
from ..scenarios.source import open_scene
from .frozen import Step, freeze
from .probes import steps_of
from .workers import Workers

_SPARE_DISK = 20_000_000  # bytes, for the results


@dataclass(frozen=True)
class Prepared:
    record: SceneRecord
    scene: Scene
    source: Source
    folder: Path


def options_of(source: Source, n: int | None = None) -> Options:
    fields = source.model_dump(exclude={"scenario", "label", "sizes", "sets"})
    return Options(n=n, sets=tuple(source.sets), **fields)


def open_scenes(settings: Settings) -> list[tuple[Source, Scene]]:
    """One scene for each source, size and seed. No frame is generated yet."""
    scenes = []
    for source in settings.sources:
        for n in source.sizes or [None]:
            options = options_of(source, n)
            first = open_scene(source.scenario, options)
            if scenes and scenes[-1][0] is source and scenes[-1][1].n == first.n:
                continue  # both sizes are below what its files hold
            scenes.append((source, first))
            if first.seed is None and settings.seeds > 1:
                raise InputError(f"{source.scenario} is a recording, with no seed. Omit --seeds.")
            for seed in range((first.seed or 0) + 1, (first.seed or 0) + settings.seeds):
                scenes.append((source, open_scene(source.scenario, replace(options, seed=seed))))
    return scenes


def check_disk(scenes: list[Scene], probes: int | None, scratch: Path) -> None:
    """Boxes, and about a pair for each. Scenes with far more pairs can still fill the disk."""
    needed = _SPARE_DISK + sum(
        (scene.rows + (probes or 0) * len(scene.frame_numbers))
        * (scene.dims * (8 if scene.dtype == "float32" else 16) + 8)
        for scene in scenes
    )
    if needed > (free := shutil.disk_usage(scratch).free):
        raise InputError(
            f"{scratch.parent}: the frames need about {format_bytes(needed)} of disk while the run "
            f"lasts, and {format_bytes(free)} is free. Lower --n or --frames, or move --out."
        )


def prepare(
    scenes: list[tuple[Source, Scene]], probes: int | None, scratch: Path, workers: Workers
) -> list[Prepared]:
    check_disk([scene for _, scene in scenes], probes, scratch)
    prepared = []
    work = sum(2 * (scene.n + 100) * len(scene.frame_numbers) for _, scene in scenes)
    with watcher().task("Preparing frames and reference pairs", work) as advance:
        for number, (source, scene) in enumerate(scenes):
            label, folder, solved = source.label or source.scenario, scratch / str(number), 0
            watcher().tick(f"{label}, n = {scene.n:,}")
            objects: list[int] = []

            def steps(scene: Scene = scene, objects: list[int] = objects) -> Iterator[Step]:
                for step in steps_of(scene, probes):
                    objects.append(len(step.frame))
                    advance(scene.n + 100)
                    yield step

            def listen(message: dict[str, Any], weight: int = scene.n + 100) -> None:
                nonlocal solved
                now = message.get("frame", solved)
                advance((now - solved) * weight)
                solved = now

            digest = freeze(steps(), folder)
            try:
                pairs = workers.solve(folder, listen)
            except InputError as error:
                raise InputError(f"{label} at n = {scene.n:,}: {error}") from None
            listen({"frame": len(pairs)})
            record = SceneRecord(
                scenario=label,
                name=scene.name,
                n=scene.n,
                seed=scene.seed,
                dims=scene.dims,
                dtype=scene.dtype,
                world=scene.world,
                scaled_from=scene.scaled_from,
                digest=digest,
                frame_numbers=list(scene.frame_numbers),
                objects=objects,
                pairs=pairs,
            )
            prepared.append(Prepared(record, scene, source, folder))
    return prepared
