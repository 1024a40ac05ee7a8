"""For `cbench show`: play a scene, and note what the strategy built and tested."""

from contextlib import closing

import numpy as np

from ....core import Strategy
from ....core.frame import Array, Frame
from ....results.store.snapshots import View
from ....strategies.derived.wrapping import with_wrapping
from ....strategies.factory import factory
from ...workloads.frame_store import FrameStore
from ...workloads.kinds.events import EventsWorkload
from ...workloads.kinds.query import QueryWorkload
from ...workloads.kinds.within import WithinWorkload
from ...workloads.player import Player
from ...workloads.step import Step, copied
from ...workloads.workload import Answer, Expected, Workload, by_part
from ..jobs import Observe
from ..messages import AtFrame, SendReply
from .searches import candidates_of, object_searches, question_searches, valid_boxes, valid_rows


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
            # A strategy may reuse an answer's memory when it is asked again.
            answer = tuple(np.array(part) for part in job.workload.ask(player, step))
            if index in job.shown:
                views.append(_view(job, strategy, player, original, previous, answer))
            previous = original.frame
    return views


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


def _view(
    job: Observe,
    strategy: Strategy,
    player: Player,
    step: Step,
    previous: Frame | None,
    answer: Answer,
) -> View:
    frame, workload = step.frame, job.workload
    expected = Expected.of(strategy.capabilities, workload.reference(step, previous), lambda: step)
    difference = workload.compare(answer, expected)
    focus = np.flatnonzero(frame.ids == job.focus).tolist()
    view = View(
        pairs=workload.count(answer),
        tests=strategy.counters().get("tests"),
        wrong=difference is not None,
        colliding=_rows_found(workload, answer, frame),
        cells=valid_boxes(strategy.cells(), "cells()", frame),
        stuck=valid_rows(strategy.stuck(), frame),
        candidates=candidates_of(focus[0], strategy, workload, frame) if focus else None,
        at_fault=np.intersect1d(difference.rows if difference else (), np.arange(len(frame))),
    )
    if job.every_object:
        view.object_searches = object_searches(strategy, workload, step, previous, answer)
        view.question_searches = question_searches(strategy, player, workload, step, answer)
    return view
