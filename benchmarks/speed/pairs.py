"""`auto` against CGAL, and its own limits. Needs g++ and CGAL's headers.

Recordings that are named on the command line get a table of their own.
"""

import statistics
import sys
import timeit
from functools import partial
from pathlib import Path

from cbench.core import Frame
from cbench.harness.run.plan import CLASSICS
from cbench.results.analysis.summary import races
from cbench.results.text.numbers import figure
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

from ..common import Track, autos, duel, duel_headings, interval, native, publish, times

SCENES_2D = ("uniform", "clustered", "line-straddling", "mixed-sizes")
SCENES_3D = ("uniform-3d", "clustered-3d", "free-fall-3d")
HEADINGS = ["scene", "objects", "CGAL, ms", *duel_headings()[1:]]


def against_cgal(track: Track, scenes: list[str], sizes: list[int], frames: int) -> list[list[str]]:
    outcome = track.race([native("cgal"), *autos().values()], scenes, sizes, frames, repeats=4)
    rows, speedups = [], []
    for race in races(outcome.rows):
        cgal, ratios, cells = duel(race)
        rows.append([Path(cgal.scenario).stem, f"{cgal.n:,}", *cells])
        speedups.append([ratio.value for ratio in ratios])
    means = [
        f"**{statistics.geometric_mean(column):.1f}×**" for column in zip(*speedups, strict=True)
    ]
    return [*rows, ["geometric mean", "", "", "", *means]]


def fixed_costs(track: Track) -> list[list[str]]:
    """Table rows of each strategy's fixed cost, which the harness measures with two boxes."""
    auto, *classics = track.race(["auto", *CLASSICS], ["uniform"], [100], repeats=15).rows
    return [
        [
            f"`{row.strategy}`",
            figure(1000 * row.overhead_ms),
            f"{row.overhead_ms / auto.overhead_ms:.1f}×",
        ]
        for row in (auto, *classics)
    ]


def frame_construction_times() -> list[list[str]]:
    rows = []
    for n in (2, 200, 5000, 100_000):
        boxes = next(open_scene("uniform", Options(n=n)).frames()).boxes
        calls = 200_000 // (n + 100) + 1
        seconds = statistics.median(timeit.repeat(partial(Frame, boxes), repeat=15, number=calls))
        rows.append([f"{n:,}", figure(1e6 * seconds / calls)])
    return rows


def main() -> None:
    with Track() as track:
        rows = against_cgal(track, SCENES_2D, [100_000], 20)
        rows += against_cgal(track, SCENES_2D, [5000], 120)
        publish(
            "docs/measurements/performance.md",
            "speed",
            HEADINGS,
            rows + against_cgal(track, SCENES_3D, [100_000], 20),
            ["cgal"],
        )
        if sys.argv[1:]:
            publish(
                "docs/measurements/performance.md",
                "recordings",
                HEADINGS,
                against_cgal(track, sys.argv[1:], [], 60),
                ["cgal"],
            )
        headings = ["strategy", "µs for two boxes", "time relative to `auto`"]
        publish("docs/measurements/performance.md", "fixed", headings, fixed_costs(track))
        small, large = races(
            track.race(
                ["auto", "auto:threads=2"], ["uniform"], [100_000, 1_000_000], 12, repeats=4
            ).rows
        )
    assert large[0].peak_bytes is not None
    rows = [
        ["A frame of a million boxes", f"{figure(large[0].ms_per_frame)} ms"],
        ["Time at a million ÷ time at 100,000", interval(times(large[0], small[0]))],
        ["Speed-up from a second thread, at a million", interval(times(*large))],
        [
            "Peak memory at a million, pairs included",
            f"{large[0].peak_bytes / large[0].n:.0f} bytes a box",
        ],
    ]
    publish("docs/measurements/performance.md", "large", ["`auto` on `uniform`", ""], rows)
    publish(
        "docs/measurements/performance.md",
        "small",
        ["objects", "`Frame()`, µs"],
        frame_construction_times(),
    )


if __name__ == "__main__":
    main()
