"""Circles, and worlds that wrap. Needs the extra `peers`. Arguments name the parts to run.

The peers are called bare, as a simulation would call them, and their pairs must equal ours.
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

PAGE = "docs/performance.md"
CUTOFF, NEIGHBOURS, ROUNDS, WARM_UP = 2.5, 50, 5, 2
STEP = 0.006  # A Lennard-Jones liquid's particles move about so far along each axis in a step.
Way = Callable[[Any], Any]


def milliseconds(way: Way, frames: Sequence[Any]) -> float:
    """For a frame, in a process that meets each once. The first few only warm it up."""

    def play() -> float:
        for frame in frames[:WARM_UP]:
            way(frame)
        began = time.perf_counter()
        for frame in frames[WARM_UP:]:
            way(frame)
        return 1000 * (time.perf_counter() - began) / (len(frames) - WARM_UP)

    return in_new_process(play)


def race(ways: Sequence[Way], frames: Sequence[Any]) -> list[list[float]]:
    """For each way, its milliseconds for a frame in each round. They take turns to go first."""
    rounds = [[] for _ in ways]
    for number in range(ROUNDS):
        for way, own in list(zip(ways, rounds, strict=True))[:: -1 if number % 2 else 1]:
            own.append(milliseconds(way, frames))
    return rounds


def cells(rounds: list[list[float]]) -> list[str]:
    """The time of the first way, and that of each other over it."""
    first, *others = rounds
    ratios = [
        ratio_interval([math.log(own / base) for own, base in zip(other, first, strict=True)])
        for other in others
    ]
    return [figure(statistics.median(first)), *map(interval, ratios)]


def side_for(n: int) -> float:
    return CUTOFF * (n * 4 / 3 * math.pi / NEIGHBOURS) ** (1 / 3)


def by_cbench(strategy: str, side: float, offsets: bool = False) -> Way:
    circles = Circles(strategy)

    def search(places: Array) -> Array:
        step = circles.step(places, CUTOFF / 2, [0, 0, 0, side, side, side], True)
        if offsets:
            assert len(step.offsets) == len(step.distances)
        return step.pairs

    return search


def by_scipy(side: float, leaf: int) -> Way:
    def search(places: Array) -> Array:
        tree = cKDTree(places, leaf, boxsize=side, balanced_tree=False, compact_nodes=False)
        return tree.query_pairs(CUTOFF, output_type="ndarray")

    return search


def by_vesin(side: float, wanted: str = "P", skin: float = 0) -> Way:
    neighbours = NeighborList(cutoff=CUTOFF, full_list=False, n_threads=1, skin=skin)
    box = side * np.eye(3)
    return lambda places: neighbours.compute(places, box, True, wanted, copy=False)[0]


def check_equal(ways: Sequence[Way], frames: Sequence[Array]) -> None:
    for places in frames[:WARM_UP]:
        found = [np.sort(way(places), axis=1).astype(np.int64) for way in ways]
        first, *others = (np.sort(own[:, 0] * len(places) + own[:, 1]) for own in found)
        if not all(np.array_equal(first, other) for other in others):
            raise SystemExit("The pairs differ.")


def particles() -> None:
    """No frame is like the one before, so nothing can be kept."""
    random, rows = np.random.default_rng(0), []
    for n, count in ((20_000, 8), (200_000, 4)):
        side = side_for(n)
        frames = list(random.uniform(0, side, (count, n, 3)))
        trees = [by_scipy(side, leaf) for leaf in (8, 16, 32)]
        ways = [by_cbench("auto", side), fastest(trees, frames), by_vesin(side)]
        check_equal(ways, frames)
        rows.append([f"{n:,}", "pairs", *cells(race(ways, frames))])
        own, vesin = cells(race([by_cbench("auto", side, True), by_vesin(side, "PdD")], frames))
        rows.append([f"{n:,}", "with distances and offsets", own, "–", vesin])
    headings = ["particles", "", "`Circles`, ms", "SciPy over that", "vesin over that"]
    publish(PAGE, "particles", headings, rows, ["scipy", "vesin"])


def skin() -> None:
    """The particles fly straight on."""
    random, rows = np.random.default_rng(0), []
    for n, step in itertools.product((20_000, 200_000), (STEP, STEP / 10)):
        side = side_for(n)
        places, velocities = random.uniform(0, side, (n, 3)), random.normal(0, step, (n, 3))
        frames = [places + number * velocities for number in range(20)]
        skins = [by_vesin(side, skin=own) for own in (0, 0.1, 0.3, 0.6)]
        ways = [by_cbench("auto", side), by_cbench("strips", side), fastest(skins, frames)]
        check_equal(ways, frames)
        rows.append([f"{n:,}", f"{step:g}", *cells(race(ways, frames))])
    headings = ["particles", "step", "`auto`, ms", "afresh, over that", "vesin over that"]
    publish(PAGE, "skin", headings, rows, ["vesin"])


def fastest(ways: Sequence[Way], frames: Sequence[Any]) -> Way:
    return min(ways, key=lambda way: milliseconds(way, frames))


def by_auto(call: str, unwrapped: bool = False) -> Way:
    auto = create("auto")
    ask = getattr(auto, call)

    def search(both: tuple[Frame, Frame]) -> Array:
        auto.update(both[unwrapped])
        return ask()

    return search


def frames_of(scene: str, n: int, *sets: str) -> list[tuple[Frame, Frame]]:
    """Each frame of a scene, with the same boxes in a world that does not wrap."""
    options = Options(n=n, frames=max(10, 300_000 // n), sets=sets)
    return [(own, with_parts(own, wrap=None)) for own in open_scene(scene, options).frames()]


def wrapping() -> None:
    rows = []
    scenes = ("asteroids", "flock", "uniform", "uniform-3d", "fluid")
    for scene, n in itertools.product(scenes, (5000, 100_000)):
        frames = frames_of(scene, n, "world.wrap=true")
        ways = [by_auto("pairs", unwrapped=True), by_auto("pairs")]
        plain, wrapped = (len(way(frames[0])) for way in ways)
        rows.append([scene, f"{n:,}", cells(race(ways, frames))[1], f"{wrapped / plain:.2f}×"])
    headings = ["scene", "objects", "wrapped over unwrapped", "its pairs, over those"]
    publish(PAGE, "wrapping", headings, rows)


def by_workload(workload: Workload, unwrapped: bool = False) -> Way:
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
            ways = [by_workload(workload, unwrapped=True), by_workload(workload)]
            ratios.append(cells(race(ways, steps))[1])
        rows.append([f"`{workload.name}`", *ratios])
    publish(PAGE, "wrapped-questions", ["wrapped over unwrapped", *scenes], rows)


def without_seams(steps: list[Step]) -> list[Step]:
    """An object that crosses a seam goes straight on here, and does not jump across the world."""
    periods = periods_of(steps[0].frame)
    lows = np.array([step.frame.boxes[:, : len(periods)] for step in steps], np.float64)
    laps = laps_between(lows, np.concatenate([lows[:1], lows[:-1]]), periods).cumsum(axis=0)
    plain = []
    for (frame, inputs), own in zip(steps, laps, strict=True):
        boxes = shifted(frame.boxes, own, periods).astype(frame.boxes.dtype)
        plain.append(Step(with_parts(frame, boxes=boxes, wrap=None), inputs))
    return plain


def circles() -> None:
    rows = []
    scenes = ("asteroids", "flock", "uniform", "mixed-sizes", "clustered")
    # A large pile takes many minutes to settle.
    for scene, n in [*itertools.product(scenes, (5000, 100_000)), ("pile", 5000)]:
        frames = frames_of(scene, n)
        ways = [by_auto("pairs"), by_auto("circle_pairs")]
        rows.append([scene, f"{n:,}", cells(race(ways, frames))[1]])
    publish(PAGE, "circles", ["scene", "objects", "circles over boxes"], rows)


def leaderboard() -> None:
    scenes = ["asteroids", "flock", "fluid"]
    with Track() as track:
        race_all = partial(track.race, [*BUILTIN, *PEERS], scenes, [5000], 20)
        outcome = race_all(workload="circles", repeats=3, timeout=1)
    publish("docs/leaderboard.md", "circles", ["", *scenes], table(races(outcome.rows)), PACKAGES)


if __name__ == "__main__":
    for part in (particles, skin, wrapping, wrapped_questions, circles, leaderboard):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
