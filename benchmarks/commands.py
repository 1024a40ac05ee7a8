"""How long the commands take from a shell, and how much memory all their processes hold."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
from common import publish, verdict

CBENCH = [sys.executable, "-P", "-c", "from cbench.cli.main import main; main()"]
HEADLINE = "run --strategy quadtree --n 5000"


def start(line: str, folder: str) -> psutil.Popen:
    """With a kernel cache of its own, so that the first run really compiles."""
    quiet, env = subprocess.DEVNULL, os.environ | {"NUMBA_CACHE_DIR": folder}
    return psutil.Popen([*CBENCH, *line.split()], cwd=folder, env=env, stdout=quiet, stderr=quiet)


def seconds(line: str, folder: str) -> float:
    began = time.perf_counter()
    if start(line, folder).wait():
        raise SystemExit(f"cbench {line} failed")
    return time.perf_counter() - began


def peak_gigabytes(line: str, folder: str) -> float:
    """Resident memory summed over the processes, which counts what they share more than once."""
    process, peak = start(line, folder), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"cbench {line} failed")
    return peak / 1e9


def main() -> None:
    rows = []

    def within(what: str, found: float, limit: float, unit: str, target: str = "") -> None:
        target = target or f"within {limit:g} {unit}"
        rows.append([what, target, f"{found:.3g} {unit}", verdict(found <= limit)])

    with tempfile.TemporaryDirectory(dir=os.path.abspath(".")) as folder:  # noqa: PTH100

        def median(line: str) -> float:
            return statistics.median(seconds(line, folder) for _ in range(5))

        within("`cbench --help`", median("--help"), 0.3, "s")
        within(f"`cbench {HEADLINE}`, the first time", seconds(HEADLINE, folder), 20, "s")
        within("the same, after that", median(HEADLINE), 4, "s")
        seconds("compare --scenario uniform --n 500 --repeats 1", folder)
        within(
            "`cbench compare`, once compiled", seconds("compare", folder), 80, "s", "about a minute"
        )
        for frames in (5, 40):
            line = f"run --n 1m --repeats 1 --frames {frames}"
            within(f"memory of `cbench {line}`", peak_gigabytes(line, folder), 2, "GB")
    publish("docs/performance.md", "commands", ["", "target", "measured", ""], rows)


if __name__ == "__main__":
    main()
