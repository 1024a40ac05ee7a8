"""Every strategy and peer on scenes of each kind. The page on performance lists what it needs."""

from cbench.results.analysis.summary import Row, races
from cbench.results.text.numbers import figure
from cbench.strategies.registry import BUILTIN, PEERS

from ..common import NATIVE, Track, name, native, publish

N, FRAMES, REPEATS = 5000, 40, 3
TABLES = {
    "sparse": ("uniform", "clustered", "mixed-sizes", "needles", "mostly-static", "uniform-3d"),
    "games": ("pile", "drum", "side-scroller", "two-armies", "bullet-storm", "pooled"),
}
PACKAGES = [peer.package for peer in PEERS.values()]
HEADLINE_SCENES = ("uniform", "pile", "side-scroller", "bullet-storm", "uniform-3d")
HEADLINE = ("auto", "grid", "quadtree", "brute", "cgal", "box2d3", "bullet", "shapely")


def cell(row: Row) -> str:
    if not row.ranked:
        return {"skipped": "–", "timeout": "slow"}.get(row.status, row.status)
    text = figure(row.ms_per_frame, 2)
    if row.derived:
        text += "†"
    return f"**{text}**" if (row.ratio_to_best or 1) <= 1.03 else text


def table(columns: list[list[Row]]) -> list[list[str]]:
    """Only a strategy that can take none of the scenes is left out. One that fails is shown."""
    return [
        [name(line[0]), *map(cell, line)]
        for line in zip(*columns, strict=True)
        if any(row.status != "skipped" for row in line)
    ]


def main() -> None:
    specs, scenes = (
        [*BUILTIN, *PEERS, *map(native, NATIVE)],
        [s for table_scenes in TABLES.values() for s in table_scenes],
    )
    with Track() as track:
        outcome = track.race(specs, scenes, [N], FRAMES, repeats=REPEATS, timeout=1)
    by_scene = {race[0].scenario: race for race in races(outcome.rows)}
    for marker, table_scenes in TABLES.items():
        publish(
            "docs/measurements/leaderboard.md",
            marker,
            ["", *table_scenes],
            table([by_scene[s] for s in table_scenes]),
            [*PACKAGES, *NATIVE],
        )
    cells = {(name(row), row.scenario): cell(row).strip("*") for row in outcome.rows}
    rows = [[scene, *(cells[each, scene] for each in HEADLINE)] for scene in HEADLINE_SCENES]
    publish("README.md", "headline", [f"ms per frame, n = {N:,}", *HEADLINE], rows, HEADLINE[-4:])


if __name__ == "__main__":
    main()
