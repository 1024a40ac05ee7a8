"""Does `cbench compare`, with its defaults, give the right answer, and the same answer twice?"""

import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ..common import CBENCH, CONTESTANTS, publish

SLOWER_RACES, EQUAL_RACES, REPEATED_RUNS, BUSY_PROCESSES = 10, 20, 4, 6
BUSY_RACE = "--strategy brute,grid,quadtree,quadtree-dynamic,auto --scenario uniform --n 5000"


def compare(*words: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=".") as folder:
        command = [*CBENCH, "compare", "--json", *words]
        return json.loads(
            subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        )


def conclusions(settings: list[str], seed: int) -> list[str]:
    specs = ",".join(f"{CONTESTANTS / 'slowed.py'}:{each}" for each in settings)
    result = compare(
        "--strategy", specs, "--scenario", "uniform", "--n", "5000", "--seed", str(seed)
    )
    return [row["conclusion"] for row in result["rows"]]


def verdicts() -> Iterator[list[str]]:
    planted = [conclusions(["by=0.03", "by=0"], seed)[0] for seed in range(SLOWER_RACES)]
    yield [
        "Races that detect a grid made 3% slower",
        f"{planted.count('slower')} of {SLOWER_RACES}",
    ]
    alarms = sum("slower" in conclusions(["name=1", "name=2"], seed) for seed in range(EQUAL_RACES))
    yield ["Races that wrongly call one of two equal grids slower", f"{alarms} of {EQUAL_RACES}"]


def crossovers() -> Iterator[list[str]]:
    sizes, seconds = defaultdict(list), []
    for _ in range(REPEATED_RUNS):
        started = time.monotonic()
        for fit in compare()["scaling"]:
            if fit["overtakes_brute"] == "at":
                sizes[f"`{fit['strategy']}` on `{fit['scenario']}`"].append(
                    fit["overtakes_brute_at"]
                )
        seconds.append(time.monotonic() - started)
    spreads = {name: max(values) / min(values) for name, values in sizes.items()}
    close = sum(
        spreads[name] <= 1.2 and len(values) == REPEATED_RUNS for name, values in sizes.items()
    )
    worst = max(spreads, key=spreads.__getitem__)
    yield [
        f"Crossovers on which {REPEATED_RUNS} default runs agree within 1.2×",
        f"{close} of {len(sizes)}",
    ]
    yield ["The crossover that differs most between runs", f"{spreads[worst]:.2f}×, {worst}"]
    yield ["The time of a default run", f"{min(seconds):.0f} to {max(seconds):.0f} s"]


@contextmanager
def busy_processes() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(BUSY_PROCESSES):
            command = [sys.executable, "-c", "while 1: pass"]
            # Linux shares the processors between sessions first, so each gets its own.
            stack.callback(
                stack.enter_context(subprocess.Popen(command, start_new_session=True)).kill
            )
        yield


def under_load() -> Iterator[list[str]]:
    def ratios() -> list[float]:
        return [row["ratio_to_best"] for row in compare(*BUSY_RACE.split())["rows"]]

    runs = [ratios()]
    with busy_processes():
        runs += [ratios() for _ in range(REPEATED_RUNS - 1)]
    gap = max(max(values) / min(values) for values in zip(*runs, strict=True)) - 1
    yield [
        f"The largest change in a ratio, with {BUSY_PROCESSES} busy processes running",
        f"{gap:.0%}",
    ]


if __name__ == "__main__":
    publish(
        "docs/measurements/performance.md",
        "trust",
        ["", "measured"],
        [*verdicts(), *crossovers(), *under_load()],
    )
