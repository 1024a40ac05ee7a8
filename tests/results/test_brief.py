"""The answer in one screen, its estimates, and the time that is left."""

import runpy
import shutil
import sys

import numpy as np
import pytest
from helpers import ROOT, counters, frames, squares, stored_run

from cbench.cli.display import Task, time_left
from cbench.harness.run.plan import CLASSICS, COMPARE_SCENARIOS
from cbench.results.analysis.scaling import fit_scaling
from cbench.results.figures.lines import spread_labels
from cbench.results.figures.plots import plots_of
from cbench.results.text import conclusion
from cbench.strategies import create

SIZES = (100, 1000, 10_000)


def race(**laws):
    laws = {"brute": lambda n: n * n / 1e5} | laws
    return stored_run("r", {(name, n): [law(n)] * 2 for name, law in laws.items() for n in SIZES})


def test_the_default_race_fits_one_screen_and_explains_each_classic(cbench):
    """Estimates need one round, do not vary, and make a wider table than times do."""
    out = cbench("compare --test-cost 20ns --n 6,60,2k --frames 3").out
    lines = out.splitlines()
    assert len(lines) <= 48 + len(COMPARE_SCENARIOS)  # Each has a row for the tutorials' tree.
    assert max(map(len, lines)) <= 100
    assert "an estimate" in lines[0]
    assert lines[1].startswith("A tree beats testing all pairs")
    assert [line.split()[0] for line in lines if "overtakes" in line] == list(COMPARE_SCENARIOS)
    whys = dict(line.split(" ", 1) for line in lines[-len(CLASSICS) :])
    assert tuple(whys) == CLASSICS
    assert "faster than brute on bullet-hell" in whys["layers"]
    assert "line-straddling" in whys["quadtree"]
    assert "faster than quadtree on line-straddling" in whys["quadtree-split"]
    assert "faster than quadtree on mostly-static" in whys["quadtree-dynamic"]


@pytest.mark.parametrize(
    ("law", "sentence"),
    [
        (lambda n: n / 200, "A tree beats testing all pairs from about 500 objects."),
        (lambda n: n / 1e4, "A tree beats testing all pairs even at 100 objects."),
        (lambda n: n, "A tree does not surely beat testing all pairs at these sizes."),
    ],
)
def test_the_conclusion_follows_the_times(law, sentence):
    assert conclusion.answer(race(quadtree=law))[0] == sentence


def test_the_net_exponent_leaves_out_the_fixed_cost():
    rows = race(grid=lambda n: 0.05 + n / 1e4).rows
    for row in rows:
        row.overhead_ms = 0.05 if row.strategy == "grid" else None
    grid = fit_scaling(rows, 16)[1]
    assert grid.exponent < 0.9 < grid.net_exponent == pytest.approx(1)


def test_a_lead_within_the_noise_is_not_explained_as_a_win():
    times = {("quadtree", 9): [1, 1.2, 0.9], ("quadtree-dynamic", 9): [1.1, 0.7, 0.9]}
    (sentence,) = conclusion.explanations(stored_run("r", times))
    assert sentence.startswith("quadtree-dynamic is not surely faster")


def test_run_answers_in_its_first_line(cbench):
    lines = cbench("run --n 300 --frames 3 --repeats 2").out.splitlines()
    assert lines[0].startswith("quadtree on uniform, n = 300: ")
    assert len(lines) <= 6


def test_the_plots_name_their_lines_and_mark_the_budget_and_the_crossover():
    plots = dict(plots_of(race(quadtree=lambda n: n / 200)))
    for name in ("time", "tests"):
        words = [text.get_text() for text in plots[name].axes[0].texts]
        assert {"brute", "quadtree"} <= set(words)
        assert ("quadtree\nwins from 500" in words) == (name == "time")
        assert any(word.startswith("60 Hz frame") for word in words) == (name == "time")


@pytest.mark.parametrize("seed", range(20))
def test_names_of_lines_never_cover_each_other(seed):
    wanted = np.sort(np.random.default_rng(seed).random(8) ** (seed % 5))
    heights = np.array(spread_labels(wanted.tolist(), 0.1))
    assert (np.diff(heights) > 0.1 - 1e-9).all()
    assert 0 <= heights[0] <= heights[-1] <= 1 + 1e-9


