"""The harness's end of a worker: a new interpreter, or a fork of one."""

import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from . import watchdog
from .environment import timing_environment
from .jobs import Job, Reap, StartFork
from .messages import Reply, received, send

_LOG_BYTES = 2000  # This much of the end of a strategy's output is kept.
_STOP_SECONDS, _STOPPED_STATUSES = 0.1, (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)


class WorkerProcess(ABC):
    def __init__(self, pid: int, requests: IO[bytes], replies: IO[bytes], log: IO[bytes]) -> None:
        self.pid, self._process = pid, psutil.Process(pid)
        self._requests, self._log, self._printed = requests, log, b""
        self._exit_code: int | None = None
        self._suspended: list[psutil.Process] = []
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=[replies], daemon=True).start()

    def _listen(self, replies: IO[bytes]) -> None:
        with replies:
            for reply in received(replies):
                self._replies.put(reply)

    @property
    def alive(self) -> bool:
        with suppress(psutil.Error):
            return self._exit_code is None and self._process.status() != psutil.STATUS_ZOMBIE
        return False

    def send(self, message: object) -> None:
        with suppress(OSError, ValueError):  # A dead worker is noticed when no reply comes.
            send(message, self._requests)

    def receive(self, seconds: float) -> Reply | None:
        with suppress(queue.Empty):
            return self._replies.get(timeout=seconds)
        return None

    def suspend(self) -> None:
        """Stops the worker and its children, so that no GC or idle thread slows another worker."""
        # For a group in which all have exited, macOS raises PermissionError.
        with suppress(ProcessLookupError, PermissionError, psutil.NoSuchProcess):
            if hasattr(os, "killpg"):
                os.killpg(self.pid, signal.SIGSTOP)
            else:
                self._suspend_each()
            deadline = time.monotonic() + _STOP_SECONDS
            while self._process.status() not in _STOPPED_STATUSES and time.monotonic() < deadline:
                time.sleep(0)

    def _suspend_each(self) -> None:
        """Windows has no process groups."""
        for member in watchdog.process_tree(self._process):
            with suppress(psutil.NoSuchProcess):
                member.suspend()
                self._suspended.append(member)

    def resume(self) -> None:
        while self._suspended:
            with suppress(psutil.NoSuchProcess):
                self._suspended.pop().resume()
        if hasattr(os, "killpg"):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGCONT)

    def printed(self) -> str:
        """Returns the end of the output, and empties the log so that it cannot fill the disk."""
        if not self._log.closed and (size := os.fstat(self._log.fileno()).st_size):
            self._log.seek(max(size - _LOG_BYTES, 0))
            self._printed = (self._printed + (self._log.read(_LOG_BYTES) or b""))[-_LOG_BYTES:]
            self._log.truncate(0)
            self._log.seek(0)
        return self._printed.decode(errors="replace").strip()

    def forget_printed(self) -> None:
        self.printed()
        self._printed = b""

    def close(self) -> int:
        """Kills the worker and all that it started, and returns the worker's exit code."""
        if self._exit_code is None:
            self._exit_code = 0
            watchdog.kill_tree(self._process)
            with suppress(OSError):
                self._requests.close()
            self._log.close()
            self._exit_code = self._wait()
        return self._exit_code

    @abstractmethod
    def _wait(self) -> int: ...


class Interpreter(WorkerProcess):
    def __init__(self, directory: str | None = None) -> None:
        log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._worker = worker = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child.main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=directory,
            env=timing_environment(),
            start_new_session=True,
        )
        self._watchdog = subprocess.Popen(
            [sys.executable, "-P", str(Path(watchdog.__file__)), str(worker.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert worker.stdin and worker.stdout
        super().__init__(worker.pid, worker.stdin, worker.stdout, log)

    def _wait(self) -> int:
        self._watchdog.kill()
        self._watchdog.communicate()
        return self._worker.wait()


class Fork(WorkerProcess):
    def __init__(self, run_in_parent: Callable[[Job[int]], int], directory: str) -> None:
        self._run_in_parent = run_in_parent
        with tempfile.TemporaryDirectory(prefix="cbench-") as folder:
            pipes = Path(folder, "requests"), Path(folder, "replies")
            job = StartFork(*pipes, Path(folder, "log"), directory)
            os.mkfifo(job.requests)
            os.mkfifo(job.replies)
            # Opening a named pipe waits for its other end, so hold both until the fork has its own.
            with job.requests.open("r+b", 0), job.replies.open("r+b", 0):
                requests, replies = job.requests.open("wb"), job.replies.open("rb")
                log = job.log.open("w+b", 0)
                super().__init__(run_in_parent(job), requests, replies, log)

    def _wait(self) -> int:
        return self._run_in_parent(Reap(self.pid))
