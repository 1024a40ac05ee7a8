"""`--test-cost` against the tutorials' real times, in Python and in JavaScript. Needs Node."""

import math
import shlex
import subprocess
import sys
from itertools import combinations

from cbench.results.analysis.summary import Row, ratio
from cbench.results.text.numbers import figure

from ..common import ROOT, Track, publish

TUTORIALS = ROOT / "examples" / "tutorials"
LANGUAGES = {
    "Python": ([sys.executable, str(TUTORIALS / "plain.py")], [sys.executable, "--version"]),
    "JavaScript": (["node", str(TUTORIALS / "plain.js")], ["node", "--version"]),
}
# The prices in `estimate.py` were fitted on the first two of these.
SCENES = ("uniform", "line-straddling", "clustered", "mixed-sizes")
SIZES = {
    "Python": (4, 10, 25, 60, 150, 400, 1000),
    "JavaScript": (10, 25, 60, 150, 400, 1000, 3000),
}
CELLS = {"mixed-sizes": 1024}  # A cell must hold the largest box.
FRAMES, ROUNDS = 20, 2
MIN_CLEAR_RATIO = 1.5
Times = dict[str, dict[int, float]]  # milliseconds, by method and then by n


def methods(scene: str) -> dict[str, str]:
    """The settings of each method, which the tutorials and the built-ins both accept."""
    trees = {
        f"quadtree {limit} {search}": f"max_objects={limit},max_depth=12,search={search}"
        for limit in (3, 8, 48)
        for search in ("retrieve", "down")
    }
    return {"brute": "", "grid": f"cell={CELLS.get(scene, 32)}"} | trees


def times_of(rows: list[Row], specs: dict[str, str]) -> Times:
    """Each time is brute force's, scaled by a ratio that was measured in paired turns."""
    names = {spec: name for name, spec in specs.items()}
    brute = {row.n: row for row in rows if names[row.strategy] == "brute"}
    times: Times = {name: {} for name in specs}
    for row in rows:
        if row.ranked and (against := ratio(row, brute[row.n])):
            times[names[row.strategy]][row.n] = against.value * (brute[row.n].ms_per_frame or 0)
    return times


def measured(track: Track, language: str, scene: str) -> Times:
    command, specs = shlex.join(LANGUAGES[language][0]), {}
    for name, settings in methods(scene).items():
        all_settings = ",".join(filter(None, [f"method={name.split()[0]}", settings]))
        specs[name] = f"exec:{all_settings} {command}"
    outcome = track.race(list(specs.values()), [scene], SIZES[language], FRAMES, repeats=ROUNDS)
    return times_of(outcome.rows, specs)


def estimated(track: Track, language: str, scene: str, cost: float) -> Times:
    specs = {
        name: f"{name.split()[0]}:{settings}".rstrip(":")
        for name, settings in methods(scene).items()
    }
    outcome = track.race(list(specs.values()), [scene], SIZES[language], FRAMES, test_cost_ns=cost)
    return times_of(outcome.rows, specs)


def cost_of_a_test(times: Times) -> float:
    """Nanoseconds per test, from brute force at its largest size."""
    n, ms = max(times["brute"].items())
    return float(f"{ms * 1e6 / math.comb(n, 2):.2g}")


def crossover(times: Times, name: str) -> float | None:
    """The size from which a method stays ahead of brute force, if within the sizes tried."""
    points = [(n, math.log(ms / times["brute"][n])) for n, ms in sorted(times[name].items())]
    behind = [index for index, (_, log_ratio) in enumerate(points) if log_ratio >= 0]
    if not behind or behind[-1] == len(points) - 1:
        return None
    (n, before), (next_n, after) = points[behind[-1] : behind[-1] + 2]
    return n * (next_n / n) ** (before / (before - after))


def count_right_orders(real: Times, estimates: Times) -> tuple[int, int]:
    """Count the comparisons that the estimates get right, and all that have a clear winner."""
    right = clear = 0
    for a, b in combinations(real, 2):
        for n in real[a].keys() & real[b].keys():
            if abs(math.log(real[a][n] / real[b][n])) > math.log(MIN_CLEAR_RATIO):
                clear += 1
                right += (real[a][n] < real[b][n]) == (estimates[a][n] < estimates[b][n])
    return right, clear


def size(n: float | None) -> str:
    return "none" if n is None else f"{float(f'{n:.2g}'):,.0f}"


def main() -> None:
    rows, costs = [], []
    with Track() as track:
        for language, (_, version_command) in LANGUAGES.items():
            real = {scene: measured(track, language, scene) for scene in SCENES}
            cost = cost_of_a_test(real[SCENES[0]])
            version = subprocess.check_output(version_command, text=True).strip()
            costs.append([language, version.replace("v", "Node "), f"{figure(cost, 2)}ns"])
            for scene in SCENES:
                estimates = estimated(track, language, scene, cost)
                crossings = [
                    f"{size(crossover(real[scene], name))} / {size(crossover(estimates, name))}"
                    for name in (
                        "grid",
                        "quadtree 3 retrieve",
                        "quadtree 8 retrieve",
                        "quadtree 8 down",
                    )
                ]
                right, clear = count_right_orders(real[scene], estimates)
                rows.append([language, scene, *crossings, f"{right} of {clear}"])
    publish(
        "docs/measurements/performance.md",
        "test-costs",
        ["language", "measured in", "`--test-cost`"],
        costs,
    )
    headings = [
        "language",
        "scene",
        "grid",
        "`retrieve`, 3 per node",
        "`retrieve`, 8 per node",
        "`down`, 8 per node",
        "comparisons predicted correctly",
    ]
    publish("docs/measurements/performance.md", "estimates", headings, rows)


if __name__ == "__main__":
    main()
