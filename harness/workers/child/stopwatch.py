"""The timed loop. It plays a batch of frames back to back, as a plain loop over them would.

Reading a frame or checking an answer takes longer than a small frame does, and leaves the
processor's caches cold. So all frames of a batch are read before it, and checked after it.
"""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....core.strategy import Strategy
from ...workloads.player import Player
from ...workloads.step import Step
from ...workloads.workload import Answer, Workload

Clock = Callable[[], int]  # A clock returns nanoseconds.
# The process's CPU time is read at most once in this interval. Stalls last longer than this.
_CHECK_NS = 250_000
_ALIGNMENT = 16


class Usage(NamedTuple):
    running_ns: int  # The process's CPU time, over all its threads.
    waits: int  # The number of voluntary context switches, to sleep or to wait for something.


def process_usage() -> Usage | None:
    """Returns None on systems that do not count both CPU time and context switches exactly."""
    if sys.platform != "linux":
        return None
    import resource

    return Usage(time.process_time_ns(), resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw)


class AnswerArena:
    """Holds copies of a batch's answers, so that the strategy can use their memory again."""

    def __init__(self, size: int) -> None:
        self._memory, self._used = np.ones(size, np.uint8), 0

    def clear(self) -> None:
        self._used = 0

    def keep(self, answer: Answer) -> Answer:
        """Returns a copy of the answer in the arena. An array that does not fit is not copied."""
        kept = []
        for array in answer:
            if (end := self._used + array.nbytes) < len(self._memory):
                copy = np.ndarray(array.shape, array.dtype, self._memory, self._used)
                copy[...] = array
                self._used = end + -end % _ALIGNMENT
                array = copy
            kept.append(array)
        return tuple(kept)


class Stopwatch:
    """Times `update()` and the workload's `ask()`, and nothing else."""

    def __init__(
        self,
        strategy: Strategy,
        player: Player,
        workload: Workload,
        clock: Clock,
        usage: Callable[[], Usage | None],
    ) -> None:
        self._strategy, self._player, self._workload = strategy, player, workload
        self._clock, self._usage = clock, usage
        self.update_ns: list[int] = []
        self.search_ns: list[int] = []
        self.spent_ns = 0
        # This maps a frame to the nanoseconds that it was stalled.
        self._stalls: dict[int, int] = {}

    def play(
        self,
        steps: list[Step],
        arena: AnswerArena,
        answers: list[Answer],
        must_stop: Callable[[], bool],
    ) -> None:
        """Add each step's answer to `answers`. `must_stop` is polled periodically."""
        strategy, player, clock = self._strategy, self._player, self._clock
        update, ask = player.update, self._workload.ask
        usage, last_check = self._usage(), clock()
        for step in steps:
            frame, untimed_before = step.frame, strategy.untimed_ns
            start = clock()
            update(frame)
            middle = clock()
            untimed_middle = strategy.untimed_ns
            resumed = clock()
            answer = ask(player, step)
            end = clock()
            update_ns = middle - start - (untimed_middle - untimed_before)
            search_ns = end - resumed - (strategy.untimed_ns - untimed_middle)
            self.update_ns.append(update_ns)
            self.search_ns.append(search_ns)
            self.spent_ns += update_ns + search_ns
            answers.append(arena.keep(answer))
            del answer
            if end - last_check > _CHECK_NS:
                self._note_stall(update_ns + search_ns, usage)
                if must_stop():
                    return
                usage, last_check = self._usage(), clock()

    def _note_stall(self, elapsed_ns: int, before: Usage | None) -> None:
        """Records the time for which the system preempted the last frame.

        If the process never waited voluntarily, any elapsed time beyond its CPU time is a stall.
        """
        now = self._usage()
        if now and before and now.waits == before.waits:
            stall = elapsed_ns - (now.running_ns - before.running_ns)
            if stall > 0:
                self._stalls[len(self.update_ns) - 1] = stall

    def leave_out_stalls(self) -> None:
        """Subtract from each frame the time in which the system ran something else."""
        for frame, stall in self._stalls.items():
            longer, shorter = self.update_ns, self.search_ns
            if longer[frame] < shorter[frame]:
                longer, shorter = shorter, longer
            taken = min(stall, longer[frame])
            longer[frame] -= taken
            shorter[frame] -= stall - taken
        self._stalls = {}
