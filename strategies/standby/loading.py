"""Getting kernels ready without stopping the game.

A thread loads them from Numba's cache. If they are not there, another process compiles them first,
since the compiler is Python code, and in this process it would slow every frame for a minute.
"""

import atexit
import json
import os
import subprocess
import sys
import tempfile
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from . import exercise
from .exercise import Need, steps_for

_SWITCH_SECONDS = 0.0003  # Python's own 5 ms would be lost each time that the game calls NumPy
_loads: dict[Need, "Load"] = {}
_one_at_a_time, _exiting = threading.Lock(), threading.Event()
_local = threading.local()
_always_wait = False


class _Abandoned(BaseException):
    """Not an Exception, which Numba would take for a fault in the kernel."""


def always_wait() -> None:
    """From now on a kernel is compiled when it is called. For timing, which must be repeatable."""
    global _always_wait
    _always_wait = True


def is_ready(need: Need) -> bool:
    """If it is not, it will be: the work starts now."""
    if _always_wait or getattr(_local, "loading", False):
        return True
    return load_of(need).ready


def load_now(need: Need) -> None:
    """In this thread, which waits for the compiler if need be."""
    if not (_always_wait or getattr(_local, "loading", False) or need in _loads):
        _loads[need] = load = Load(need)
        load.play()
        load.ready = True


def load_of(need: Need) -> "Load":
    if need not in _loads:
        _loads[need] = Load(need)
        _loads[need].start()
    return _loads[need]


class Load(threading.Thread):
    def __init__(self, need: Need) -> None:
        super().__init__(name="cbench-kernels", daemon=True)
        self._need, self._compiler = need, None
        self.ready, self.share = False, 0.0
        self.error: Exception | None = None
        self.cache_tried = threading.Event()  # it is ready, or must wait for the compiler

    def play(self) -> None:
        _local.loading = True
        try:
            for done, step in enumerate(steps := steps_for(self._need), 1):
                step()
                self.share = max(self.share, done / len(steps))
        finally:
            _local.loading = False

    def run(self) -> None:
        atexit.register(self._end_before_exit)
        try:
            with _one_at_a_time, suppress(_Abandoned):
                if not self._play_beside_the_game(may_compile=False):
                    self.cache_tried.set()
                    with _cache_lock():
                        self._compile_elsewhere()
                        self._play_beside_the_game(may_compile=True)
        except Exception as error:
            self.error = error
            warnings.warn(
                f"cbench cannot load its kernels, and stays slower: {error}", stacklevel=1
            )
        finally:
            self.cache_tried.set()

    def _play_beside_the_game(self, may_compile: bool) -> bool:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(min(usual, _SWITCH_SECONDS))
        try:
            with suppress(_Abandoned), _abandoning(may_compile):
                self.play()
                self.ready = True
        finally:
            sys.setswitchinterval(usual)
        if _exiting.is_set():
            raise _Abandoned
        return self.ready

    def _compile_elsewhere(self) -> None:
        if getattr(sys, "frozen", False):  # its executable is the game, and not Python
            return
        command = [sys.executable, "-P", "-m", exercise.__name__, json.dumps(self._need)]
        quiet: Any = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with (
            suppress(OSError),
            subprocess.Popen(command, stdout=subprocess.PIPE, **quiet) as process,
        ):
            self._compiler, steps = process, len(steps_for(self._need)) + 1
            if _exiting.is_set():
                process.kill()
            for done, _ in enumerate(process.stdout or (), 1):
                self.share = max(self.share, done / steps)

    def _end_before_exit(self) -> None:
        """To exit while a thread is inside LLVM can crash."""
        _exiting.set()
        if self._compiler:
            self._compiler.kill()
        self.join()


@contextmanager
def _abandoning(may_compile: bool) -> Iterator[None]:
    """Stops this thread at its next kernel if Python is exiting, or before it would compile."""
    if _exiting.is_set():
        raise _Abandoned
    from numba.core import event

    class Guard(event.Listener):
        def on_start(self, event: Any) -> None:
            ours = threading.get_ident() == thread and event.data[
                "dispatcher"
            ].py_func.__module__.startswith("cbench")
            if ours and (_exiting.is_set() or not may_compile):
                raise _Abandoned

        def on_end(self, event: Any) -> None:
            pass

    thread = threading.get_ident()
    with event.install_listener("numba:compile", Guard()):
        yield


@contextmanager
def _cache_lock() -> Iterator[None]:
    """Numba's cache is not safe from two processes that write the same kernel's index at once."""
    from filelock import FileLock, Timeout

    cache = zlib.crc32(os.fsencode(f"{__file__} {Path.home()} {os.environ.get('NUMBA_CACHE_DIR')}"))
    lock = FileLock(Path(tempfile.gettempdir(), f"cbench-{cache:08x}.lock"))
    with ExitStack() as stack:
        while not _exiting.is_set():
            try:
                stack.enter_context(lock.acquire(timeout=0.2))
            except Timeout:
                continue
            except OSError:  # with nowhere to write, there is no cache to guard either
                pass
            break
        yield
