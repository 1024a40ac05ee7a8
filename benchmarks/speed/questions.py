"""Rays, neighbours, swept boxes and events: `auto` against the best known, and a leaderboard.

Needs the extras `peers` and `benchmarks`, g++, Embree and Bullet. Arguments name the parts to run.
"""

import itertools
import statistics
import sys

from cbench.results.analysis.summary import races, replay_ms
from cbench.strategies.registry import BUILTIN, PEERS

from ..common import CONTESTANTS, Track, autos, duel, duel_headings, name, native, publish
from .leaderboard import PACKAGES, table

POINTS = ["groups.0.size=0", "world.size=[20000,20000]"]
WORKLOADS = {
    "raycast": "raycast:rays=500",
    "nearest": "nearest:points=500,k=8",
    "within": "within:points=500",
    "swept": "swept",
    "events": "events",
}


def rays(track: Track) -> None:
    """Embree follows a moving scene in two ways, and the faster one counts."""
    specs = [native("embree", "refit"), native("embree", "rebuild"), *autos().values()]
    rows = []
    for count, across in itertools.product((10_000, 100_000), (False, True)):
        workload = f"raycast:rays={count},across={across}"
        outcome = track.race(
            specs, ["uniform", "uniform-3d"], [100_000], 5, workload=workload, repeats=3
        )
        for race in races(outcome.rows):
            rival, _, cells = duel(race)
            label = f"{count:,} {'long' if across else 'short'} rays"
            rows.append([label, rival.scenario, name(rival), *cells])
    headings = ["rays", "scene", "rival", *duel_headings()]
    publish("docs/measurements/performance.md", "rays", headings, rows, ["embree"])


def duels(track: Track) -> None:
    point_trees = [f"{CONTESTANTS}/point_tree.py:leaf={leaf}" for leaf in (16, 32)]
    rows = []
    for label, rival, specs, workload, sets in (
        ("the 8 nearest points", "pykdtree", point_trees, "nearest:points=10000,k=8", POINTS),
        ("the points within a radius", "SciPy", ["scipy"], "within:points=10000", POINTS),
        ("short rays", "Box2D 3", [native("box2d3")], "raycast:rays=10000", []),
    ):
        outcome = track.race(
            [*specs, *autos().values()],
            ["uniform"],
            [100_000],
            6,
            sets=sets,
            workload=workload,
            repeats=4,
        )
        rows.append([label, rival, *duel(outcome.rows)[2]])
    headings = ["10,000 questions", "rival", *duel_headings()]
    publish(
        "docs/measurements/performance.md",
        "questions",
        headings,
        rows,
        ["pykdtree", "scipy", "box2d3"],
    )


def over_pairs(track: Track) -> None:
    """Time `swept` and `events` against `pairs`, in alternate runs, as a run has one workload."""
    rows = []
    for scene, n in (("uniform", 100_000), ("pile", 5000)):
        ms = {workload: [] for workload in ("pairs", "swept", "events")}
        for _, workload in itertools.product(range(3), ms):
            (row,) = track.race(["auto"], [scene], [n], 20, workload=workload, repeats=3).rows
            ms[workload] += map(replay_ms, row.samples)
        pairs, *others = map(statistics.median, ms.values())
        rows.append([f"{scene}, {n:,}", *(f"{each / pairs:.2f}×" for each in others)])
    publish(
        "docs/measurements/performance.md",
        "contacts",
        ["`auto` on", "time, `swept` ÷ `pairs`", "time, `events` ÷ `pairs`"],
        rows,
    )


def leaderboards(track: Track) -> None:
    specs, scenes = (
        [*BUILTIN, *PEERS, *map(native, ("box2d3", "bullet-tree"))],
        ["uniform", "side-scroller"],
    )
    for marker, workload in WORKLOADS.items():
        outcome = track.race(specs, scenes, [5000], 20, workload=workload, repeats=3, timeout=0.5)
        publish(
            "docs/measurements/leaderboard.md",
            marker,
            ["", *scenes],
            table(races(outcome.rows)),
            [*PACKAGES, "box2d3", "bullet"],
        )


if __name__ == "__main__":
    with Track() as shared:
        for part in (rays, duels, over_pairs, leaderboards):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(shared)
