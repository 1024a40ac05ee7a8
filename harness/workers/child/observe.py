"""For `cbench show`: play a scene, and note what the strategy built and tested."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from ....core import Strategy
from ....core.frame import Array, Frame, as_boxes
from ....results.store.snapshots import Searches, View, packed
from ....strategies.derived.wrapping import with_wrapping
from ....strategies.factory import factory
from ....strategies.native import Native
from ...verify.compare import to_pairs
from ...workloads.frame_store import FrameStore
from ...workloads.kinds.circles import CirclesWorkload
from ...workloads.kinds.events import EventsWorkload
from ...workloads.kinds.pairs import PairsWorkload
from ...workloads.kinds.query import QueryWorkload
from ...workloads.kinds.swept import SweptWorkload
from ...workloads.kinds.within import WithinWorkload
from ...workloads.step import Step, copied
from ...workloads.workload import Answer, Wanted, Workload, by_part
from ..jobs import Observe
from ..messages import AtFrame, Tell


def observe(job: Observe, tell: Tell) -> list[View]:
    """Earlier frames are played too, since a tree that persists has a history."""
    views, previous = [], None
    scene = FrameStore(job.folder)
    with closing(factory(job.spec)()) as bare:
        # The wrapper's rows are the frame's, where those of the strategy within it are copies.
        strategy = with_wrapping(bare) if scene.wraps else bare
        player = job.workload.player(strategy, scene.wraps)
        for index, step in enumerate(scene.steps()):
            tell(AtFrame(index))
            original = copied(step)
            player.update(step.frame)
            answer = job.workload.ask(player, step)
            if index in job.shown:
                views.append(_view(job, strategy, original, previous, answer))
            previous = original.frame
    return views


def _rows(given: Any, frame: Frame) -> Array | None:
    if given is None:
        return None
    rows = np.unique(given if isinstance(given, np.ndarray) else np.fromiter(given, np.int64))
    return rows[(rows >= 0) & (rows < len(frame))].astype(np.int32)


def _rows_found(workload: Workload, answer: Answer, frame: Frame) -> Array:
    """The boxes that a picture marks. Most answers begin with an array of rows."""
    found = []
    for part, own in by_part(workload, answer):
        if isinstance(part, EventsWorkload):
            found.append(np.flatnonzero(np.isin(frame.ids, np.concatenate(own))))
        elif isinstance(part, QueryWorkload | WithinWorkload):
            found.append(own[0][:, 1])
        else:
            found.append(own[0].ravel())
    return np.intersect1d(np.concatenate(found), np.arange(len(frame)))


def _boxes(given: Any, name: str, frame: Frame) -> Array | None:
    if given is None:
        return None
    return as_boxes(np.nan_to_num(np.asarray(given, float)), name, frame.dims)


def _view(
    job: Observe, strategy: Strategy, step: Step, previous: Frame | None, answer: Answer
) -> View:
    frame, sweeps = step.frame, any(part.sweeps for part in job.workload.parts)

    def candidates(row: int) -> Array | None:
        # libcbench can show its search among boxes, but not its search among paths.
        if sweeps and isinstance(strategy, Native):
            return None
        return _rows(strategy.candidates(row), frame)

    wanted = Wanted.of(strategy.capabilities, job.workload.reference(step, previous), lambda: step)
    focus = np.flatnonzero(frame.ids == job.focus).tolist()
    view = View(
        pairs=job.workload.count(answer),
        tests=strategy.counters().get("tests"),
        wrong=job.workload.compare(answer, wanted) is not None,
        colliding=_rows_found(job.workload, answer, frame),
        cells=_boxes(strategy.cells(), "cells()", frame),
        stuck=_rows(strategy.stuck(), frame),
        candidates=candidates(focus[0]) if focus else None,
    )
    if job.every_object:
        pairing = SweptWorkload() if sweeps else PairsWorkload()
        if isinstance(job.workload, CirclesWorkload):
            pairing = job.workload
        keys = pairing.reference(step, previous)[0]
        view.searches = _searches(strategy, frame, candidates, to_pairs(keys))
    return view


def _searches(
    strategy: Strategy, frame: Frame, candidates: Callable[[int], Array | None], true_pairs: Array
) -> Searches:
    tested, visited = [], []
    places: dict[tuple[float, ...], int] = {}
    for row in range(len(frame)):
        rows = candidates(row)
        tested.append(None if rows is None else packed(rows[rows != row]))
        boxes = _boxes(strategy.visited(row), "visited()", frame)
        if boxes is None:
            visited.append(None)
        else:
            visited.append([places.setdefault(tuple(box), len(places)) for box in boxes.tolist()])
    boxes = np.array(list(places)).reshape(-1, 2 * frame.dims)
    return Searches(tested, visited, boxes, true_pairs)
