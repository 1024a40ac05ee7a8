"""How near `recommend`'s pick comes to the best that an exhaustive search finds."""

import tempfile
import time
from pathlib import Path

from cbench.harness.advice.entry import run_advice
from cbench.harness.advice.recommending import recommend
from cbench.harness.advice.search_space import space_of
from cbench.harness.run.plan import make_source
from cbench.harness.workers.pool import Workers
from cbench.results.analysis.outcome import Outcome
from cbench.results.analysis.summary import in_order
from cbench.scenarios.source import open_scene
from cbench.strategies.registry import BUILTIN

from ..common import Track, interval, table_of, times


def every_setting(scene: str) -> list[str]:
    frame = next(open_scene(scene).frames())
    with Workers() as workers:
        spaces = [space_of(name, frame, workers) for name in BUILTIN]
    plain = [space.spec_at(point) for space in spaces for point in ({}, *space.grid())]
    return plain + [f"layers:inner={name}" for name in ("grid", "sweep", "strips", "sleeping")]


def main() -> None:
    rows = []
    for path in sorted((Path(__file__).parent / "unseen").glob("*.yaml")):
        scene, started = str(path), time.monotonic()
        with tempfile.TemporaryDirectory(dir=".") as folder:
            source = make_source("recommend", scene, None)
            stored = run_advice(
                "recommend", lambda s: recommend([], "python", s), source, Path(folder), {}
            )
            advice, seconds = Outcome(stored).run.recommendation, time.monotonic() - started
        assert advice is not None
        candidates, n = every_setting(scene), [open_scene(scene).n]
        tried = len(candidates)
        with Track() as track:
            # Each stage has more rounds and fewer candidates, and the last gives the figure.
            for repeats, kept in ((1, 12), (3, 2)):
                timed = track.race(candidates, [scene], n, repeats=repeats, timeout=0.2).rows
                candidates = [row.strategy for row in in_order(timed)[:kept]]
            pick, *others = track.race([advice.winner, *candidates], [scene], n, repeats=10).rows
        best = in_order([pick, *others])[0]
        slowdown = times(pick, best)
        shown = "the same" if best is pick else interval(slowdown)
        cells = [f"`{pick.strategy}`, in {seconds:.0f} s", f"`{best.strategy}`, of {tried}", shown]
        rows.append([path.stem, *cells])
    headings = ["scene", "recommended", "best found", "time relative to the best"]
    print(table_of(headings, rows))


if __name__ == "__main__":
    main()
