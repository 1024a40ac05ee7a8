"""For `cbench show`: play a scene, and note what the strategy built and tested."""

from contextlib import closing
from typing import Any

import numpy as np

from ....core import Strategy
from ....core.frame import Array, Frame, as_boxes
from ....results.store.snapshots import View
from ....strategies.factory import factory
from ...workloads.frame_store import FrameStore
from ...workloads.step import Step, copied
from ...workloads.workload import Answer, Wanted
from ..jobs import Observe
from ..messages import AtFrame, Tell


def observe(job: Observe, tell: Tell) -> list[View]:
    """Earlier frames are played too, since a tree that persists has a history."""
    views, previous = [], None
    with closing(factory(job.spec)()) as strategy:
        player = job.workload.player(strategy)
        for index, step in enumerate(FrameStore(job.folder).steps()):
            tell(AtFrame(index))
            original = copied(step)
            player.update(step.frame)
            answer = job.workload.ask(player, step)
            if index >= job.first:
                views.append(_view(job, strategy, original, previous, answer))
            previous = original.frame
    return views


def _view(
    job: Observe, strategy: Strategy, step: Step, previous: Frame | None, answer: Answer
) -> View:
    def rows(given: Any) -> Array | None:
        every = np.arange(len(step.frame))
        return None if given is None else np.intersect1d(np.fromiter(given, np.int64), every)

    wanted = Wanted(
        job.workload.reference(step, previous), lambda: step, strategy.capabilities.touching
    )
    tests, cells = strategy.counters().get("tests"), strategy.cells()
    if cells is not None:
        cells = as_boxes(np.nan_to_num(np.asarray(cells, float)), "cells()", step.frame.dims)
    focus = np.flatnonzero(step.frame.ids == job.focus).tolist()
    return View(
        pairs=job.workload.count(answer),
        tests=tests,
        wrong=job.workload.compare(answer, wanted) is not None,
        colliding=job.workload.rows_found(answer, step.frame),
        cells=cells,
        stuck=rows(strategy.stuck()),
        candidates=rows(strategy.candidates(focus[0])) if focus else None,
    )
