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
from ...results.store.records import SceneRecord, Settings, Source, with_values
from ...scenarios.scene import Options, Scene
from ...scenarios.source import is_generated, open_scene, read_scenario
from ..workers.pool import Workers
from ..workloads.frame_store import store_steps
from ..workloads.questions import QuestionWorkload
from ..workloads.step import Step
from ..workloads.workload import Workload, question_count

_MIN_FRAMES = 10
_RESERVED_DISK_BYTES = 20_000_000  # for the results


@dataclass(frozen=True)
class Prepared:
    record: SceneRecord
    scene: Scene
    source: Source
    folder: Path


def options_of(source: Source, n: int | None = None) -> Options:
    fields = source.model_dump(
        exclude={"scenario", "label", "sizes", "sets", "points", "most_rows", "varied"}
    )
    return Options(n=n, sets=tuple(source.sets), **fields)


def open_source(source: Source) -> Scene:
    """Open the scene of a source that has at most one size."""
    return _open_with_options(source, options_of(source, *source.sizes))


def _open_with_options(source: Source, options: Options) -> Scene:
    scene = open_scene(source.scenario, options)
    if source.most_rows and source.frames is None:
        frames = max(source.most_rows // max(scene.n, 1), _MIN_FRAMES)
        if frames < len(scene.frame_numbers):
            scene = open_scene(source.scenario, replace(options, frames=frames))
    return as_points(scene) if source.points else scene


def as_points(scene: Scene) -> Scene:
    """The scene with each box reduced to its centre."""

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
            first = _open_with_options(source, options)
            if scenes and scenes[-1][0] is source and scenes[-1][1].n == first.n:
                # Both sizes are below the count in the scenario's files, so they give the same
                # scene.
                continue
            scenes.append((source, first))
            if first.seed is None and settings.seeds > 1:
                raise InputError(f"{source.scenario} is a recording, with no seed. Omit --seeds.")
            for seed in range((first.seed or 0) + 1, (first.seed or 0) + settings.seeds):
                scenes.append((source, _open_with_options(source, replace(options, seed=seed))))
    return scenes


def check_disk(scenes: list[Scene], workload: Workload, scratch: Path) -> None:
    """Check that the disk has room for the boxes, and for about one result per box.

    A scene with far more results can still fill the disk.
    """
    questions = sum(
        part.questions() for part in workload.parts if isinstance(part, QuestionWorkload)
    )
    needed = _RESERVED_DISK_BYTES + sum(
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
    timing_seconds: float = 0,
) -> list[Prepared]:
    """Store each scene's frames and answers. `timing_seconds` estimates the timing that follows."""
    check_disk([scene for _, scene in scenes], workload, scratch)
    work = sum(2 * _progress_per_frame(scene) * len(scene.frame_numbers) for _, scene in scenes)
    with watcher().task(
        "Preparing frames and their right answers", work, timing_seconds
    ) as advance:
        return [
            _prepare_scene(source, scene, workload, scratch / str(number), workers, advance)
            for number, (source, scene) in enumerate(scenes)
        ]


def _progress_per_frame(scene: Scene) -> int:
    """How far one frame advances the progress bar."""
    return scene.n + 100


def _brute_force_tests(part: Workload, step: Step) -> float:
    n = len(step.frame)
    return n * question_count(part, step) if part.input_names else n * (n - 1) / 2


def _title_of(source: Source) -> str | None:
    if source.label or not is_generated(source.scenario):
        return None
    return read_scenario(source.scenario, tuple(source.sets)).name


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
            advance(_progress_per_frame(scene))
            yield step

    def on_frame(number: int) -> None:
        nonlocal solved
        advance((number - solved) * _progress_per_frame(scene))
        solved = number

    digest = store_steps(steps(), folder)
    try:
        solution = workers.solve(folder, workload, on_frame)
    except InputError as error:
        raise InputError(
            f"{with_values(label, source.varied)} at n = {scene.n:,}: {error}"
        ) from None
    on_frame(len(solution.counts))
    copied_fields = ("name", "n", "seed", "dims", "dtype", "world", "scaled_from")
    record = SceneRecord(
        **{name: getattr(scene, name) for name in copied_fields},
        scenario=label,
        title=_title_of(source),
        varied=source.varied,
        wrap=list(scene.wrap),
        digest=digest,
        frame_numbers=list(scene.frame_numbers),
        objects=objects,
        pairs=solution.counts,
        true_share=solution.true_share,
        brute_force_tests=statistics.fmean(tests),
    )
    return Prepared(record, scene, source, folder)
