"""Circles, and worlds that wrap. Needs the extra `peers`. Arguments name the parts to run.

The peers are called directly, as a simulation would call them, and their pairs must equal ours.
"""

import itertools
import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from vesin import NeighborList

from cbench.core import Frame
from cbench.core.frame import Array, periods_of, with_parts
from cbench.game import Circles
from cbench.harness.verify.geometry import laps_between, shifted
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Workload
from cbench.results.analysis.stats import ratio_interval
from cbench.results.analysis.summary import races
from cbench.results.text.numbers import figure
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create
from cbench.strategies.registry import BUILTIN, PEERS

from ..common import Track, in_new_process, interval, publish
from .leaderboard import PACKAGES, table

PAGE = "docs/measurements/performance.md"
CUTOFF, NEIGHBOURS, ROUNDS, WARM_UP = 2.5, 50, 5, 2
STEP = 0.006  # A Lennard-Jones liquid's particles move about so far along each axis in a step.
Method = Callable[[Any], Any]


def milliseconds(method: Method, frames: Sequence[Any]) -> float:
    """The time per frame, in a new process that sees each frame once. The first few are warm-up."""

    def play() -> float:
        for frame in frames[:WARM_UP]:
            method(frame)
        began = time.perf_counter()
        for frame in frames[WARM_UP:]:
            method(frame)
        return 1000 * (time.perf_counter() - began) / (len(frames) - WARM_UP)

    return in_new_process(play)


def race(methods: Sequence[Method], frames: Sequence[Any]) -> list[list[float]]:
    """Each method's milliseconds per frame in each round. The order is reversed in odd rounds."""
    rounds = [[] for _ in methods]
    for number in range(ROUNDS):
        for method, times in list(zip(methods, rounds, strict=True))[:: -1 if number % 2 else 1]:
            times.append(milliseconds(method, frames))
    return rounds


def cells(rounds: list[list[float]]) -> list[str]:
    """Table cells: the first method's time, and then each other's time divided by it."""
    first, *others = rounds
    ratios = [
        ratio_interval([math.log(ms / base) for ms, base in zip(other, first, strict=True)])
        for other in others
    ]
    return [figure(statistics.median(first)), *map(interval, ratios)]


def side_for(n: int) -> float:
    return CUTOFF * (n * 4 / 3 * math.pi / NEIGHBOURS) ** (1 / 3)


def by_cbench(strategy: str, side: float, offsets: bool = False) -> Method:
    circles = Circles(strategy)

    def search(positions: Array) -> Array:
        step = circles.step(positions, CUTOFF / 2, [0, 0, 0, side, side, side], True)
        if offsets:
            assert len(step.offsets) == len(step.distances)
        return step.pairs

    return search


def by_scipy(side: float, leaf: int) -> Method:
    def search(positions: Array) -> Array:
        tree = cKDTree(positions, leaf, boxsize=side, balanced_tree=False, compact_nodes=False)
        return tree.query_pairs(CUTOFF, output_type="ndarray")

    return search


def by_vesin(side: float, quantities: str = "P", skin: float = 0) -> Method:
    neighbours = NeighborList(cutoff=CUTOFF, full_list=False, n_threads=1, skin=skin)
    box = side * np.eye(3)
    return lambda positions: neighbours.compute(positions, box, True, quantities, copy=False)[0]


def check_equal(methods: Sequence[Method], frames: Sequence[Array]) -> None:
    for positions in frames[:WARM_UP]:
        found = [np.sort(method(positions), axis=1).astype(np.int64) for method in methods]
        first, *others = (np.sort(pairs[:, 0] * len(positions) + pairs[:, 1]) for pairs in found)
        if not all(np.array_equal(first, other) for other in others):
            raise SystemExit("The pairs differ.")


def particles() -> None:
    """Time full rebuilds. Each frame is independent of the last, so nothing can be reused."""
    random, rows = np.random.default_rng(0), []
    for n, count in ((20_000, 8), (200_000, 4)):
        side = side_for(n)
        frames = list(random.uniform(0, side, (count, n, 3)))
        trees = [by_scipy(side, leaf) for leaf in (8, 16, 32)]
        methods = [by_cbench("auto", side), fastest(trees, frames), by_vesin(side)]
        check_equal(methods, frames)
        rows.append([f"{n:,}", "pairs", *cells(race(methods, frames))])
        cbench_ms, vesin = cells(
            race([by_cbench("auto", side, True), by_vesin(side, "PdD")], frames)
        )
        rows.append([f"{n:,}", "with distances and offsets", cbench_ms, "–", vesin])
    headings = [
        "particles",
        "output",
        "`Circles`, ms",
        "speed-up over SciPy",
        "speed-up over vesin",
    ]
    publish(PAGE, "particles", headings, rows, ["scipy", "vesin"])


