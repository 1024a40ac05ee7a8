"""Rows, intervals, ranks and fits, from made-up samples."""

from pathlib import Path

import numpy as np
import pytest
from helpers import stored_run
from scipy import stats

from cbench.core.notices import Notice
from cbench.results.analysis.outcome import Outcome
from cbench.results.analysis.stats import holm, mean_interval, ratio_interval, slower_p_value
from cbench.results.analysis.summary import ratio, summarise
from cbench.results.figures.plots import plots_of
from cbench.results.store.advice import Recommendation
from cbench.results.store.folder import RunFolder
from cbench.results.tables.run import tables_of
from cbench.results.text.numbers import describe_ratio
from cbench.results.text.verdict import verdict_of


def test_intervals_and_tests_agree_with_scipy():
    old, new = [1.0, 1.2, 0.9, 1.1], [1.3, 1.1, 1.6, 1.2, 1.4]
    estimate = mean_interval(old)
    assert (estimate.low, estimate.high) == pytest.approx(
        stats.ttest_1samp(old, 0).confidence_interval()
    )
    welch = stats.ttest_ind(np.log(new), np.log(old), equal_var=False, alternative="greater")
    assert slower_p_value(old, new) == pytest.approx(welch.pvalue)
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_equal_strategies_are_called_different_once_in_twenty():
    rng = np.random.default_rng(1)
    verdicts = [ratio_interval(rng.normal(0, 0.2, 5).tolist()).conclusion for _ in range(2000)]
    assert verdicts.count("undecided") / 2000 == pytest.approx(0.95, abs=0.015)


def test_a_trimmed_interval_agrees_with_scipy():
    values = np.random.default_rng(1).standard_cauchy(40)
    found, wanted = mean_interval(values.tolist(), trimmed=8), stats.mstats.trimmed_mean_ci(values)
    assert found.value == pytest.approx(wanted.mean())
    assert found.high - found.low == pytest.approx(np.ptp(wanted), rel=0.02)


def test_eight_equal_contestants_seldom_have_a_loser():
    rng, run = (
        np.random.default_rng(1),
        stored_run("r", {(name, 9): [1] * 12 for name in "abcdefgh"}).run,
    )
    alarms = 0
    for _ in range(100):
        for sample in run.samples:
            sample.update_ns = [0, *[round(1e6 * rng.lognormal(0, 0.2))] * 2]
        alarms += any(row.conclusion == "slower" for row in summarise(run))
    assert alarms <= 5


def test_a_tie_is_said_only_within_the_margin():
    close = stored_run("close", {("a", 9): [1, 1, 1], ("b", 9): [1.005, 1, 1.002]})
    assert [(row.rank, row.conclusion) for row in close.rows] == [(1, "tie")] * 2
    assert "A tie with b" in verdict_of(close)[0][1][1]
    vague = stored_run("vague", {("a", 9): [1, 1], ("b", 9): [20, 68]})
    assert [(row.rank, row.conclusion) for row in vague.rows] == [(1, "undecided")] * 2
    assert "cannot tell it from b. About --repeats 3 would" in verdict_of(vague)[0][1][1]
    assert "tie" not in str([verdict_of(vague), tables_of(vague)])


def test_the_verdict_sets_the_tree_against_brute_force():
    laws = {"brute": lambda n: n * n / 6e5, "quadtree": lambda n: n / 1200}
    times = {(name, n): [law(n)] * 2 for name, law in laws.items() for n in (100, 1000, 10_000)}
    assert verdict_of(stored_run("r", times))[1] == (
        "uniform: quadtree against brute force",
        [
            "At n = 10,000: 20× faster, 20 to 20.",
            "Its time grows as n^1.00, and brute force's as n^2.00.",
            "It overtakes brute force at about 500 objects.",
            "A 60 Hz frame fits about 20,000 objects (extrapolated) with it, "
            "and about 3,200 objects with brute force.",
        ],
    )


@pytest.mark.parametrize(("simple", "counters"), [("brute", {}), ("grid", {"cell_size": 8})])
def test_advice_on_seams_speaks_of_cells_only_for_a_grid(simple, counters):
    outcome = stored_run("r", {(simple, 9): [1, 1]})
    outcome.rows[0].wrap, outcome.rows[0].counters = (True, True), counters
    nothing = {key: [] for key in ("reasons", "capacity", "own", "wrong", "failures")}
    outcome.run.recommendation = Recommendation(
        winner=simple, simple=simple, held_out="", first_round={}, **nothing
    )
    advice = " ".join(dict(verdict_of(outcome))["Or write your own"])
    assert "the far side of a seam" in advice
    assert ("widen the cells" in advice) == (simple == "grid")


