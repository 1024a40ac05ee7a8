"""The speed targets of the six classic strategies. Needs the extra `peers`."""

import math

from common import HERE, Track, interval, publish, times, verdict

from cbench.harness.run.plan import CLASSICS
from cbench.results.analysis.stats import Estimate, ratio_interval
from cbench.results.analysis.summary import timed


def main() -> None:
    rows = []

    def at_least(what: str, found: Estimate, target: float) -> None:
        rows.append([what, f"at least {target}×", interval(found), verdict(found.value >= target)])

    with Track() as track:
        fitted = [name for name in CLASSICS if name != "layers"]
        for s in track.race(
            fitted, ["uniform"], [2000, 4000, 8000, 16_000, 32_000], repeats=5
        ).scaling:
            assert s.exponent is not None
            is_brute = s.strategy == "brute"
            target, met = (
                ("near 2", abs(s.exponent - 2) < 0.2)
                if is_brute
                else ("at most 1.3", s.exponent <= 1.3)
            )
            what = f"exponent of `{s.strategy}`, {s.fitted_from:,} to {s.fitted_to:,}"
            rows.append([what, target, f"{s.exponent:.2f}", verdict(met)])
        numpy, brute = track.race(
            [str(HERE / "numpy_brute.py"), "brute"], ["uniform"], [5000], repeats=15
        ).rows
        at_least("`brute` against chunked NumPy, 5,000", times(numpy, brute), 3)
        shapely, tree, grid = track.race(
            ["shapely", "quadtree", "grid"], ["uniform"], [100_000], 6, repeats=7
        ).rows
        at_least("`quadtree` against Shapely's STRtree, 100,000", times(shapely, tree), 3)
        at_least("`grid` against Shapely's STRtree, 100,000", times(shapely, grid), 10)
        trees = track.race(
            ["quadtree", "quadtree-dynamic"], ["mostly-static"], [100_000], 30, repeats=9
        ).rows
        updates = [[timed(sample.update_ns).mean() for sample in row.samples] for row in trees]
        gain = ratio_interval([math.log(a / b) for a, b in zip(*updates, strict=True)])
        at_least("`quadtree-dynamic`'s update against a rebuild, mostly-static, 100,000", gain, 3)
    publish("docs/performance.md", "classics", ["", "target", "measured", ""], rows)


if __name__ == "__main__":
    main()
