"""recommend, tune and show."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ALL_PAIRS, words_of
from PIL import Image

from cbench.harness.advice.capacity import capacity
from cbench.harness.commands import show as showing
from cbench.harness.run.plan import make_source
from cbench.harness.run.wrong_answers import check_command
from cbench.harness.workloads.kinds.pairs import PairsWorkload
from cbench.results import load
from cbench.results.analysis.outcome import Outcome
from cbench.results.store.records import Source

VALLEY = """
import time
parameters = {"cell": (1, 64), "mode": ["slow", "quick"]}

def find_pairs(boxes, cell=1, mode="slow"):
    if len(boxes) > 2:  # Smaller frames only measure the cost of a call.
        time.sleep(0.005 * (abs(np.log2(cell) - 3) + (mode == "slow")))
    return overlapping(boxes)
"""
SLOW = """
import time
def find_pairs(boxes):
    time.sleep(1.1 * (len(boxes) > 1000))
    return overlapping(boxes)
"""


@pytest.mark.slow
@pytest.mark.plots
def test_tune_finds_the_valley_of_a_users_strategy(cbench, write, monkeypatch):
    from cbench.harness.advice import entry, tuning

    monkeypatch.setattr(tuning, "GRID_SECONDS", 0)
    spec, source = (
        write("mine.py", ALL_PAIRS + VALLEY),
        make_source("tune", "uniform", 20, frames=4),
    )
    entry.run_advice("tune", lambda s: tuning.tune(spec, s), source, Path("t"), {"repeats": 3})
    found = cbench("report t --json").json
    assert found["best_settings"] == {"cell": 8, "mode": "quick"}
    assert (len(found["points"]), found["defaults"]) == (14, {"cell": 1, "mode": "slow"})
    assert "default" in Path("t/landscape.svg").read_text()
    assert "no setting left" in cbench("tune --strategy brute --out u", code=2).err
    assert not Path("u").exists()


def test_tune_says_why_a_strategy_cannot_be_tuned(cbench, write):
    text = """
        parameters = {"cell": (1, 2)}
        def find_pairs(boxes, cell=50): return 1 / 0
    """
    said = cbench(f"tune --strategy {write('mine.py', text)} --n 9 --frames 2 --out t", code=1).err
    assert "return 1 / 0" in said
    assert [row.strategy for row in Outcome(Path("t/stages/first-look")).rows] == [
        "mine.py",
        "mine.py:cell=1",
        "mine.py:cell=2",
    ]


def test_the_command_for_a_wrong_row_covers_the_same_frames():
    source = Source(scenario="my game.npz", frames=4, skip=6)
    command = "cbench check 'exec:node a.js' --scenario 'my game.npz' --frames 10"
    assert words_of(check_command("exec:node a.js", source)) == words_of(command)


@pytest.mark.slow
def test_recommend_confirms_on_frames_it_did_not_tune_on(cbench, write):
    cbench("record mixed-sizes --n 3k --frames 8 -o game.npz")
    wrong = write("wrong.py", "def find_pairs(boxes): return []")
    line = f"recommend --scenario game.npz --strategy {wrong} --budget 0.5ms --repeats 3 --out r"
    line += " --strategy " + write("slow.py", ALL_PAIRS + SLOW)
    found = cbench(f"{line} --json", code=1).json
    best = next(row for row in found["rows"] if row["ratio_to_best"] == 1)
    assert found["winner"] == best["strategy"] != wrong
    assert found["simple"].partition(":")[0] in ("grid", "grid-multi", "sweep", "quadtree")
    assert found["first_round"][wrong] == "wrong"
    assert "cbench check wrong.py --scenario game.npz" in found["failures"][0]
    assert any("stuck in parents" in reason for reason in found["reasons"])
    assert set(load("r").frames.frame) == {4, 5, 6, 7}
    assert set(load("r/stages/tuning").frames.frame) == {0, 1, 2, 3}
    fit = found["capacity"][0]
    assert fit["fits_ms"] <= 0.5
    assert fit["over"] is None or fit["fits"] < fit["over"]
    report = Path("r/report.html").read_text("utf-8")
    assert f"Use: {found['winner']}" in report
    assert "× faster than yours" in report
    assert "--repeats 3 --strategy slow.py" in report  # without --out, which is taken


@pytest.mark.parametrize(
    ("law", "most"), [(lambda n: n / 20_000, 40_000), (lambda n: n * n / 45_000, 300)]
)
def test_capacity_brackets_the_budget_by_measuring(tmp_path, law, most):
    def row(n):
        return SimpleNamespace(strategy="s", n=n, ms_per_frame=law(n))

    stages = SimpleNamespace(
        unused_name=str,
        final_source=make_source("run", "uniform", None),
        folder=SimpleNamespace(path=tmp_path),
        trial=lambda name, specs, repeats, source, timeout: [row(source.sizes[0])],
    )
    found = capacity(row(1000), 2, stages, seconds=60)
    assert found.fits <= most < found.over <= 1.2 * found.fits + 1


def test_capacity_does_not_call_a_crash_slowness(tmp_path):
    crashed = SimpleNamespace(n=0, ms_per_frame=None, status="crashed")
    stages = SimpleNamespace(
        unused_name=str,
        final_source=make_source("run", "uniform", None),
        folder=SimpleNamespace(path=tmp_path),
        trial=lambda *arguments, timeout: [crashed],
    )
    found = capacity(SimpleNamespace(strategy="s", n=1000, ms_per_frame=0.1), 2, stages, 60)
    assert (found.fits, found.over_ms, found.over_fault) == (1000, None, "crashed it")


def test_focus_is_what_the_strategy_really_tests():
    source = make_source("show", "clustered", 300)
    (snapshot,), _ = showing.snapshots(
        source, ["brute", "grid", "quadtree"], PairsWorkload(), 2, "png", "7", 120
    )
    brute, grid, tree = snapshot.views.values()
    assert (snapshot.number, len(brute.candidates), brute.cells) == (2, 299, None)
    centres = (snapshot.frame.boxes[:, :2] + snapshot.frame.boxes[:, 2:]).astype(float) / 2
    cells = (centres - grid.cells[:, :2].min(axis=0)) // (grid.cells[0, 2] - grid.cells[0, 0])
    beside = np.flatnonzero(np.abs(cells - cells[7]).max(axis=1) <= 1)
    assert grid.candidates.tolist() == [row for row in beside if row != 7]
    assert 0 < len(tree.stuck) < 300


def test_show_writes_each_kind_of_picture(cbench, write):
    cbench("show --strategy quadtree,strips --scenario uniform-3d -o a.svg")
    assert "seen along z" in Path("a.svg").read_text()
    cbench("show --n 50 --frames 3 -o a.gif")
    with Image.open("a.gif") as animation:
        assert animation.n_frames == 3
    assert "no id 999" in cbench("show --focus 999", code=2).err
    assert not Path("cbench-results").exists()
    wrong = write("wrong.py", "def find_pairs(boxes): return []")
    assert "wrong answer" in cbench(f"show --strategy {wrong} -o b.png", code=1).err


def test_show_picks_the_busiest_frame_and_follows_the_sources_y(write):
    write("a.csv", "frame,left,top,w,h\n0,0,0,1,1\n1,0,0,2,2\n1,1,1,2,2\n2,9,9,1,1")
    source = make_source("show", "a.csv", None)
    (own,), (flagged,) = (
        showing.snapshots(source, ["brute"], PairsWorkload(), None, "png", None, 60, y)[0]
        for y in (None, False)
    )
    assert (own.number, own.y_down, flagged.y_down) == (1, True, False)
