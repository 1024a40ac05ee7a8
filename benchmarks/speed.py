"""The speed targets of `auto` and `strips`. Needs g++ and CGAL's headers."""

import statistics

from common import Track, interval, native, publish, times, verdict

from cbench.results.analysis.stats import Estimate
from cbench.results.analysis.summary import races
from cbench.results.tables.table import figure

FLAT = ("uniform", "clustered", "line-straddling", "mixed-sizes")
SOLID = ("uniform-3d", "clustered-3d", "free-fall-3d")


def main() -> None:
    rows, cgal = [], native("cgal")

    def add(what: str, ms: str, found: Estimate, target: float, most: bool = False) -> None:
        met = found.value <= target if most else found.value >= target
        shown = interval(found) if found.low else f"{figure(found.value)}×"
        rows.append([what, ms, shown, f"at {'most' if most else 'least'} {target}×", verdict(met)])

    with Track() as track:
        for scenarios, n, target in ((FLAT, 100_000, 7), (FLAT, 5000, 5), (SOLID, 100_000, 5)):
            gains, repeats = [], 5 if n > 5000 else 11
            for theirs, ours in races(
                track.race(
                    [cgal, "auto"], scenarios, [n], 8 if n > 5000 else 20, repeats=repeats
                ).rows
            ):
                gains.append(times(theirs, ours))
                ms = f"{figure(theirs.ms_per_frame)} / {figure(ours.ms_per_frame)}"
                add(f"CGAL over `auto`, {ours.scenario}, {n:,}", ms, gains[-1], target)
            if target == 7:
                mean = statistics.geometric_mean(gain.value for gain in gains)
                add("their geometric mean", "", Estimate(mean), 10)
        specs = ["auto", "auto:threads=2", "strips", "strips:threads=2"]
        small, large = races(
            track.race(specs, ["uniform"], [100_000, 1_000_000], 16, repeats=31).rows
        )
        moving, still = track.race(
            ["auto"], ["uniform", "mostly-static"], [100_000], 60, repeats=15
        ).rows
        for what, slow, fast, target, most in (
            ("`auto`, a million over 100,000", large[0], small[0], 13, True),
            ("`auto`, one thread over two, a million", large[0], large[1], 1.6, False),
            ("`strips`, one thread over two, a million", large[2], large[3], 1.6, False),
            ("`auto`, uniform over mostly-static, 100,000", moving, still, 3, False),
        ):
            ms = f"{figure(slow.ms_per_frame)} / {figure(fast.ms_per_frame)}"
            add(what, ms, times(slow, fast), target, most)
    assert large[0].peak_bytes is not None
    each = large[0].peak_bytes / large[0].n
    what = "`auto`, peak memory at a million, pairs included"
    rows.append([what, "", f"{each:.0f} bytes a box", "at most 200", verdict(each <= 200)])
    publish("docs/performance.md", "speed", ["", "ms per frame", "measured", "target", ""], rows)


if __name__ == "__main__":
    main()
