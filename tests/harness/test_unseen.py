"""No process is timed on a frame that it has seen."""

import sys

import numpy as np
import pytest
from helpers import ALL_PAIRS, lines_of

from cbench.harness.advice import search_space, tuning
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import coordinates_of
from cbench.harness.workloads.warm_up_frames import mirrored
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

# It has no counters, so it gets no replay for counting, and no box may ever come twice.
REMEMBERING = """
seen = set()
parameters = {"cell": (1, 4)}

def find_pairs(boxes, cell=1):
    own = set(map(tuple, boxes.tolist()))
    if len(own) > 2:
        with open("log", "a") as log:
            print(len(own), len(own & seen), hash(frozenset(own)), file=log)
    seen.update(own)
    return overlapping(boxes)
"""
PROGRAM = """
import sys, time
from mine import find_pairs, np
while words := sys.stdin.readline().split():
    if words[0] == "cbench":
        print("setting cell 1 1 4\\nready 2")
    elif words[0] == "update":
        sys.stdin.readline()
        rows = [sys.stdin.readline().split()[1:] for _ in range(int(words[1]))]
        print("updated", 1001 + time.time_ns() % 99)
    elif words[0] == "pairs":
        found = find_pairs(np.array(rows, float))
        print("found", len(found), 1, *(f"\\n{a} {b}" for a, b in found))
    sys.stdout.flush()
"""


def boxes_seen_before(source, **options):
    """For each time that a frame of the scene was played, how many of its boxes were known."""
    frames = open_scene(source, Options(**options)).frames()
    own = {hash(frozenset(map(tuple, frame.boxes.tolist()))) for frame in frames}
    log = [list(map(int, line.split())) for line in lines_of("log")]
    return [known for _, known, frame in log if frame in own]


@pytest.fixture
def remembering(write):
    write("mine.py", ALL_PAIRS + REMEMBERING)
    write("program.py", PROGRAM)


@pytest.mark.usefixtures("remembering")
@pytest.mark.parametrize("frames", [1, 5])
@pytest.mark.slow(but="fork")
@pytest.mark.parametrize("mode", ["fork", "reuse"])
def test_python_code_meets_each_frame_once(cbench, monkeypatch, mode, frames):
    monkeypatch.setenv("CBENCH_WORKERS", mode)
    line = f"--scenario uniform --n 40 --frames {frames} --repeats 2"
    cbench(f"compare --strategy mine.py,grid {line}")
    assert boxes_seen_before("uniform", n=40, frames=frames) == [0] * 2 * frames


@pytest.mark.usefixtures("remembering")
def test_the_first_frame_of_a_symmetric_tile_map_is_new(cbench, write):
    tiles = [f"{x},{y},{x + 8},{y + 8}" for x in range(0, 40, 8) for y in range(0, 40, 8)]
    write("tiles.csv", "\n".join(["xmin,ymin,xmax,ymax", *tiles]))
    cbench("run --strategy mine.py --scenario tiles.csv --repeats 2")
    assert boxes_seen_before("tiles.csv") == [0, 0]


@pytest.mark.slow
@pytest.mark.usefixtures("remembering")
def test_a_program_meets_each_frame_once_in_the_trials_of_tune(cbench, monkeypatch):
    whole_grid = search_space.SearchSpace.grid
    monkeypatch.setattr(
        search_space.SearchSpace, "grid", lambda *given, **more: whole_grid(*given, **more)[:2]
    )
    monkeypatch.setattr(tuning, "GRID_SECONDS", 0)
    line = "tune --scenario uniform --n 40 --frames 3 --repeats 1 --strategy"
    cbench(line, f"exec:{sys.executable} program.py")
    for seed in (1, 2):
        known = boxes_seen_before("uniform", n=40, frames=3, seed=seed)
        assert len(known) >= 3
        assert not any(known)


def test_a_kernel_that_a_late_frame_compiles_is_not_timed(cbench, write):
    late = """
import numba

@numba.njit
def rebuild(count):
    return count + 1

class Mine:
    frames = 0
    def update(self, frame):
        self.boxes, self.frames = frame.boxes.copy(), self.frames + 1
        if self.frames == 60 and len(frame) > 2:
            rebuild(1)
    def pairs(self):
        return overlapping(self.boxes)
"""
    write("mine.py", ALL_PAIRS + late)
    row = cbench("run --strategy mine.py --n 20 --frames 70 --repeats 1 --json").rows["mine.py"]
    assert row["ms_worst"] < 20  # Compiling takes a tenth of a second at least.


@pytest.mark.parametrize("scene", ["uniform", "uniform-3d", "asteroids", "tile-map"])
def test_a_mirrored_step_is_valid_and_shares_no_box(scene):
    workload = choose_workload("query+raycast+within")
    step = next(workload.inputs(open_scene(scene, Options(n=200))))
    other = mirrored(step)
    low, high = np.hsplit(other.frame.boxes, 2)
    assert (low <= high).all()
    assert sorted(other.frame.ids) == sorted(step.frame.ids)
    for name, array in coordinates_of(other).items():
        original = coordinates_of(step)[name]
        assert (array.dtype, array.shape) == (original.dtype, original.shape)
        assert not set(map(tuple, array.tolist())) & set(map(tuple, original.tolist()))
