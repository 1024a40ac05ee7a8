"""`auto` against CGAL, and its own limits. Needs g++ and CGAL's headers.

Recordings that are named on the command line get a table of their own.
"""

import itertools
import statistics
import sys
import timeit
from functools import partial
from pathlib import Path

from common import Track, autos, duel, duel_headings, interval, native, publish, times

from cbench.core import Frame
from cbench.results.analysis.summary import races
from cbench.results.tables.table import figure
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create

FLAT = ("uniform", "clustered", "line-straddling", "mixed-sizes")
SOLID = ("uniform-3d", "clustered-3d", "free-fall-3d")
HEADINGS = ["scene", "objects", "CGAL, ms", *duel_headings()[1:]]


def against_cgal(track: Track, scenes: list[str], sizes: list[int], frames: int) -> list[list[str]]:
    outcome = track.race([native("cgal"), *autos().values()], scenes, sizes, frames, repeats=4)
    rows, gains = [], []
    for race in races(outcome.rows):
        cgal, ratios, cells = duel(race)
        rows.append([Path(cgal.scenario).stem, f"{cgal.n:,}", *cells])
        gains.append([ratio.value for ratio in ratios])
    means = [f"**{statistics.geometric_mean(own):.1f}×**" for own in zip(*gains, strict=True)]
    return [*rows, ["geometric mean", "", "", "", *means]]


def small_scenes() -> list[list[str]]:
    def microseconds(work: object) -> str:
        timer = timeit.Timer(work)
        return figure(
            1e6 * statistics.median(timer.repeat(15, calls := 20_000 // (n + 100) + 1)) / calls
        )

    def whole(auto: object, boxes: object) -> None:
        auto.update(Frame(boxes))
        auto.pairs()

    rows = []
    for n in (2, 20, 200, 1000, 5000, 100_000):
        boxes = next(open_scene("uniform", Options(n=n)).frames()).boxes
        auto, turns = create("auto"), itertools.cycle([boxes, boxes + 1])
        each = partial(Frame, boxes), lambda auto=auto, turns=turns: whole(auto, next(turns))
        each[1]()
        rows.append([f"{n:,}", *map(microseconds, each)])
    return rows


def main() -> None:
    with Track() as track:
        rows = against_cgal(track, FLAT, [100_000], 5) + against_cgal(track, FLAT, [5000], 30)
        publish(
            "docs/performance.md",
            "speed",
            HEADINGS,
            rows + against_cgal(track, SOLID, [100_000], 5),
            ["cgal"],
        )
        if sys.argv[1:]:
            publish(
                "docs/performance.md",
                "recordings",
                HEADINGS,
                against_cgal(track, sys.argv[1:], [], 10),
                ["cgal"],
            )
        small, large = races(
            track.race(
                ["auto", "auto:threads=2"], ["uniform"], [100_000, 1_000_000], 8, repeats=4
            ).rows
        )
    assert large[0].peak_bytes is not None
    rows = [
        ["A frame of a million boxes", f"{figure(large[0].ms_per_frame)} ms"],
        ["That over a frame of 100,000", interval(times(large[0], small[0]))],
        ["One thread over two, at a million", interval(times(*large))],
        [
            "Peak memory at a million, pairs included",
            f"{large[0].peak_bytes / large[0].n:.0f} bytes a box",
        ],
    ]
    publish("docs/performance.md", "large", ["`auto` on `uniform`", ""], rows)
    headings = ["objects", "`Frame()`, µs", "`Frame()`, `update()` and `pairs()`, µs"]
    publish("docs/performance.md", "small", headings, small_scenes())


if __name__ == "__main__":
    main()
