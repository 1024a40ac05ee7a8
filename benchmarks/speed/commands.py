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

from cbench.scenarios import Recorder
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

from ..common import CBENCH, publish

HEADLINE = "run --strategy quadtree --n 5000"
READERS = ("cbench.scenarios.source", "open_scene"), ("pandas", "read_csv")


def start(line: str, folder: str) -> psutil.Popen:
    """Start cbench with its own kernel cache, so that the first run really compiles."""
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


def csv_read_seconds(rows: int, folder: Path) -> tuple[float, float]:
    """The seconds that cbench and pandas take to read a CSV file of frames of 10,000 boxes."""
    boxes = next(open_scene("uniform", Options(n=10_000)).frames()).boxes
    lines = "".join(f"#,{k},{','.join(f'{v:.2f}' for v in box)}\n" for k, box in enumerate(boxes))
    with (folder / "big.csv").open("w") as file:
        file.write("frame,id,xmin,ymin,xmax,ymax\n")
        file.writelines(lines.replace("#", str(frame)) for frame in range(rows // len(boxes)))
    rounds = [
        [first_read_seconds(*reader, folder / "big.csv") for reader in READERS] for _ in range(5)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    return ours, theirs


def first_read_seconds(module: str, function: str, path: Path) -> float:
    """Time one read in a new process, as a command would make it. The imports are not timed."""
    call = f"timeit.timeit(lambda: {module}.{function}(sys.argv[1]), number=1)"
    script = f"import sys, timeit, pandas, {module}; print({call})"
    return float(subprocess.check_output([sys.executable, "-P", "-c", script, path]))


def main() -> None:
    rows = []

    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:

        def median(line: str) -> float:
            return statistics.median(seconds(line, folder) for _ in range(3))

        rows.append(["`cbench --help`", f"{median('--help'):.2f} s"])
        rows.append([f"`cbench {HEADLINE}`, the first time", f"{seconds(HEADLINE, folder):.0f} s"])
        rows.append(["The same command, once its kernels are cached", f"{median(HEADLINE):.1f} s"])
        line = "run --n 1m --repeats 1 --frames 5"
        rows.append([f"Memory of `cbench {line}`", f"{peak_gigabytes(line, folder):.1f} GB"])
        rows.append(["`Recorder.add` of 5,000 boxes", f"{recorder_ms(Path(folder)):.2f} ms"])
        ours, theirs = csv_read_seconds(10**7, Path(folder))
        rows.append(
            [
                "Reading a CSV file of ten million rows",
                f"{ours:.1f} s, where `pandas.read_csv` takes {theirs:.1f} s",
            ]
        )
    publish("docs/measurements/performance.md", "commands", ["", "measured"], rows)


if __name__ == "__main__":
    main()
