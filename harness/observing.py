"""A worker's job for `cbench show`: play a scene, and note what the strategy built and tested."""

import pickle
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from ..core.frame import Array, as_boxes
from ..results.drawing import View
from ..strategies.registry import factory
from .frozen import Frozen, Step, copied
from .reference import true_pairs
from .verify import find_mismatch


def observe(
    tell: Callable[..., None], spec: str, folder: str, first: int, focus: int | None
) -> None:
    """Earlier frames are played too, since a tree that persists has a history."""
    views = []
    with closing(factory(spec)()) as strategy:
        for index, (frame, _, _) in enumerate(Frozen(Path(folder)).steps()):
            tell(frame=index)
            original = copied(Step(frame)).frame
            strategy.update(frame)
            found = strategy.pairs()
            if index < first:
                continue
            touching = strategy.capabilities.touching
            wrong = find_mismatch(found, true_pairs(original), original.boxes, None, touching)
            tests, cells = strategy.counters().get("tests"), strategy.cells()
            rows = np.flatnonzero(original.ids == focus) if focus is not None else []
            view = View(
                pairs=len(found),
                tests=tests,
                wrong=wrong is not None,
                colliding=np.unique(found),
                cells=None
                if cells is None
                else as_boxes(np.nan_to_num(np.asarray(cells, float)), "cells()", frame.dims),
                stuck=_rows(strategy.stuck(), len(frame)),
                candidates=_rows(strategy.candidates(int(rows[0])), len(frame))
                if len(rows)
                else None,
            )
            views.append(view)
    Path(folder, "views").write_bytes(pickle.dumps(views))


def _rows(given: Any, n: int) -> Array | None:
    return None if given is None else np.intersect1d(np.fromiter(given, np.int64), np.arange(n))
