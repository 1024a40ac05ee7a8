"""The parent's end of a worker process: sends it jobs, and ends those that hang or swell."""

import errno
import os
import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import psutil

from ...core import InputError
from ...core.errors import StrategyFault, describe_exit
from ...core.memory import resident
from ...core.progress import watcher
from ...core.units import format_bytes
from ...results.store.records import Replay
from . import watchdog
from .jobs import Job, Result
from .messages import (
    AtFrame,
    Finished,
    Patience,
    Process,
    Raised,
    Refused,
    Reply,
    Request,
    Returned,
    Running,
    decode,
)

_POLL_SECONDS = 0.1
_LOG_BYTES = 2000  # of what a strategy prints, this much is kept
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "RAYON")


@dataclass
class JobFailed(Exception):
    status: Literal["timeout", "crashed"]
    reason: str
    details: str = ""  # a traceback, or the last that it printed
    exhausted: bool = False  # of time or memory, so a larger scene would fail too
    errno: int | None = None

    def blamed_on(self, spec: str) -> StrategyFault:
        return StrategyFault(f"{spec}: {self.status}: {self.reason}\n{self.details}".strip())

    def as_replay(self) -> Replay:
        details = self.details or None
        return Replay(
            status=self.status, reason=self.reason, details=details, exhausted=self.exhausted
        )


def over_memory(limit: int) -> JobFailed:
    reason = f"it took more than {format_bytes(limit)} of memory (--max-memory)"
    return JobFailed("crashed", reason, exhausted=True)


@dataclass
class _Call:
    """What has been heard of one job so far."""

    patience: float | None
    running: Running | None = None
    outcome: Returned | Refused | Raised | None = None
    finished: Finished | None = None
    heard: float = field(default_factory=time.monotonic)

    def hear(self, reply: Reply) -> None:
        self.heard = time.monotonic()
        match reply:
            case Running():
                self.running = reply
            case Patience():
                self.patience = reply.seconds
            case Returned() | Refused() | Raised():
                self.outcome = reply
            case Finished():
                self.finished = reply

    def stop_if_past_limit(self, max_memory: int | None) -> JobFailed | None:
        if self.running is None or self.finished:
            return None
        (pid, baseline), silence = self.running, time.monotonic() - self.heard
        if self.patience is not None and silence > self.patience:
            reason = f"no answer for {silence:.1f} s: it hangs, or needs a longer --timeout"
            failure = JobFailed("timeout", reason, exhausted=True)
        elif max_memory and resident(pid, with_children=True) - baseline > max_memory:
            failure = over_memory(max_memory)
        else:
            return None
        _kill(pid)
        return failure


def _kill(pid: int) -> None:
    with suppress(psutil.Error):
        watchdog.kill_tree(psutil.Process(pid))


class WorkerProcess:
    def __init__(self, directory: str | None = None) -> None:
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._printed = b""
        self._kept_pid: int | None = None
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child.main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=directory,
            env=os.environ | {f"{name}_NUM_THREADS": "1" for name in _ONE_THREAD},
            start_new_session=True,
        )
        self._watchdog = subprocess.Popen(
            [sys.executable, "-P", str(Path(watchdog.__file__)), str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._replies: queue.Queue[Reply] = queue.Queue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return not self._log.closed and self._process.poll() is None

    def _listen(self) -> None:
        with self._process.stdout as replies:
            for line in replies:
                if reply := decode(line):
                    self._replies.put(reply)

    def call(
        self,
        job: Job[Result],
        process: Process = Process.WORKER,
        patience: float | None = None,
        max_memory: int | None = None,
        on_frame: Callable[[int], None] = lambda number: None,
    ) -> Result:
        """Run a job. It may be silent for `patience` seconds, or for as long as it then says."""
        self._printed = b""
        with suppress(OSError):  # if it has died, that shows below
            pickle.dump(Request(job, process), self._process.stdin)
            self._process.stdin.flush()
        call, stopped, polled = _Call(patience), None, time.monotonic()
        while not call.finished:
            try:
                call.hear(reply := self._replies.get(timeout=_POLL_SECONDS))
                if isinstance(reply, AtFrame):
                    on_frame(reply.number)
            except queue.Empty:
                if (code := self._process.poll()) is not None:
                    call.hear(Finished(code))
            if time.monotonic() - polled >= _POLL_SECONDS:
                polled = time.monotonic()
                watcher().tick()
                self._drain_log()
                stopped = stopped or call.stop_if_past_limit(max_memory)
        self._drain_log()
        self._kept_pid = call.running.pid if call.running and call.finished.fork_kept else None
        if stopped:
            self.end_kept_fork()  # it may have finished just as it was killed
            raise stopped
        match call.outcome:
            case Returned(result):
                return result
            case Refused(message):
                raise InputError(message)
            case Raised(summary, traceback, number):
                starved = "MemoryError" in summary or number == errno.ENOMEM
                raise JobFailed("crashed", summary, traceback or self.printed, starved, number)
        ending = describe_exit(call.finished.exit_code)
        raise JobFailed("crashed", f"the interpreter {ending}", self.printed)

    def end_kept_fork(self) -> None:
        if self._kept_pid is not None:
            _kill(self._kept_pid)
            self._kept_pid = None
            with suppress(queue.Empty):
                self._replies.get(timeout=10)  # its parent's word that it has gone

    @property
    def printed(self) -> str:
        """The end of what the latest job printed."""
        return self._printed.decode(errors="replace").strip()

    def _drain_log(self) -> None:
        """Keep the log's tail and empty it, so that a flood cannot fill the disk."""
        if size := os.fstat(self._log.fileno()).st_size:
            self._log.seek(max(size - _LOG_BYTES, 0))
            self._printed = (self._printed + (self._log.read(_LOG_BYTES) or b""))[-_LOG_BYTES:]
            self._log.truncate(0)
            self._log.seek(0)

    def close(self) -> None:
        if self._log.closed:
            return
        watchdog.kill_tree(self._process)
        self._watchdog.kill()
        for process in (self._process, self._watchdog):
            with suppress(OSError):
                process.stdin.close()  # pyright: ignore[reportOptionalMemberAccess]
            process.wait()
        self._listener.join(1)
        self._log.close()
