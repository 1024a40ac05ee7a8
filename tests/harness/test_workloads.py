"""Each workload through the commands, for built-ins, users' Python and programs."""

import re
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ALL_PAIRS, words_of

from cbench.check.search import Request, check
from cbench.core import Frame
from cbench.harness.advice.layer_rules import LayerRules
from cbench.harness.advice.python_snippet import python_lines
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Expected
from cbench.scenarios import Recorder

OWN_CALLS = (
    ALL_PAIRS
    + """
def find_pairs(boxes):
    return overlapping(boxes)

def lengths(boxes, points):
    gaps = points[:, None] - points[:, None].clip(boxes[:, :2], boxes[:, 2:])
    return np.hypot(gaps[..., 0], gaps[..., 1], dtype=float)

def raycast(boxes, starts, ends):
    s, step = starts[:, None], (ends - starts)[:, None]
    with np.errstate(all="ignore"):
        a, b = (boxes[:, :2] - s) / step, (boxes[:, 2:] - s) / step
    enter, leave = np.minimum(a, b), np.maximum(a, b)
    enter[np.isnan(enter)], leave[np.isnan(leave)] = 0, 1
    enter, leave = enter.max(2).clip(0), leave.min(2).clip(None, 1)
    t = np.column_stack([np.full(len(s), np.inf), np.where(enter <= leave, enter, np.inf)])
    return t.argmin(1) - 1, t.min(1)

def nearest(boxes, points, k):
    found = np.hstack([lengths(boxes, points), np.full((len(points), k), np.inf)])
    rows = np.argsort(found)[:, :k]
    return np.where(rows < len(boxes), rows, -1), np.sort(found)[:, :k]

def within(boxes, points, radius):
    return np.argwhere(lengths(boxes, points) <= radius[:, None])
"""
)
PROGRAM = """
import sys
from mine import *
rows = lambda count: np.array([sys.stdin.readline().split() for _ in range(int(count))], float)
while words := sys.stdin.readline().split():
    if words[0] == "cbench":
        print("ready 2 jit=false raycast nearest within", flush=True)
    elif words[0] == "update":
        _, boxes = rows(1), rows(words[1])[:, 1:]
        print("updated 1", flush=True)
    elif words[0] in ("raycast", "nearest", "within"):
        asked = rows(words[1])
        if words[0] == "within":
            lines = within(boxes, asked[:, :2], asked[:, 2])
        else:
            second = int(words[2]) if words[2:] else asked[:, 2:]
            found, values = globals()[words[0]](boxes, asked[:, :2], second)
            lines = list(zip(found.ravel(), values.ravel()))
        print("found", len(lines), 7, *(f"\\n{a} {b}" for a, b in lines), flush=True)
"""
SMALL = "--n 80 --frames 3 --repeats 1 --dtype float64 --json"


def test_own_calls_are_timed_and_derived_ones_are_marked(cbench, write):
    write("mine.py", OWN_CALLS)
    program = "exec:" + shlex.join([sys.executable, write("program.py", PROGRAM)])
    line = f"compare --scenario clustered {SMALL} --workload raycast+nearest:k=3+within"
    rows = cbench(line, "--strategy", "brute,sweep,mine.py", "--strategy", program).json["rows"]
    assert [row["derived"] for row in rows] == [
        ["within"],
        ["raycast", "nearest", "within"],
        [],
        [],
    ]
    assert len({(row["status"], row["pairs_per_frame"]) for row in rows}) == 1
    assert rows[0]["status"] == "ok"


@pytest.mark.parametrize("workload", ["swept", "events"])
def test_a_fault_in_pairs_shows_in_what_is_derived_from_them(cbench, write, workload):
    write("mine.py", f"{ALL_PAIRS}\nfind_pairs = lambda boxes: overlapping(boxes)[1:]")
    line = f"compare --scenario clustered {SMALL} --workload {workload} --strategy brute,mine.py"
    right, wrong = cbench(line, code=1).json["rows"]
    assert (right["status"], right["derived"], wrong["status"]) == ("ok", [workload], "wrong")
    verdict = cbench("", *words_of(wrong["check"])[1:], "--json", code=1).json
    assert len(verdict["counterexample"]["frames"][-1]) == 2
    assert workload in " ".join([verdict["counterexample"]["workload"], *verdict["notes"]])


@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("", "", None),
        (
            "leave[np.isnan(leave)] = 0, 1",
            "leave[np.isnan(leave)] = 2, 1",
            "the ray (runs along|has no)",
        ),
        ("enter.max(2).clip(0)", "np.where(enter.max(2) < 0, 2, enter.max(2))", "the ray"),
        ("rows < len(boxes), rows, -1", "rows < len(boxes), rows, -2", "k is above|row -2"),
        ("<= radius[", "< radius[", "exactly at the radius"),
    ],
)
def test_check_finds_the_classic_faults_of_questions(write, right, wrong, words):
    verdict = check(Request(write("mine.py", OWN_CALLS.replace(right, wrong))), None)
    assert verdict.ok == (words is None), verdict.message
    if words:
        assert len(verdict.counterexample.frames[0]) <= 1
        assert re.search(words, " ".join([verdict.message, *verdict.counterexample.traits]))


