"""Cases that are large in one way: in their objects, pairs, frames, questions or answers."""

import itertools
from collections.abc import Iterator

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ...harness.workloads.questions import QuestionWorkload
from ...harness.workloads.step import Arrays, Step
from .asking import QuestionGenerator, inside
from .case import Case

COUNTS = (300, 1100, 4200, 10_100, 17_000, 33_000, 70_000)  # each is just past a likely limit
LENGTHS = (300, 1100, 4200)
BATCHES = (300, 1100, 4200, 17_000, 70_000)  # So many questions are asked in one call.
CROWDS = (70, 300, 1100, 4200, 10_100)  # One question meets so many boxes.
# Programmers choose these numbers for a buffer's size, or to make one key of two rows.
ROUND_NUMBERS = sorted(
    {2**k for k in range(5, 21)} | {m * 10**k for m in (1, 2, 5) for k in range(2, 7)}
)
# A line of the lattice has this many boxes, so that no line starts at a round number.
_ACROSS = 265
_EXTENT = 12 * (_ACROSS + 2)  # Every coordinate lies between 0 and this.
_ONCE_ROUND = (255, 256, 65_535, 65_536)


def _inputs(workloads: list[QuestionWorkload], arrays: dict[str, list[Array]]) -> Arrays:
    inputs: Arrays = {}
    for workload in workloads:
        inputs |= workload.named_inputs(*arrays[workload.name], None)
    return inputs


