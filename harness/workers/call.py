"""The harness's side of one job: reads replies, and enforces the limits on time and memory."""

import errno
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal

from ...core import InputError
from ...core.errors import StrategyFault, describe_exit
from ...core.memory import resident_bytes
from ...core.progress import watcher
from ...core.units import format_bytes
from ...results.store.records import Replay
from .client import WorkerProcess
from .jobs import Job, Result
from .messages import AtFrame, Raised, Refused, Returned, Running, SetTimeout, Waiting, YourTurn

_POLL_SECONDS = 0.1


@dataclass
class JobFailed(Exception):
    status: Literal["timeout", "crashed"]
    reason: str
    details: str = ""  # A traceback, or the end of the worker's output.
    exhausted: bool = False  # Whether time or memory ran out, so a larger scene would fail too.
    errno: int | None = None
    # This flag raises the exceeded limit. Only the commands that time strategies have it.
    flag: str = ""

    def as_fault(self, spec: str) -> StrategyFault:
        return StrategyFault(f"{spec}: {self.status}: {self.reason}\n{self.details}".strip())

    def as_replay(self) -> Replay:
        details = self.details or None
        reason = f"{self.reason} ({self.flag})" if self.flag else self.reason
        return Replay(status=self.status, reason=reason, details=details, exhausted=self.exhausted)


def over_memory(limit: int) -> JobFailed:
    reason = f"it took more than {format_bytes(limit)} of memory"
    return JobFailed("crashed", reason, exhausted=True, flag="--max-memory")


class Call(Generic[Result]):
    """A running job, which times out after `timeout` seconds of silence.

    The job can change that limit with a `SetTimeout` message.
    """

    result: Result

    def __init__(
        self,
        connection: WorkerProcess,
        job: Job[Result],
        timeout: float | None = None,
        max_memory: int | None = None,
        on_frame: Callable[[int], None] = lambda number: None,
    ) -> None:
        self._connection, self._on_frame = connection, on_frame
        self._timeout, self._max_memory = timeout, max_memory
        # This is the worker's resident memory, in bytes, when the job starts.
        self._baseline: int | None = None
        self._last_reply = self._last_poll = time.monotonic()
        connection.forget_printed()
        connection.send(job)

    def finish(self) -> Result:
        while self.listen():
            self.give_turn(None)
        return self.result

    def give_turn(self, processor: int | None) -> None:
        self._last_reply = self._last_poll = time.monotonic()
        self._connection.send(YourTurn(processor))

    def listen(self) -> Waiting | None:
        """Handles replies until the job waits for its next turn, or has a result."""
        while True:
            reply = self._connection.receive(_POLL_SECONDS)
            if reply is not None:
                self._last_reply = time.monotonic()
            match reply:
                case Running(baseline):
                    self._baseline = baseline
                case SetTimeout(seconds):
                    self._timeout = seconds
                case AtFrame(frame):
                    self._on_frame(frame)
                case Waiting():
                    self._check_memory()
                    return reply
                case Returned(result):
                    self.result = result
                    return None
                case Refused(message):
                    raise InputError(message)
                case Raised(summary, traceback, error_code):
                    out_of_memory = "MemoryError" in summary or error_code == errno.ENOMEM
                    details = traceback or self._connection.printed()
                    raise JobFailed("crashed", summary, details, out_of_memory, error_code)
                case None if not self._connection.alive:
                    printed, exit_code = self._connection.printed(), self._connection.close()
                    raise JobFailed(
                        "crashed", f"the interpreter {describe_exit(exit_code)}", printed
                    )
            if time.monotonic() - self._last_poll >= _POLL_SECONDS:
                self._poll()

    def used_bytes(self) -> int:
        if self._baseline is None:
            return 0
        return resident_bytes(self._connection.pid, with_children=True) - self._baseline

    def _poll(self) -> None:
        self._last_poll = time.monotonic()
        watcher().tick()
        self._connection.printed()
        self._check_memory()
        silence = time.monotonic() - self._last_reply
        if self._baseline is not None and self._timeout and silence > self._timeout:
            self._connection.close()
            reason = f"no answer for {silence:.1f} s: it hangs, or needs a longer --timeout"
            raise JobFailed("timeout", reason, exhausted=True)

    def _check_memory(self) -> None:
        if self._max_memory and self.used_bytes() > self._max_memory:
            self._connection.close()
            raise over_memory(self._max_memory)
