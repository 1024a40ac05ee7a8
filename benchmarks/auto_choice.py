"""How near `auto` comes to the best built-in, on every built-in scene."""

from common import Track, publish, times

from cbench.results.analysis.summary import replay_ms
from cbench.scenarios.source import builtin_names
from cbench.strategies.registry import BUILTIN

SIZES, TARGET = {1000: 60, 10_000: 30, 100_000: 10}, 1.3  # each n, and its frames
CONTENDERS = 2


def main() -> None:
    rows, others = [], [name for name in BUILTIN if name != "auto"]
    with Track() as track:
        for scenario in builtin_names():
            cells, field = [], others
            for n, frames in SIZES.items():
                # Two rounds find the contenders. What is 8 times behind stays out from here on.
                first = track.race(field, [scenario], [n], frames, repeats=2, timeout=0.4).rows
                ms = {r.strategy: min(map(replay_ms, r.samples)) for r in first if r.ranked}
                order = sorted(ms, key=ms.__getitem__)
                field = [name for name in order if ms[name] < 8 * ms[order[0]]]
                specs = ["auto", *order[:CONTENDERS]]
                repeats = 25 if n <= 1000 else 9  # one stall can double a replay of a few ms
                auto, *rivals = track.race(specs, [scenario], [n], frames, repeats=repeats).rows
                behind, best = max((times(auto, r).value, r.strategy) for r in rivals)
                mark = "**" * (behind > TARGET)
                cells.append(f"{mark}{behind:.2f}×{mark} `{best}`")
            rows.append([scenario, *cells])
    publish("docs/performance.md", "auto", ["scene", *(f"{n:,}" for n in SIZES)], rows)


if __name__ == "__main__":
    main()
