"""One sample: a fresh strategy plays a scene from start to end, and every answer is checked.

Only `update()` and the workload's `ask()` are timed.
"""

import gc
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ....core.errors import BadAnswer, StrategyWarning
from ....core.memory import PeakMeter
from ....core.strategy import Make, Strategy
from ....core.text import plural
from ....results.store.records import Replay
from ....strategies.native import Native
from ...workloads.derivations import derivations
from ...workloads.frame_store import FrameStore
from ...workloads.player import Player
from ...workloads.step import Step
from ...workloads.workload import Answer, Wanted, Workload
from ..jobs import Wrong
from .warm_up import CompileWatch, watching_compiles

Clock = Callable[[], int]  # nanoseconds
_MOST_RESTARTS = 5
_UNTIMED_BUDGETS = 5
_PASSES_NS = 300_000_000  # after this much timed work, a sample needs no further pass
# A turn begins with caches that another contestant has filled. A turn lasts until its frames have
# held this many objects, so refilling the caches takes a small and equal share of everyone's time.
TURN_OBJECTS = 100_000


def play(
    strategy: Strategy, player: Player, workload: Workload, step: Step, clock: Clock
) -> tuple[Answer, int, int]:
    """The answer to one step, and the nanoseconds taken to update and to search."""
    frame, update, ask = step.frame, player.update, workload.ask
    aside = strategy.untimed_ns
    start = clock()
    update(frame)
    middle = clock()
    aside_then = strategy.untimed_ns
    resumed = clock()
    answer = ask(player, step)
    end = clock()
    return (
        answer,
        middle - start - (aside_then - aside),
        end - resumed - (strategy.untimed_ns - aside_then),
    )


class _Figures:
    """What is noted of each frame."""

    def __init__(self) -> None:
        self.spent_ns = 0
        self._frames: list[tuple[int, int, int, int | None]] = []
        self._counters: dict[str, list[float]] = defaultdict(lambda: [0, 0])  # sum and frames
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def leave_out(self, wait: Callable[[], None]) -> None:
        started = time.perf_counter()
        wait()
        self._wall += time.perf_counter() - started

    def add(self, update: int, search: int, found: int, counters: dict[str, float]) -> None:
        tests = round(counters["tests"]) if "tests" in counters else None
        if len(self._frames) == 1:  # the first build counts only if there is nothing else
            self._counters.clear()
        self._frames.append((update, search, found, tests))
        self.spent_ns += update + search
        for name, value in counters.items():
            if name != "tests":
                self._counters[name][0] += value
                self._counters[name][1] += 1

    def as_replay(self) -> Replay:
        wall, cpu = time.perf_counter() - self._wall, time.process_time() - self._cpu
        update, search, found, tests = map(list, zip(*self._frames, strict=True))
        return Replay(
            status="ok",
            update_ns=update,
            search_ns=search,
            pairs=found,
            tests=None if None in tests else tests,
            counters={name: total / count for name, (total, count) in self._counters.items()},
            cpu_share=cpu / wall if wall > 0.1 else None,  # some systems count CPU time in ticks
        )


