"""Slow and obvious answers to test against, and made-up results."""

import math
import operator
import os
import shlex
import shutil
import sys
import time
from fractions import Fraction
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from cbench.core import Frame
from cbench.core.native import instruction_set
from cbench.results.analysis.outcome import Outcome
from cbench.results.store.folder import RunFolder
from cbench.results.store.records import Machine, Run, Sample, SceneRecord, Settings
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies.factory import create

ROOT = Path(__file__).parent.parent

CBENCH = [sys.executable, "-P", "-c", "from cbench.cli.main import main; main(prog_name='cbench')"]

NODE_MODULES = ROOT / "node_modules"
NATIVE = ("strips", "sleeping", "auto")


def needs(*things):
    """Skip the test unless these programs and paths are there. In CI it goes on, and fails."""
    for thing in things:
        is_there = thing.exists() if isinstance(thing, Path) else shutil.which(thing)
        if not is_there and not os.environ.get("CBENCH_TEST_EVERYTHING"):
            pytest.skip(f"{thing} is not installed")


def _instruction_set_under(cap):
    with patch.dict(os.environ, CBENCH_SIMD=cap):
        return instruction_set()


INSTRUCTION_SETS = sorted(set(map(_instruction_set_under, ("scalar", "neon", "avx2", "avx512"))))


def on_each_instruction_set(specs):
    """For parameters `spec` and `simd`: libcbench's strategies come once for each set."""
    cases = []
    for spec in specs:
        if any(name in spec for name in NATIVE):
            cases += [pytest.param(spec, simd, id=f"{spec}-{simd}") for simd in INSTRUCTION_SETS]
        else:
            cases.append(pytest.param(spec, None, id=spec))
    return pytest.mark.parametrize(("spec", "simd"), cases, indirect=["simd"])


ALL_PAIRS = """
import numpy as np

def overlapping(boxes):
    d = boxes.shape[1] // 2
    meet = (boxes[:, None, :d] <= boxes[None, :, d:]).all(axis=2)
    return np.argwhere(np.triu(meet & meet.T, 1))
"""


def naive_hits(probes, frame, layers=None):
    a, b, d = np.asarray(probes, float)[:, None], frame.boxes.astype(float)[None], frame.dims
    meet = ((a[..., :d] <= b[..., d:]) & (b[..., :d] <= a[..., d:])).all(axis=2)
    if layers is not None:
        meet &= frame.collides[np.ix_(layers, frame.layers)]
    return np.argwhere(meet).tolist()


def naive_pairs(frame):
    return [[i, j] for i, j in naive_hits(frame.boxes, frame, frame.layers) if i < j]


def exact_hits(mover, move, boxes):
    """A point hits what it touches, and a box what it enters: rows, times and normals, in order."""
    dims, found = len(move), []
    is_point = len(mover) == dims
    low, high = mover[:dims], mover[-dims:]
    precedes = operator.le if is_point else operator.lt
    for row, box in enumerate(boxes):
        enter, leave = [-math.inf] * dims, [math.inf] * dims
        for axis, step in enumerate(move):
            if step:
                sides = (box[axis], high[axis]), (box[dims + axis], low[axis])
                times = ((Fraction(a) - Fraction(b)) / Fraction(step) for a, b in sides)
                enter[axis], leave[axis] = sorted(times)
            elif not (precedes(low[axis], box[dims + axis]) and precedes(box[axis], high[axis])):
                leave[axis] = -math.inf
        first, last = max(enter), min(leave)
        if precedes(first, last) and precedes(first, 1) and precedes(0, last):
            struck = [axis for axis in range(dims) if enter[axis] == first >= 0]
            normal = tuple(-np.sign(move[k]) if [k] == struck[-1:] else 0 for k in range(dims))
            found.append((float(max(first, 0)), 0 if is_point else len(struck), row, normal))
    return [(row, time, normal) for time, _, row, normal in sorted(found)]


def stored_run(folder, times, cpu="Test CPU", digest="d", scenario="uniform", tests=None):
    """`times` maps (strategy, n) to a status, or to the ms per frame of each round."""
    strategies = list(dict.fromkeys(strategy for strategy, _ in times))
    sizes = sorted({n for _, n in times})
    settings = Settings(
        command="compare", strategies=strategies, sources=[], timeout=1, directory="."
    )
    machine = Machine(
        host="h",
        cpu=cpu,
        cores=2,
        memory_bytes=1,
        system="s",
        python="3",
        libraries={},
        workers="fork",
    )
    scenes = [
        SceneRecord(
            scenario=scenario,
            name=scenario,
            n=n,
            seed=1,
            dims=2,
            dtype="float32",
            world="recorded",
            digest=f"{digest}{n}",
            frame_numbers=[0, 1, 2],
            objects=[n] * 3,
            pairs=[7] * 3,
            brute_force_tests=n * (n - 1) / 2,
        )
        for n in sizes
    ]
    store = RunFolder.create(Path(folder), "compare")
    store.write(Run(settings=settings, machines={"h": machine}, scenes=scenes, complete=True))
    for (strategy, n), rounds in times.items():
        where = {"strategy": strategy, "scene": sizes.index(n), "host": "h"}
        if isinstance(rounds, str):
            store.append(Sample(**where, round=0, status=rounds, reason="because"))
            continue
        for number, ms in enumerate(rounds):
            half = [round(ms * 5e5)] * 2
            series = {"update_ns": [10**9, *half], "search_ns": [0, *half], "pairs": [7] * 3}
            store.append(
                Sample(**where, round=number, status="ok", tests=[tests or n] * 3, **series)
            )
    return Outcome(Path(folder))


def read(source, **options):
    scene = open_scene(source, Options(**options))
    return [
        (
            number,
            (f.ids if scene.id_names is None else scene.id_names[f.ids]).tolist(),
            f.boxes.tolist(),
            [scene.layer_names[layer] for layer in f.layers],
        )
        for number, f in zip(scene.frame_numbers, scene.frames(), strict=True)
    ]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def lines_of(path):
    return Path(path).read_bytes().split(b"\n")[:-1] if Path(path).exists() else []


def frames(name, n, count=1, **options):
    return list(open_scene(name, Options(n=n, frames=count, **options)).frames())


def counters(spec, *played):
    strategy = create(spec) if isinstance(spec, str) else spec
    for frame in played:
        strategy.update(frame)
        strategy.pairs()
    return strategy.counters()


def squares(corners, side=1, **more):
    low = np.float32(corners).reshape(-1, 2)
    return Frame(np.hstack([low, low + side]), **more)


def words_of(command):
    """Split a command that cbench has printed. On Windows, a backslash is part of a path."""
    if sys.platform == "win32":
        command = command.removeprefix("& ").replace("\\", "\\\\")
    return shlex.split(command)
