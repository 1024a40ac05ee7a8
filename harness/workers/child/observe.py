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
from ...workloads.workload import Answer, Expected, Workload, by_part
from ..jobs import Observe
from ..messages import AtFrame, SendReply


def observe(job: Observe, send_reply: SendReply) -> list[View]:
    """Frames before the shown ones are played too, since a persistent tree depends on them."""
    views, previous = [], None
    scene = FrameStore(job.folder)
    with closing(factory(job.spec)()) as bare:
        # The wrapper's rows are the frame's rows, whereas the inner strategy also sees ghost
        # copies.
        strategy = with_wrapping(bare) if scene.wraps else bare
        player = job.workload.player(strategy, scene.wraps)
        for index, step in enumerate(scene.steps()):
            send_reply(AtFrame(index))
            original = copied(step)
            player.update(step.frame)
            answer = job.workload.ask(player, step)
            if index in job.shown:
                views.append(_view(job, strategy, original, previous, answer))
            previous = original.frame
    return views


def _valid_rows(reported: Any, frame: Frame) -> Array | None:
    if reported is None:
        return None
    rows = np.unique(
        reported if isinstance(reported, np.ndarray) else np.fromiter(reported, np.int64)
    )
    return rows[(rows >= 0) & (rows < len(frame))].astype(np.int32)


def _rows_found(workload: Workload, answer: Answer, frame: Frame) -> Array:
    """Returns the rows of the boxes that a picture marks. Most answers begin with such rows."""
    found = []
    for part, part_answer in by_part(workload, answer):
        if isinstance(part, EventsWorkload):
            found.append(np.flatnonzero(np.isin(frame.ids, np.concatenate(part_answer))))
        elif isinstance(part, QueryWorkload | WithinWorkload):
            found.append(part_answer[0][:, 1])
        else:
            found.append(part_answer[0].ravel())
    return np.intersect1d(np.concatenate(found), np.arange(len(frame)))


def _valid_boxes(reported: Any, name: str, frame: Frame) -> Array | None:
    if reported is None:
        return None
    return as_boxes(np.nan_to_num(np.asarray(reported, float)), name, frame.dims)


def _view(
    job: Observe, strategy: Strategy, step: Step, previous: Frame | None, answer: Answer
) -> View:
    frame, sweeps = step.frame, any(part.sweeps for part in job.workload.parts)

    def candidates(row: int) -> Array | None:
        # libcbench can show its search among boxes, but not its search among paths.
        if sweeps and isinstance(strategy, Native):
            return None
        return _valid_rows(strategy.candidates(row), frame)

    expected = Expected.of(
        strategy.capabilities, job.workload.reference(step, previous), lambda: step
    )
    focus = np.flatnonzero(frame.ids == job.focus).tolist()
    view = View(
        pairs=job.workload.count(answer),
        tests=strategy.counters().get("tests"),
        wrong=job.workload.compare(answer, expected) is not None,
        colliding=_rows_found(job.workload, answer, frame),
        cells=_valid_boxes(strategy.cells(), "cells()", frame),
        stuck=_valid_rows(strategy.stuck(), frame),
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
    box_indices: dict[tuple[float, ...], int] = {}
    for row in range(len(frame)):
        rows = candidates(row)
        tested.append(None if rows is None else packed(rows[rows != row]))
        boxes = _valid_boxes(strategy.visited(row), "visited()", frame)
        if boxes is None:
            visited.append(None)
        else:
            visited.append(
                [box_indices.setdefault(tuple(box), len(box_indices)) for box in boxes.tolist()]
            )
    boxes = np.array(list(box_indices)).reshape(-1, 2 * frame.dims)
    return Searches(tested, visited, boxes, true_pairs)
