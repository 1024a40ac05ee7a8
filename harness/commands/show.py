"""`cbench show`: play a scene through strategies, and collect what each one did."""

import math
import tempfile
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from ...core import Capabilities, Frame, InputError
from ...core.errors import hint, quote
from ...core.frame import Array
from ...core.matching import previous_values
from ...core.progress import watcher
from ...results.store.records import Source
from ...results.store.snapshots import Snapshot, View
from ...scenarios.scaling import crowding
from ...scenarios.scene import Scene, drawn_y_down
from ..run.machine import default_max_memory
from ..run.prepare import as_points, open_source
from ..workers.call import JobFailed
from ..workers.jobs import Observe
from ..workers.pool import Workers
from ..workloads.frame_store import FrameStore, store_steps
from ..workloads.kinds.circles import asks_circles
from ..workloads.outlines import kinds_and_layers, outlines
from ..workloads.questions import QuestionWorkload
from ..workloads.step import copied
from ..workloads.workload import Workload

MAX_ANIMATED_FRAMES = 300
MAX_PAGE_OBJECTS = 2000
_MAX_PAGE_SEARCHES = 60_000  # A page records a search for each object, frame and strategy.
_QUESTION_WEIGHT = 3  # To record a question's search takes as long as so many objects'.
_MAX_ROWS_PLAYED, _CANDIDATE_FRAMES, _TIE_SHARE = 2_000_000, 30, 0.9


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


