"""One change at a time, and the time that the forms take to build.

Needs g++, LuaJIT, ziglang and the extra `benchmarks`. The first argument is the path of bump.lua,
and any others name the tables to measure.
"""

import gzip
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from cbench.results.text.numbers import figure

from ..common import CBENCH, CONTESTANTS, NATIVE, ROOT, publish

PAGE = "docs/measurements/performance.md"
FOLDER = ROOT / "build/changes"
MARGINS = (2, 4, 8, 16, 32)


def form(language: str, *flags: str) -> Path:
    folder = FOLDER / "".join([language, *flags])
    command = [*CBENCH, "new", "library", folder, "--lang", language, "--force", *flags]
    subprocess.run(command, check=True, capture_output=True)
    return folder


def rounds_of(*command: str | Path) -> np.ndarray:
    """A row for each line that a program prints. The first round warms up, and is left out."""
    return np.loadtxt(subprocess.check_output(command, text=True).splitlines()[1:])


def against_box2d() -> None:
    library, program = form("lua"), FOLDER / "one_change"
    flags = ["-std=c++20", "-O3", "-march=native", "-DNDEBUG", f"-I{library}/native"]
    libraries = [*NATIVE["box2d3"], f"-L{library}", f"-Wl,-rpath,{library}", "-lcbench"]
    source = CONTESTANTS / "native/one_change.cpp"
    subprocess.run(["g++", *flags, source, "-o", program, *libraries], check=True)
    rows = []
    for count in (1000, 100_000):
        tried = [rounds_of(program, str(count), "2.5", str(margin)) for margin in MARGINS]
        ours, theirs = min(tried, key=lambda rounds: np.median(rounds[:, 1] / rounds[:, 0])).T
        times = (figure(float(np.median(each))) for each in (ours, theirs))
        rows.append([f"{count:,}", *times, f"{np.median(theirs / ours):.1f}×"])
    headings = ["objects", "libcbench, ns a step", "Box2D, ns a step", "speed-up"]
    publish(PAGE, "one-change", headings, rows, ["box2d3"])


def against_bump() -> None:
    command = [CONTESTANTS / "platformer.lua", form("lua") / "cbench.lua", sys.argv[1]]
    compiled, interpreted = (rounds_of("luajit", *flag, *command) for flag in ([], ["-joff"]))
    bump = min(compiled[:, 2:5].T, key=np.median)
    rows = [
        [name, figure(float(np.median(own))), f"{np.median(bump / own):.1f}×"]
        for name, own in (
            ("`slide`, with a function for the response", compiled[:, 0]),
            ("`slide`, with layers alone", compiled[:, 1]),
            ("bump.lua's `move`, with the best of three cell sizes", bump),
        )
    ]
    for name, rounds in (("on", compiled), ("off", interpreted)):
        rows.append([f"`query`, with the JIT {name}", figure(float(np.median(rounds[:, 5]))), ""])
    publish(PAGE, "lua", ["call", "µs", "speed-up over bump.lua"], rows)


def building() -> None:
    def seconds(folder: Path, *flags: str) -> str:
        started = time.perf_counter()
        subprocess.run(["g++", "-std=c++17", *flags, "-c", "cbench.cpp"], cwd=folder, check=True)
        return f"{time.perf_counter() - started:.0f} s"

    columns = []
    for flags in ([], ["--dims", "2"]):
        cpp, js = form("cpp", *flags), form("js", *flags)
        code = b"".join((js / name).read_bytes() for name in ("cbench.mjs", "cbench.wasm.mjs"))
        sanitized = seconds(cpp, "-O2", "-fsanitize=address,undefined")
        sizes = (f"{len(each) / 1000:.0f} KB" for each in (code, gzip.compress(code)))
        columns.append([seconds(cpp, "-O2"), sanitized, *sizes])
    names = [
        "`g++ -O2 -c cbench.cpp`",
        "The same with `-fsanitize=address,undefined`",
        "The JavaScript form",
        "The same with gzip, as a server sends it",
    ]
    rows = list(zip(names, *columns, strict=True))
    publish(PAGE, "building", ["", "2D and 3D", "`--dims 2`"], rows)


if __name__ == "__main__":
    for table in (against_box2d, against_bump, building):
        if table.__name__ in sys.argv[2:] or not sys.argv[2:]:
            table()
