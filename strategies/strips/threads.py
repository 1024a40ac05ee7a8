"""Sharing a kernel's work among threads."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Part = tuple[int, int, int]  # from, up to, and out of how many
WHOLE: Part = (0, 1, 1)
THREADED_FROM = 60_000  # boxes. With fewer, waking a thread costs more than it saves
PART_BOXES = 30_000  # about the least that is worth a call of its own


def parts_for(n: int, threads: int) -> list[Part]:
    """Large parts first, as each starts on a cold cache; small ones last, so none waits long."""
    if threads == 1 or n < THREADED_FROM:
        return [WHOLE]
    rounds = max((n // (threads * PART_BOXES) + 1).bit_length() - 1, 1)
    sizes = [1 << power for power in reversed(range(min(rounds, 4))) for _ in range(threads)]
    cuts = [0, *itertools.accumulate(sizes)]
    return [(begin, end, cuts[-1]) for begin, end in itertools.pairwise(cuts)]


class Crew:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool: ThreadPoolExecutor | None = None

    def share_out(self, work: Callable[[int, Part], Any], parts: list[Part]) -> list[Any]:
        """Call work(thread, part) for each part. A thread takes the next when it is free."""
        if len(parts) == 1:
            return [work(0, parts[0])]
        tickets = itertools.count()

        def labour(thread: int) -> list[Any]:
            return [work(thread, parts[k]) for k in itertools.takewhile(len(parts).__gt__, tickets)]

        self._pool = self._pool or ThreadPoolExecutor(self._threads - 1)
        others = [self._pool.submit(labour, thread) for thread in range(1, self._threads)]
        return [*labour(0), *(result for future in others for result in future.result())]

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
            self._pool = None
