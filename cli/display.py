"""Progress and warnings on standard error, and results on standard output."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TextIO

from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from ..core.notices import Notice
from ..core.progress import Watcher, watching
from ..core.text import one_line
from ..results.export.terminal import console_for, say, write_plain

_REDRAW_SECONDS = 0.2
# Without a terminal there are no bars, so a slow task is announced in one line instead. The line
# waits for an estimate of the time left, but no longer than the max delay.
_MIN_ANNOUNCE_DELAY_SECONDS = 1.0
_MAX_ANNOUNCE_DELAY_SECONDS = 3.0
_MIN_PROGRESS_TO_ESTIMATE = 0.05  # The time left is estimated once this share of a task is done.


@dataclass(eq=False)
class Task:
    label: str
    total: float | None
    seconds_after: float  # The work after this task is expected to take this long.
    started: float
    done: float = 0
    announced: bool = False

    def seconds_left(self, now: float) -> float | None:
        """Extrapolate from the rate so far, or return None if it is too early to tell."""
        if not self.total or self.done < _MIN_PROGRESS_TO_ESTIMATE * self.total:
            return None
        return (now - self.started) * max(self.total / self.done - 1, 0)


def time_left(tasks: list[Task], now: float) -> str:
    """Describe the time until the command ends. Each task is a subtask of the one before it."""
    estimates = [left for task in tasks if (left := task.seconds_left(now)) is not None]
    seconds = round(sum(task.seconds_after for task in tasks) + max(estimates, default=0))
    if not seconds:
        return ""
    return f"{'about' if estimates else 'over'} {seconds // 60}:{seconds % 60:02} left"


class _Display(Watcher):
    """Redraws only when it is called. A thread that redrew by itself would disturb the timings."""

    def __init__(self) -> None:
        self._console = console_for(sys.stderr)
        self._bars: Progress | None = None
        self._tasks: list[Task] = []
        self._last_redraw = 0.0
        self._shown_messages: set[str] = set()

    @contextmanager
    def task(
        self, label: str, total: float | None, seconds_after: float = 0
    ) -> Iterator[Callable[[float], None]]:
        task = Task(one_line(label), total, seconds_after, time.monotonic())

        def advance(steps: float) -> None:
            task.done += steps
            self.tick()

        if not self._tasks and sys.stderr.isatty():
            self._bars = self._new_bars()
            self._bars.start()
        self._tasks.append(task)
        bar = (
            self._bars.add_task(task.label, total=total, left="", detail="") if self._bars else None
        )
        try:
            yield advance
        finally:
            self._tasks.remove(task)
            if self._bars and bar is not None:
                self._bars.remove_task(bar)
                if not self._tasks:
                    self._bars.stop()
                    self._bars = None

    def _new_bars(self) -> Progress:
        detail = Column(no_wrap=True, ratio=1)
        return Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(12),
            TextColumn("{task.fields[left]}", "progress.remaining"),
            TextColumn("{task.fields[detail]}", "dim", markup=False, table_column=detail),
            console=self._console,
            auto_refresh=False,
            transient=True,
            expand=True,
            redirect_stdout=False,
        )

    def tick(self, detail: str | None = None) -> None:
        now = time.monotonic()
        if self._bars:
            self._draw(self._bars, detail, now)
        elif self._tasks:
            self._announce(self._tasks[0], now)

    def _draw(self, bars: Progress, detail: str | None, now: float) -> None:
        if detail is not None:
            bars.update(bars.task_ids[-1], detail=one_line(detail))
        if now - self._last_redraw > _REDRAW_SECONDS:
            self._last_redraw = now
            for bar, task in zip(bars.task_ids, self._tasks, strict=True):
                bars.update(bar, completed=task.done)
            bars.update(bars.task_ids[0], left=time_left(self._tasks, now))
            bars.refresh()

    def _announce(self, task: Task, now: float) -> None:
        awaits_estimate = task.total and task.seconds_left(now) is None
        delay = _MAX_ANNOUNCE_DELAY_SECONDS if awaits_estimate else _MIN_ANNOUNCE_DELAY_SECONDS
        if not task.announced and now - task.started > delay:
            task.announced = True
            say(f"{task.label}... {time_left(self._tasks, now)}".rstrip(), stream=sys.stderr)

    def note(self, message: str, tone: str = "faint") -> None:
        if message not in self._shown_messages:
            self._shown_messages.add(message)
            say(message, tone, sys.stderr)

    def warn(self, message: str) -> None:
        self.note(message, "warning")


def progress() -> AbstractContextManager[None]:
    return watching(_Display())


def show_notices(notices: list[Notice], stream: TextIO | None = None) -> None:
    """Warnings go to standard error, and the rest to `stream` or else to standard output."""
    for level, text in notices:
        if level == "warning":
            say(f"Warning: {text}", "warning", sys.stderr)
        else:
            say(text, "faint" if level == "note" else "bad", stream)


def print_json(data: Any) -> None:
    write_plain(json.dumps(data, indent=1, allow_nan=False))
