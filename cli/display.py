"""Progress and warnings on standard error, and results on standard output."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Column

from ..core.progress import Watcher, watching
from ..core.text import one_line
from ..results.export.terminal import console_for, say, write_plain

_REDRAW_SECONDS = 0.2
_SLOW_SECONDS = 1.0  # in a pipe, a task is mentioned once it has lasted this long


class _Display(Watcher):
    """Redraws only when it is called. A thread that redrew by itself would disturb the timings."""

    def __init__(self) -> None:
        self._console = console_for(sys.stderr)
        self._bars: Progress | None = None
        self._unmentioned: list[tuple[str, float]] = []
        self._drawn, self._depth = 0.0, 0
        self._said: set[str] = set()

    @contextmanager
    def task(self, label: str, total: float | None) -> Iterator[Callable[[float], None]]:
        if not sys.stderr.isatty():
            entry, self._depth = (label, time.monotonic()), self._depth + 1
            if self._depth == 1:
                self._unmentioned.append(entry)
            try:
                yield lambda steps: self.tick()
            finally:
                self._depth -= 1
                self._unmentioned = [other for other in self._unmentioned if other is not entry]
            return
        outer, bars = self._bars, self._bars or self._new_bars()
        task = bars.add_task(one_line(label), total=total, detail="")
        self._bars = bars
        bars.start()

        def advance(steps: float) -> None:
            bars.advance(task, steps)
            self.tick()

        try:
            yield advance
        finally:
            bars.remove_task(task)
            self._bars = outer
            if outer is None:
                bars.stop()

    def _new_bars(self) -> Progress:
        detail = Column(no_wrap=True, ratio=1)
        return Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(16),
            TimeElapsedColumn(),
            TextColumn("{task.fields[detail]}", "dim", markup=False, table_column=detail),
            console=self._console,
            auto_refresh=False,
            transient=True,
            expand=True,
            redirect_stdout=False,
        )

    def tick(self, detail: str | None = None) -> None:
        now = time.monotonic()
        while self._unmentioned and now - self._unmentioned[0][1] > _SLOW_SECONDS:
            say(f"{self._unmentioned.pop(0)[0]}...", stream=sys.stderr)
        if self._bars:
            if detail is not None:
                self._bars.update(self._bars.task_ids[-1], detail=one_line(detail))
            if now - self._drawn > _REDRAW_SECONDS:
                self._drawn = now
                self._bars.refresh()

    def note(self, message: str, tone: str = "faint") -> None:
        if message not in self._said:
            self._said.add(message)
            say(message, tone, sys.stderr)

    def warn(self, message: str) -> None:
        self.note(message, "warning")


def progress() -> AbstractContextManager[None]:
    return watching(_Display())


def warn_all(messages: list[str]) -> None:
    for message in messages:
        say(f"Warning: {message}", "warning", sys.stderr)


def print_json(data: Any) -> None:
    write_plain(json.dumps(data, indent=1, allow_nan=False))
