"""`--vary`, `--label` and `--title`."""

import csv
from pathlib import Path

import pytest
from helpers import lines_of

from cbench.harness.run.vary import parse_values
from cbench.results import load
from cbench.results.analysis.outcome import Outcome
from cbench.results.figures.plots import plots_of
from cbench.results.store.folder import RunFolder
from cbench.results.text.sweep import sweep_section

QUICK = "--n 60 --frames 3 --repeats 1"


def with_times(cbench, flags, times):
    """A real run of two strategies, whose times are replaced by `times(spec, varied, round)`."""
    cbench(f"compare --strategy grid,sweep --n 60 --frames 3 --repeats 6 --out real {flags}")
    run, store = RunFolder(Path("real")).read(), RunFolder.create(Path("made-up"), "compare")
    store.write(run)
    for sample in run.samples:
        ns = round(1e6 * times(sample.strategy, run.scenes[sample.scene].varied, sample.round))
        changes = {"update_ns": [ns] * 3, "search_ns": [0] * 3, "overhead_ns": None, "pass_ms": []}
        store.append(sample.model_copy(update=changes))
    return Outcome(Path("made-up"))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("16,1,4", [1, 4, 16]),
        ("1..64", [1, 2, 4, 8, 16, 32, 64]),
        ("50..5000:5", [50, 160, 500, 1600, 5000]),
        ("1000..1004:5", [1000, 1001, 1002, 1003, 1004]),
        ("0..1:3", [0, 0.5, 1]),
        ("1k,10k", [1000, 10_000]),
        ("5%,50%", [0.05, 0.5]),
        ("linear,static", ["linear", "static"]),
    ],
)
def test_lists_and_ranges(text, values):
    assert parse_values(text) == values


