"""Measuring a process's resident memory, and how far its peak rises above a baseline."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class PeakMeter:
    def __init__(self, pid: int | None = None) -> None:
        self._pid, self._peak_was_reset = pid or os.getpid(), False
        with suppress(OSError, AttributeError, TypeError):
            # Without this, glibc would reuse freed memory, and the peak would not show it.
            ctypes.CDLL(None).malloc_trim(0)
        with suppress(OSError):
            # This makes Linux forget the earlier peak.
            Path(f"/proc/{self._pid}/clear_refs").write_text("5")
            self._peak_was_reset = True
        self._peak_before = _peak_bytes(self._pid)
        self._baseline = resident_bytes(self._pid, with_children=False)

    def rise(self) -> int | None:
        """Return the peak's bytes above the baseline, or None if an earlier peak hides it."""
        peak = _peak_bytes(self._pid)
        if peak is None or not (self._peak_was_reset or peak > (self._peak_before or 0)):
            return None
        return max(peak - self._baseline, 0)


def _peak_bytes(pid: int) -> int | None:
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


def _has_no_children(pid: int) -> bool:
    """Look in Linux's /proc directly. psutil scans every process, which disturbs the timings."""
    with suppress(OSError):
        threads = list(Path(f"/proc/{pid}/task").iterdir())
        return not any((thread / "children").read_text() for thread in threads)
    return False


def resident_bytes(pid: int, with_children: bool) -> int:
    """Return the current resident memory of a process, in bytes."""
    total, with_children = 0, with_children and not _has_no_children(pid)
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        processes = [process]
        if with_children:
            processes += process.children(recursive=True)
        for member in processes:
            total += member.memory_info().rss
    return total
