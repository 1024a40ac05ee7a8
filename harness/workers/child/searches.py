"""For the page of `cbench show`: the search of each object, and of each question, one by one."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ....core import Strategy
from ....core.frame import Array, Frame, as_boxes, layers_matter
from ....core.strategy import Trace
from ....results.store.snapshots import Searches, packed
from ....strategies.native import Native
from ...verify.compare import to_pairs
from ...workloads.kinds.circles import CirclesWorkload
from ...workloads.kinds.events import EventsWorkload
from ...workloads.kinds.nearest import NearestWorkload
from ...workloads.kinds.pairs import PairsWorkload
from ...workloads.kinds.query import QueryWorkload
from ...workloads.kinds.raycast import RaycastWorkload
from ...workloads.kinds.swept import SweptWorkload
from ...workloads.outlines import outline_order
from ...workloads.player import Player
from ...workloads.step import Step, replaced
from ...workloads.workload import Answer, Expected, Workload, by_part, question_count

_Search = tuple[Array | None, Array | None, float | None]  # its candidates, regions and tests
_Hits = set[tuple[int, int]]


def valid_rows(reported: Any, frame: Frame) -> Array | None:
    if reported is None:
        return None
    rows = np.unique(
        reported if isinstance(reported, np.ndarray) else np.fromiter(reported, np.int64)
    )
    return rows[(rows >= 0) & (rows < len(frame))].astype(np.int32)


def valid_boxes(reported: Any, name: str, frame: Frame) -> Array | None:
    if reported is None:
        return None
    return as_boxes(np.nan_to_num(np.asarray(reported, float)), name, frame.dims)


def candidates_of(row: int, strategy: Strategy, workload: Workload, frame: Frame) -> Array | None:
    # libcbench can show its search among boxes, but not its search among paths.
    if isinstance(strategy, Native) and any(part.sweeps for part in workload.parts):
        return None
    return valid_rows(strategy.candidates(row), frame)


def object_searches(
    strategy: Strategy, workload: Workload, step: Step, previous: Frame | None, answer: Answer
) -> Searches | None:
    """None if the workload only asks questions."""
    parts = [(part, own) for part, own in by_part(workload, answer) if not part.input_names]
    if not parts:
        return None
    # Of several kinds of pair, the page shows the one that has the most to draw.
    order = SweptWorkload, CirclesWorkload, PairsWorkload, EventsWorkload
    part, own = min(parts, key=lambda each: order.index(type(each[0])))
    pairing = PairsWorkload() if isinstance(part, EventsWorkload) else part

    def true_hits(step: Step) -> _Hits:
        return _as_set(to_pairs(pairing.reference(step, previous)[0]))

    hits = found = true_hits(step)
    if pairing is part and _is_wrong(strategy, part, own, step, previous):
        found = _as_set(own[0])
    frame, searches = step.frame, []
    for row in range(len(frame)):
        rows = candidates_of(row, strategy, workload, frame)
        regions = valid_boxes(strategy.visited(row), "visited()", frame)
        searches.append((None if rows is None else rows[rows != row], regions, None))
    return _collected(searches, frame, hits, _filtered(true_hits, step, hits), found)


def question_searches(
    strategy: Strategy, player: Player, workload: Workload, step: Step, answer: Answer
) -> Searches | None:
    """Each question is asked again alone. They are numbered as their outlines are."""
    parts = [(part, own) for part, own in by_part(workload, answer) if part.input_names]
    if not parts:
        return None
    searches, hits, filtered, found = [], set(), set(), set()
    for part, own in sorted(parts, key=lambda each: outline_order(each[0].input_names[0])):
        true_hits = partial(_true_question_hits, part, len(searches))
        own_hits = true_hits(step)
        hits, filtered = hits | own_hits, filtered | _filtered(true_hits, step, own_hits)
        if _is_wrong(strategy, part, own, step, None):
            own_hits = _reported_hits(part, own, part.reference(step, None), len(searches))
        found |= own_hits
        searches += _traced(strategy, player, part, step)
    return _collected(searches, step.frame, hits, filtered, found)


def _is_wrong(
    strategy: Strategy, part: Workload, answer: Answer, step: Step, previous: Frame | None
) -> bool:
    """A right answer may still differ from the reference's, in a tie or by declared rounding."""
    expected = Expected.of(strategy.capabilities, part.reference(step, previous), lambda: step)
    return part.compare(answer, expected) is not None


def _finds_closest(part: Workload) -> bool:
    return isinstance(part, RaycastWorkload | NearestWorkload)


def _as_set(pairs: Array, first: int = 0) -> _Hits:
    return {(first + search, row) for search, row in np.reshape(pairs, (-1, 2)).tolist()}


def _closest_hits(rows: Array, first: int) -> _Hits:
    return {(first + place[0], int(row)) for place, row in np.ndenumerate(rows) if row >= 0}


def _true_question_hits(part: Workload, first: int, step: Step) -> _Hits:
    rows = part.reference(step, None)[0]
    return _closest_hits(rows, first) if _finds_closest(part) else _as_set(to_pairs(rows), first)


def _reported_hits(part: Workload, answer: Answer, reference: Answer, first: int) -> _Hits:
    if not _finds_closest(part):
        return _as_set(answer[0], first)
    # A box that is just as close as the reference's is no fault.
    is_as_close = np.isclose(answer[1], reference[1], rtol=1e-9, atol=0)
    return _closest_hits(np.where(is_as_close, reference[0], answer[0]), first)


def _filtered(true_hits: Callable[[Step], _Hits], step: Step, hits: _Hits) -> _Hits:
    if not layers_matter(step.frame):
        return set()
    return true_hits(replaced(step, collides=np.ones_like(step.frame.collides))) - hits


def _traced(strategy: Strategy, player: Player, part: Workload, step: Step) -> Iterator[_Search]:
    names = [name for name in part.input_names if name in step.inputs]
    for k in range(question_count(part, step)):
        alone = Step(step.frame, {name: step.inputs[name][k : k + 1].copy() for name in names})
        before = strategy.counters().get("tests")
        trace = strategy.trace(partial(part.ask, player, alone))
        after = strategy.counters().get("tests")
        if (
            isinstance(strategy, Native)
            and isinstance(part, QueryWorkload)
            and not any(step.frame.wrap)
        ):
            trace = Trace(strategy.rows_tested_by(alone.inputs["probes"][0]), None)
        if trace is not None:
            regions = valid_boxes(trace.visited, "visited()", step.frame)
            yield valid_rows(trace.tested, step.frame), regions, None
        else:  # Only a counter that grows with each question says what this one took.
            yield (
                None,
                None,
                after - before if before is not None and after and after > before else None,
            )


def _collected(
    searches: Iterable[_Search], frame: Frame, hits: _Hits, filtered: _Hits, found: _Hits
) -> Searches:
    candidates, visited, tests = [], [], []
    places: dict[tuple[float, ...], int] = {}
    for rows, regions, count in searches:
        candidates.append(None if rows is None else packed(rows))
        boxes = None if regions is None else map(tuple, regions.tolist())
        visited.append(boxes and [places.setdefault(box, len(places)) for box in boxes])
        tests.append(count)
    extra = {(search, row) for search, row in found - hits if 0 <= row < len(frame)}
    arrays = (
        np.array(sorted(each), int).reshape(-1, 2) for each in (hits, filtered, hits - found, extra)
    )
    return Searches(
        candidates, visited, tests, np.reshape(list(places), (-1, 2 * frame.dims)), *arrays
    )