def test_each_key_is_a_column_of_numbers(cbench):
    flags = "--vary speed=1,4 --vary world.coverage=0.1,0.25"
    rows = cbench(f"compare --strategy grid {QUICK} {flags} --out r --json").json["rows"]
    points = [(1, 0.1), (1, 0.25), (4, 0.1), (4, 0.25)]
    assert [row["varied"] for row in rows] == [{"speed": s, "world.coverage": c} for s, c in points]
    assert rows[1]["pairs_per_frame"] > rows[0]["pairs_per_frame"]
    results = load("r")
    for table in (results.summary, results.samples, results.frames):
        assert sorted(set(zip(table["speed"], table["world.coverage"], strict=True))) == points
    with Path("r/frames.csv").open() as file:
        assert {line["speed"] for line in csv.DictReader(file)} == {"1", "4"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vary sped=1,2", "speed"),
        ("--vary speed=1,-2", "speed=-2"),
        ("--vary speed=1,fast", "fast"),
        ("--vary speed=3", "at least two values"),
        ("--vary speed", "write a key and its values"),
        ("--vary speed=1..9:99", "past the limit of 50"),
        ("--vary speed=1..99:30 --vary coverage=0.01..0.3:30", "past the limit of 400"),
        ("--vary speed=1,2 --vary churn=0,0.1 --n 9,99", "two things at most"),
        ("--vary name=a,b", "changes no box"),
        ("--vary speed=1,2 --set speed=4", "--set fixes speed"),
        ("--scenario bullet-storm --n 300 --vary groups.enemies.count=9,900", "another count"),
        ("--vary seed=1,2 --seed 3", "--seed fixes seed"),
        ("--strategy grid --label a --label b", "more labels"),
        ("--strategy grid,sweep --label a --label a", "two strategies would be called"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(cbench, flags, cause):
    assert cause in cbench(f"compare {flags} --out r", code=2).err
    assert not Path("r").exists()


def test_a_crossover_is_found_between_two_values(cbench):
    def times(spec, varied, number):
        return (varied["speed"] if spec == "grid" else 10) * (1 + number / 1000)

    outcome = with_times(cbench, "--vary speed=1,4,16,64", times)
    heading, _ = sweep_section(outcome.sweeps[0])
    assert heading == "uniform, n = 60: grid beats sweep up to a speed of about 10 (10 to 12)."
    plots = dict(plots_of(outcome))
    assert "10" in [text.get_text() for text in plots["time"].axes[0].texts]
    assert "10" not in [text.get_text() for text in plots["tests"].axes[0].texts]


def test_the_map_tells_winners_from_ties_and_from_noise(cbench):
    def times(spec, varied, number):
        if spec == "sweep":
            return 2
        noisy = 2 * (0.7, 1.4)[number % 2]
        return {(1, 0): 1, (1, 0.5): 6, (4, 0): 2, (4, 0.5): noisy}[tuple(varied.values())]

    outcome = with_times(cbench, "--vary speed=1,4 --vary churn=0,0.5", times)
    texts = [text.get_text() for text in dict(plots_of(outcome))["winners"].axes[0].texts]
    assert texts[1::2] == ["2.0×", "3.0×", "tie", "cannot tell"]
    assert texts[:4:2] == ["grid", "sweep"]


def test_a_sweep_resumes_and_is_compared_point_by_point(cbench):
    line = f"compare --strategy grid --label Cells {QUICK} --vary coverage=0.01,0.3"
    for folder in "ab":
        cbench(f"{line} --out {folder}")
    run = RunFolder(Path("b")).read()
    RunFolder(Path("b")).write(run.model_copy(update={"complete": False}))
    Path("b/samples.jsonl").write_bytes(lines_of("b/samples.jsonl")[0] + b"\n")
    assert [row["status"] for row in cbench("compare --resume b --json").json["rows"]] == ["ok"] * 2
    out = cbench("diff a b --metric tests").out
    assert "Cells" in out
    assert "coverage=0.01" in out
    assert "coverage=0.3" in out


def test_estimates_show_both_searches_of_the_quadtree(cbench):
    line = "compare --strategy quadtree:max_objects=3 --n 500 --frames 2 --test-cost 20ns"
    rows = cbench(f"{line} --vary straddling_share=0,0.5 --json").json["rows"]
    assert [row["strategy"].endswith("search=retrieve") for row in rows] == [False, True] * 2
    assert all(row["estimated"] for row in rows)
    assert rows[1]["tests_per_frame"] > 5 * rows[0]["tests_per_frame"]


@pytest.mark.plots
def test_a_suite_varies_and_labels_and_a_report_relabels(cbench, write):
    write("level.yaml", "name: Level $3$\ngroups: [{size: 9, motion: linear}]")
    suite = """
        title: <b>Trees
        strategies: [{strategy: quadtree, label: Tree}, grid]
        scenarios: level.yaml
        vary: {speed: "1..4:2"}
    """
    cbench(f"compare --suite {write('suite.yaml', suite)} {QUICK} --out r")
    picture = Path("r/time.svg").read_text("utf-8")
    assert all(word in picture for word in (">Tree<", ">grid<", "&lt;b&gt;Trees", "Level $3$"))
    cbench("report r --label Oak --label Cells --title Forest")
    picture = Path("r/time.svg").read_text("utf-8")
    assert all(word in picture for word in (">Oak<", ">Cells<", "Forest"))
    assert set(load("r").summary["strategy"]) == {"quadtree", "grid"}


def test_estimates_have_crossovers_too(cbench):
    trees = "--strategy quadtree:max_objects=8,search=down --strategy quadtree-split:max_objects=8"
    line = f"compare {trees} --n 3k --frames 2 --test-cost 20ns --vary straddling_share=0,0.5"
    (crossover,) = cbench(f"{line} --json").json["crossovers"]
    assert crossover["faster_above"].startswith("quadtree-split")
    assert 0 < crossover["at"] < 0.5


def test_a_cell_that_has_yet_to_run_has_no_winner(cbench):
    cbench(f"compare --strategy grid,sweep {QUICK} --vary speed=1,4 --vary churn=0,0.5 --out r")
    Path("r/samples.jsonl").write_bytes(lines_of("r/samples.jsonl")[0] + b"\n")
    heading, lines = sweep_section(Outcome(Path("r")).sweeps[0])
    assert heading.endswith("none has a clear winner.")
    assert lines == ["There is no result in 4."]
