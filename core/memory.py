"""How far a process's resident memory rises above what it held at one moment."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class PeakMeter:
    def __init__(self, pid: int | None = None) -> None:
        self._pid, self._reset = pid or os.getpid(), False
        with suppress(OSError, AttributeError, TypeError):
            # Without this, glibc would reuse freed memory, and the peak would not show it.
            ctypes.CDLL(None).malloc_trim(0)
        with suppress(OSError):
            # This makes Linux forget the earlier peak.
            Path(f"/proc/{self._pid}/clear_refs").write_text("5")
            self._reset = True
        self._peak_before = _peak(self._pid)
        self._baseline = resident(self._pid, with_children=False)

    def rise(self) -> int | None:
        """In bytes. None if an earlier, higher peak of this process hides it."""
        peak = _peak(self._pid)
        if peak is None or not (self._reset or peak > (self._peak_before or 0)):
            return None
        return max(peak - self._baseline, 0)


def _peak(pid: int) -> int | None:
    with suppress(OSError):
        if match := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
            return int(match[1]) * 1024
    with suppress(ImportError):
        import resource

        if pid == os.getpid():
            unit = 1 if sys.platform == "darwin" else 1024
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    with suppress(psutil.Error):
        return getattr(psutil.Process(pid).memory_info(), "peak_wset", None)


def _childless(pid: int) -> bool:
    """Linux can say so at once. psutil reads every process, which takes a core from the timing."""
    with suppress(OSError):
        threads = list(Path(f"/proc/{pid}/task").iterdir())
        return not any((thread / "children").read_text() for thread in threads)
    return False


def resident(pid: int, with_children: bool) -> int:
    """What another process holds now."""
    total, with_children = 0, with_children and not _childless(pid)
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        family = [process]
        if with_children:
            family += process.children(recursive=True)
        for member in family:
            total += member.memory_info().rss
    return total
