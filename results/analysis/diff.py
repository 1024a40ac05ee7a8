"""Two runs side by side, as a regression gate."""

import statistics
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from ...core import InputError
from ...core.notices import Notice, texts_of
from ...core.text import plural
from ..store.records import METHODS, Run
from .outcome import Outcome
from .stats import LEVEL, holm, slower_p_value
from .summary import Row, replay_ms

_FAILING_VERDICTS = ("slower", "more tests", "broken")


@dataclass
class Change:
    strategy: str
    scenario: str
    n: int
    verdict: str
    old_status: str | None = None
    new_status: str | None = None
    old_ms: float | None = None
    new_ms: float | None = None
    time_change: float | None = None  # 0.1 is 10% more
    tests_change: float | None = None
    pairs_change: float | None = None
    # The p-value is for "the new run is slower", and is adjusted for the number of rows.
    p_value: float | None = None
    regression: bool = False
    varied: dict[str, Any] = field(default_factory=dict)


class Diff:
    def __init__(self, old: Outcome, new: Outcome, threshold: float, metric: str) -> None:
        self.threshold, self.metric = threshold, metric
        before, after = ({row.key: row for row in run.rows} for run in (old, new))
        shared = [key for key in after if key in before]
        _check_comparable(old, new, [(before[key], after[key]) for key in shared])
        changes = {key: _compare(before.get(key), after.get(key)) for key in before | after}
        self.changes = list(changes.values())
        self.rows = list((before | after).values())  # These have the names of the changes.
        self.notices: list[Notice] = []
        self._warn(*_machine_warnings(old, new), *_method_warnings(old, new))
        for side in (old, new):
            if not side.run.complete:
                self._warn(
                    f"{side.folder} was interrupted, so it lacks samples. Finish it with --resume."
                )
        both_ok = [
            (c, before[key], after[key]) for key, c in changes.items() if c.verdict == "same"
        ]
        if metric == "time":
            self._judge_times(both_ok)
        else:
            self._judge_tests(both_ok)
        for change in self.changes:
            change.regression = change.verdict in _FAILING_VERDICTS
        if removed := sum(change.verdict == "removed" for change in self.changes):
            self._warn(f"{plural(removed, 'row')} of {old.folder} not in {new.folder}.")

    def _warn(self, *texts: str) -> None:
        self.notices += [Notice("warning", text) for text in texts]

    @property
    def ok(self) -> bool:
        return not any(change.regression for change in self.changes)

    def _judge_times(self, rows: list[tuple[Change, Row, Row]]) -> None:
        tested = []
        for change, old, new in rows:
            p = (
                slower_p_value(_round_means(old), _round_means(new))
                if old.ranked and new.ranked
                else None
            )
            if p is None:
                change.verdict = "untested"
            else:
                tested.append((change, p))
        slower, faster = holm([p for _, p in tested]), holm([1 - p for _, p in tested])
        for (change, _), p_slower, p_faster in zip(tested, slower, faster, strict=True):
            change.p_value, time_change = p_slower, change.time_change or 0
            if time_change > self.threshold:
                change.verdict = "slower" if p_slower < 1 - LEVEL else "within noise"
            elif time_change < -self.threshold:
                change.verdict = "faster" if p_faster < 1 - LEVEL else "within noise"
        if untested := len(rows) - len(tested):
            self._warn(
                f"{plural(untested, 'row')} cannot fail on time, for want of two sound replays. "
                "Raise --repeats, or use --metric tests."
            )

    def _judge_tests(self, rows: list[tuple[Change, Row, Row]]) -> None:
        for change, old, new in rows:
            if old.tests_per_frame is None or new.tests_per_frame is None:
                change.verdict = "untested"
            elif new.tests_per_frame > old.tests_per_frame * (1 + self.threshold):
                change.verdict = "more tests"
            elif new.tests_per_frame < old.tests_per_frame * (1 - self.threshold):
                change.verdict = "fewer tests"
        if untested := sum(change.verdict == "untested" for change, _, _ in rows):
            self._warn(
                f"{plural(untested, 'row')} cannot fail on tests, since none were counted. "
                "Report them from counters() in Python, or in a program's `found` line."
            )

    def export(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "metric": self.metric,
            "fail_above": self.threshold,
            "rows": [asdict(change) for change in self.changes],
            "warnings": texts_of(self.notices, "warning"),
        }


def _round_means(row: Row) -> list[float]:
    """The mean of each round over all seeds. Both runs share the seeds, so those add no noise."""
    by_round = defaultdict(list)
    for sample in row.samples:
        by_round[sample.round].append(replay_ms(sample))
    seeds = max(map(len, by_round.values()))
    return [statistics.fmean(times) for times in by_round.values() if len(times) == seeds]


def _compare(old: Row | None, new: Row | None) -> Change:
    row = new or old
    assert row is not None
    change = Change(row.strategy, row.scenario, row.n, "same", varied=row.varied)
    if old:
        change.old_status, change.old_ms = old.status, old.ms_per_frame
    if new:
        change.new_status, change.new_ms = new.status, new.ms_per_frame
    if old is None or new is None:
        change.verdict = "added" if old is None else "removed"
    elif new.status != "ok":
        change.verdict = "broken" if old.status == "ok" else "still not ok"
    elif old.status != "ok":
        change.verdict = "mended"
    else:
        change.time_change = _relative_change(old.ms_per_frame, new.ms_per_frame)
        change.tests_change = _relative_change(old.tests_per_frame, new.tests_per_frame)
        change.pairs_change = _relative_change(old.pairs_per_frame, new.pairs_per_frame)
    return change


def _relative_change(old: float | None, new: float | None) -> float | None:
    if old is None or new is None:
        return None
    return new / old - 1 if old else None if new else 0.0


def _check_comparable(old: Outcome, new: Outcome, shared: list[tuple[Row, Row]]) -> None:
    if old.run.settings.test_cost_ns != new.run.settings.test_cost_ns:
        raise InputError(
            f"{old.folder} and {new.folder} differ in --test-cost, so their times mean different "
            "things. Run both with the same, or both without it."
        )
    if not shared:
        raise InputError(
            f"{old.folder} and {new.folder} have no row with the same strategy, scenario and n. "
            "Make both with the same command or suite."
        )
    for before, after in shared:
        if before.digest != after.digest:
            raise InputError(
                f"{old.folder} and {new.folder} ran different frames of {after.scene} at "
                f"n = {after.n:,}. Use the same scenario, seed, frames, dtype and workload in both."
            )


def _machine_warnings(old: Outcome, new: Outcome) -> list[str]:
    before, after = (sorted({m.identity() for m in o.run.machines.values()}) for o in (old, new))
    remedy = "Run both on one machine, or use --metric tests."
    if before != after:
        return [f"Different machines: {'; '.join(before)} against {'; '.join(after)}. {remedy}"]
    if set(old.run.machines) != set(new.run.machines):
        return [f"Different machines of the same kind, whose speeds may still differ. {remedy}"]
    return []


def _method_warnings(old: Outcome, new: Outcome) -> list[str]:
    def method(run: Run) -> str:
        modes = " and ".join(sorted({machine.workers for machine in run.machines.values()}))
        return f"{METHODS[run.method]}, in {modes} mode"

    if (before := method(old.run)) == (after := method(new.run)):
        return []
    return [
        f"Different timing methods: {before} against {after}. "
        "Make both runs again with this version, or use --metric tests."
    ]
