"""Warms a strategy up, so that compiling and other one-off work happen before the replay.

Only mirrored frames are played here, so the replay sees the real frames for the first time.
"""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from numba.core import event

from ....core.strategy import Make
from ...workloads.frame_store import FrameStore
from ...workloads.step import Step
from ...workloads.warm_up_frames import mirrored
from ...workloads.workload import Workload

_PASSES = 4
COMPILE_SECONDS = 120  # A worker may be silent for this long once it has begun to compile.


class CompileWatch(event.Listener):
    """Notices when Numba compiles or loads a kernel, such as one that the warm-up did not reach."""

    def __init__(self, on_compile: Callable[[], None] = lambda: None) -> None:
        self.seen, self._on_compile = False, on_compile

    def on_start(self, event: Any) -> None:
        self._on_compile()
        self.seen = True

    def forget(self) -> None:
        self.seen = False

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
    whole_scene: bool = False,
) -> None:
    """Compile and load what the replay will call, on instances that are then thrown away.

    With `whole_scene`, that includes code that only a later frame needs.
    """
    scene, sample, warm_up_seconds = FrameStore(folder), FrameStore(folder / "sample"), 0.0
    play = partial(_play_untimed, make, workload, scene.wraps, on_frame)
    for _ in range(_PASSES):  # CPython also needs several calls to specialise its bytecode.
        started = time.monotonic()
        warm_up_seconds = play(sample.steps())
        if time.monotonic() - started > 0.01:
            break
    if whole_scene:
        play(map(mirrored, scene.steps()))

    def until_warm(deadline: float) -> Iterator[Step]:
        for step in scene.steps():
            yield mirrored(step)
            if time.monotonic() > deadline:
                return

    deadline = time.monotonic() + warm_up_seconds
    while time.monotonic() < deadline:
        play(until_warm(deadline))


def _play_untimed(
    make: Make,
    workload: Workload,
    wraps: bool,
    on_frame: Callable[[int], None],
    steps: Iterator[Step],
) -> float:
    """Returns how long the strategy asks to warm up on frames of the real size."""
    with closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
        player = workload.player(strategy, wraps)
        # These frames are not the user's, so a fault counts only if the replay meets it too.
        with suppress(Exception):
            for step in steps:
                on_frame(0)
                player.update(step.frame)
                workload.ask(player, step)
                strategy.counters()
        return strategy.warm_up_seconds
