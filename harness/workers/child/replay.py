"""One sample: a fresh strategy plays a scene once, and every answer is checked."""

import gc
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

import numpy as np

from ....core.errors import BadAnswer, StrategyWarning
from ....core.memory import PeakMeter
from ....core.notices import Notice
from ....core.strategy import Capabilities, Make, Strategy
from ....core.text import plural
from ....results.store.records import Replay
from ....strategies.native import Native
from ...workloads.derivations import derivations
from ...workloads.frame_store import FrameStore
from ...workloads.step import Step
from ...workloads.workload import Answer, Expected, Workload
from ..jobs import WrongAnswer
from .counting import count_work
from .stopwatch import AnswerArena, Clock, Stopwatch, Usage, process_usage

_UNTIMED_BUDGETS = 5  # A strategy's untimed work may take this many times its time budget.
_OVERHEAD_SECONDS = 0.1  # The cost of a call is measured for no longer than this.
# A turn begins with caches that another contestant has filled, so its first few frames are slow. A
# turn therefore lasts until its frames add up to TURN_OBJECTS objects, within these bounds.
MIN_TURN_FRAMES, MAX_TURN_FRAMES, TURN_OBJECTS = 16, 256, 100_000
_BATCH_BYTES = 1 << 26  # The frames and answers that are held at once take no more than this.
_GOLDEN_RATIO = 0.618  # Its multiples spread evenly between 0 and 1.