def skin() -> None:
    """Time particles that move in straight lines by small steps, where a skin can help."""
    random, rows = np.random.default_rng(0), []
    for n, step in itertools.product((20_000, 200_000), (STEP, STEP / 10)):
        side = side_for(n)
        positions, velocities = random.uniform(0, side, (n, 3)), random.normal(0, step, (n, 3))
        frames = [positions + number * velocities for number in range(20)]
        skins = [by_vesin(side, skin=width) for width in (0, 0.1, 0.3, 0.6)]
        methods = [by_cbench("auto", side), by_cbench("strips", side), fastest(skins, frames)]
        check_equal(methods, frames)
        rows.append([f"{n:,}", f"{step:g}", *cells(race(methods, frames))])
    headings = ["particles", "step", "`auto`, ms", "speed-up from the skin", "speed-up over vesin"]
    publish(PAGE, "skin", headings, rows, ["vesin"])


def fastest(methods: Sequence[Method], frames: Sequence[Any]) -> Method:
    return min(methods, key=lambda method: milliseconds(method, frames))


def by_auto(call: str, unwrapped: bool = False) -> Method:
    auto = create("auto")
    ask = getattr(auto, call)

    def search(both: tuple[Frame, Frame]) -> Array:
        auto.update(both[unwrapped])
        return ask()

    return search


def frames_of(scene: str, n: int, *sets: str) -> list[tuple[Frame, Frame]]:
    """Each frame of a scene, with the same boxes in a world that does not wrap."""
    options = Options(n=n, frames=max(10, 300_000 // n), sets=sets)
    return [(frame, with_parts(frame, wrap=None)) for frame in open_scene(scene, options).frames()]


def wrapping() -> None:
    rows = []
    scenes = ("asteroids", "flock", "uniform", "uniform-3d", "fluid")
    for scene, n in itertools.product(scenes, (5000, 100_000)):
        frames = frames_of(scene, n, "world.wrap=true")
        methods = [by_auto("pairs", unwrapped=True), by_auto("pairs")]
        plain, wrapped = (len(method(frames[0])) for method in methods)
        rows.append([scene, f"{n:,}", cells(race(methods, frames))[1], f"{wrapped / plain:.2f}×"])
    headings = ["scene", "objects", "time, wrapped ÷ unwrapped", "pairs, wrapped ÷ unwrapped"]
    publish(PAGE, "wrapping", headings, rows)


def by_workload(workload: Workload, unwrapped: bool = False) -> Method:
    player = workload.player(create("auto"), may_wrap=not unwrapped)

    def play(both: tuple[Step, Step]) -> Any:
        step = both[unwrapped]
        player.update(step.frame)
        return workload.ask(player, step)

    return play


def wrapped_questions() -> None:
    specs = ("query:probes=500", "raycast:rays=500", "nearest:points=500,k=8", "within:points=500")
    scenes, rows = ("asteroids", "flock", "uniform-3d"), []
    options = Options(n=5000, frames=40, sets=("world.wrap=true",))
    for workload in map(choose_workload, (*specs, "swept", "events")):
        ratios = []
        for scene in scenes:
            wrapped = list(workload.inputs(open_scene(scene, options)))
            steps = list(zip(wrapped, without_seams(wrapped), strict=True))
            methods = [by_workload(workload, unwrapped=True), by_workload(workload)]
            ratios.append(cells(race(methods, steps))[1])
        rows.append([f"`{workload.name}`", *ratios])
    publish(PAGE, "wrapped-questions", ["time, wrapped ÷ unwrapped", *scenes], rows)


def without_seams(steps: list[Step]) -> list[Step]:
    """Unwrap the steps, so that an object goes straight on at a seam and does not jump."""
    periods = periods_of(steps[0].frame)
    lows = np.array([step.frame.boxes[:, : len(periods)] for step in steps], np.float64)
    laps = laps_between(lows, np.concatenate([lows[:1], lows[:-1]]), periods).cumsum(axis=0)
    unwrapped = []
    for (frame, inputs), step_laps in zip(steps, laps, strict=True):
        boxes = shifted(frame.boxes, step_laps, periods).astype(frame.boxes.dtype)
        unwrapped.append(Step(with_parts(frame, boxes=boxes, wrap=None), inputs))
    return unwrapped


def circles() -> None:
    rows = []
    scenes = ("asteroids", "flock", "uniform", "mixed-sizes", "clustered")
    # A large pile takes many minutes to settle.
    for scene, n in [*itertools.product(scenes, (5000, 100_000)), ("pile", 5000)]:
        frames = frames_of(scene, n)
        methods = [by_auto("pairs"), by_auto("circle_pairs")]
        rows.append([scene, f"{n:,}", cells(race(methods, frames))[1]])
    publish(PAGE, "circles", ["scene", "objects", "time, circles ÷ boxes"], rows)


def leaderboard() -> None:
    scenes = ["asteroids", "flock", "fluid"]
    with Track() as track:
        race_all = partial(track.race, [*BUILTIN, *PEERS], scenes, [5000], 20)
        outcome = race_all(workload="circles", repeats=3, timeout=1)
    publish(
        "docs/measurements/leaderboard.md",
        "circles",
        ["", *scenes],
        table(races(outcome.rows)),
        PACKAGES,
    )


if __name__ == "__main__":
    for part in (particles, skin, wrapping, wrapped_questions, circles, leaderboard):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