@dataclass
class Replayer:
    make: Make
    workload: Workload
    scene: FrameStore
    timeout: float
    on_frame: Callable[[int], None] = lambda frame: None  # told of each before it is played
    clock: Clock = time.perf_counter_ns
    wait_for_turn: Callable[[], None] = lambda: None

    @cached_property
    def _turn_starts(self) -> range:
        """A short scene is one turn. In a longer one, turns begin after the first build."""
        length = max(TURN_OBJECTS // max(self.scene.most_rows, 1), 1)
        return range(1, len(self.scene), length) if len(self.scene) > length else range(0)

    def sample(
        self, on_compile: Callable[[], None] = lambda: None, passes: int = 1
    ) -> Replay | Wrong:
        """Of several `passes`, each by a new instance, the median one is kept frame by frame."""
        played: list[Replay] = []
        spent = 0
        while not played or (len(played) < passes and spent < _PASSES_NS):
            if not self._turn_starts:
                self.wait_for_turn()
            overhead = played[0].overhead_ns if played else self._call_overhead()
            result = self._one_pass(on_compile, overhead)
            if not isinstance(result, Replay) or result.status != "ok":
                return result
            played.append(result)
            spent += sum(result.update_ns) + sum(result.search_ns)
        first = 1 if len(self.scene) > 1 else 0  # The first build counts only if it is alone.
        means = [np.add(each.update_ns, each.search_ns)[first:].mean() / 1e6 for each in played]
        kept = played[np.argsort(means)[len(means) // 2]]
        kept.pass_ms, kept.peak_bytes = list(map(float, means)), played[0].peak_bytes
        return kept

    def _one_pass(self, on_compile: Callable[[], None], overhead: float | None) -> Replay | Wrong:
        with watching_compiles(on_compile) as watch:
            for _ in range(_MOST_RESTARTS):
                if result := self._attempt(watch, overhead):
                    return result
                # Otherwise the abandoned instance would count in the next one's baseline.
                gc.collect()
        # It compiles in every attempt, so compiling is timed with the rest.
        result = self._attempt(CompileWatch(), overhead)
        assert result is not None
        return result

    def _attempt(self, watch: CompileWatch, overhead: float | None) -> Replay | Wrong | None:
        truths, scratch = self.scene.answers(), self.scene.scratch()
        meter = PeakMeter()  # The meter starts after those two, whose memory is not the strategy's.
        with closing(self.make()) as strategy, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("once", StrategyWarning)
            result = self._play_all(strategy, truths, scratch, watch)
            if not isinstance(result, Replay):
                return result
            result.peak_bytes, result.threads, result.overhead_ns = (
                meter.rise(),
                strategy.threads,
                overhead,
            )
            if not isinstance(strategy, Native):  # libcbench answers every workload itself.
                result.derived = derivations(
                    self.workload, strategy.capabilities, strategy.derived, self.scene.wraps
                )
            result.warnings = [str(warning.message) for warning in caught[:5]]
            return result.model_copy(update=strategy.remarks())

    def _play_all(
        self, strategy: Strategy, truths: Iterator[Answer], scratch: Answer, watch: CompileWatch
    ) -> Replay | Wrong | None:
        """None if compiling got into the timed region, so that the replay must start again."""
        figures, touching = _Figures(), strategy.capabilities.touching
        steps, player = self.scene.steps(), self.workload.player(strategy, self.scene.wraps)
        for index in range(len(self.scene)):
            if index in self._turn_starts:
                figures.leave_out(self.wait_for_turn)
            # Reading after the wait leaves the step in the processor's caches.
            step, truth = next(steps), next(truths)
            self.on_frame(index)
            watch.seen = False
            try:
                answer, update, search = play(strategy, player, self.workload, step, self.clock)
            except BadAnswer as error:
                return Wrong(index, str(error))
            if watch.seen:
                return None
            wanted = Wanted(truth, partial(self.scene.step, index), touching, scratch)
            if difference := self.workload.compare(answer, wanted):
                return Wrong(index, difference)
            figures.add(update, search, self.workload.count(answer), strategy.counters())
            del answer
            if took := self._past_budget(figures.spent_ns, strategy.untimed_ns):
                reason = (
                    f"{index + 1:,} of {plural(len(self.scene), 'frame')} took {took / 1e9:.3g} s, "
                    f"past its time budget of {self.timeout:g} s (--timeout)"
                )
                return Replay(status="timeout", reason=reason, exhausted=True)
        return figures.as_replay()

    def _past_budget(self, spent_ns: int, untimed_ns: int) -> int | None:
        """Time set aside is bounded too, or a program that under-reports could run for ever."""
        if spent_ns > self.timeout * 1e9:
            return spent_ns
        return spent_ns + untimed_ns if untimed_ns > _UNTIMED_BUDGETS * self.timeout * 1e9 else None

    def _call_overhead(self) -> float | None:
        """What a frame costs with next to nothing in it, measured as any other frame is."""
        tiny = FrameStore(self.scene.folder / "tiny")
        player = Replayer(self.make, self.workload, tiny, self.timeout / 10, clock=self.clock)
        with (
            suppress(Exception),
            closing(self.make()) as strategy,
            warnings.catch_warnings(action="ignore"),
        ):
            result = player._play_all(strategy, tiny.answers(), tiny.scratch(), CompileWatch())
            if isinstance(result, Replay) and result.status == "ok":
                times = np.add(result.update_ns, result.search_ns)
                # The first half of the frames only warms this loop up.
                return float(np.median(times[len(times) // 2 :]))
        return None  # The real scene, or `cbench check`, will report any fault that occurred here.
