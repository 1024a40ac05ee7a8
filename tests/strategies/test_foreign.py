"""Users' Python files, programs in other languages, and plug-ins."""

import importlib
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from helpers import ALL_PAIRS, ROOT, naive_hits, naive_pairs

from cbench.core import Frame, InputError
from cbench.core.errors import BadAnswer
from cbench.harness.advice import tuning
from cbench.harness.check import search
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create, registry
from cbench.strategies.foreign.declarations import how_to_declare

CROWD = ("world.coverage=2",)
FRAME = next(open_scene("bullet-hell", Options(n=120, sets=CROWD)).frames())
CLASS = """
class Mine:
    parameters = {"cell": (1, 100), "mode": ["a", "b"]}

    def __init__(self, cell=8, mode="a", margin=0):
        self.counters = {"cell": cell, "is_a": mode == "a", "margin": margin}

    def update(self, frame):
        self.boxes = frame.boxes.copy()

    def pairs(self):
        return overlapping(self.boxes)

    def query(self, probes):
        both = overlapping(np.vstack([probes, self.boxes])) - [0, len(probes)]
        return both[(both[:, 0] < len(probes)) & (both[:, 1] >= 0)]
"""


def played(spec, frame=FRAME):
    strategy = create(spec)
    strategy.update(frame)
    return strategy


@pytest.mark.parametrize(
    "answer",
    [
        "found",
        "found[:, ::-1].astype(float)",
        "found.tolist()",
        "(tuple(pair) for pair in found)",
        "{frozenset(pair) for pair in found.tolist()}",
        "zip(*found.T)",
    ],
)
def test_a_function_may_answer_in_any_form_and_ignore_layers(write, answer):
    body = f"def find_pairs(boxes):\n    found = overlapping(boxes)\n    return {answer}"
    strategy = played(write("mine.py", ALL_PAIRS + body))
    assert sorted(strategy.pairs().tolist()) == naive_pairs(FRAME) != []
    assert "by layer, inside the timed region" in strategy.remarks()["notes"][0]


def test_candidates_are_filtered(write):
    text = """
        capabilities = {"candidates": True}
        def find_pairs(boxes):
            return [(i, j) for i in range(len(boxes)) for j in range(len(boxes))] * 2
    """
    assert sorted(played(write("mine.py", text)).pairs().tolist()) == naive_pairs(FRAME)


@pytest.mark.parametrize(
    "answer", ["None", "[(0, 1, 2)]", "[(0, 999)]", "[(0, -1)]", "[(0.5, 1)]", "'ab'"]
)
def test_what_is_no_list_of_pairs_is_a_bad_answer(write, answer):
    with pytest.raises(BadAnswer, match="Return pairs"):
        played(write("mine.py", f"def find_pairs(boxes): return {answer}")).pairs()


def test_a_class_takes_settings_and_answers_queries(write):
    strategy = played(write("mine.py", ALL_PAIRS + CLASS) + "::Mine:cell=20,margin=0.5")
    assert strategy.counters() == {"cell": 20, "is_a": 1, "margin": 0.5}
    probes, layers = FRAME.boxes[:9], np.zeros(9, int)
    assert sorted(strategy.query(probes, layers).tolist()) == naive_hits(probes, FRAME, layers)
    for settings, message in [("cell=500", "up to 100"), ("mode=c", "a, b"), ("cel=1", "'cell'")]:
        with pytest.raises(InputError, match=message):
            create(f"mine.py:{settings}")


def test_a_query_that_is_not_meant_for_cbench_is_left_alone(write):
    function = "def find_pairs(boxes): pass\ndef query(boxes, probes): pass\n"
    assert create(write("a.py", function)).capabilities.query
    assert not create(
        write("b.py", function + "capabilities = {'query': False}")
    ).capabilities.query
    two = ALL_PAIRS + CLASS.replace("probes):", "probes, layers):")
    assert not create(write("c.py", two)).capabilities.query
    layered = played(write("d.py", two + "capabilities = {'layers': True}"))
    assert sorted(layered.query(FRAME.boxes[:9]).tolist()) == naive_hits(FRAME.boxes[:9], FRAME)


def test_layers_takes_a_strategy_that_has_no_query(write):
    write("mine.py", ALL_PAIRS + "def find_pairs(boxes): return overlapping(boxes)")
    assert sorted(played("layers:inner=mine.py").pairs().tolist()) == naive_pairs(FRAME)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "holds no strategy"),
        (CLASS + "class Other(Mine): pass", "mine.py::Mine or mine.py::Other"),
        ("def find_pairs(boxes, cell): pass", "defaults"),
        (
            "capabilities = {'candidate': True}\ndef find_pairs(b): pass",
            "Did you mean 'candidates'",
        ),
        ("capabilities = {'dims': 4}\ndef find_pairs(b): pass", "dims is"),
    ],
)
def test_unusable_files(write, text, message):
    with pytest.raises(InputError, match=message):
        create(write("mine.py", text))


