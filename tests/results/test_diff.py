import subprocess
from pathlib import Path

import pytest
from helpers import CBENCH, stored_run

from cbench.core import InputError
from cbench.results.analysis.diff import Diff

STEADY = [1.0, 1.01, 0.99, 1.0, 1.02]


def scaled(factor):
    return [factor * ms for ms in STEADY]


@pytest.mark.parametrize(
    ("new", "verdict", "ok"),
    [
        (scaled(1.3), "slower", False),
        (scaled(1.06), "same", True),
        (scaled(0.5), "faster", True),
        ([0.7, 2.4, 0.9, 1.9, 0.8], "within noise", True),
        ([5.0], "untested", True),
        ("wrong", "broken", False),
        ("timeout", "broken", False),
    ],
)
def test_only_a_large_and_significant_slowdown_fails(new, verdict, ok):
    diff = Diff(stored_run("a", {("s", 9): STEADY}), stored_run("b", {("s", 9): new}), 0.1, "time")
    assert (diff.changes[0].verdict, diff.ok) == (verdict, ok)


def test_a_marginal_slowdown_among_many_rows_is_noise():
    marginal, rows = {("s", 0): [1.05, 1.35, 1.1, 1.4, 1.2]}, {("s", n): STEADY for n in range(30)}
    old = stored_run("old", rows)
    assert not Diff(old, stored_run("alone", marginal), 0.1, "time").ok
    assert Diff(old, stored_run("among", rows | marginal), 0.1, "time").ok


def test_the_tests_metric_ignores_time():
    old = stored_run("a", {("s", 9): [1]}, tests=100)
    assert Diff(old, stored_run("b", {("s", 9): [9]}, tests=109), 0.1, "tests").ok
    assert not Diff(old, stored_run("c", {("s", 9): [1]}, tests=111), 0.1, "tests").ok


def test_other_frames_are_refused_and_other_machines_warned_of():
    old = stored_run("a", {("s", 9): STEADY})
    with pytest.raises(InputError, match="different frames"):
        Diff(old, stored_run("b", {("s", 9): STEADY}, digest="x"), 0.1, "time")
    with pytest.raises(InputError, match="no row"):
        Diff(old, stored_run("c", {("t", 9): STEADY}), 0.1, "time")
    elsewhere = stored_run("d", {("s", 9): STEADY}, cpu="Other")
    assert "Different machines" in Diff(old, elsewhere, 0.1, "time").notices[0].text


def test_an_interrupted_baseline_is_warned_of():
    old, new = (stored_run(name, {("s", 9): STEADY}) for name in "ab")
    old.run.complete = False
    assert Diff(old, new, 0.1, "time").notices[0].text.startswith("a was interrupted")


def test_the_command_exits_1_and_prints_markdown(cbench):
    stored_run("a", {("s|*", 9): STEADY})
    stored_run("b", {("s|*", 9): scaled(1.3)})
    table = cbench("diff a b --markdown", code=1).out
    assert r"| s\|\* | uniform | 9 | 1.00 | 1.31 | +30.0% | 0% | 0% | **slower** |" in table
    assert cbench("diff a b --fail-above 50% --json").json["ok"] is True
    assert "no cbench run" in cbench("diff a nowhere", code=2).err


def test_a_closed_pipe_costs_neither_the_exit_code_nor_the_report():
    stored_run("a", {("s", 9): STEADY})
    stored_run("b", {("s", 9): "wrong"})
    for line in ("diff a b --json", "report b"):
        process = subprocess.Popen([*CBENCH, *line.split()], stdout=subprocess.PIPE)
        process.stdout.close()
        assert process.wait() == 1
    assert Path("b/report.html").exists()
