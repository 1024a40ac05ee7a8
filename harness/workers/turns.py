"""Contestants that are alive together, and take turns to play the same frames.

A machine's speed changes from one moment to the next. Turns of a few milliseconds let every
contestant meet the same changes, which then cancel out of their ratios. Only one runs at a time.
"""

import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from ...core import InputError
from ...results.store.records import Replay
from .call import Call, JobFailed, over_memory
from .client import WorkerProcess
from .jobs import CompiledLate, TakeSample, WrongAnswer

MAX_ALIVE = 8
LOADING_SECONDS = 5  # Users' code gets this long to load and warm up, on top of the time budget.


class Contestant:
    """A strategy whose sample is being taken. If the strategy fails, the fault is its result."""

    def __init__(
        self,
        job: TakeSample,
        launch: Callable[[], object],
        connect: Callable[[], WorkerProcess],
        max_memory: int,
    ) -> None:
        """`launch` starts its process without waiting for it. `connect` makes that ready."""
        self.launch = launch
        self.job, self._connect, self._max_memory = job, connect, max_memory
        self.result: Replay | WrongAnswer | CompiledLate | None = None
        self.printed = ""

    def start(self) -> int:
        """Load, warm up, and play until the first turn is due. Returns the bytes in use."""
        with self._recording_faults():
            self._connection, timeout = self._connect(), self.job.timeout + LOADING_SECONDS
            self._call = Call(self._connection, self.job, timeout, self._max_memory)
            self._listen()
        return 0 if self.result else self._call.used_bytes()

    def take_turn(self, processor: int | None) -> int | None:
        """Returns the processor that the turn ended on."""
        with self._recording_faults():
            self._call.give_turn(processor)
            self._connection.resume()
            processor = self._listen(processor)
        return processor

    def _listen(self, processor: int | None = None) -> int | None:
        try:
            if waiting := self._call.listen():
                return waiting.processor
        finally:
            self._connection.suspend()
        self.result, self.printed = self._call.result, self._connection.printed()
        if isinstance(self.result, Replay) and (self.result.peak_bytes or 0) > self._max_memory:
            raise over_memory(self._max_memory)
        return processor

    @contextmanager
    def _recording_faults(self) -> Iterator[None]:
        try:
            yield
        except JobFailed as failure:
            self.result = failure.as_replay()
        except InputError as error:
            self.result = Replay(status="crashed", reason=str(error))


def play_in_turns(
    contestants: Iterable[Contestant], spare_bytes: int
) -> Iterator[list[Contestant]]:
    """Yields groups that have played together. A group is full once it holds `spare_bytes`."""
    waiting, rng = deque(contestants), random.Random()
    while waiting:
        group, used_bytes, processor = [], 0, None
        # A new interpreter takes a second or more to load, so they all do that side by side.
        for contestant in islice(waiting, MAX_ALIVE):
            contestant.launch()
        while waiting and len(group) < MAX_ALIVE and used_bytes <= spare_bytes:
            group.append(waiting.popleft())
            used_bytes += group[-1].start()
        while playing := [each for each in group if each.result is None]:
            for contestant in rng.sample(playing, len(playing)):
                processor = contestant.take_turn(processor)
        yield group
