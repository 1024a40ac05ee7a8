"""Lets contestants follow each other on one processor, since no two processors are equally fast.

Only Linux has these calls. Nothing is pinned: a strategy's threads may use every processor, and the
system may still move it away from a busy one.
"""

import os
from contextlib import suppress
from typing import Any

import psutil


def current_processor() -> int | None:
    process: Any = psutil.Process()
    return process.cpu_num() if hasattr(process, "cpu_num") else None


def move_to(processor: int | None) -> None:
    with suppress(AttributeError, OSError):
        if processor in (allowed := os.sched_getaffinity(0)):
            os.sched_setaffinity(0, {processor})
            os.sched_setaffinity(0, allowed)