def test_a_curve_under_another_is_drawn_wider():
    outcome = stored_run("r", {(name, n): [n, n] for name in "abc" for n in (9, 99)})
    lines = dict(plots_of(outcome))["tests"].axes[0].lines[:3]
    assert lines[0].get_linewidth() > lines[1].get_linewidth() + 2 > lines[2].get_linewidth() + 4


def test_a_row_leaves_out_the_first_build_and_takes_its_mean_of_logarithms():
    (row,) = stored_run("r", {("grid", 10): [1, 1, 1, 16]}).rows
    assert row.ms_per_frame == pytest.approx(2)
    assert (row.ms_worst, row.first_build_ms, row.replays) == (16, 1000, 4)
    assert (row.ms_low, row.ms_high) == pytest.approx((2 / 2**3.182, 2 * 2**3.182), rel=0.001)
    assert row.tests_saved == 1 - 10 / 45


def test_one_replay_gets_no_interval_and_no_verdict():
    slow = stored_run("r", {("a", 10): [1], ("b", 10): [2]}).rows[1]
    assert (slow.ms_low, slow.ms_high, slow.conclusion, slow.ratio_to_best) == (None, None, None, 2)


def test_pairing_sees_through_drift_that_all_share():
    drift = np.array([1, 3, 1.5, 2.5, 1])
    times = {
        ("a", 9): drift,
        ("b", 9): drift * [3.0, 3.1, 3.2, 3.0, 3.2],
        ("c", 9): drift[::-1] * 1.01,
    }
    a, b, c = stored_run("r", times | {("d", 9): "wrong"}).rows[:3]
    assert describe_ratio(ratio(a, b)) == "3.1× faster, 3.0 to 3.2"
    assert [row.rank for row in (a, b, c)] == [1, 3, 1]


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
        row.notices, row.tests_per_frame = (
            ([Notice("doubt", "no")], 5) if row.strategy == "a" else ([], None)
        )
    assert [name for name, _ in plots_of(outcome)] == ["time", "ranking", "frames"]


def test_exponents_and_the_crossing_with_brute_force():
    laws = {"brute": lambda n: n * n / 1e5, "grid": lambda n: n / 200, "slow": lambda n: n * n}
    times = {(name, n): [law(n)] * 2 for name, law in laws.items() for n in (100, 1000, 10_000)}
    brute, grid, slow = stored_run("r", times).scaling
    assert (brute.exponent, grid.exponent) == pytest.approx((2, 1))
    assert (grid.overtakes_brute_at, slow.overtakes_brute) == (500, "never")


def test_a_crossover_has_an_interval_and_its_ring_is_where_the_lines_cross():
    noise, sizes = np.array([0.97, 1, 1.03, 1, 1]), (100, 1000, 10_000)
    times = {("brute", n): [n * n / 1e5] * 5 for n in sizes}
    outcome = stored_run("r", times | {("grid", n): noise * n / 137 for n in sizes})
    grid = outcome.scaling[1]
    found = grid.overtakes_brute_low, grid.overtakes_brute_at, grid.overtakes_brute_high
    assert found == (710, 730, 750)
    lines = dict(plots_of(outcome))["time"].axes[0].lines
    (ring,) = [line for line in lines if line.get_fillstyle() == "none"]
    assert ring.get_xydata()[0] == pytest.approx((1e5 / 137, 1e5 / 137**2), rel=0.001)


def test_a_time_from_two_unlike_replays_says_that_it_is_noisy(cbench):
    (row,) = stored_run("r", {("grid", 9): [1, 1.4]}).rows
    assert row.noisy
    assert row.ms_low > 0
    assert "Too noisy to trust" in cbench("report r").err
    assert "Too noisy to trust" in Path("r/report.html").read_text("utf-8")


def test_noise_is_warned_of_with_a_remedy():
    assert not stored_run("calm", {("a", 9): [1, 1.01, 0.99]}).notices
    (warning,) = stored_run("noisy", {("a", 9): [1, 1.5, 0.8]}).notices
    assert "noisy" in warning.text
    assert "--repeats" in warning.text


@pytest.mark.parametrize(
    ("times", "heading", "fails"),
    [
        ([1, 1.01, 1], "No regression of over 5% against old", False),
        ([1.2, 1.21, 1.2], "1 regression of over 5% against old", True),
        ([0.8, 1.6, 1.1], "Cannot rule out a regression of over 5% against old", False),
    ],
)
def test_a_gate_claims_only_what_the_interval_shows(times, heading, fails):
    run = stored_run("r", {("old", 9): [1, 1, 1], ("new", 9): times}).run
    run.settings.baseline, run.settings.fail_above = "old", 0.05
    RunFolder(Path("r")).write(run)
    outcome = Outcome(Path("r"))
    assert verdict_of(outcome)[-1][0] == heading
    assert [row.regression for row in outcome.gate] == [fails]
