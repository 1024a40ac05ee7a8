"""How long the commands take from a shell, and how much memory all their processes hold."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from common import publish, verdict

from cbench.scenarios import Recorder
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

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


def recorder_ms(folder: Path) -> float:
    frame, times = next(open_scene("uniform").frames()), []
    with Recorder(folder / "game.npz") as recorder:
        for _ in range(600):
            began = time.perf_counter()
            recorder.add(frame.boxes, ids=frame.ids, layers=frame.layers)
            times.append(time.perf_counter() - began)
    return 1000 * statistics.fmean(times)


def table_cost(rows: int, folder: Path) -> tuple[float, float]:
    """Seconds and gigabytes to load a CSV of frames of 10,000 boxes."""
    boxes = next(open_scene("uniform", Options(n=10_000)).frames()).boxes
    lines = "".join(f"#,{k},{','.join(f'{v:.2f}' for v in box)}\n" for k, box in enumerate(boxes))
    with (folder / "big.csv").open("w") as file:
        file.write("frame,id,xmin,ymin,xmax,ymax\n")
        file.writelines(lines.replace("#", str(frame)) for frame in range(rows // len(boxes)))
    began = time.perf_counter()
    peak = peak_gigabytes("record big.csv --frames 1 -o big.npz --force", str(folder))
    return time.perf_counter() - began, peak


def main() -> None:
    rows = []

    def within(what: str, found: float, limit: float, unit: str, target: str = "") -> None:
        target = target or f"within {limit:g} {unit}"
        rows.append([what, target, f"{found:.3g} {unit}", verdict(found <= limit)])

    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:

        def median(line: str) -> float:
            return statistics.median(seconds(line, folder) for _ in range(5))

        within("`cbench --help`", median("--help"), 0.3, "s")
        within(f"`cbench {HEADLINE}`, the first time", seconds(HEADLINE, folder), 20, "s")
        within("the same, after that", median(HEADLINE), 4, "s")
        seconds("compare --scenario uniform --n 500 --repeats 1", folder)
        within(
            "`cbench compare`, once compiled", seconds("compare", folder), 70, "s", "about a minute"
        )
        for frames in (5, 25):
            line = f"run --n 1m --repeats 1 --frames {frames}"
            within(f"memory of `cbench {line}`", peak_gigabytes(line, folder), 2, "GB")
        within("`Recorder.add` of 5,000 boxes", recorder_ms(Path(folder)), 1, "ms")
        small, large = (table_cost(count, Path(folder)) for count in (10**6, 10**7))
        costs = ", ".join(f"{took:.1f} s and {peak:.2f} GB" for took, peak in (small, large))
        linear = all(more <= 12 * less for less, more in zip(small, large, strict=True))
        rows.append(["loading CSVs of 1 and 10 million rows", "linear", costs, verdict(linear)])
    publish("docs/performance.md", "commands", ["", "target", "measured", ""], rows)


if __name__ == "__main__":
    main()
