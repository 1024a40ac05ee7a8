"""`cbench show`: play a scene through strategies, and collect what each one did."""

import math
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ...core import InputError
from ...core.errors import hint, quote
from ...core.progress import watcher
from ...results.store.records import Source
from ...results.store.snapshots import Snapshot, View
from ...scenarios.scaling import crowding
from ...scenarios.scene import Scene, drawn_y_down
from ..run.machine import default_max_memory
from ..run.prepare import open_source
from ..workers.call import JobFailed
from ..workers.jobs import Observe
from ..workers.pool import Workers
from ..workloads.frame_store import FrameStore, store_steps
from ..workloads.step import copied
from ..workloads.workload import Workload

MOST_ANIMATED_FRAMES = 300
_MOST_ROWS_PLAYED, _FRAMES_TRIED, _ALIKE = 2_000_000, 30, 0.9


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


def _busiest(scene: Scene, focus: int | None) -> int:
    """The most crowded of some frames that hold the focus; or of several alike, the last.

    Each frame before it must be played too, so a large scene is searched only near its start.
    """
    stop = min(len(scene.frame_numbers), max(_MOST_ROWS_PLAYED // max(scene.n, 1), 2))
    step = 1 if focus is not None else math.ceil(stop / _FRAMES_TRIED)
    scores = {
        index: len(frame) * (1 + crowding(frame.boxes))
        for index, frame in islice(enumerate(scene.frames()), (stop - 1) % step, stop, step)
        if len(frame) and (focus is None or focus in frame.ids)
    }
    alike = _ALIKE * max(scores.values(), default=0)
    return max((index for index, score in scores.items() if score >= alike), default=0)


def snapshots(
    source: Source,
    specs: Sequence[str],
    workload: Workload,
    at: int | None,
    animated: bool,
    focus: str | None,
    timeout: float,
    y_down: bool | None = None,
) -> list[Snapshot]:
    """The frame numbered `at`; or, if animated, the frames from it on."""
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        scene, folder = open_source(source), Path(scratch)
        numbers = scene.frame_numbers
        if at is not None and at not in numbers:
            raise InputError(
                f"--at {at}: no such frame. The scene runs from {numbers[0]} to {numbers[-1]}."
            )
        chosen = None if focus is None else _focus_id(focus, scene)
        first = 0 if at is None else numbers.index(at)
        if at is None and not animated:
            first = _busiest(scene, chosen)
        stop = min(len(numbers), first + (MOST_ANIMATED_FRAMES if animated else 1))
        if animated and stop < len(numbers):
            watcher().warn(f"The animation stops after {MOST_ANIMATED_FRAMES} frames.")
        store_steps(islice(workload.inputs(scene), stop), folder)
        steps = list(map(copied, FrameStore(folder).steps(first)))
        frames = [step.frame for step in steps]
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
                job = Observe(spec, folder, workload, first, chosen)
                views[spec] = _observed(job, scene, workers, timeout)
                advance(1)
    return [
        Snapshot(
            source.scenario,
            numbers[first + k],
            frame,
            chosen,
            focus,
            drawn_y_down(scene) if y_down is None else y_down,
            {s: v[k] for s, v in views.items()},
            workload.found,
            workload.outlines(steps[k].inputs),
        )
        for k, frame in enumerate(frames)
    ]


def _observed(job: Observe, scene: Scene, workers: Workers, timeout: float) -> list[View]:
    try:
        capabilities = workers.describe(job.spec, timeout).capabilities
        if obstacle := job.workload.obstacle(capabilities, scene.dims, scene.dtype):
            raise InputError(f"{job.spec} cannot take this scene: {obstacle}.")
        return workers.isolated(job, patience=timeout, max_memory=default_max_memory())
    except JobFailed as failure:
        raise failure.blamed_on(job.spec) from None
