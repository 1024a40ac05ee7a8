"""Cases that are large in one way: in their objects, pairs, frames, questions or answers."""

import itertools
from collections.abc import Iterator

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ...harness.workloads.questions import QuestionWorkload
from ...harness.workloads.step import Arrays, Step
from .case import Case
from .question_generator import QuestionGenerator, clamped

# These are numbers of objects. Each is just past a likely limit.
COUNTS = (300, 1100, 4200, 10_100, 17_000, 33_000, 70_000)
LENGTHS = (300, 1100, 4200)  # These are numbers of frames.
BATCHES = (300, 1100, 4200, 17_000, 70_000)  # This many questions are asked in one call.
ANSWER_SIZES = (70, 300, 1100, 4200, 10_100)  # One question hits this many boxes.
# Programmers choose these numbers as a buffer's size, or as the factor that packs two rows into one
# key.
ROUND_NUMBERS = sorted(
    {2**k for k in range(5, 21)} | {m * 10**k for m in (1, 2, 5) for k in range(2, 7)}
)
# A line of the lattice has this many boxes, so that no line starts at a round number.
_BOXES_PER_LINE = 265
_EXTENT = 12 * (_BOXES_PER_LINE + 2)  # Every coordinate lies between 0 and this.
_COUNTER_PERIODS = (255, 256, 65_535, 65_536)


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
        """Makes boxes 8 wide from 2D min corners, and fits them into the world if there is one."""
        low = np.pad(low + 12.0, [(0, 0), (0, self._dims - 2)], constant_values=12)
        boxes = self._fitted(np.hstack([low, low + 8]))
        return Step(Frame(clamped(boxes, self._world, self._dtype), ids, world=self._world), {})

    def _fitted(self, values: Array) -> Array:
        """Moves boxes or points into the world, and scales them down if the world is small."""
        if self._world is None:
            return values
        low, high = np.tile(self._world.reshape(2, -1), values.shape[1] // self._dims)
        span = np.minimum(high - low, _EXTENT)
        return np.zeros_like(low).clip(low, high - span) + values / _EXTENT * span

    def add_questions(self, case: Case, workloads: list[QuestionWorkload], count: int) -> Case:
        """Returns the case with `count` questions of each kind in its last frame."""
        frame = case[-1].frame
        # Most places are close together, since a slow traversal would take long over a ray that
        # crosses a large scene.
        near = frame.boxes[-_BOXES_PER_LINE // 8 :].reshape(-1, self._dims)
        far = frame.boxes[self._rng.integers(len(frame), size=4), : self._dims]
        generator = QuestionGenerator(frame, np.vstack([near, far]), count, self._world, self._rng)
        return [*case[:-1], Step(frame, generator.inputs(workloads))]

    def many_questions(self, workloads: list[QuestionWorkload], count: int) -> Case:
        return self.add_questions(
            [self._step(self._rng.integers(60, size=(8, 2)))], workloads, count
        )

    def counter_overflow(self, workloads: list[QuestionWorkload], count: int) -> Case:
        """Hits each box with two questions, so far apart that an 8- or 16-bit counter wraps."""
        gaps = [gap for gap in _COUNTER_PERIODS if gap + len(_COUNTER_PERIODS) < count]
        frame, rows = (
            self._step(np.outer(range(len(gaps) + 1), [200, 0])).frame,
            np.zeros(count, int),
        )
        for index, gap in enumerate(gaps):
            rows[[index, index + gap]] = index + 1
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
        """Makes scattered boxes, which fill the queue of a search that starts among them."""
        low = 130 + self._rng.integers(1, 4096, (count, self._dims)) / 16
        ends = 130 + np.outer([0, 260], np.ones(self._dims))
        return self._hitting_all(np.hstack([low, low + 2]), ends, workloads)

    def rows(self, workloads: list[QuestionWorkload], count: int) -> Iterator[Case]:
        """Yields lines of boxes that one question hits all of, in order or shuffled.

        A line is either long, or so short that it lies within one cell.
        """
        diagonal = np.ones(self._dims)
        directions = [*np.eye(self._dims), diagonal]
        for number, (direction, length) in enumerate(itertools.product(directions, (512, 4))):
            spacing = length / 2 ** count.bit_length()
            low = 130 + np.outer(np.arange(1, count + 1), direction) * spacing
            if number % 2 != number // 2 % 2:
                low = self._rng.permutation(low)
            boxes = np.hstack([low, low + np.where(direction, spacing / 2, 1)])
            ends = 130 + np.outer([0, 1], direction) * length
            yield self._hitting_all(boxes, ends, workloads)

    def pile(self, workloads: list[QuestionWorkload], count: int) -> Case:
        """Makes boxes that all overlap, in random order."""
        low = 130 + self._rng.integers(1, 4096, (count, self._dims)) / 512
        ends = 130 + np.outer([0, 24], np.ones(self._dims))
        return self._hitting_all(np.hstack([low, low + 12]), ends, workloads)

    def _hitting_all(self, boxes: Array, ends: Array, workloads: list[QuestionWorkload]) -> Case:
        """Asks questions from both `ends` of a cluster of boxes, and from its middle."""
        count, length = len(boxes), np.linalg.norm(np.ptp(self._fitted(ends), axis=0))
        around = np.concatenate([ends[0], boxes[:, self._dims :].max(axis=0)])[None]
        starts = np.vstack([ends, ends.mean(axis=0)])
        boxes, around, starts, ends = (
            clamped(self._fitted(each), self._world, self._dtype)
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
            selected = [each for each in workloads if k == 1 or each.name == "nearest"]
            if inputs := _inputs(selected, arrays):
                case.append(Step(Frame(boxes, world=self._world), inputs))
        return case

    def _lattice(self, count: int) -> Array:
        """Each box overlaps the next, so the last row of any count is in a pair.

        For each round m, row m + 2 lies on row 0. The key i * m + j then fits both (0, m + 2) and
        (1, 2), and the key j * m + i both (0, m + 2) and (m, m + 1).
        """
        line, column = np.divmod(np.arange(count), _BOXES_PER_LINE)
        low = np.column_stack([6 * column, 12 * line])
        low[[m + 2 for m in ROUND_NUMBERS if m + 2 < count]] = -4, 0
        return low

    def in_order(self, count: int) -> Case:
        """Makes a lattice whose first rows are the same as those of the case for a lower count."""
        low = self._lattice(count)
        planted = np.flatnonzero(low[:, 0] < 0)
        low = low.astype(float)
        # The offsets keep these boxes from coinciding.
        low[planted] += np.arange(len(planted))[:, None] / (16, 8)
        return [self._step(low)]

    def shuffled(self, count: int) -> Case:
        """Makes two frames of the lattice, with the rows in random order."""
        low = self._rng.permutation(self.in_order(count)[0].frame.boxes)
        moved = low[np.roll(np.arange(count), 1)]
        return [Step(Frame(boxes, world=self._world), {}) for boxes in (low, moved)]

    def crowds(self) -> Case:
        """Makes three clusters of 300 boxes that all overlap, which gives 134,550 pairs."""
        low = self._rng.integers(7 * 64, size=(900, 2)) / 64
        return [self._step(low + 200 * (np.arange(900) // 300)[:, None])]

    def long_run(self, frames: int) -> Case:
        """A dozen objects wander. In each frame one is replaced by another, with a new id."""
        low, ids, case = self._rng.integers(40, size=(12, 2)), np.arange(12), []
        for number in range(frames):
            case.append(self._step(low, ids.copy()))
            low = np.clip(low + self._rng.integers(-2, 3, low.shape), 0, 40)
            ids[4 + number % 8] = 12 + number  # The first four objects are never replaced.
        return case
