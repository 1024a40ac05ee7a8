"""Making a failing case smaller and rounder, a change at a time, while it still fails."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from ...core import Capabilities
from ...core.frame import Array, Frame, first_bad_box, periods_of, with_parts
from ...core.progress import watcher
from ...core.text import plural
from ...harness.verify import geometry
from ...harness.workloads import WORKLOADS
from ...harness.workloads.step import Step, arrays_of, replaced, with_rows
from ...harness.workloads.workload import question_count
from ..cases.case import (
    Case,
    Failure,
    all_boxes,
    all_ids,
    can_ask,
    has_one_world,
    inputs_for,
    laps_to_world,
    mapped,
    moved_by_laps,
    stays_within,
    up_to_failure,
    with_objects,
    with_questions,
    wraps,
)
from .threshold import LIKELY_COUNTS, min_failing_count

_ROUND_STEPS = (1000, 100, 50, 10, 5, 1, 0.5, 0.25)
FEW = 100  # Up to this many boxes or frames are removed or rounded one by one.
_MAX_CHUNKS = 8  # A list of more than FEW items is cut into about this many chunks at most.
_ROUNDING_SECONDS, _HISTORY_SECONDS = 6, 5


class _OutOfTime(Exception):
    pass


class Shrinker:
    def __init__(
        self,
        case: Case,
        failure: Failure,
        attempt: Callable[[Case], Failure | None],
        bounds: Array | None,
        capabilities: Capabilities,
        keeps_wrap: bool = False,
    ) -> None:
        """`attempt` returns None for a case that passes, or that the strategy does not accept."""
        # The strategy may support only worlds that wrap on these axes.
        self._keeps_wrap = keeps_wrap
        self.case, self.failure = case, failure
        # Whether shrinking ran out of changes to try, rather than out of time.
        self.minimal = False
        self._attempt, self._bounds = attempt, bounds
        self._float64, self._points = "float64" in capabilities.dtypes, capabilities.points
        self._deadline = 0.0
        self._changes = 0
        self._was_moved_into_world = False

    def run(self, seconds: float) -> None:
        """Makes the case smaller, then rounder. Rounding only aids reading, so gets less time."""
        self._deadline = time.monotonic() + seconds
        with suppress(_OutOfTime):
            self._until_stable(
                self._drop_frames, self._drop_questions, self._drop_objects, self._drop_extras
            )
            self._drop_oldest_frames()
            self.minimal, self._deadline = True, time.monotonic() + _ROUNDING_SECONDS
            if len(all_boxes(self.case)) <= FEW:
                self._thicken()
                self._until_stable(
                    self._drop_appearances, self._round, self._drop_objects, self._drop_extras
                )

    def _until_stable(self, *steps: Callable[[], None]) -> None:
        before = None
        while before != self._changes:
            before = self._changes
            for step in steps:
                step()

    def _try(self, case: Case) -> bool:
        """Adopts the case if it is valid and fails in the same way as the current one."""
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        if not case or first_bad_box(all_boxes(case)):
            return False
        if self._bounds is not None and not stays_within(case, self._bounds):
            return False
        failure = self._attempt(case)
        if failure is None or not self.failure.resembles(failure):
            return False
        self.case = up_to_failure(case, failure)
        self.failure, self._changes = failure, self._changes + 1
        watcher().tick(f"{plural(len(self.case), 'frame')}, {len(all_boxes(self.case)):,} boxes")
        return True

    def _drop_chunks(self, items: Callable[[], Array], keeping: Callable[[Array], Case]) -> None:
        """Try without each half of the items, then each quarter, and so on down to each one."""
        length = (len(items()) + 1) // 2
        while length and (len(items()) <= FEW or length * _MAX_CHUNKS >= len(items())):
            start = 0
            while start < len(current := items()):
                if not self._try(keeping(np.delete(current, slice(start, start + length)))):
                    start += length
            length = min(length // 2, len(items()))

    def _drop_frames(self) -> None:
        self._drop_chunks(
            lambda: np.arange(len(self.case)), lambda kept: [self.case[k] for k in kept]
        )

    def _drop_oldest_frames(self) -> None:
        """A fault that recurs every so many frames survives only the loss of whole periods."""
        if len(self.case) <= FEW:
            return
        deadline = time.monotonic() + _HISTORY_SECONDS
        for count in range(2, len(self.case)):
            is_worth_a_try = time.monotonic() < deadline or count in LIKELY_COUNTS
            if is_worth_a_try and self._try(self.case[-count:]):
                return

    def _drop_objects(self) -> None:
        fault = self.failure.difference
        if fault and fault.rows and self.failure.frame is not None and fault.kind != "invalid":
            # Most faults need only the boxes at fault and some of their nearest neighbours.
            frame = self.case[self.failure.frame].frame
            corners = frame.boxes.astype(np.float64) / 4
            distance = np.abs(corners - corners[fault.rows[-1]]).max(axis=1)
            distance[list(fault.rows)] = -1
            nearest, count = frame.ids[np.argsort(distance, kind="stable")], 2
            while count < len(nearest) and not self._try(with_objects(self.case, nearest[:count])):
                count *= 4
        self._drop_chunks(lambda: all_ids(self.case), lambda kept: with_objects(self.case, kept))

    def _drop_appearances(self) -> None:
        for index in range(len(self.case) - 1):
            for object_id in all_ids(self.case):
                if index < len(self.case) and object_id in (ids := self.case[index].frame.ids):
                    self._try(self._with_step(index, with_rows(self.case[index], ids != object_id)))

    def _with_step(self, index: int, step: Step) -> Case:
        return [*self.case[:index], step, *self.case[index + 1 :]]

    def _drop_extras(self) -> None:
        """Drops questions, layers, the world, float32, and odd ids or orders, where irrelevant."""
        self._simplify_wrapping()
        ids = all_ids(self.case)

        def has_unneeded_world(step: Step) -> bool:
            return step.frame.world is not None and not wraps(self.case)

        def plain_layers(step: Step) -> Step:
            zeros, table = np.zeros_like(step.frame.layers), np.ones((1, 1), bool)
            inputs = {name: array for name, array in step.inputs.items() if array.dtype != np.uint8}
            return replaced(Step(step.frame, inputs), layers=zeros, collides=table)

        def to_float64(step: Step) -> Step:
            floats = {k: v for k, v in arrays_of(step).items() if v.dtype == np.float32}
            return replaced(step, **{k: v.astype(np.float64) for k, v in floats.items()})

        simplifications: list[tuple[Callable[[Step], object], Callable[[Step], Step]]] = [
            (lambda s: s.inputs, lambda s: Step(s.frame, {})),
            (lambda s: len(s.frame.collides) > 1, plain_layers),
            (has_unneeded_world, lambda s: replaced(s, world=None)),
            (lambda s: self._float64 and s.frame.boxes.dtype != np.float64, to_float64),
            (
                lambda s: (np.diff(s.frame.ids) < 0).any(),
                lambda s: with_rows(s, np.argsort(s.frame.ids)),
            ),
            (
                lambda s: not np.array_equal(ids, np.arange(len(ids))),
                lambda s: replaced(s, ids=np.searchsorted(ids, s.frame.ids)),
            ),
        ]
        for applies, simplify in simplifications:
            if any(map(applies, self.case)):
                self._try(list(map(simplify, self.case)))

    def _simplify_wrapping(self) -> None:
        """Tries fewer wrapping axes, one simple world, and moving everything inside that world."""
        for axis in range(self.case[-1].frame.dims):
            wrap = self.case[-1].frame.wrap
            if wrap[axis] and not self._keeps_wrap:
                self._try(_with_frames(self.case, wrap=(*wrap[:axis], False, *wrap[axis + 1 :])))
        if not wraps(self.case):
            return
        in_world = moved_by_laps(self.case, laps_to_world)
        # This is done only once, since rounding may leave a centre beyond the seam every time.
        if not self._was_moved_into_world and not np.array_equal(
            all_boxes(in_world), all_boxes(self.case)
        ):
            self._was_moved_into_world = self._try(in_world)
        if self._bounds is None:
            self._simplify_world()

    def _simplify_world(self) -> None:
        world = self.case[-1].frame.world
        if world is None:
            return
        if not has_one_world(self.case) and not self._try(_with_frames(self.case, world=world)):
            return
        corner = np.tile(np.split(world, 2)[0], 2)
        moved = _with_frames(mapped(self.case, lambda boxes: boxes - corner), world=world - corner)
        if corner.any() and self._try(moved):
            world = world - corner
        whole = np.round(world)
        if (whole != world).any() and np.less(*np.split(whole, 2)).all():
            self._try(_with_frames(self.case, world=whole))

    def _drop_questions(self) -> None:
        """Drops the questions of earlier frames, then of other kinds, then all but the culprit."""
        *earlier, last = self.case
        if any(step.inputs for step in earlier):
            self._try([*(Step(step.frame, {}) for step in earlier), last])
        if not self.failure.workload:  # The process died without saying which workload was running.
            for kind in WORKLOADS.values():
                if inputs := inputs_for(kind(), self.case[-1].inputs):
                    self._try([*self.case[:-1], Step(self.case[-1].frame, inputs)])
        workload = self.failure.workload
        if not workload or not workload.input_names or not can_ask(workload, self.case[-1]):
            return
        if len(inputs := inputs_for(workload, self.case[-1].inputs)) < len(self.case[-1].inputs):
            self._try([*self.case[:-1], Step(self.case[-1].frame, inputs)])

        def rows() -> Array:
            return np.arange(question_count(workload, self.case[-1]))

        def keeping(kept: Array) -> Case:
            return with_questions(self.case, workload, kept) if len(kept) else []

        blamed = self.failure.difference and self.failure.difference.question
        if len(rows()) > 1 and isinstance(blamed, int) and 0 <= blamed < len(rows()):
            self._try(keeping(np.array([blamed])))
            if len(rows()) > max(FEW, blamed + 1):
                self._try(keeping(np.arange(blamed + 1)))
        if len(rows()) > FEW:
            min_failing_count(len(rows()), lambda count: self._try(keeping(rows()[-count:])))
        self._drop_chunks(rows, keeping)
        self._lower_k()

    def _lower_k(self) -> None:
        passing = 0
        while (k := self.case[-1].inputs.get("nearest_k")) is not None and k[0] > passing + 1:
            lower = (passing + k[0]) // 2 if passing else 1
            if not self._try([*self.case[:-1], replaced(self.case[-1], nearest_k=0 * k + lower)]):
                passing = lower

    def _thicken(self) -> None:
        """A flat box looks like a cause, so it stays flat only if the fault needs that."""
        if self._points or not self.case[-1].inputs:
            return
        dims, size = self.case[-1].frame.dims, np.ptp(all_boxes(self.case), axis=0).max() / 4 or 1
        for row, axis in np.argwhere(np.equal(*np.hsplit(self.case[-1].frame.boxes, 2))):
            for growth in ((-size, size), (0, size), (-size, 0)):
                boxes = self.case[-1].frame.boxes.copy()
                boxes[row : row + 1, [axis, dims + axis]] += np.array(growth, boxes.dtype)
                if self._try([*self.case[:-1], replaced(self.case[-1], boxes=boxes)]):
                    break

    def _round(self) -> None:
        dims = self.case[0].frame.dims
        for step in _ROUND_STEPS:
            if self._try_rounder(mapped(self.case, lambda b, step=step: np.round(b / step) * step)):
                break
        for axis in range(dims):
            if len(boxes := all_boxes(self.case)):
                lowest = boxes[:, axis].min()
                targets = _rounder_than(lowest)
                if lowest < 0:
                    # A fault that depends on a grid's phase recurs a whole number of cells away.
                    targets += [*range(200, 2000, 100), *(lowest + 2.0**k for k in (10, 12, 14))]
                for target in targets:
                    shift = np.where(np.arange(2 * dims) % dims == axis, target - lowest, 0)
                    if self._try_rounder(mapped(self.case, lambda b, shift=shift: b + shift)):
                        break
            for value in np.unique(all_boxes(self.case)[:, axis::dims]):
                any(self._try_rounder(case) for case in self._rounder_variants(axis, value))

    def _rounder_variants(self, axis: int, value: float) -> Iterator[Case]:
        """Equal coordinates change together, so that what touched still touches."""
        for target in _rounder_than(value):

            def change(boxes: Array, target: float = target) -> Array:
                columns = boxes[:, axis :: boxes.shape[1] // 2]
                columns[columns == value] = target
                return boxes

            yield mapped(self.case, change)

    def _try_rounder(self, case: Case) -> bool:
        old, new = all_boxes(self.case), all_boxes(case)
        frame = case[-1].frame
        counts = (
            [*_degeneracies(boxes, frame), *_seam_degeneracies(boxes, frame)]
            for boxes in (new, old)
        )
        adds_no_degeneracy = all(a <= b for a, b in zip(*counts, strict=True))
        scores = [
            (int((b < 0).any()), sum(map(_complexity, b.ravel().tolist()))) for b in (old, new)
        ]
        return adds_no_degeneracy and scores[1] < scores[0] and self._try(case)


def _with_frames(case: Case, **parts: object) -> Case:
    return [Step(with_parts(step.frame, **parts), step.inputs) for step in case]


def _degeneracies(boxes: Array, frame: Frame) -> tuple[int, int, int]:
    """Counts flat, coincident and touching boxes.

    Rounding must not add any, or they would look like the cause of the fault.
    """
    low, high = np.hsplit(boxes, 2)
    a, b = np.repeat(boxes, len(boxes), axis=0), np.tile(boxes, (len(boxes), 1))
    b = geometry.nearest_copies(b, geometry.centres(a), periods_of(frame))
    dims = frame.dims
    with np.errstate(over="ignore", invalid="ignore"):
        depth = np.minimum(a, b)[:, dims:] - np.maximum(a, b)[:, :dims]
    touching = (depth.min(axis=1, initial=np.inf) == 0).sum()
    return int((low == high).sum()), int((boxes[:, None] == boxes).all(axis=2).sum()), int(touching)


def _seam_degeneracies(boxes: Array, frame: Frame) -> list[int]:
    """Counts boxes that are wide for the world, lie outside it, or have a side on its seam."""
    if frame.world is None or not any(frame.wrap):
        return []
    periods, (low, high) = periods_of(frame), np.hsplit(boxes, 2)
    on_seam = (boxes[:, None] == [frame.world, np.roll(frame.world, frame.dims)]).any(axis=1)
    counts = [
        *((high - low >= share * periods) & frame.wrap for share in (0.25, 0.5, 1)),
        laps_to_world(frame, geometry.centres(boxes)),
        on_seam & np.tile(frame.wrap, 2),
    ]
    return [int(np.count_nonzero(each)) for each in counts]


def _complexity(value: float) -> int:
    """Scores how hard a number is to read. Round, short and positive numbers score lowest."""
    digits = f"{abs(value):.17g}".partition("e")[0]
    figures = len(digits.replace(".", "").strip("0"))
    score = 4 * figures + min(len(digits), 9)
    if "." in digits:
        score += 3
    if value < 0:
        score += 6
    return score


def _rounder_than(value: float) -> list[float]:
    near = [
        rounding(value / step) * step for step in _ROUND_STEPS for rounding in (np.floor, np.ceil)
    ]
    better = {
        v + 0.0 for v in itertools.chain(near, (0, 10, 100)) if _complexity(v) < _complexity(value)
    }
    return sorted(better, key=lambda v: (_complexity(v), abs(v - value)))
