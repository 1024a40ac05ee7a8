"""Progress reporting for long jobs, which need not know whether the progress is displayed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    """Receives progress reports and ignores them. The command line's subclass draws bars."""

    @contextmanager
    def task(
        self, label: str, total: float | None, seconds_after: float = 0
    ) -> Iterator[Callable[[float], None]]:
        """Start a task, and yield a function that advances it by a number of steps.

        `seconds_after` estimates the seconds that the work after this task will take.
        """
        yield lambda steps: None

    def tick(self, detail: str | None = None) -> None:
        """Report that the job is still running. `detail` says what it is working on."""

    def note(self, message: str) -> None:
        """Tell the user how some input was interpreted."""

    def warn(self, message: str) -> None:
        """Tell the user of a problem that does not stop the work."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def watcher() -> Watcher:
    return _watcher.get() or Watcher()


@contextmanager
def watching(new_watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(new_watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