def _busiest_frame(scene: Scene, focus: int | None) -> int:
    """The index of the most crowded sampled frame that has the focus. The last wins a near tie.

    Each frame before it must be played too, so a large scene is searched only near its start.
    """
    stop = min(len(scene.frame_numbers), max(_MAX_ROWS_PLAYED // max(scene.n, 1), 2))
    step = 1 if focus is not None else math.ceil(stop / _CANDIDATE_FRAMES)
    scores = {
        index: len(frame) * (1 + crowding(frame.boxes))
        for index, frame in islice(enumerate(scene.frames()), (stop - 1) % step, stop, step)
        if len(frame) and (focus is None or focus in frame.ids)
    }
    threshold = _TIE_SHARE * max(scores.values(), default=0)
    return max((index for index, score in scores.items() if score >= threshold), default=0)


def frames_to_show(
    scene: Scene, kind: str, at: int | None, focus: int | None, panels: int, questions: int = 0
) -> range:
    """The indexes of the frames to draw: the one numbered `at`, and later ones for an animation."""
    numbers = scene.frame_numbers
    if at is not None and at not in numbers:
        raise InputError(
            f"--at {at}: no such frame. The scene runs from {numbers[0]} to {numbers[-1]}."
        )
    first = 0 if at is None else numbers.index(at)
    if kind == "html":
        if scene.n > MAX_PAGE_OBJECTS:
            raise InputError(
                f"{scene.n:,} objects is past a page's limit of {MAX_PAGE_OBJECTS:,}. "
                "Lower --n, or draw a .png."
            )
        if questions > MAX_PAGE_OBJECTS:
            raise InputError(
                f"{questions:,} questions in a frame is past a page's limit of "
                f"{MAX_PAGE_OBJECTS:,}. Ask fewer, or draw a .png."
            )
        searches = (scene.n + _QUESTION_WEIGHT * questions) * panels
        max_frames = min(_MAX_PAGE_SEARCHES // max(searches, 1), MAX_ANIMATED_FRAMES)
        return range(first, len(numbers), math.ceil((len(numbers) - first) / max(max_frames, 1)))
    if kind == "gif":
        if first + MAX_ANIMATED_FRAMES < len(numbers):
            watcher().warn(f"The animation stops after {MAX_ANIMATED_FRAMES} frames.")
        return range(first, min(len(numbers), first + MAX_ANIMATED_FRAMES))
    if at is None:
        first = _busiest_frame(scene, focus)
    return range(first, first + 1)


def _boxes_before(folder: Path, index: int, frame: Frame) -> Array:
    """Each row's box in the previous frame. A new object gets its current box."""
    previous = FrameStore(folder).step(index - 1).frame if index else frame
    return previous_values(previous.boxes, previous.ids, frame.ids, frame.boxes)


def snapshots(
    source: Source,
    specs: Sequence[str],
    workload: Workload,
    at: int | None,
    kind: str,
    focus: str | None,
    timeout: float,
    y_down: bool | None = None,
) -> tuple[list[Snapshot], int]:
    """The snapshots for a file of this `kind`, and the stride between their frames."""
    with Workers() as workers, tempfile.TemporaryDirectory(prefix="cbench-") as scratch:
        scene, folder = open_source(source), Path(scratch)
        declared = {spec: _capabilities(spec, workers, timeout) for spec in specs}
        for spec, capabilities in declared.items():
            if obstacle := workload.obstacle(capabilities, scene.dims, scene.dtype):
                raise InputError(f"{spec} cannot take this scene: {obstacle}.")
        if any(capabilities.points for capabilities in declared.values()):
            scene = as_points(scene)
        focus_id = None if focus is None else _focus_id(focus, scene)
        asking = [part for part in workload.parts if isinstance(part, QuestionWorkload)]
        questions = sum(part.questions() for part in asking)
        shown = frames_to_show(scene, kind, at, focus_id, len(specs), questions)
        store_steps(islice(workload.inputs(scene), shown[-1] + 1), folder)
        store = FrameStore(folder)
        steps = [copied(store.step(index)) for index in shown]
        if focus_id is not None and focus_id not in steps[0].frame.ids.tolist():
            example_ids = ", ".join(map(str, steps[0].frame.ids[:3].tolist())) or "none"
            number = scene.frame_numbers[shown[0]]
            raise InputError(
                f"--focus: frame {number} has no id {focus}. It has {example_ids}, ..."
            )
        views = {}
        label = "Playing the scene (and compiling, the first time)"
        with watcher().task(label, len(specs)) as advance:
            for spec in specs:
                job = Observe(spec, folder, workload, shown, focus_id, kind == "html")
                views[spec] = _observed(job, workers, timeout)
                advance(1)
        sweeps = any(part.sweeps for part in workload.parts)
        taken = [
            Snapshot(
                scenario=source.scenario,
                number=scene.frame_numbers[index],
                frame=step.frame,
                focus=focus_id,
                focus_name=focus,
                y_down=drawn_y_down(scene) if y_down is None else y_down,
                views={spec: frame_views[position] for spec, frame_views in views.items()},
                found=workload.wording.found,
                outlines=outlines(step.inputs),
                before=_boxes_before(folder, index, step.frame) if sweeps else None,
                id_names=scene.id_names,
                circles=asks_circles(workload),
                layer_names=scene.layer_names,
                question_kinds=kinds_and_layers(step.inputs)[0],
                question_layers=kinds_and_layers(step.inputs)[1],
                marked=_what_is_marked(workload),
            )
            for position, (index, step) in enumerate(zip(shown, steps, strict=True))
        ]
    return taken, shown.step


def _what_is_marked(workload: Workload) -> str:
    words = {
        "pairs": "in a pair",
        "circles": "touching another",
        "swept": "touched another on its way",
        "events": "began or ended a contact",
        "query": "found by a probe",
        "raycast": "hit first by a ray",
        "nearest": "among the nearest to a point",
        "within": "within a circle",
    }
    return ", or ".join(words.get(part.name, "found") for part in workload.parts)


def _capabilities(spec: str, workers: Workers, timeout: float) -> Capabilities:
    try:
        return workers.describe(spec, timeout).capabilities
    except JobFailed as failure:
        raise failure.as_fault(spec) from None


def _observed(job: Observe, workers: Workers, timeout: float) -> list[View]:
    try:
        return workers.run_isolated(job, timeout=timeout, max_memory=default_max_memory())
    except JobFailed as failure:
        raise failure.as_fault(job.spec) from None