class _Batches:
    """Reads a scene's steps and right answers in batches. All memory is allocated up front."""

    def __init__(self, scene: FrameStore) -> None:
        self._scene = scene
        frames = TURN_OBJECTS // max(scene.max_rows, 1)
        self.turn_frames = min(max(frames, MIN_TURN_FRAMES), MAX_TURN_FRAMES, len(scene))
        answer_bytes = scene.answer_bytes
        self._depth = max(
            min(_BATCH_BYTES // (scene.step_bytes + answer_bytes), self.turn_frames), 1
        )
        self._steps, self._references = scene.steps(depth=self._depth), scene.answers()
        self._scratch = scene.scratch()
        self.arena = AnswerArena(self._depth * (answer_bytes + 64) if self._depth > 1 else 0)
        self.found: list[int] = []  # This has a count for each answer that was right.

    def turns(self, round_number: int) -> Iterator[int]:
        """Yields the number of frames in each turn.

        Turns begin at different frames in each round. The slow start of a turn can then be told
        apart from the strategy's own slow frames, in the same way as a stall.
        """
        count, starts = len(self._scene), [0]
        if count > self.turn_frames:
            shift = int(round_number * _GOLDEN_RATIO % 1 * self.turn_frames)
            starts += range(self.turn_frames - shift, count, self.turn_frames)
        return (stop - start for start, stop in pairwise([*starts, count]))

    def read(self, frames: int) -> Iterator[list[Step]]:
        for first in range(0, frames, self._depth):
            self.arena.clear()
            yield list(islice(self._steps, min(self._depth, frames - first)))

    def check(
        self, answers: list[Answer], workload: Workload, capabilities: Capabilities
    ) -> WrongAnswer | None:
        for answer, reference in zip(answers, self._references, strict=False):
            index = len(self.found)
            expected = Expected.of(
                capabilities, reference, partial(self._scene.step, index), self._scratch
            )
            if difference := workload.compare(answer, expected):
                return WrongAnswer(index, difference)
            self.found.append(workload.count(answer))
        return None


@dataclass
class Replayer:
    make: Make
    workload: Workload
    scene: FrameStore
    timeout: float
    round_number: int = 0
    on_frame: Callable[[int], None] = lambda frame: None  # This is called periodically.
    on_start: Callable[[], None] = lambda: None  # This is called before the strategy is made.
    clock: Clock = time.perf_counter_ns
    usage: Callable[[], Usage | None] = process_usage
    wait_for_turn: Callable[[], None] = lambda: None
    _waited_seconds: float = field(default=0, init=False)
    _has_counters: bool = field(default=False, init=False)

    def sample(self) -> Replay | WrongAnswer:
        batches, overhead = _Batches(self.scene), self._call_overhead()
        gc.collect()  # Collections then fall in the same frames of every replay.
        self.on_start()
        # The meter starts after the batches are allocated, since their memory is not the
        # strategy's.
        meter = PeakMeter()
        with closing(self.make()) as strategy, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("once", StrategyWarning)
            stopwatch = self._stopwatch(strategy, self.scene)
            self.on_frame(0)
            wall, cpu = time.perf_counter(), time.process_time()
            if fault := self._play_all(strategy, stopwatch, batches):
                return fault
            wall, cpu = time.perf_counter() - wall - self._waited_seconds, time.process_time() - cpu
            sample_fields = strategy.sample_fields()
            # A self-timed program works in another process.
            if not sample_fields.get("self_timed"):
                stopwatch.leave_out_stalls()
            result = Replay(
                status="ok",
                update_ns=stopwatch.update_ns,
                search_ns=stopwatch.search_ns,
                pairs=batches.found,
                overhead_ns=overhead,
                peak_bytes=meter.rise(),
                # A short replay gets no share, since some systems count CPU time in coarse ticks.
                cpu_share=cpu / wall if wall > 0.1 else None,
                threads=strategy.threads,
                notices=[
                    *strategy.notices(),
                    *(Notice("warning", str(each.message)) for each in caught[:5]),
                ],
            )
            if not isinstance(strategy, Native):  # libcbench answers every workload itself.
                result.derived = derivations(
                    self.workload, strategy.capabilities, strategy.derived, self.scene.wraps
                )
            self._has_counters = bool(strategy.counters())
            return result.model_copy(update=sample_fields)

    def add_counts(self, result: Replay) -> None:
        """Adds counters from a second replay. The process must not be timed on this scene again."""
        if self._has_counters:
            self.wait_for_turn()  # The other contestants get their last timed turns first.
            result.tests, result.counters = count_work(
                self.make, self.workload, self.scene, self.on_frame
            )

    def _stopwatch(self, strategy: Strategy, scene: FrameStore) -> Stopwatch:
        player = self.workload.player(strategy, scene.wraps)
        return Stopwatch(strategy, player, self.workload, self.clock, self.usage)

    def _play_all(
        self, strategy: Strategy, stopwatch: Stopwatch, batches: _Batches
    ) -> Replay | WrongAnswer | None:
        """Returns what went wrong, if anything did."""

        def must_stop() -> bool:
            self.on_frame(len(stopwatch.update_ns))
            return self._check_budget(stopwatch, strategy) is not None

        for frames in batches.turns(self.round_number):
            started = time.perf_counter()
            self.wait_for_turn()
            self._waited_seconds += time.perf_counter() - started
            for steps in batches.read(frames):
                answers: list[Answer] = []
                check = partial(batches.check, answers, self.workload, strategy.capabilities)
                try:
                    stopwatch.play(steps, batches.arena, answers, must_stop)
                except BadAnswer as error:
                    return check() or WrongAnswer(len(batches.found), str(error))
                except Exception:
                    if wrong := check():  # The earlier fault is the one to report.
                        return wrong
                    raise
                if fault := check() or self._check_budget(stopwatch, strategy):
                    return fault
        return None

    def _check_budget(self, stopwatch: Stopwatch, strategy: Strategy) -> Replay | None:
        """Returns a timeout result if the strategy is past its time budget.

        Untimed work is limited too, or a program that under-reports its time could run for ever.
        """
        elapsed_ns, budget = stopwatch.spent_ns, self.timeout * 1e9
        if elapsed_ns <= budget:
            if strategy.untimed_ns <= _UNTIMED_BUDGETS * budget:
                return None
            elapsed_ns += strategy.untimed_ns
        reason = (
            f"{len(stopwatch.update_ns):,} of {plural(len(self.scene), 'frame')} took "
            f"{elapsed_ns / 1e9:.3g} s, past its time budget of {self.timeout:g} s (--timeout)"
        )
        return Replay(status="timeout", reason=reason, exhausted=True)

    def _call_overhead(self) -> float | None:
        """Returns the nanoseconds that an almost empty frame takes, timed like any other frame."""
        tiny = FrameStore(self.scene.folder / "tiny")
        steps, deadline = list(tiny.steps(depth=len(tiny))), time.monotonic() + _OVERHEAD_SECONDS
        # The real scene, or `cbench check`, will report any fault that occurs here.
        with (
            suppress(Exception),
            closing(self.make()) as strategy,
            warnings.catch_warnings(action="ignore"),
        ):
            stopwatch = self._stopwatch(strategy, tiny)
            stopwatch.play(steps, AnswerArena(1024), [], lambda: time.monotonic() > deadline)
            times = np.add(stopwatch.update_ns, stopwatch.search_ns)
            # The first half of the frames only warms this loop up.
            return float(np.median(times[len(times) // 2 :]))
        return None
