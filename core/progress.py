"""How long jobs tell of their progress, without knowing whether anyone is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Watcher:
    """Ignores everything. The command line installs one that draws bars."""

    @contextmanager
    def task(
        self, label: str, total: float | None, then: float = 0
    ) -> Iterator[Callable[[float], None]]:
        """`then` is a guess of the seconds that the work after this task will take."""
        yield lambda steps: None

    def tick(self, detail: str | None = None) -> None:
        """Still alive, and perhaps now busy with `detail`."""

    def note(self, message: str) -> None:
        """How some input was understood."""

    def warn(self, message: str) -> None:
        """Something the user should know, which does not stop the work."""


_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def watcher() -> Watcher:
    return _watcher.get() or Watcher()


@contextmanager
def watching(new: Watcher) -> Iterator[None]:
    token = _watcher.set(new)
    try:
        yield
    finally:
        _watcher.reset(token)
