"""Every strategy and peer on every built-in scene. Needs `peers`, g++ and three libraries."""

from pathlib import Path

from common import Track, native, publish, times

from cbench.results.analysis.summary import Row, races
from cbench.results.tables.table import figure
from cbench.scenarios.source import builtin_names
from cbench.strategies.registry import BUILTIN, PEERS

N, FRAMES, REPEATS = 5000, 6, 5
HEADLINE_SCENES = ("uniform", "clustered", "mostly-static", "uniform-3d")
HEADLINE = ("auto", "grid", "quadtree", "brute", "cgal", "box2d", "geoindex", "shapely")


def name(row: Row) -> str:
    return Path(row.strategy.strip("'")).name


def cell(row: Row) -> str:
    if not row.ranked:
        return "–" if row.status == "skipped" else row.status
    text = f"{figure(row.ms_per_frame)} ±{figure((row.ms_high or 0) - (row.ms_per_frame or 0), 1)}"
    return f"**{text}**" if row.rank == 1 else text


def main() -> None:
    specs = [*BUILTIN, *PEERS, *map(native, ("cgal", "box2d", "bullet"))]
    with Track() as track:
        outcome = track.race(specs, builtin_names(), [N], FRAMES, repeats=REPEATS)
    by_scene = {race[0].scenario: race for race in races(outcome.rows)}
    flat = [scene for scene, race in by_scene.items() if race[0].dims == 2]
    solid = [scene for scene in by_scene if scene not in flat]
    for marker, scenes in (("first", flat[:6]), ("second", flat[6:]), ("solid", solid)):
        lines = zip(*(by_scene[scene] for scene in scenes), strict=True)
        rows = [[name(line[0]), *map(cell, line)] for line in lines if any(r.ranked for r in line)]
        publish("docs/leaderboard.md", marker, ["", *scenes], rows)
    rows = []
    for scene, race in by_scene.items():
        auto = next(row for row in race if row.strategy == "auto")
        peers = [row for row in race if row.ranked and row.strategy not in BUILTIN]
        best = min(peers, key=lambda row: row.ms_per_frame or 0)
        lead = times(best, auto)
        rows.append(
            [
                scene,
                name(best),
                f"{figure(lead.value, 2)}× ({figure(lead.low, 2)} to {figure(lead.high, 2)})",
            ]
        )
    publish(
        "docs/leaderboard.md", "peers", ["scene", "fastest peer", "its time over `auto`'s"], rows
    )
    found = {(name(row), row.scenario): figure(row.ms_per_frame, 2) for row in outcome.rows}
    rows = [[scene, *(found[each, scene] for each in HEADLINE)] for scene in HEADLINE_SCENES]
    publish("README.md", "headline", [f"ms per frame, n = {N:,}", *HEADLINE], rows)


if __name__ == "__main__":
    main()
