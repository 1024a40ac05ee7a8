"""Timing and statistics, on a fake clock."""

import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import naive_pairs, stored_run
from scipy import stats

from cbench.core import Capabilities, Strategy
from cbench.harness import jobs
from cbench.harness.frozen import Frozen, freeze
from cbench.harness.probes import steps_of
from cbench.harness.replay import replay
from cbench.harness.schedule import Schedule
from cbench.harness.verify import find_mismatch, to_keys
from cbench.results.plots import plots_of
from cbench.results.stats import holm, mean_interval, ratio_interval, slower_p_value
from cbench.results.summary import ratio
from cbench.results.tables import describe_ratio
from cbench.results.verdict import verdict_of
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

MS = 1_000_000


class Clocked(Strategy):
    """Moves a fake clock: 50 ms to build, 2 ms to update, 3 ms to search, an hour to count."""

    now = 0

    def __init__(self):
        self.frame = None

    def update(self, frame):
        Clocked.now += (2 if self.frame else 50) * MS
        self.frame = frame

    def pairs(self):
        Clocked.now += 3 * MS
        return np.array(naive_pairs(self.frame), np.int32).reshape(-1, 2)

    def counters(self):
        Clocked.now += 3600_000 * MS
        return {"tests": 5, "depth": 2}


@pytest.fixture
def scene():
    freeze(steps_of(open_scene("clustered", Options(n=60, frames=4)), None), Path("scene"))
    jobs.solve(lambda **message: None, "scene")
    return Frozen(Path("scene"))


def test_only_update_and_search_are_timed(scene):
    sample = replay(Clocked, scene, timeout=10, clock=lambda: Clocked.now)
    assert sample["update_ns"] == [50 * MS, 2 * MS, 2 * MS, 2 * MS]
    assert sample["search_ns"] == [3 * MS] * 4
    assert (sample["tests"], sample["counters"]) == ([5] * 4, {"depth": 2})
    assert sample["overhead_ns"] == 5 * MS


def test_a_replay_stops_at_its_time_budget(scene):
    sample = replay(Clocked, scene, timeout=0.06, clock=lambda: Clocked.now)
    assert sample["status"] == "timeout"
    assert sample["reason"].startswith("3 of 4 frames took 0.063 s")


def test_a_fault_in_the_last_frame_is_seen(scene):
    class Tiring(Clocked):
        calls = 0

        def pairs(self):
            self.calls += 1
            return super().pairs()[self.calls == 4 :]

    sample = replay(Tiring, scene, timeout=1, clock=lambda: Clocked.now)
    assert (sample["status"], sample["frame"], sample["mismatch"]["kind"]) == ("wrong", 3, "missed")


def test_a_strategy_cannot_excuse_its_misses_by_changing_its_input(scene):
    class Flattening(Clocked):
        capabilities = Capabilities(touching=False)

        def update(self, frame):
            frame.boxes[:] = 0

        def pairs(self):
            return np.empty((0, 2), np.int32)

    assert replay(Flattening, scene, timeout=1)["status"] == "wrong"


def test_a_count_of_tests_may_be_fractional(scene):
    class Halving(Clocked):
        def counters(self):
            return {"tests": 7.75}

    assert replay(Halving, scene, timeout=10)["tests"] == [8] * 4


def test_forgiving_touching_pairs_takes_little_memory():
    boxes = np.tile([[0.0, 0, 1, 1]], (1000, 1))
    boxes[0] = -1, 0, 0, 1
    pairs = np.argwhere(np.triu(np.ones((1000, 1000)), 1)).astype(np.int32)
    expected, scratch = to_keys(pairs), np.empty(len(pairs), np.int64)
    tracemalloc.start()
    mismatch = find_mismatch(pairs[999:], expected, boxes, None, False, scratch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert mismatch is None
    assert peak < expected.nbytes / 10
    assert find_mismatch(pairs[1000:], expected, boxes, None, False).pair == (1, 2)
    assert find_mismatch(pairs[[-1, *range(999, len(pairs))]], expected, boxes, None, False)


BOXES = np.array([[0, 0, 2, 2], [1, 1, 3, 3], [3, 3, 4, 4], [9, 9, 9, 9]], float)


@pytest.mark.parametrize(
    ("found", "kind", "pair"),
    [
        ([[1, 2]], "missed", (0, 1)),
        ([[0, 1]], "missed", (1, 2)),
        ([[0, 1], [1, 2], [0, 3]], "extra", (0, 3)),
        ([[0, 1], [1, 2], [0, 1]], "repeated", (0, 1)),
        ([[0, 1], [2, 1]], "invalid", (2, 1)),
        ([[0, 1], [1, 4]], "invalid", (1, 4)),
        ([[0, 1], [-1, 2]], "invalid", (-1, 2)),
    ],
)
def test_each_kind_of_wrong_answer(found, kind, pair):
    expected = to_keys(np.int32([[0, 1], [1, 2]]))
    assert find_mismatch(np.int32([[1, 2], [0, 1]]), expected, BOXES) is None
    mismatch = find_mismatch(np.int32(found), expected, BOXES)
    assert (mismatch.kind, mismatch.pair, mismatch.only_touching) == (kind, pair, found == [[0, 1]])
    lenient = find_mismatch(np.int32(found), expected, BOXES, touching=False)
    assert (lenient is None) == (found == [[0, 1]])


def test_intervals_and_tests_agree_with_scipy():
    old, new = [1.0, 1.2, 0.9, 1.1], [1.3, 1.1, 1.6, 1.2, 1.4]
    estimate = mean_interval(old)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.ttest_1samp(old, 0).confidence_interval()
    )
    welch = stats.ttest_ind(np.log(new), np.log(old), equal_var=False, alternative="greater")
    assert slower_p_value(old, new) == pytest.approx(welch.pvalue)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_equal_strategies_tie_nineteen_times_in_twenty():
    rng = np.random.default_rng(1)
    verdicts = [ratio_interval(rng.normal(0, 0.2, 5).tolist()).verdict for _ in range(2000)]
    assert verdicts.count("tie") / 2000 == pytest.approx(0.95, abs=0.015)