def test_a_tree_counts_each_level_that_a_box_passes_and_each_node_that_it_visits():
    frame = squares([[1, 1], [8, 1], [1, 8], [4.5, 1]], world=[0, 0, 10, 10])
    tree = create("quadtree:max_objects=3")
    counted = counters(tree, frame)
    # Three boxes sink one level. The fourth stays in the root, and reaches two of its children.
    assert (counted["insertions"], counted["visits"]) == (3 * 2 + 1, 3 + 3)
    assert tree.visited(3).tolist() == [[0, 0, 10, 10], [0, 0, 5, 5], [5, 0, 10, 5]]


def test_a_tree_that_persists_inserts_only_what_has_left_its_node():
    (frame,) = frames("uniform", 500)
    first, still = counters("quadtree-dynamic", frame), counters("quadtree-dynamic", frame, frame)
    assert first["insertions"] == counters("quadtree", frame)["insertions"]
    assert still["insertions"] == 0


def test_an_estimate_keeps_the_measured_time_and_leaves_libcbench_as_measured(cbench):
    line = "compare --strategy brute,auto --scenario uniform --n 200 --frames 3 --repeats 1"
    done = cbench(f"{line} --test-cost 20ns --json --out a")
    brute, auto = done.rows["brute"], done.rows["auto"]
    assert brute["ms_per_frame"] == pytest.approx(200 * 199 / 2 * 20e-6)
    assert brute["estimated"]
    assert 0 < brute["measured_ms"] != brute["ms_per_frame"]
    assert (auto["estimated"], auto["measured_ms"]) == (False, auto["ms_per_frame"])
    assert "measured and not estimated" in done.err
    cbench(f"{line} --out b")
    assert "--test-cost" in cbench("diff a b", code=2).err


@pytest.mark.plots
def test_dear_tests_make_a_quadtree_split_sooner(cbench):
    line = "tune --strategy quadtree:max_depth=12 --n 1k --frames 3 --test-cost 20ns"
    assert cbench(f"{line} --json").json["best_settings"]["max_objects"] <= 16


@pytest.mark.parametrize(("runner", "file"), [(sys.executable, "plain.py"), ("node", "plain.js")])
def test_the_tutorials_find_the_right_pairs(cbench, runner, file):
    if not shutil.which(runner):
        pytest.skip(f"{runner} is not installed")
    words = []
    for method in ("brute", "grid", "quadtree"):
        program = f'"{runner}" "{ROOT / "examples/tutorials" / file}"'
        words += ["--strategy", f"exec:method={method},max_objects=3 {program}"]
    line = "compare --scenario line-straddling --n 200 --frames 3 --repeats 1 --json"
    assert [row["status"] for row in cbench(line, *words).json["rows"]] == ["ok"] * 3


def test_the_time_left_goes_by_the_pace_and_includes_what_follows():
    stage, compiling = Task("stage", None, 30, 0), Task("compiling", 4, 20, 100)
    assert time_left([stage, compiling], 105) == "over 0:50 left"
    compiling.done = 1
    assert time_left([stage, compiling], 110) == "about 1:20 left"
    assert time_left([Task("reading", None, 0, 0)], 5) == ""


@pytest.mark.parametrize("scenario", ["uniform", "clustered", "line-straddling"])
def test_retrieve_counts_the_candidates_that_a_tutorials_tree_returns(scenario):
    tutorial = runpy.run_path(str(ROOT / "examples/tutorials/plain.py"))
    (frame,) = frames(scenario, 800)
    things = [tutorial["Thing"](row, *box) for row, box in enumerate(frame.boxes.tolist())]
    root, candidates = tutorial["Node"](*frame.world.tolist(), 3, 5), []
    for thing in things:
        root.insert(thing)
    for thing in things:
        root.retrieve(thing, candidates)
    counted = counters("quadtree:max_objects=3,max_depth=5,search=retrieve", frame)
    assert counted["tests"] == counted["retrieved"] == len(candidates)
