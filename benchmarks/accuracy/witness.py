"""Checks the ratios of `cbench compare` against a plain loop, and against pyperf. Needs fork().

Arguments name scenes in place of the usual ones. The tables are then only printed, without pyperf.
"""

import itertools
import json
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyperf

from cbench.results.text.numbers import figure
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create

from ..common import CBENCH, in_new_process, publish, table_of
from .plain_loop import seconds_per_frame

SCENES = ("uniform", "mostly-static", "bullet-hell")
SIZES = (100, 400, 5000, 20_000, 100_000)
BASELINE, OTHERS = "grid", ("brute", "quadtree", "quadtree-dynamic", "auto")
MAX_N_FOR_BRUTE = 5000
OFTEN_SPLITTING_TREE = "quadtree-dynamic:max_objects=2"
# A small scene is over in a millisecond, so it needs more passes for one to be undisturbed.
PASSES = {100: 15, 400: 15, 5000: 7, 20_000: 3, 100_000: 2}
PYPERF_PROCESSES = 3
Times = dict[str, float]  # milliseconds per frame, by strategy


def by_cbench(specs: list[str], scene: str, n: int, folder: str) -> Times:
    line = f"compare --strategy {','.join(specs)} --scenario {scene} --n {n} --json"
    printed = subprocess.run([*CBENCH, *line.split()], cwd=folder, capture_output=True, check=True)
    return {row["strategy"]: row["ms_per_frame"] for row in json.loads(printed.stdout)["rows"]}


def store_frames(scene: str, n: int, folder: str) -> list[str]:
    """The files of the scene's 120 frames, and of some with another seed to warm up on."""
    paths = [Path(folder, "scene"), Path(folder, "other")]
    other = Options(n, min(max(200_000 // n, 10), 120), seed=99)
    for path, options in zip(paths, (Options(n, 120), other), strict=True):
        path.write_bytes(pickle.dumps(list(open_scene(scene, options).frames())))
    return list(map(str, paths))


def load_kernels(scene: str) -> None:
    """Load the kernels by playing another seed, so that no fork loads one while it is timed.

    Some kernels are first needed late, or only by a small scene or a tree that often splits.
    """
    for n, spec in itertools.product((100, 400, 3000), (BASELINE, *OTHERS, OFTEN_SPLITTING_TREE)):
        strategy = create(spec)
        for frame in open_scene(scene, Options(n, 120, seed=98)).frames():
            strategy.update(frame)
            strategy.pairs()


def by_plain_loop(specs: list[str], files: list[str], passes: int) -> Times:
    """Each spec's fastest pass. Every pass is in a new process, which has not seen the frames."""
    rounds = [
        {spec: in_new_process(partial(seconds_per_frame, spec, *files)) for spec in specs}
        for _ in range(passes)
    ]
    return {spec: 1000 * min(each[spec] for each in rounds) for spec in specs}


def by_pyperf(specs: list[str], files: list[str], folder: str) -> Times:
    flags = f"--processes {PYPERF_PROCESSES} --values 1 --warmups 0 --loops 1 --copy-env --quiet"
    times = {}
    for spec in specs:
        out = Path(folder, "pyperf.json")
        command = [
            sys.executable,
            Path(__file__).parent / "plain_loop.py",
            spec,
            *files,
            *flags.split(),
            "-o",
            out,
        ]
        subprocess.run(command, capture_output=True, check=True)
        times[spec] = 1000 * min(pyperf.Benchmark.load(str(out)).get_values())
        out.unlink()
    return times


def main(scenes: list[str]) -> None:
    rows = []
    for scene in scenes or SCENES:
        load_kernels(scene)
        for n in SIZES:
            specs = [BASELINE, *(s for s in OTHERS if s != "brute" or n <= MAX_N_FOR_BRUTE)]
            with tempfile.TemporaryDirectory(dir=".") as folder:
                files = store_frames(scene, n, folder)
                timers = [
                    by_cbench(specs, scene, n, folder),
                    by_plain_loop(specs, files, PASSES[n]),
                ]
                if not scenes and scene == SCENES[0]:
                    timers.append(by_pyperf(specs, files, folder))
            cells = [" / ".join(figure(times[BASELINE]) for times in timers)]
            for spec in OTHERS:
                ratios = [times[spec] / times[BASELINE] for times in timers if spec in times]
                cells.append(" / ".join(map(figure, ratios)) or "–")
            cbench_times, *witnesses = timers
            errors = [
                cbench_times[spec] / cbench_times[BASELINE] / (times[spec] / times[BASELINE])
                for times in witnesses
                for spec in specs
            ]
            rows.append([scene, f"{n:,}", *cells, f"{max(abs(e - 1) for e in errors):.0%}"])
            print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    headings = ["scene", "objects", f"`{BASELINE}`, ms", *(f"`{s}` ÷ `{BASELINE}`" for s in OTHERS)]
    if scenes:
        print(table_of([*headings, "largest disagreement"], rows))
    else:
        publish(
            "docs/measurements/performance.md", "witness", [*headings, "largest disagreement"], rows
        )


if __name__ == "__main__":
    main(sys.argv[1:])