def test_what_a_strategy_cannot_do_is_skipped(cbench, write):
    body = ALL_PAIRS + "def find_pairs(boxes): return overlapping(boxes)\ncapabilities = "
    names = [
        write("flat.py", body + "{'dims': [2]}"),
        write("single.py", body + "{'dtypes': 'float32'}"),
    ]
    line = f"compare --strategy {','.join(names)},{write('any.py', body + '{}')} --n 9 --json"
    rows = cbench(f"{line} --scenario uniform --set dims=3 --dtype float64 --workload query").rows
    assert {row["status"] for row in rows.values()} == {"skipped"}
    for row, word in zip(rows.values(), ["2D only", "--dtype float32", "no query()"], strict=True):
        assert word in row["reason"]


def test_an_installed_package_registers_a_name(write, monkeypatch):
    write("site/acme.py", ALL_PAIRS + CLASS)
    write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1")
    write("site/acme-1.dist-info/entry_points.txt", "[cbench.strategies]\nacme-tree = acme:Mine")
    monkeypatch.syspath_prepend("site")
    assert sorted(played("acme-tree:cell=3").pairs().tolist()) == naive_pairs(FRAME)
    assert registry.libraries_of(["acme-tree"]) == ("acme",)


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(registry.PEERS, "pygame", registry.PEERS["pygame"]._replace(module="nil"))
    with pytest.raises(InputError, match="pip install pygame-ce"):
        create("pygame")


PROGRAM = """
import sys, time
mode = sys.argv[1]
for line in sys.stdin:
    word, *rest = line.split()
    if word == "cbench":
        print("hello!" if mode == "garbage" else "ready 1 jit=false candidates query", flush=True)
    elif word in ("update", "query"):
        rows = [sys.stdin.readline() for _ in range(int(rest[0]) + (word == "update"))]
    if word == "update":
        n = len(rows) - 1
        print("updated 0", flush=True)
    elif word in ("pairs", "query"):
        if mode == "exits":
            sys.exit("out of cheese")
        while mode == "floods":
            sys.stderr.write("x" * 100_000)
        time.sleep({"silent": 600, "coarse": 0.002}.get(mode, 0))
        found = [(i, j) for i in range(n if word == "pairs" else len(rows)) for j in range(n)]
        honest = 1000 + time.time_ns() // 1000 % 97
        took = {"zero": 0, "coarse": 10**6, "long": 10**9 + 7}.get(mode, honest)
        print("found", len(found) + (mode == "miscounts"), took, 77)
        lines = "".join(f"{i} {j}\\n" for i, j in found)
        print(lines, end="debug\\n" * (mode == "miscounts"), flush=True)
"""


def program(write, mode):
    return f"exec:{shlex.quote(sys.executable)} {write('program.py', PROGRAM)} {mode}"


def test_a_program_is_filtered_and_queried_like_any_strategy(write):
    with closing(played(program(write, "honest"))) as strategy:
        assert sorted(strategy.pairs().tolist()) == naive_pairs(FRAME)
        assert sorted(strategy.query(FRAME.boxes[:3]).tolist()) == naive_hits(
            FRAME.boxes[:3], FRAME
        )
        assert strategy.counters() == {"tests": 2 * 77}


def test_each_fault_of_a_program_gives_a_clear_row(cbench, write):
    expected = {
        "honest": ("ok", ""),
        "zero": ("ok", "zero"),
        "coarse": ("ok", "coarse"),
        "long": ("timeout", "time budget"),
        "garbage": ("crashed", "said 'hello!' in place of `ready 1`"),
        "exits": ("crashed", "exited with code 1"),
        "miscounts": ("crashed", "said 'debug' in place of a pair"),
        "silent": ("timeout", "no answer"),
        "floods": ("timeout", "no answer"),
    }
    flags = [part for mode in expected for part in ("--strategy", program(write, mode))]
    line = "compare --scenario uniform --n 40 --frames 4 --repeats 1 --timeout 1 --json"
    rows = dict(zip(expected, cbench(line, *flags, code=1).json["rows"], strict=True))
    for mode, (status, words) in expected.items():
        assert rows[mode]["status"] == status, rows[mode]
        assert words in (rows[mode]["reason"] or " ".join(rows[mode]["doubts"]))
    assert [rows[mode]["rank"] for mode in ("honest", "zero", "coarse")] == [1, None, None]
    assert rows["honest"]["self_timed"]
    assert "out of cheese" in rows["exits"]["details"]