@pytest.mark.parametrize(
    ("shift", "row", "t", "kind"),
    [
        (0, 0, 0.5, None),
        (0, 1, 0.75, "missed"),
        (0.1, 1, 0.75, None),
        (0.1, -1, np.inf, "missed"),
        (0, 0, 0.51, "inexact"),
        (0, 2, 0.1, "extra"),
    ],
)
def test_a_grazed_corner_may_go_either_way_unless_the_numbers_are_whole(shift, row, t, kind):
    frame = Frame(np.array([[4, 0, 6, 4], [6, 5, 7, 9], [0, 5, 1, 6]]) + shift * 1.0)
    step = Step(
        frame,
        {"ray_starts": np.full((1, 2), shift * 1.0), "ray_ends": np.full((1, 2), 8.0 + shift)},
    )
    workload = choose_workload("raycast")
    wanted = Expected(workload.reference(step, None), lambda: step)
    assert getattr(workload.compare((np.int32([row]), np.array([t])), wanted), "kind", None) == kind


@pytest.mark.parametrize(("corner", "radius"), [((72, 96), 120), ((59, 94, 2), 111)])
def test_a_box_exactly_a_whole_radius_away_is_within_it(corner, radius):
    frame = Frame(np.array([[*corner, *np.add(corner, 1)]], float))
    questions = {"within_points": np.zeros((1, len(corner))), "within_radii": np.array([radius])}
    (keys,) = choose_workload("within").reference(Step(frame, questions), None)
    assert keys.tolist() == [0]


def test_a_scenario_states_its_mix_and_the_flag_overrules_it(cbench):
    line = f"run --strategy brute --scenario shooter {SMALL}"
    assert cbench(line).json["settings"]["workload"].startswith("pairs+raycast:rays=200,layer=")
    assert cbench(f"{line} --workload pairs").json["settings"]["workload"] == "pairs"
    assert "--workload" in cbench("compare --scenario shooter,uniform", code=2).err
    cbench("show --strategy brute --scenario shooter --dtype float64 -o rays.svg")
    assert "questions" in Path("rays.svg").read_text()


def test_recorded_questions_meet_every_layer(cbench):
    with Recorder("game.npz", collide=[("bullets", "enemies")]) as recorder:
        boxes, layers = [[0, 0, 1, 1], [2, 0, 3, 1], [5, 0, 6, 2]], ["player", "bullets", "enemies"]
        recorder.add(boxes, layers=layers, rays=[[(4, 1), (9, 1)]])
    line = "run --strategy brute --scenario game.npz --repeats 1 --json --workload raycast"
    assert cbench(line).json["rows"][0]["pairs_per_frame"] == 1
    assert "recorded" in cbench(f"{line}:recorded=true,length=3", code=2).err
    assert "with +" in cbench(f"{line},nearest", code=2).err


def test_the_lines_to_paste_keep_the_layers_and_the_questions():
    frame = Frame([[0, 0, 1, 1]] * 2, layers=[0, 1], collides=[[0, 1], [1, 0]])
    lines = python_lines(
        "brute",
        choose_workload("swept+raycast"),
        frame,
        ("ship", 'a "b"'),
        LayerRules(frame.collides),
    )
    rocks = [SimpleNamespace(box=(k, 0, k + 1, 1)) for k in (1, 2)]
    game = {"ship": [SimpleNamespace(box=(0, 0, 1, 1))], "layer_1": rocks}
    exec("\n".join(lines), game := game | {"start": (9, 0), "end": (0, 0)})
    assert (len(game["space"].impacts()), game["hit"].thing) == (1, rocks[1])


def test_the_lines_to_paste_keep_the_world_that_wraps():
    frame = Frame([[0, 0, 1, 1]], world=[0, 0, 9, 7.5], wrap=(True, False))
    things = [SimpleNamespace(centre=at, radius=1) for at in ((0, 0), (8, 0), (0, 7), (7.5, 1.9))]
    lines = python_lines(
        "auto", choose_workload("circles"), frame, ("rocks",), LayerRules(frame.collides)
    )
    exec("\n".join(lines), game := {"things": things})
    assert len(game["space"].pairs()) == 2


def test_recorded_questions_are_asked_again(cbench):
    with Recorder("game.npz") as recorder:
        recorder.add([[0, 0, 2, 2], [5, 0, 6, 2]], rays=[[(3, 1), (9, 1)], [(3, 9), (9, 9)]])
        recorder.add([[0, 0, 2, 2]], probes=[[1, 1, 3, 3]], points=[(9, 9), (8, 8)])
    line = "run --strategy brute --scenario game.npz --repeats 1 --json"
    done = cbench(line).json
    assert done["settings"]["workload"].count("recorded=true") == 3
    assert done["rows"][0]["pairs_per_frame"] == (1 + 1 + 2) / 2
    assert cbench(f"{line} --workload within:radius=9").json["rows"][0]["pairs_per_frame"] == 0.5
