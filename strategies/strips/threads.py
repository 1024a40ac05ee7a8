"""Sharing a kernel's work among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .index import Share

THREADED_FROM = 60_000  # boxes. With fewer, waking a thread costs more than it saves


class Threads:
    def __init__(self, count: int) -> None:
        self._count = count
        self._pool: ThreadPoolExecutor | None = None

    def share_out(self, work: Callable[[Share], None]) -> None:
        self._pool = self._pool or ThreadPoolExecutor(self._count - 1)
        others = [self._pool.submit(work, (which, self._count)) for which in range(1, self._count)]
        work((0, self._count))
        for future in others:
            future.result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None