def test_a_time_longer_than_the_round_trip_is_doubted(write):
    with closing(played(program(write, "long"), Frame([[0, 0, 1, 1]]))) as strategy:
        strategy.pairs()
        assert "longer than the round trip" in strategy.remarks()["doubts"][0]


@pytest.mark.parametrize(
    ("lang", "tool"),
    [("python", None), ("js", "node"), ("java", "javac"), ("csharp", "mcs"), ("cpp", "g++")],
)
def test_each_starter_builds_and_is_right(cbench, briefly, lang, tool):
    if tool and not shutil.which(tool) and not os.environ.get("CBENCH_TEST_EVERYTHING"):
        pytest.skip(f"{tool} is not installed")
    *builds, check, _ = map(shlex.split, cbench(f"new strategy --lang {lang}").out.splitlines()[1:])
    for command in builds:
        subprocess.run(command, check=True)
    line = "run --scenario bullet-hell --n 400 --frames 4 --repeats 1 --json --strategy"
    row = cbench(line, check[-1]).rows[check[-1]]
    assert (row["status"], row["self_timed"], row["doubts"]) == ("ok", tool is not None, [])
    assert search.check(search.Request(check[-1]), None).ok
    assert "already exists" in cbench(f"new strategy --lang {lang}", code=2).err


def test_the_starter_scenario_runs(cbench):
    cbench("new scenario .")
    assert cbench("pairs scenario.yaml --frames 1").out.count("\n") > 10


@pytest.mark.skipif(not os.environ.get("CBENCH_TEST_EVERYTHING"), reason="needs C++ libraries")
@pytest.mark.parametrize("name", ["cgal", "box2d", "box2d3", "bullet"])
def test_the_native_contestants_are_right(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setenv("CBENCH_SIMD", "")  # Otherwise the benchmarks would set it for good.
    with closing(create(importlib.import_module("common").native(name))) as strategy:
        for frame in open_scene(
            "bullet-hell", Options(n=300, frames=40, sets=CROWD, collide="all")
        ).frames():
            strategy.update(frame)
            assert sorted(strategy.pairs().tolist()) == naive_pairs(frame)


SECOND_VERSION = """
import sys, time
rows = lambda count: [sys.stdin.readline().split() for _ in range(int(count))]
while words := sys.stdin.readline().split():
    if words[0] == "cbench":
        print("setting wait 4 1 5")
        print("setting mode a a b")
        print("ready 2 layers jit=false dims=2", flush=True)
        settings = {"wait": 4}
    elif words[0] == "set":
        settings[words[1]] = words[2]
    elif words[0] == "update":
        _, table, boxes = rows(1), rows(words[4]), [list(map(float, r)) for r in rows(words[1])]
        time.sleep(int(settings["wait"]) / 1e3)
        print("updated", int(settings["wait"]) * 10**6 + 1, flush=True)
    elif words[0] == "pairs":
        found = [
            f"{i} {j}"
            for j, b in enumerate(boxes)
            for i, a in enumerate(boxes[:j])
            if max(a[1], b[1]) <= min(a[3], b[3]) and max(a[2], b[2]) <= min(a[4], b[4])
            if table[int(a[5])][int(b[5])] == "1"
        ]
        print(f"found {len(found)} 7", *found, sep="\\n", flush=True)
"""


def test_a_program_of_protocol_2_gets_its_settings_and_layers(cbench, write, monkeypatch):
    command = shlex.join([sys.executable, "-S", write("second.py", SECOND_VERSION)])
    line = "run --scenario two-armies --n 60 --frames 3 --repeats 1 --json --strategy"
    (row,) = cbench(line, f"exec:wait=2 {command}").json["rows"]
    assert (row["status"], row["notes"]) == ("ok", [])
    assert row["ms_per_frame"] == pytest.approx(2, abs=0.2)
    assert "up to 5" in cbench(line, f"exec:wait=9 {command}", code=2).err
    monkeypatch.setattr(tuning, "GRID_SECONDS", 0)
    monkeypatch.setattr(tuning, "SEMIFINALISTS", 1)
    tuned = cbench("tune --n 20 --frames 2 --repeats 2 --json --strategy", f"exec:mode=b {command}")
    assert tuned.json["best"] == f"exec:mode=b wait=1 {command}"


def test_advice_to_a_program_is_in_its_own_terms(cbench, write):
    assert how_to_declare("exec:node a.js", "dims", [2, 3]) == "put `dims=2,3` in its `ready` line"
    assert "`ready 2`" in cbench("tune --n 20 --strategy", program(write, "honest"), code=2).err
