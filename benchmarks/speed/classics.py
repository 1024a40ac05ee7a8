"""The classic strategies against plain NumPy, Shapely and each other. Needs the extra `peers`."""

import math

from cbench.harness.run.plan import CLASSICS
from cbench.results.analysis.stats import Ratio, ratio_interval
from cbench.results.analysis.summary import steady_ms

from ..common import CONTESTANTS, Track, interval, publish, times


def main() -> None:
    rows = []

    def add(label: str, ratio: Ratio) -> None:
        rows.append([label, interval(ratio)])

    with Track() as track:
        fitted = [name for name in CLASSICS if name != "layers"]
        for s in track.race(fitted, ["uniform"], [2000, 8000, 32_000], repeats=3).scaling:
            rows.append(
                [f"Exponent of `{s.strategy}`, 2,000 to 32,000 objects", f"{s.exponent:.2f}"]
            )
        numpy, brute = track.race(
            [str(CONTESTANTS / "numpy_brute.py"), "brute"], ["uniform"], [5000], repeats=5
        ).rows
        add("Speed-up of `brute` over chunked NumPy, 5,000 objects", times(numpy, brute))
        shapely, tree, grid = track.race(
            ["shapely", "quadtree", "grid"], ["uniform"], [100_000], 6, repeats=5
        ).rows
        add("Speed-up of `quadtree` over Shapely's STRtree, 100,000 objects", times(shapely, tree))
        add("Speed-up of `grid` over Shapely's STRtree, 100,000 objects", times(shapely, grid))
        trees = track.race(
            ["quadtree", "quadtree-dynamic"], ["mostly-static"], [100_000], 30, repeats=5
        ).rows
        updates = [[steady_ms(sample.update_ns).mean() for sample in row.samples] for row in trees]
        gain = ratio_interval([math.log(a / b) for a, b in zip(*updates, strict=True)])
        label = "Speed-up of `quadtree-dynamic`'s update over a rebuild"
        add(f"{label}, mostly-static, 100,000 objects", gain)
    publish("docs/measurements/performance.md", "classics", ["", "measured"], rows, ["shapely"])


if __name__ == "__main__":
    main()
