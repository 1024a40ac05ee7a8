"""One sample: a fresh strategy plays a scene from start to end, and every answer is checked.

Only `update()` and `pairs()` or `query()` are timed. This runs in a worker process.
"""

import gc
import itertools
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from numba.core import event

from ..core import Strategy, StrategyWarning
from ..core.errors import BadAnswer
from ..core.frame import Array
from ..core.memory import PeakMeter
from ..core.text import plural
from .frozen import Frozen, Step
from .verify import find_mismatch, is_exact

Clock = Callable[[], int]  # nanoseconds
Make = Callable[[], Strategy]
_WARM_UP_PASSES = 4
_MOST_RESTARTS = 5
_UNTIMED_BUDGETS = 5


class _CompileWatch(event.Listener):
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
def watching_compiles(on_compile: Callable[[], None]) -> Iterator[_CompileWatch]:
    with event.install_listener("numba:compiler_lock", watch := _CompileWatch(on_compile)):
        yield watch


def play(strategy: Strategy, step: Step, clock: Clock) -> tuple[Array, int, int]:
    """The answer to one step, and the nanoseconds taken to update and to search."""
    frame, probes, layers = step
    aside = strategy.untimed_ns
    start = clock()
    strategy.update(frame)
    middle = clock()
    aside_then = strategy.untimed_ns
    resumed = clock()
    found = strategy.pairs() if probes is None else strategy.query(probes, layers)
    end = clock()
    update, search = middle - start - (aside_then - aside), end - resumed
    return found, update, search - (strategy.untimed_ns - aside_then)


def warm_up(make: Make, folder: Path, beat: Callable[[int], None] = lambda frame: None) -> None:
    """Compile and load what the replay will call, on instances that are then thrown away."""
    sample, wanted = Frozen(folder / "sample"), 0.0
    for _ in range(_WARM_UP_PASSES):  # CPython, too, takes some calls to specialise its code
        started = time.monotonic()
        wanted = _rehearse(make, sample.steps())
        if time.monotonic() - started > 0.01:
            break

    def until_warm(deadline: float) -> Iterator[Step]:
        for step in Frozen(folder).steps():
            beat(0)
            yield step
            if time.monotonic() > deadline:
                return

    deadline = time.monotonic() + wanted
    while time.monotonic() < deadline:
        _rehearse(make, until_warm(deadline))


def load_kernels(make: Make, folder: Path) -> None:
    """As `warm_up`, and for a strategy that adapts, with whatever the real scene makes it call."""
    warm_up(make, folder)
    with closing(make()) as strategy:
        if strategy.adapts:
            _rehearse(make, itertools.islice(Frozen(folder).steps(), 3))


def _rehearse(make: Make, steps: Iterator[Step]) -> float:
    """Play without timing. Returns how long the strategy asks to warm up on the real scene."""
    with closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
        for step in steps:
            with suppress(BadAnswer):  # the replay will say in which frame
                play(strategy, step, time.perf_counter_ns)
            strategy.counters()
        return strategy.warm_up_seconds


def replay(
    make: Make,
    scene: Frozen,
    timeout: float,
    beat: Callable[[int], None] = lambda frame: None,
    clock: Clock = time.perf_counter_ns,
    on_compile: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """The fields of a sample. `beat` is told the number of each frame before it is played."""
    overhead = call_overhead(make, Frozen(scene.folder / "tiny"), timeout, clock)
    buffers = scene.answer_buffer(), scene.answer_buffer()

    def attempt(watching: _CompileWatch) -> dict[str, Any] | None:
        meter = PeakMeter()
        with closing(make()) as strategy, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("once", StrategyWarning)
            sample = _play_all(strategy, scene, buffers, timeout, beat, clock, watching)
            if sample is None:
                return None
            sample |= {"peak_bytes": meter.rise(), "threads": strategy.threads}
            sample["warnings"] = [str(warning.message) for warning in caught[:5]]
            return sample | {"overhead_ns": overhead} | strategy.remarks()

    with watching_compiles(on_compile) as watch:
        for _ in range(_MOST_RESTARTS):
            if sample := attempt(watch):
                return sample
            gc.collect()  # or the abandoned instance would count in the next one's baseline
        sample = attempt(_CompileWatch())  # one that compiles in every frame is timed doing so
    assert sample is not None
    return sample


def _play_all(
    strategy: Strategy,
    scene: Frozen,
    buffers: tuple[Array, Array],
    timeout: float,
    beat: Callable[[int], None],
    clock: Clock,
    watch: _CompileWatch,
) -> dict[str, Any] | None:
    """None if compiling got into the timed region, so that the replay must start again."""
    series: dict[str, list[Any]] = {"update_ns": [], "search_ns": [], "pairs": [], "tests": []}
    totals: dict[str, list[float]] = defaultdict(lambda: [0, 0])
    spent, wall, cpu = 0, time.perf_counter(), time.process_time()
    steps = zip(scene.steps(), scene.answers(buffers[0]), strict=True)
    for index, (step, expected) in enumerate(steps):
        beat(index)
        watch.seen = False
        try:
            found, update, search = play(strategy, step, clock)
        except BadAnswer as error:
            return {"status": "wrong", "frame": index, "reason": str(error)}
        if watch.seen:
            return None
        if not is_exact(found, expected, buffers[1]):
            frame, probes, _ = scene.step(index)  # afresh: the strategy may have changed its input
            touching = strategy.capabilities.touching
            mismatch = find_mismatch(found, expected, frame.boxes, probes, touching, buffers[1])
            if mismatch:
                return {"status": "wrong", "frame": index, "mismatch": asdict(mismatch)}
        counters = strategy.counters()
        tests = round(counters["tests"]) if "tests" in counters else None
        for name, value in zip(series, (update, search, len(found), tests), strict=True):
            series[name].append(value)
        del found
        for name, value in counters.items():
            if name != "tests" and (index or len(scene) == 1):
                totals[name][0] += value
                totals[name][1] += 1
        spent += update + search
        # Time set aside is bounded too, or a program that under-reports could run for ever.
        if spent > timeout * 1e9 or strategy.untimed_ns > _UNTIMED_BUDGETS * timeout * 1e9:
            took = spent if spent > timeout * 1e9 else spent + strategy.untimed_ns
            reason = (
                f"{index + 1:,} of {plural(len(scene), 'frame')} took {took / 1e9:.3g} s, "
                f"past its time budget of {timeout:g} s (--timeout)"
            )
            return {"status": "timeout", "reason": reason}
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return series | {
        "status": "ok",
        "tests": None if None in series["tests"] else series["tests"],
        "counters": {name: total / count for name, (total, count) in totals.items()},
        "cpu_share": cpu / wall if wall > 0.1 else None,  # some systems count CPU time in ticks
    }


def call_overhead(make: Make, tiny: Frozen, timeout: float, clock: Clock) -> float | None:
    """What a frame costs when there is next to nothing in it, measured as any other frame is."""
    buffers = tiny.answer_buffer(), tiny.answer_buffer()
    with suppress(Exception), closing(make()) as strategy, warnings.catch_warnings(action="ignore"):
        sample = _play_all(
            strategy, tiny, buffers, timeout / 10, lambda _: None, clock, _CompileWatch()
        )
        if sample and sample["status"] == "ok":
            times = [a + b for a, b in zip(sample["update_ns"], sample["search_ns"], strict=True)]
            return statistics.median(times[len(times) // 2 :])  # the first half warms this loop up
    return None  # a fault here is for the real scene, or `cbench check`, to show
