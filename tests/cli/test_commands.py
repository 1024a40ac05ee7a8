"""The commands, run as a user runs them."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import CBENCH, ROOT, stored_run

from cbench import results
from cbench.results.store.folder import RunFolder
from cbench.results.store.records import VERSION

QUICK = "--frames 3 --repeats 2"


@pytest.mark.plots
def test_run_prints_what_explains_the_time(cbench):
    done = cbench(f"run --strategy quadtree --n 1k {QUICK} --verbose")
    for word in ("n = 1,000", "p95", "worst", "update / search", "16.7 ms", "stuck in parents"):
        assert word in done.out
    assert "\x1b" not in done.out + done.err
    (folder,) = Path("cbench-results").iterdir()
    assert {path.name for path in folder.iterdir()} >= {
        "run.json",
        "samples.jsonl",
        "results.json",
        "summary.csv",
        "frames.csv",
        "summary.md",
        "frames.png",
        "frames.svg",
    }
    assert not [path for path in folder.iterdir() if path.name.startswith(".")]


@pytest.mark.plots
def test_compare_stores_all_that_report_and_load_need(cbench):
    line = f"compare --strategy brute,quadtree:max_objects=3,max_depth=5 --scenario uniform {QUICK}"
    printed = cbench(f"{line} --n 0,1 --n 500,2k --out r --json").json
    assert [(row["n"], row["status"]) for row in printed["rows"][::2]] == [
        (0, "ok"),
        (1, "ok"),
        (500, "ok"),
        (2000, "ok"),
    ]
    brute, tree = printed["rows"][-2:]
    assert brute["tests_per_frame"] == 2000 * 1999 / 2 > tree["tests_per_frame"]
    assert brute["pairs_per_frame"] == tree["pairs_per_frame"] > 0
    assert printed["rows"][2]["overhead_dominates"] is True
    assert brute["overhead_dominates"] is False
    assert printed == json.loads(Path("r/results.json").read_text())
    made = {
        p: p.read_bytes()
        for p in Path("r").iterdir()
        if p.name not in ("run.json", "samples.jsonl")
    }
    assert "world grows with n" in made[Path("r/time.svg")].decode()
    for path in made:
        path.unlink()
    assert "Fitted exponents" in cbench("report r").out
    assert {path: path.read_bytes() for path in made} == made
    loaded = results.load("r")
    assert (len(loaded.summary), len(loaded.samples), len(loaded.frames)) == (8, 16, 48)
    steady = loaded.frames.query("strategy == 'brute' and n == 2000 and frame > 0")
    assert steady.ms.mean() == pytest.approx(brute["ms_per_frame"], rel=0.5)


def test_the_query_workload_tests_only_the_probes(cbench):
    line = f"compare --scenario uniform --n 500 --workload query --probes 4 {QUICK} --json"
    rows = cbench(line).rows
    assert rows["brute"]["tests_per_frame"] == 2000
    assert len({row["pairs_per_frame"] for row in rows.values()}) == 1
    assert {row["status"] for row in rows.values()} == {"ok"}


def test_one_frame_is_timed_as_a_fresh_build(cbench):
    row = cbench("run --repeats 2 --json --scenario", ROOT / "tests/cases/touching-tiles.csv").rows[
        "quadtree"
    ]
    assert (row["timing"], row["dtype"], row["n"], row["pairs_per_frame"]) == (
        "fresh build",
        "float64",
        36,
        110,
    )
    assert row["ms_per_frame"] == pytest.approx(row["first_build_ms"])


def test_seeds_make_other_scenes_of_the_kind(cbench):
    printed = cbench("run --n 200 --frames 2 --repeats 1 --seeds 3 --seed 5 --json").json
    assert [scene["seed"] for scene in printed["scenes"]] == [5, 6, 7]
    assert len({scene["digest"] for scene in printed["scenes"]}) == 3
    assert printed["rows"][0]["ms_high"] is not None


def test_a_recording_has_the_frames_of_its_source(cbench):
    cbench("record bullet-hell --n 2k --frames 3 -o r.npz")
    assert "already exists" in cbench("record uniform -o r.npz", code=2).err
    pairs = cbench("pairs bullet-hell --n 2k --frames 3").out
    assert pairs.count("\n") > 5
    assert cbench("pairs r.npz --strategy grid").out == pairs
    cbench("run --scenario r.npz --repeats 1 --out a")
    cbench("run --scenario bullet-hell --n 2k --frames 3 --repeats 1 --out b")
    assert results.load("a").summary.digest[0] == results.load("b").summary.digest[0]


def test_pairs_prints_the_sources_own_frames_and_ids(cbench, write):
    case = ROOT / "tests/cases/leave-and-return.csv"
    expected = case.with_suffix(".pairs.csv").read_text()
    assert cbench("pairs --strategy quadtree-dynamic", case).out == expected
    rows = 'frame,id,layer,xmin,ymin,xmax,ymax\n5,z,p,0,0,1,1\n5,"=a,b",q,1,1,2,2\n5,m,q,0,0,9,9'
    done = cbench(f"pairs {write('b.csv', rows)} --collide p:q")
    assert done.out == 'frame,a,b\n5,"\'=a,b",z\n5,m,z\n'


def test_a_suite_runs_its_grid_from_its_own_folder(cbench, write):
    write("bench/level.csv", "xmin,ymin,xmax,ymax\n0,0,1,1\n")
    suite = """
        strategies:
          - brute
          - {strategy: quadtree, parameters: {max_objects: [4, 16], max_depth: 5}}
        scenarios:
          - level.csv
          - {scenario: uniform, label: screen, set: ["world.size=[800, 600]"]}
        n: [50, 100]
        frames: 2
        repeats: 3
    """
    rows = cbench(f"compare --suite {write('bench/s.yaml', suite)} --repeats 1 --json").json["rows"]
    assert [(row["scenario"], row["n"], row["world"]) for row in rows[::3]] == [
        ("level.csv", 1, "recorded"),
        ("screen", 50, "fixed 800x600"),
        ("screen", 100, "fixed 800x600"),
    ]
    assert rows[2]["strategy"] == "quadtree:max_objects=16,max_depth=5"
    assert {(row["status"], row["replays"]) for row in rows} == {("ok", 1)}
    write("bad.yaml", "scenarios: [uniform]\nstrategies:\n  - grid\n  - gird\n")
    assert "bad.yaml, line 4" in cbench("compare --suite bad.yaml", code=2).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run --strategy quadtre", "Did you mean 'quadtree'"),
        ("run --strategy grid:cel=3", "Did you mean 'cell'"),
        ("run --scenario unifrom", "Did you mean 'uniform'"),
        ("run --strategy grid,brute", "cbench compare"),
        ("run --n 5x", "10k"),
        ("compare --n 10,000", "commas divide"),
        ("run --n 1e9", "past the limit"),
        ("compare --test-cost 20s", "as 20ns"),
        ("compare --test-cost 20ns --strategy grid --baseline brute", "not estimates"),
        ("tune --test-cost 20ns --strategy strips --n 50", "counts no insertions"),
        ("show --n 2001 -o page.html", "limit of 2,000"),
        ("run --frames 0", "more than 0"),
        ("run --n 5m --frames 1m", "of disk"),
        ("run --n 20k --frames 1 --set world.size=[1,1]", "50,000,000"),
        ("run --out taken", "already exists"),
        ("run --out taken/file/below", "cannot write"),
        ("run --resume taken", "no cbench run"),
        ("run --resume taken --n 5", "own settings"),
    ],
)
def test_bad_input_exits_2_and_leaves_nothing(cbench, write, line, message):
    write("taken/file", "mine")
    done = cbench(line, code=2)
    assert message in done.err
    assert done.out == ""
    assert sorted(map(str, Path().rglob("*"))) == ["taken", str(Path("taken/file"))]


def test_list_follows_the_contract(cbench):
    listed = cbench("list --json").json
    grid = next(entry for entry in listed["strategies"] if entry["name"] == "grid")
    assert (grid["kind"], grid["dims"], grid["available"]) == ("builtin", [2, 3], True)
    assert {"uniform", "tile-map", "corridor"} <= {entry["name"] for entry in listed["scenarios"]}
    assert "max_objects=" in cbench("list").out


def test_help_loads_nothing_heavy(cbench):
    code = "import sys, cbench.cli.main; print({'numpy', 'rich', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert "Examples" in cbench("--help").out
    assert cbench("--version").out.startswith("cbench 0.")


def test_the_shell_completes_names(cbench):
    assert "_CBENCH_COMPLETE" in cbench("completion zsh").out
    typed = {
        "_CBENCH_COMPLETE": "bash_complete",
        "COMP_WORDS": "cbench run --scenario cor",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(CBENCH, env=os.environ | typed, text=True) == "plain,corridor\n"


def test_runs_started_in_the_same_second_get_their_own_folders():
    assert len({RunFolder.create(None, "run").path for _ in range(5)}) == 5


@pytest.mark.plots
def test_odd_names_stay_text_everywhere(cbench):
    name = "=[bold]<b>$\\frac$ 中文\x1b[2J"
    stored_run("r", {(s, n): [1, 2] for s in (name, "_b") for n in (10, 100)}, scenario=name)
    out = cbench("report r").out
    assert "=[bold]<b>$\\frac$ 中文\\x1b[2J" in out
    assert "=[bold]&lt;b&gt;$\\frac$ 中文" in Path("r/time.svg").read_text("utf-8")
    with Path("r/summary.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["strategy"].startswith("'=[bold]")


def test_results_of_a_later_version_or_damaged_are_refused(cbench):
    stored_run("r", {("a", 9): [1, 2]})
    samples, run = Path("r/samples.jsonl"), Path("r/run.json")
    samples.write_text("{oops}\n" + samples.read_text())
    assert "samples.jsonl, line 1 is damaged" in cbench("report r", code=2).err
    run.write_text(run.read_text().replace(f'"version": {VERSION}', '"version": 99'))
    assert "Upgrade cbench" in cbench("report r", code=2).err
