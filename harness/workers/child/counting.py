"""Collects a strategy's counters, in a separate replay that is not timed.

Reading counters between frames would leave a timed replay with cold caches.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from statistics import fmean
from typing import NamedTuple

from ....core.strategy import Make
from ...workloads.frame_store import FrameStore
from ...workloads.workload import Workload


class Counts(NamedTuple):
    # The number of box tests in each frame, or None unless every frame has one.
    tests: list[int] | None
    counters: dict[str, float]  # Each counter's mean over the frames that the reported time covers.


def count_work(
    make: Make, workload: Workload, scene: FrameStore, on_frame: Callable[[int], None]
) -> Counts:
    tests: list[int] = []
    values: dict[str, list[float]] = defaultdict(list)
    with closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
        player = workload.player(strategy, scene.wraps)
        for index, step in enumerate(scene.steps()):
            on_frame(index)
            player.update(step.frame)
            workload.ask(player, step)
            if index == 1:  # The first frame's build counts only if there is no other frame.
                values.clear()
            for name, value in strategy.counters().items():
                if name == "tests":
                    tests.append(round(value))
                else:
                    values[name].append(value)
    means = {name: fmean(series) for name, series in values.items()}
    return Counts(tests if len(tests) == len(scene) else None, means)
