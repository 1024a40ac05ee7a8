"""The parent's end of a worker process: sends it jobs, and ends those that hang or swell."""

import errno
import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import psutil

from ..core import InputError
from ..core.errors import StrategyFault, describe_exit
from ..core.memory import resident
from ..core.progress import watcher
from ..core.units import format_bytes
from . import janitor

_POLL_SECONDS = 0.1
_LOG_BYTES = 2000  # of what a strategy prints, this much is kept
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "RAYON")


@dataclass
class JobFailed(Exception):
    status: str  # timeout or crashed
    reason: str
    details: str = ""  # a traceback, or the last that it printed
    exhausted: bool = False  # of time or memory, so a larger scene would fail too
    errno: int | None = None

    def blamed_on(self, spec: str) -> StrategyFault:
        return StrategyFault(f"{spec}: {self.status}: {self.reason}\n{self.details}".strip())


def over_memory(limit: int) -> JobFailed:
    reason = f"it took more than {format_bytes(limit)} of memory (--max-memory)"
    return JobFailed("crashed", reason, exhausted=True)


class WorkerProcess:
    def __init__(self, directory: str | None = None) -> None:
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._printed = b""
        self._lodger: int | None = None
        self._process = psutil.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            cwd=directory,
            env=os.environ | {f"{name}_NUM_THREADS": "1" for name in _ONE_THREAD},
            start_new_session=True,
        )
        self._janitor = subprocess.Popen(
            [sys.executable, "-P", str(Path(janitor.__file__)), str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._messages: queue.Queue[dict[str, Any]] = queue.Queue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return not self._log.closed and self._process.poll() is None

    def _listen(self) -> None:
        with self._process.stdout as replies:
            for line in replies:
                with suppress(ValueError):
                    self._messages.put(json.loads(line))

    def call(
        self,
        name: str,
        arguments: dict[str, Any],
        fork: bool | Literal["lodge"] = False,
        patience: float | None = None,
        max_memory: int | None = None,
        listen: Callable[[dict[str, Any]], None] = lambda message: None,
    ) -> Any:
        """Run a job. It may be silent for `patience` seconds, or for as long as it then says."""
        self._printed = b""
        with suppress(OSError):  # if it has died, that shows below
            line = json.dumps({"name": name, "arguments": arguments, "fork": fork})
            self._process.stdin.write(f"{line}\n".encode())
            self._process.stdin.flush()
        said: dict[str, Any] = {"patience": patience}
        stopped: JobFailed | None = None
        heard = polled = time.monotonic()
        while "exit" not in said:
            try:
                message = self._messages.get(timeout=_POLL_SECONDS)
                said |= message
                heard = time.monotonic()
                listen(message)
            except queue.Empty:
                if (code := self._process.poll()) is not None:
                    said["exit"] = code
            if time.monotonic() - polled < _POLL_SECONDS:
                continue
            polled = time.monotonic()
            watcher().tick()
            self._drain_log()
            if "pid" in said and not stopped and "exit" not in said:
                stopped = self._overdrawn(said, time.monotonic() - heard, max_memory)
                if stopped:
                    with suppress(psutil.Error):
                        janitor.kill_tree(psutil.Process(said["pid"]))
        self._drain_log()
        self._lodger = said["pid"] if said.get("lodged") else None
        if stopped:
            self.evict()  # it may have finished just as it was killed
        return self._outcome(said, stopped)

    def evict(self) -> None:
        """End the child that lodges here, if there is one."""
        if self._lodger is not None:
            with suppress(psutil.Error):
                janitor.kill_tree(psutil.Process(self._lodger))
            self._lodger = None
            with suppress(queue.Empty):
                self._messages.get(timeout=10)  # its parent's word that it has gone

    def _overdrawn(
        self, said: dict[str, Any], silence: float, most: int | None
    ) -> JobFailed | None:
        if said["patience"] is not None and silence > said["patience"]:
            reason = f"no answer for {silence:.1f} s: it hangs, or needs a longer --timeout"
            return JobFailed("timeout", reason, exhausted=True)
        if most and resident(said["pid"], with_children=True) - said["baseline"] > most:
            return over_memory(most)
        return None

    def _outcome(self, said: dict[str, Any], stopped: JobFailed | None) -> Any:
        if stopped:
            raise stopped
        if "result" in said:
            return said["result"]
        if "refused" in said:
            raise InputError(said["refused"])
        if "raised" in said:
            starved = "MemoryError" in said["raised"] or said["errno"] == errno.ENOMEM
            details = said["traceback"] or self.printed
            raise JobFailed("crashed", said["raised"], details, starved, said["errno"])
        raise JobFailed("crashed", f"the interpreter {describe_exit(said['exit'])}", self.printed)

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
        janitor.kill_tree(self._process)
        self._janitor.kill()
        for process in (self._process, self._janitor):
            with suppress(OSError):
                process.stdin.close()  # pyright: ignore[reportOptionalMemberAccess]
            process.wait()
        self._listener.join(1)
        self._log.close()
