"""Getting compilation, and all else that happens only once, out of the way of a replay."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core import event

from ....core.errors import BadAnswer
from ....core.strategy import Make
from ...workloads.frame_store import FrameStore
from ...workloads.step import Step
from ...workloads.workload import Workload

_PASSES = 4
COMPILE_SECONDS = 120  # how long a worker may be silent once it has begun to compile


class CompileWatch(event.Listener):
    """Notices Numba compiling a kernel, or loading one, which warming up did not reach."""

    def __init__(self, on_compile: Callable[[], None] = lambda: None) -> None:
        self.seen, self._on_compile = False, on_compile

    def on_start(self, event: Any) -> None:
        if not self.seen:
            self._on_compile()
        self.seen = True

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def watching_compiles(on_compile: Callable[[], None]) -> Iterator[CompileWatch]:
    with event.install_listener("numba:compiler_lock", watch := CompileWatch(on_compile)):
        yield watch


def warm_up(
    make: Make,
    workload: Workload,
    folder: Path,
    on_frame: Callable[[int], None] = lambda frame: None,
) -> None:
    """Compile and load what the replay will call, on instances that are then thrown away."""
    sample, wanted = FrameStore(folder / "sample"), 0.0
    wraps = FrameStore(folder).wraps
    for _ in range(_PASSES):  # CPython, too, takes some calls to specialise its code
        started = time.monotonic()
        wanted = _play_untimed(make, workload, sample.steps(), wraps)
        if time.monotonic() - started > 0.01:
            break

    def until_warm(deadline: float) -> Iterator[Step]:
        for step in FrameStore(folder).steps():
            on_frame(0)
            yield step
            if time.monotonic() > deadline:
                return

    deadline = time.monotonic() + wanted
    while time.monotonic() < deadline:
        _play_untimed(make, workload, until_warm(deadline), wraps)


def _play_untimed(make: Make, workload: Workload, steps: Iterator[Step], wraps: bool) -> float:
    """Returns how long the strategy asks to warm up on the real scene."""
    with closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
        player = workload.player(strategy, wraps)
        for step in steps:
            with suppress(BadAnswer):  # the replay will say in which frame
                player.update(step.frame)
                workload.ask(player, step)
            strategy.counters()
        return strategy.warm_up_seconds
