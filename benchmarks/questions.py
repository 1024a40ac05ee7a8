"""Rays, neighbours, swept boxes and events: `auto` against the best known, and a leaderboard.

Needs `peers`, g++, Box2D and Bullet.
"""

import itertools
import statistics
import sys

from common import Track, interval, name, native, publish, times
from leaderboard import table

from cbench.results.analysis.summary import Row, races, replay_ms
from cbench.results.tables.table import figure
from cbench.strategies.registry import BUILTIN, PEERS

POINTS = ["groups.0.size=0", "world.size=[20000,20000]"]
WORKLOADS = {
    "raycast": "raycast:rays=500",
    "nearest": "nearest:points=500,k=8",
    "within": "within:points=500",
    "swept": "swept",
    "events": "events",
}


def duels(track: Track) -> None:
    def line(what: str, other: Row, auto: Row, rival: str) -> list[str]:
        return [
            what,
            rival,
            figure(other.ms_per_frame),
            figure(auto.ms_per_frame),
            interval(times(other, auto)),
        ]

    rows = []
    for what, rival, scene, workload, sets in (
        ("short rays", "box2d", "uniform", "raycast:rays=10000", []),
        ("rays across the world", "box2d", "uniform", "raycast:rays=10000,across=true", []),
        ("short rays in 3D", "bullet-tree", "uniform-3d", "raycast:rays=10000", []),
        (
            "rays across the world in 3D",
            "bullet-tree",
            "uniform-3d",
            "raycast:rays=10000,across=true",
            [],
        ),
        ("the 8 nearest points", "scipy", "uniform", "nearest:points=10000,k=8", POINTS),
        ("the points within a radius", "scipy", "uniform", "within:points=10000", POINTS),
    ):
        specs = [rival if rival in PEERS else native(rival), "auto"]
        other, auto = track.race(
            specs, [scene], [100_000], 6, sets=sets, workload=workload, repeats=4
        ).rows
        rows.append(line(what, other, auto, name(other)))
    publish(
        "docs/performance.md",
        "questions",
        ["10,000 questions", "rival", "its ms", "`auto`, ms", "rival over `auto`"],
        rows,
    )


def over_pairs(track: Track) -> None:
    """Different workloads cannot share a run, so these take turns by whole runs."""
    rows = []
    for scene, n in (("uniform", 100_000), ("pile", 5000)):
        ms = {workload: [] for workload in ("pairs", "swept", "events")}
        for _, workload in itertools.product(range(3), ms):
            (row,) = track.race(["auto"], [scene], [n], 10, workload=workload, repeats=3).rows
            ms[workload] += map(replay_ms, row.samples)
        pairs, *others = map(statistics.median, ms.values())
        rows.append(
            [f"{scene}, {n:,}", figure(pairs), *(f"{each / pairs:.2f}×" for each in others)]
        )
    publish(
        "docs/performance.md",
        "contacts",
        ["`auto`", "`pairs`, ms", "`swept` over that", "`events` over that"],
        rows,
    )


def leaderboards(track: Track) -> None:
    specs, scenes = (
        [*BUILTIN, *PEERS, native("box2d"), native("bullet-tree")],
        ["uniform", "side-scroller"],
    )
    for marker, workload in WORKLOADS.items():
        outcome = track.race(specs, scenes, [5000], 8, workload=workload, repeats=2, timeout=0.5)
        publish("docs/leaderboard.md", marker, ["", *scenes], table(races(outcome.rows)))


if __name__ == "__main__":
    with Track() as shared:
        for part in (duels, over_pairs, leaderboards):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(shared)