def test_a_row_leaves_out_the_first_build_and_keeps_spikes():
    (row,) = stored_run("r", {("grid", 10): [1, 1, 1, 9]}).rows
    assert (row.ms_per_frame, row.ms_worst, row.first_build_ms, row.replays) == (3, 9, 1000, 4)
    assert row.ms_high == pytest.approx(3 + 3.182 * 2, abs=0.01)
    assert row.tests_saved == 1 - 10 / 45


def test_one_replay_gets_no_interval_and_no_verdict():
    slow = stored_run("r", {("a", 10): [1], ("b", 10): [2]}).rows[1]
    assert (slow.ms_low, slow.ms_high, slow.verdict, slow.ratio_to_best) == (None, None, None, 2)


def test_pairing_sees_through_drift_that_all_share():
    drift = np.array([1, 3, 1.5, 2.5, 1])
    times = {
        ("a", 9): drift,
        ("b", 9): drift * [3.0, 3.1, 3.2, 3.0, 3.2],
        ("c", 9): drift[::-1] * 1.01,
    }
    a, b, c = stored_run("r", times | {("d", 9): "wrong"}).rows[:3]
    assert describe_ratio(ratio(a, b)) == "3.1× faster, 3.0 to 3.2"
    assert [(row.rank, row.verdict) for row in (a, b, c)] == [(1, "tie"), (3, "slower"), (1, "tie")]


def test_a_wrong_row_has_no_figures_and_no_rank():
    row = stored_run("r", {("a", 9): [1, 1], ("b", 9): "wrong"}).rows[1]
    assert (row.ms_per_frame, row.pairs_per_frame, row.tests_per_frame, row.rank) == (None,) * 4


def test_a_strategy_that_is_wrong_at_one_size_wins_at_none():
    times = {("a", 9): [2, 2], ("a", 99): [4, 4], ("b", 9): "wrong", ("b", 99): [1, 1]}
    outcome = stored_run("r", times)
    assert [row.rank for row in outcome.rows] == [1, None, 1, None]
    assert verdict_of(outcome)[1][0] == "uniform, n = 99: a"


def test_no_plot_of_tests_if_only_unranked_rows_count_them():
    outcome = stored_run("r", {(name, n): [1, 1] for name in "ab" for n in (9, 99)})
    for row in outcome.rows:
        row.doubts, row.tests_per_frame = (["no"], 5) if row.strategy == "a" else ([], None)
    assert [name for name, _ in plots_of(outcome)] == ["time", "ranking", "frames"]


def test_exponents_and_the_crossing_with_brute_force():
    laws = {"brute": lambda n: n * n / 1e5, "grid": lambda n: n / 200, "slow": lambda n: n * n}
    times = {(name, n): [law(n)] * 2 for name, law in laws.items() for n in (100, 1000, 10_000)}
    brute, grid, slow = stored_run("r", times).scaling
    assert (brute.exponent, grid.exponent) == pytest.approx((2, 1))
    assert (grid.overtakes_brute_at, slow.overtakes_brute) == (500, "never")


def test_noise_is_warned_of_with_a_remedy():
    assert not stored_run("calm", {("a", 9): [1, 1.01, 0.99]}).cautions
    (warning,) = stored_run("noisy", {("a", 9): [1, 1.5, 0.8]}).cautions
    assert "noisy" in warning
    assert "--repeats" in warning


def test_each_round_has_every_strategy_in_a_new_order():
    run = stored_run("r", {(name, 9): [1] for name in "abcdef"}).run
    run.started, run.settings.repeats = "fixed", 8
    orders = [heat.strategies for heat in Schedule(run).heats()]
    assert {tuple(sorted(order)) for order in orders} == {tuple("abcdef")}
    assert len(set(orders)) > math.sqrt(len(orders))