class Large:
    def __init__(self, dims: int, dtype: str, world: Array | None, seed: int) -> None:
        self._dims, self._dtype, self._world = dims, dtype, world
        self._rng = np.random.default_rng(seed)

    def _step(self, low: Array, ids: Array | None = None) -> Step:
        """Boxes 8 wide with these corners in the plane, fitted into the world if there is one."""
        low = np.pad(low + 12.0, [(0, 0), (0, self._dims - 2)], constant_values=12)
        boxes = self._fitted(np.hstack([low, low + 8]))
        return Step(Frame(inside(boxes, self._world, self._dtype), ids, world=self._world), {})

    def _fitted(self, values: Array) -> Array:
        """Boxes or points, moved into the world, and made smaller if that is."""
        if self._world is None:
            return values
        low, high = np.tile(self._world.reshape(2, -1), values.shape[1] // self._dims)
        span = np.minimum(high - low, _EXTENT)
        return np.zeros_like(low).clip(low, high - span) + values / _EXTENT * span

    def asked(self, case: Case, workloads: list[QuestionWorkload], count: int) -> Case:
        """The case with so many questions of each kind in its last frame."""
        frame = case[-1].frame
        # The places are neighbours, as a ray across a large scene would take a slow walk long.
        near = frame.boxes[-_ACROSS // 8 :].reshape(-1, self._dims)
        far = frame.boxes[self._rng.integers(len(frame), size=4), : self._dims]
        asker = QuestionGenerator(frame, np.vstack([near, far]), count, self._world, self._rng)
        return [*case[:-1], Step(frame, asker.inputs(workloads))]

    def many_questions(self, workloads: list[QuestionWorkload], count: int) -> Case:
        return self.asked([self._step(self._rng.integers(60, size=(8, 2)))], workloads, count)

    def seldom_met(self, workloads: list[QuestionWorkload], count: int) -> Case:
        """Boxes that two questions meet, so far apart that a small counter has gone round."""
        gaps = [gap for gap in _ONCE_ROUND if gap + len(_ONCE_ROUND) < count]
        frame, rows = (
            self._step(np.outer(range(len(gaps) + 1), [200, 0])).frame,
            np.zeros(count, int),
        )
        for place, gap in enumerate(gaps):
            rows[[place, place + gap]] = place + 1
        boxes = frame.boxes[rows]
        low, high = np.hsplit(boxes, 2)
        arrays = {
            "query": [boxes],
            "raycast": [low, high],
            "nearest": [low, np.ones(count, int)],
            "within": [low, (high - low)[:, 0]],
        }
        return [Step(frame, _inputs(workloads, arrays))]

    def cloud(self, workloads: list[QuestionWorkload], count: int) -> Case:
        """Scattered boxes, which fill the queue of a search from within them."""
        low = 130 + self._rng.integers(1, 4096, (count, self._dims)) / 16
        ends = 130 + np.outer([0, 260], np.ones(self._dims))
        return self._meeting_all(np.hstack([low, low + 2]), ends, workloads)

    def rows(self, workloads: list[QuestionWorkload], count: int) -> Iterator[Case]:
        """Boxes in a row, which one question meets all of. Their order is its own, or is random.

        The row is long, or so short that it lies within one cell.
        """
        diagonal = np.ones(self._dims)
        ways = [*np.eye(self._dims), diagonal]
        for number, (way, length) in enumerate(itertools.product(ways, (512, 4))):
            spacing = length / 2 ** count.bit_length()
            low = 130 + np.outer(np.arange(1, count + 1), way) * spacing
            if number % 2 != number // 2 % 2:
                low = self._rng.permutation(low)
            boxes = np.hstack([low, low + np.where(way, spacing / 2, 1)])
            ends = 130 + np.outer([0, 1], way) * length
            yield self._meeting_all(boxes, ends, workloads)

    def pile(self, workloads: list[QuestionWorkload], count: int) -> Case:
        """Boxes that all overlap, in no order."""
        low = 130 + self._rng.integers(1, 4096, (count, self._dims)) / 512
        ends = 130 + np.outer([0, 24], np.ones(self._dims))
        return self._meeting_all(np.hstack([low, low + 12]), ends, workloads)

    def _meeting_all(self, boxes: Array, ends: Array, workloads: list[QuestionWorkload]) -> Case:
        """Questions from both `ends` of a crowd, and from its middle."""
        count, length = len(boxes), np.linalg.norm(np.ptp(self._fitted(ends), axis=0))
        around = np.concatenate([ends[0], boxes[:, self._dims :].max(axis=0)])[None]
        starts = np.vstack([ends, ends.mean(axis=0)])
        boxes, around, starts, ends = (
            inside(self._fitted(each), self._world, self._dtype)
            for each in (boxes, around, starts, ends[[1, 0, 1]])
        )
        case = []
        for k in (1, count // 2, count + 1):
            arrays = {
                "query": [around],
                "raycast": [starts, ends],
                "nearest": [starts, np.full(3, k)],
                "within": [starts, np.full(3, 1.125 * length, self._dtype)],
            }
            asked = [each for each in workloads if k == 1 or each.name == "nearest"]
            if inputs := _inputs(asked, arrays):
                case.append(Step(Frame(boxes, world=self._world), inputs))
        return case

    def _lattice(self, count: int) -> Array:
        """Each box overlaps the next, so the last row of any count is in a pair.

        For each round m, row m + 2 lies on row 0. The key i * m + j then fits both (0, m + 2) and
        (1, 2), and the key j * m + i both (0, m + 2) and (m, m + 1).
        """
        line, place = np.divmod(np.arange(count), _ACROSS)
        low = np.column_stack([6 * place, 12 * line])
        low[[m + 2 for m in ROUND_NUMBERS if m + 2 < count]] = -4, 0
        return low

    def in_order(self, count: int) -> Case:
        """Its first rows are the same case for a lower count."""
        low = self._lattice(count)
        planted = np.flatnonzero(low[:, 0] < 0)
        low = low.astype(float)
        low[planted] += np.arange(len(planted))[:, None] / (16, 8)  # so that none coincide
        return [self._step(low)]

    def shuffled(self, count: int) -> Case:
        """Rows in no order, for two frames."""
        low = self._rng.permutation(self.in_order(count)[0].frame.boxes)
        moved = low[np.roll(np.arange(count), 1)]
        return [Step(Frame(boxes, world=self._world), {}) for boxes in (low, moved)]

    def crowds(self) -> Case:
        """Three clumps of 300, in each of which all overlap: 134,550 pairs."""
        low = self._rng.integers(7 * 64, size=(900, 2)) / 64
        return [self._step(low + 200 * (np.arange(900) // 300)[:, None])]

    def long_run(self, frames: int) -> Case:
        """A dozen objects wander. In each frame one is replaced by another, with a new id."""
        low, ids, case = self._rng.integers(40, size=(12, 2)), np.arange(12), []
        for number in range(frames):
            case.append(self._step(low, ids.copy()))
            low = np.clip(low + self._rng.integers(-2, 3, low.shape), 0, 40)
            ids[4 + number % 8] = 12 + number  # the first four stay throughout
        return case
