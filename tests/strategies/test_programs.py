"""Programs in other languages, over each version of the protocol."""

import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import NODE_MODULES, ROOT, naive_hits, naive_pairs, needs, words_of

from cbench.check import search
from cbench.core import Frame
from cbench.harness.advice import tuning
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create
from cbench.strategies.foreign.declarations import how_to_declare

CROWD = ("world.coverage=2",)
FRAME = next(open_scene("bullet-hell", Options(n=120, sets=CROWD)).frames())


def played(spec, frame=FRAME):
    strategy = create(spec)
    strategy.update(frame)
    return strategy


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
        assert "longer than the round trip" in strategy.notices()[-1].text


@pytest.mark.slow(but="python|js")
@pytest.mark.parametrize(
    ("lang", "tool"),
    [
        ("python", None),
        ("js", "node"),
        ("lua", "luajit"),
        ("java", "javac"),
        ("csharp", "mcs"),
        ("cpp", "g++"),
    ],
)
def test_each_starter_builds_and_is_right(cbench, briefly, lang, tool):
    if tool:
        needs(tool)
    *builds, check, _ = map(words_of, cbench(f"new strategy --lang {lang}").out.splitlines()[1:])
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


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("CBENCH_TEST_EVERYTHING"), reason="needs C++ libraries")
@pytest.mark.parametrize("name", ["cgal", "box2d", "box2d3", "bullet", "bullet-tree"])
@pytest.mark.parametrize("collide", ["all", None])
def test_the_native_contestants_are_right(name, collide, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setenv("CBENCH_SIMD", "")  # Otherwise the benchmarks would set it for good.
    with closing(create(importlib.import_module("benchmarks.common").native(name))) as strategy:
        assert strategy.capabilities.layers
        for frame in open_scene(
            "bullet-hell", Options(n=300, frames=95, sets=CROWD, collide=collide)
        ).frames():
            strategy.update(frame)
            assert sorted(strategy.pairs().tolist()) == naive_pairs(frame)


TEXT_PROGRAM = """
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


TEXT_CHANGES = """
import sys
rows = lambda count: [list(map(float, sys.stdin.readline().split())) for _ in range(int(count))]
while words := sys.stdin.readline().split():
    if words[0] == "cbench":
        print("ready 1 changes pairs=false query layers jit=false dims=2")
    elif words[0] == "reset":
        held = {}
    elif words[0] == "change":
        _, table, objects, gone = rows(1), rows(words[4]), rows(words[1]), int(words[5])
        for each in objects[:gone]:
            del held[each[0]]
        held.update((each[0], each) for each in objects[gone:])
        print("updated 5")
    elif words[0] == "query":
        found = [
            f"{row} {b[0]:.0f}"
            for row, a in enumerate(rows(words[1]))
            for b in held.values()
            if max(a[0], b[1]) <= min(a[2], b[3]) and max(a[1], b[2]) <= min(a[3], b[4])
            if a[4] < 0 or table[int(a[4])][int(b[5])]
        ]
        print(f"found {len(found)} 7", *found, sep="\\n")
    sys.stdout.flush()
"""


@pytest.mark.parametrize("collide", ["all", "player:bullets,bullets:bullets"])
def test_every_declaration_works_in_text(cbench, write, collide):
    spec = f"exec:{shlex.join([sys.executable, '-S', write('changes.py', TEXT_CHANGES)])}"
    line = f"run --scenario bullet-hell --n 60 --frames 30 --collide {collide} --repeats 1 --json"
    (row,) = cbench(line, "--strategy", spec).json["rows"]
    assert row["status"] == "ok"
    assert row["pairs_per_frame"] > 0


@pytest.mark.parametrize("ready", ["ready 1", "ready 2"])
def test_a_program_gets_its_settings_and_layers_as_text(cbench, write, monkeypatch, ready):
    script = write("text.py", TEXT_PROGRAM.replace("ready 2", ready))
    command = shlex.join([sys.executable, "-S", script])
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
    assert "add `dims=2,3` to what it declares" in how_to_declare("exec:node a.js", "dims", [2, 3])
    assert "`setting" in cbench("tune --n 20 --strategy", program(write, "honest"), code=2).err


BINARY_PROGRAM = """
import struct, sys, time
mode, out, source = sys.argv[1], sys.stdout.buffer, sys.stdin.buffer
with open("starts.txt", "a") as log:
    print("start", file=log)
while words := source.readline().split():
    if words[0] == b"cbench":
        out.write(b"setting cost 4 1 5\\nready 3 jit=false changes dims=2\\n")
        cost = 4
    elif words[0] == b"set":
        cost = int(words[2])
    elif words[0] == b"reset":
        held = {}
    elif words[0] == b"change":
        count, layers, gone = int(words[1]), int(words[4]), int(words[5])
        source.read(32 + layers * layers)
        ids = struct.unpack(f"<{count}q", source.read(8 * count))
        boxes = list(struct.iter_unpack("<4d", source.read(32 * count)))
        source.read(count)
        for each in ids[:gone]:
            del held[each]
        held.update(zip(ids[gone:], boxes[gone:]))
        time.sleep(cost / 1000)
        out.write(b"updated %d\\n" % (cost * 10**6 + 1))
    elif words[0] == b"pairs":
        found = [
            (i, j) for j, b in held.items() for i, a in held.items()
            if i < j and max(a[0], b[0]) <= min(a[2], b[2]) and max(a[1], b[1]) <= min(a[3], b[3])
        ]
        found += [(0, 2**30)] * (mode == "stranger")
        count = {"short": len(found) + 1, "vast": 10**12, "negative": -1}.get(mode, len(found))
        out.write(b"found %d 7\\n" % count + b"".join(struct.pack("<2i", *p) for p in found))
        out.write(b"left over" * (mode == "long"))
    out.flush()
"""


def binary(write, mode):
    return f"exec:{shlex.join([sys.executable, '-S', write('binary.py', BINARY_PROGRAM), mode])}"


def test_a_malformed_binary_reply_costs_only_its_own_row(cbench, write):
    expected = {
        "honest": ("ok", ""),
        "short": ("crashed", "Check the count in `found`"),
        "long": ("crashed", "said 'left overupdated"),
        "vast": ("crashed", "past the limit of 50,000,000"),
        "negative": ("crashed", "in place of `found K"),
        "stranger": ("wrong", "1073741824"),
    }
    flags = [part for mode in expected for part in ("--strategy", binary(write, mode))]
    line = "compare --scenario bullet-hell --n 60 --frames 30 --repeats 1 --json"
    rows = cbench(line, *flags, code=1).json["rows"]
    for row, (status, words) in zip(rows, expected.values(), strict=True):
        assert row["status"] == status, row
        assert words in (row["reason"] or "")
    assert "outside the timed region" in " ".join(rows[0]["notes"])


@pytest.mark.slow
def test_tune_starts_a_program_afresh_for_each_replay(cbench, write, monkeypatch):
    monkeypatch.setattr(tuning, "GRID_SECONDS", 0)
    monkeypatch.setattr(tuning, "FINAL_SECONDS", 0)
    monkeypatch.setattr(tuning, "FINALISTS", 1)
    spec = binary(write, "honest")
    tuned = cbench("tune --n 20 --frames 2 --repeats 2 --json --strategy", spec).json
    assert tuned["best_settings"] == {"cost": 1}
    # The trials alone are 30 replays. A process that had seen the frames could cache them.
    assert Path("starts.txt").read_text().count("start") >= 30


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lang", "example", "build", "spec"),
    [
        ("js", "rbush.mjs", None, "exec:entries=4 node rbush.mjs"),
        ("cpp", "box2d.cpp", "g++ -o mine box2d.cpp -lbox2d", "exec:lookahead=2 ./mine"),
    ],
)
def test_published_indexes_are_adapted_in_a_few_lines(cbench, briefly, lang, example, build, spec):
    needs(NODE_MODULES if lang == "js" else Path("/usr/include/box2d"))
    cbench(f"new strategy --lang {lang}")
    shutil.copy(ROOT / "examples/adapters" / example, ".")
    if build:
        subprocess.run(build.split(), check=True)
    else:
        shutil.copytree(NODE_MODULES / "rbush", "node_modules/rbush")
        shutil.copytree(NODE_MODULES / "quickselect", "node_modules/quickselect")
    assert search.check(search.Request(spec), None).ok


@pytest.mark.slow
def test_the_recipe_for_ci_fails_a_slower_build_and_passes_a_faster_one(cbench, briefly):
    needs("g++", "git")
    page = (ROOT / "docs/your-strategy.md").read_text("utf-8")
    (recipe,) = re.findall(r"```bash\n(.*?)```", page, re.DOTALL)
    cbench("new strategy --lang cpp")
    git = ["git", "-c", "user.name=cbench", "-c", "user.email=cbench@example.invalid"]
    for step in ("init -qb main", "add .", "commit -qm first"):
        subprocess.run([*git, *step.split()], check=True)
    quicker = recipe.replace("-O2", "-O0").replace("--n 5k", "--n 300 --frames 5 --repeats 3")
    *builds, check, gate = quicker.replace("\\\n", "").splitlines()
    gate, check = words_of(gate)[1:], words_of(check)[1:]
    sound = Path("mine.cpp").read_text()
    wait = "for (volatile int k = 0; k < 5000;) k = k + 1;"
    slower = sound.replace("const int right =", f"{wait}\nconst int right =")
    Path("mine.cpp").write_text(slower)
    subprocess.run(["bash", "-c", "\n".join(builds)], check=True)
    assert "no fault" in cbench("", *check).out
    assert "1 regression" in cbench("", *gate, code=1).out
    old, new = (word.removeprefix("exec:") for word in sorted(gate)[::-1] if "exec:" in word)
    Path(old).rename("spare")
    Path(new).rename(old)
    Path("spare").rename(new)
    assert "No regression" in cbench("", *gate).out
