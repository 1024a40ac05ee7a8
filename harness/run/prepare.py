"""Before any timing: open each scene, store its frames, and work out the right answers."""

import shutil
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core import Frame, InputError
from ...core.frame import with_parts
from ...core.progress import watcher
from ...core.units import format_bytes
from ...results.store.records import SceneRecord, Settings, Source
from ...scenarios.scene import Options, Scene
from ...scenarios.source import open_scene
from ..workers.pool import Workers
from ..workloads.frame_store import store_steps
from ..workloads.questions import QuestionWorkload
from ..workloads.step import Step
from ..workloads.workload import Workload, question_count

_LEAST_FRAMES = 10
_SPARE_DISK = 20_000_000  # bytes, for the results


@dataclass(frozen=True)
class Prepared:
    record: SceneRecord
    scene: Scene
    source: Source
    folder: Path


def options_of(source: Source, n: int | None = None) -> Options:
    fields = source.model_dump(
        exclude={"scenario", "label", "sizes", "sets", "points", "most_rows"}
    )
    return Options(n=n, sets=tuple(source.sets), **fields)


def open_source(source: Source) -> Scene:
    """For a command that takes one size at most."""
    return _opened(source, options_of(source, *source.sizes))


def _opened(source: Source, options: Options) -> Scene:
    scene = open_scene(source.scenario, options)
    if source.most_rows and source.frames is None:
        frames = max(source.most_rows // max(scene.n, 1), _LEAST_FRAMES)
        if frames < len(scene.frame_numbers):
            scene = open_scene(source.scenario, replace(options, frames=frames))
    return as_points(scene) if source.points else scene


def as_points(scene: Scene) -> Scene:
    """With each box reduced to its centre."""

    def centres(frame: Frame) -> Frame:
        low, high = np.hsplit(frame.boxes, 2)
        boxes = np.tile(np.where(low == high, low, low / 2 + high / 2), 2)
        return with_parts(frame, boxes=boxes)

    world = f"{scene.world}, objects as points"
    return replace(scene, frames=lambda: map(centres, scene.frames()), world=world)


def open_scenes(settings: Settings) -> list[tuple[Source, Scene]]:
    """One scene for each source, size and seed. No frame is generated yet."""
    scenes = []
    for source in settings.sources:
        for n in source.sizes or [None]:
            options = options_of(source, n)
            first = _opened(source, options)
            if scenes and scenes[-1][0] is source and scenes[-1][1].n == first.n:
                continue  # both sizes are below what its files hold
            scenes.append((source, first))
            if first.seed is None and settings.seeds > 1:
                raise InputError(f"{source.scenario} is a recording, with no seed. Omit --seeds.")
            for seed in range((first.seed or 0) + 1, (first.seed or 0) + settings.seeds):
                scenes.append((source, _opened(source, replace(options, seed=seed))))
    return scenes


def check_disk(scenes: list[Scene], workload: Workload, scratch: Path) -> None:
    """Boxes, and about one result for each. Scenes with far more can still fill the disk."""
    questions = sum(
        part.questions() for part in workload.parts if isinstance(part, QuestionWorkload)
    )
    needed = _SPARE_DISK + sum(
        (scene.rows + questions * len(scene.frame_numbers))
        * (scene.dims * (8 if scene.dtype == "float32" else 16) + 8)
        for scene in scenes
    )
    if needed > (free := shutil.disk_usage(scratch).free):
        raise InputError(
            f"{scratch.parent}: the frames need about {format_bytes(needed)} of disk while the run "
            f"lasts, and {format_bytes(free)} is free. Lower --n or --frames, or move --out."
        )


def prepare(
    scenes: list[tuple[Source, Scene]],
    workload: Workload,
    scratch: Path,
    workers: Workers,
    then: float = 0,
) -> list[Prepared]:
    """`then` is a guess of the seconds that the timing will take."""
    check_disk([scene for _, scene in scenes], workload, scratch)
    work = sum(2 * _weight(scene) * len(scene.frame_numbers) for _, scene in scenes)
    with watcher().task("Preparing frames and their right answers", work, then) as advance:
        return [
            _prepare_scene(source, scene, workload, scratch / str(number), workers, advance)
            for number, (source, scene) in enumerate(scenes)
        ]


def _weight(scene: Scene) -> int:
    """A frame's part of the progress bar."""
    return scene.n + 100


def _brute_force_tests(part: Workload, step: Step) -> float:
    n = len(step.frame)
    return n * question_count(part, step) if part.input_names else n * (n - 1) / 2


def _prepare_scene(
    source: Source,
    scene: Scene,
    workload: Workload,
    folder: Path,
    workers: Workers,
    advance: Callable[[float], None],
) -> Prepared:
    label, objects, tests, solved = source.label or source.scenario, [], [], 0
    watcher().tick(f"{label}, n = {scene.n:,}")

    def steps() -> Iterator[Step]:
        for step in workload.inputs(scene):
            objects.append(len(step.frame))
            tests.append(sum(_brute_force_tests(part, step) for part in workload.parts))
            advance(_weight(scene))
            yield step

    def on_frame(number: int) -> None:
        nonlocal solved
        advance((number - solved) * _weight(scene))
        solved = number

    digest = store_steps(steps(), folder)
    try:
        found = workers.solve(folder, workload, on_frame)
    except InputError as error:
        raise InputError(f"{label} at n = {scene.n:,}: {error}") from None
    on_frame(len(found.counts))
    copied_fields = ("name", "n", "seed", "dims", "dtype", "world", "scaled_from")
    record = SceneRecord(
        **{name: getattr(scene, name) for name in copied_fields},
        scenario=label,
        wrap=list(scene.wrap),
        digest=digest,
        frame_numbers=list(scene.frame_numbers),
        objects=objects,
        pairs=found.counts,
        true_share=found.true_share,
        brute_force_tests=statistics.fmean(tests),
    )
    return Prepared(record, scene, source, folder)
