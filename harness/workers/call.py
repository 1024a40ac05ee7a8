"""One job in a worker, seen from the harness: listens to it, and ends it if it hangs or swells."""

import errno
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal

from ...core import InputError
from ...core.errors import StrategyFault, describe_exit
from ...core.memory import resident
from ...core.progress import watcher
from ...core.units import format_bytes
from ...results.store.records import Replay
from .client import WorkerProcess
from .jobs import Job, Result
from .messages import AtFrame, Patience, Raised, Refused, Returned, Running, Waiting, YourTurn

_POLL_SECONDS = 0.1


@dataclass
class JobFailed(Exception):
    status: Literal["timeout", "crashed"]
    reason: str
    details: str = ""  # a traceback, or the last that it printed
    exhausted: bool = False  # of time or memory, so a larger scene would fail too
    errno: int | None = None
    flag: str = ""  # This raises the limit that it passed. Only the commands that time have it.

    def blamed_on(self, spec: str) -> StrategyFault:
        return StrategyFault(f"{spec}: {self.status}: {self.reason}\n{self.details}".strip())

    def as_replay(self) -> Replay:
        details = self.details or None
        reason = f"{self.reason} ({self.flag})" if self.flag else self.reason
        return Replay(status=self.status, reason=reason, details=details, exhausted=self.exhausted)


def over_memory(limit: int) -> JobFailed:
    reason = f"it took more than {format_bytes(limit)} of memory"
    return JobFailed("crashed", reason, exhausted=True, flag="--max-memory")


class Call(Generic[Result]):
    """The job may be silent for `patience` seconds, or for as long as it then says."""

    result: Result

    def __init__(
        self,
        connection: WorkerProcess,
        job: Job[Result],
        patience: float | None = None,
        max_memory: int | None = None,
        on_frame: Callable[[int], None] = lambda number: None,
    ) -> None:
        self._connection, self._on_frame = connection, on_frame
        self._patience, self._max_memory = patience, max_memory
        self._baseline: int | None = None  # known once it runs
        self._heard = self._polled = time.monotonic()
        connection.forget_printed()
        connection.send(job)

    def finish(self) -> Result:
        while self.listen():
            self.give_turn(None)
        return self.result

    def give_turn(self, processor: int | None) -> None:
        self._heard = self._polled = time.monotonic()
        self._connection.send(YourTurn(processor))

    def listen(self) -> Waiting | None:
        """Until it waits for its next turn, or has a result."""
        while True:
            reply = self._connection.receive(_POLL_SECONDS)
            if reply is not None:
                self._heard = time.monotonic()
            match reply:
                case Running(baseline):
                    self._baseline = baseline
                case Patience(seconds):
                    self._patience = seconds
                case AtFrame(number):
                    self._on_frame(number)
                case Waiting():
                    self._check_memory()
                    return reply
                case Returned(result):
                    self.result = result
                    return None
                case Refused(message):
                    raise InputError(message)
                case Raised(summary, traceback, number):
                    starved = "MemoryError" in summary or number == errno.ENOMEM
                    details = traceback or self._connection.printed()
                    raise JobFailed("crashed", summary, details, starved, number)
                case None if not self._connection.alive:
                    printed, ending = self._connection.printed(), self._connection.close()
                    raise JobFailed("crashed", f"the interpreter {describe_exit(ending)}", printed)
            if time.monotonic() - self._polled >= _POLL_SECONDS:
                self._poll()

    def held_bytes(self) -> int:
        if self._baseline is None:
            return 0
        return resident(self._connection.pid, with_children=True) - self._baseline

    def _poll(self) -> None:
        self._polled = time.monotonic()
        watcher().tick()
        self._connection.printed()
        self._check_memory()
        silence = time.monotonic() - self._heard
        if self._baseline is not None and self._patience and silence > self._patience:
            self._connection.close()
            reason = f"no answer for {silence:.1f} s: it hangs, or needs a longer --timeout"
            raise JobFailed("timeout", reason, exhausted=True)

    def _check_memory(self) -> None:
        if self._max_memory and self.held_bytes() > self._max_memory:
            self._connection.close()
            raise over_memory(self._max_memory)
