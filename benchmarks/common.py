"""What the benchmarks share: racing through the harness, and writing figures into the docs."""

import itertools
import math
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from cbench.core.native import instruction_set
from cbench.harness.run import runner
from cbench.harness.run.machine import this_machine
from cbench.harness.run.plan import make_settings, make_source
from cbench.harness.workers.pool import Workers
from cbench.results.analysis.outcome import Outcome
from cbench.results.analysis.stats import Estimate, Ratio
from cbench.results.analysis.summary import Row, ratio
from cbench.results.text.numbers import figure

Result = TypeVar("Result")
ROOT = Path(__file__).resolve().parent.parent
CONTESTANTS = ROOT / "benchmarks/contestants"
# The package pyb2d3 installs Box2D 3's headers and library beside Python's modules.
_MODULES = sysconfig.get_path("platlib")
_PROTOCOL = ROOT / "templates/protocol"
_BULLET = ["-I/usr/include/bullet", "-lBulletCollision", "-lLinearMath"]
NATIVE = {
    "cgal": [],
    "box2d": ["-lbox2d"],
    "box2d3": [f"-I{_MODULES}/include", f"{_MODULES}/lib64/libbox2d.a"],
    "bullet": _BULLET,
    "bullet-tree": _BULLET,
}
# Most users have no AVX-512, so figures are for AVX2 unless they say otherwise.
os.environ.setdefault("CBENCH_SIMD", "avx2")


def _embree_flags() -> list[str]:
    """For the system's Embree, or for the one that is installed below EMBREE_PREFIX."""
    prefix = Path(os.environ.get("EMBREE_PREFIX", "/usr"))
    library = "embree4" if (prefix / "include/embree4").is_dir() else "embree3"
    return [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", f"-l{library}"]


def program_of(name: str) -> Path:
    """A C++ contestant, which is built if need be."""
    program = ROOT / "build" / name
    sources = [*(CONTESTANTS / "native").iterdir(), _PROTOCOL / "cbench_protocol.hpp"]
    if not program.exists() or program.stat().st_mtime < max(s.stat().st_mtime for s in sources):
        program.parent.mkdir(exist_ok=True)
        flags = ["-std=c++20", "-O3", "-march=native", "-DNDEBUG", f"-I{_PROTOCOL}"]
        libraries = _embree_flags() if name == "embree" else NATIVE[name]
        source = CONTESTANTS / "native" / f"{name}.cpp"
        # Another process may be building or running the same program.
        draft = program.with_suffix(f".{os.getpid()}")
        subprocess.run(["g++", *flags, source, "-o", draft, *libraries], check=True)
        draft.replace(program)
    return program


def native(name: str, *arguments: str) -> str:
    """The spec of a C++ contestant."""
    return f"exec:{shlex.join([str(program_of(name)), *arguments])}"


def version_of(peer: str) -> str:
    """Of a C++ contestant, or of a Python package."""
    if peer in (*NATIVE, "embree"):
        return subprocess.check_output([program_of(peer), "--version"], text=True).strip()
    return f"{peer} {version(peer)}"


def autos() -> dict[str, str]:
    """The spec of `auto` for each instruction set: the usual one, and AVX-512 if there is that."""
    specs = {instruction_set(): "auto"}
    with patch.dict(os.environ, CBENCH_SIMD="avx512"):
        specs.setdefault(instruction_set(), f"{CONTESTANTS}/auto_avx512.py::Widest")
    return specs


def duel_headings() -> list[str]:
    usual, *wider = autos()
    return [
        "rival, ms",
        f"`auto` ({usual}), ms",
        *(f"speed-up of `auto` ({simd})" for simd in (usual, *wider)),
    ]


def duel(rows: Sequence[Row]) -> tuple[Row, list[Ratio], list[str]]:
    """Of a race whose last rows are `autos()`: the fastest rival, its ratios, and their cells."""
    own = rows[-len(autos()) :]
    rival = min(rows[: -len(own)], key=lambda row: row.ms_per_frame or math.inf)
    ratios = [times(rival, row) for row in own]
    return (
        rival,
        ratios,
        [figure(rival.ms_per_frame), figure(own[0].ms_per_frame), *map(interval, ratios)],
    )


def in_new_process(work: Callable[[], Result]) -> Result:
    """For timing without the harness. What `work` plays stays unseen in this process."""
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    process = context.Process(target=lambda: results.put(work()))
    process.start()
    process.join()
    if process.exitcode:
        raise SystemExit("A timed process failed.")
    return results.get()


class Track:
    """Races that share one worker, and leave no folder behind."""

    def __init__(self) -> None:
        self._workers, self._numbers = Workers(), itertools.count()
        self._scratch = tempfile.TemporaryDirectory(dir=".")

    def __enter__(self) -> "Track":
        return self

    def __exit__(self, *exception: object) -> None:
        self._workers.__exit__()
        self._scratch.cleanup()

    def race(
        self,
        strategies: Sequence[str],
        scenarios: Sequence[str],
        sizes: Sequence[int],
        frames: int | None = None,
        seed: int | None = None,
        sets: Sequence[str] = (),
        **timing: Any,
    ) -> Outcome:
        sources = [
            make_source("compare", s, sizes, frames=frames, seed=seed, sets=list(sets))
            for s in scenarios
        ]
        settings = make_settings("compare", strategies, sources, **timing)
        out = Path(self._scratch.name, str(next(self._numbers)))
        outcome = Outcome(runner.start(settings, out, self._workers).path)
        for row in outcome.rows:
            if row.failed:
                raise SystemExit(f"{row.strategy} on {row.scenario}: {row.status}: {row.reason}")
        return outcome


def times(slow: Row, fast: Row) -> Ratio:
    """The time of one row over that of another, paired by round, even across scenes."""
    alike = [sample.model_copy(update={"scene": fast.samples[0].scene}) for sample in slow.samples]
    found = ratio(Row(**vars(slow) | {"samples": alike}), fast, 1)
    assert found is not None
    return found


def name(row: Row) -> str:
    return Path(row.strategy).name.replace("'", "")


def interval(found: Estimate) -> str:
    value, low, high = (
        figure(x, 3 if found.value < 2 else 2) for x in (found.value, found.low, found.high)
    )
    return f"{value}× ({low} to {high})"


def table_of(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(
    page: str,
    name: str,
    headings: Sequence[str],
    rows: Sequence[Sequence[str]],
    peers: Sequence[str] = (),
) -> None:
    """Print a table, and put it between `<!-- name -->` and `<!-- end -->` in a page."""
    print(table := table_of(headings, rows), end="\n\n", flush=True)
    text = f"{table}\n\nMeasured on {this_machine('').identity()}."
    if peers:
        text += f" Against {', '.join(dict.fromkeys(map(version_of, peers)))}."
    fill_in(page, name, text)


def fill_in(page: str, name: str, content: str) -> None:
    text = f"<!-- {name} -->\n{content}\n<!-- end -->"
    path, pattern = ROOT / page, rf"<!-- {name} -->.*?<!-- end -->"
    new, found = re.subn(pattern, lambda _: text, path.read_text("utf-8"), flags=re.DOTALL)
    if not found:
        raise SystemExit(f"{page} has no place marked <!-- {name} -->")
    path.write_text(new, "utf-8")


CBENCH = [sys.executable, "-P", "-c", "from cbench.cli.main import main; main()"]
