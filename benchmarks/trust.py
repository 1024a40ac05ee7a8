"""Does `cbench compare`, as it comes, tell 5% from nothing? The argument is the races in a cell."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

from commands import CBENCH
from common import HERE, publish


def race(settings: list[str], n: int, seed: int) -> tuple[list[str], float]:
    """Each row's conclusion, and the seconds that the whole command took."""
    specs = ",".join(f"{HERE / 'slowed.py'}:{each}" for each in settings)
    line = f"compare --scenario uniform --n {n} --seed {seed} --json --strategy"
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        printed = subprocess.run(
            [*CBENCH, *line.split(), specs], cwd=folder, capture_output=True, check=True
        )
    return [
        row["conclusion"] for row in json.loads(printed.stdout)["rows"]
    ], time.monotonic() - started


def cells(n: int, races: int) -> list[str]:
    planted = [race(["by=0.05", "by=0"], n, seed) for seed in range(races)]
    found = [
        f"{sum(rows[0] == 'slower' for rows, _ in planted)} of {races}",
        f"{max(took for _, took in planted):.0f} s",
    ]
    for count, tries in ((2, races // 2), (8, races // 4)):
        equal = [race([f"name={k}" for k in range(count)], n, seed)[0] for seed in range(tries)]
        found.append(f"{sum('slower' in rows for rows in equal)} of {tries}")
    return found


def main(races: int = 20) -> None:
    rows = []
    for busy in (False, True):
        with ExitStack() as stack:
            if busy:
                stack.callback(
                    stack.enter_context(
                        subprocess.Popen([sys.executable, "-c", "while 1: pass"])
                    ).kill
                )
            rows += [
                [f"{n:,}", "beside a busy process" if busy else "alone", *cells(n, races)]
                for n in (5000, 100_000)
            ]
    headings = [
        "objects",
        "",
        "5% slower is caught",
        "longest command",
        "two equals are told apart",
        "one of eight equals is",
    ]
    publish("docs/method.md", "trust", headings, rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
