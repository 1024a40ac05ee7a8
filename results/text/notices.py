"""The errors, warnings and notes that go with a run's figures, without repeats."""

from collections import defaultdict

from ...core.notices import Notice, texts_of
from ..analysis.outcome import Outcome
from ..analysis.summary import Row


def notices_of(outcome: Outcome) -> list[Notice]:
    return [*row_notices(outcome.rows), *_strategy_warnings(outcome.rows), *outcome.notices]


def row_notices(rows: list[Row]) -> list[Notice]:
    """The notices of the rows. Rows and strategies with the same message share one notice."""
    rows_by_notice: dict[tuple[str, Notice], list[Row]] = defaultdict(list)
    for row in rows:
        for notice in _notices_of_row(row):
            rows_by_notice[row.label, notice].append(row)
    strategies: dict[Notice, list[str]] = defaultdict(list)
    for (strategy, (level, text)), affected in rows_by_notice.items():
        first, place = affected[0], ""
        if len(affected) < sum(row.label == strategy for row in rows):
            place = f" on {first.scene}, n = {first.n:,}"
            if len(affected) > 1:
                place += f" and {len(affected) - 1} more"
        if first.check and level == "error":
            text += f"\nTo shrink it to a few boxes: {first.check}"
        strategies[Notice(level, f"{place}: {text}")].append(strategy)
    return [Notice(level, ", ".join(names) + text) for (level, text), names in strategies.items()]


def _notices_of_row(row: Row) -> list[Notice]:
    notices = []
    if row.status != "ok":
        text = f"{row.status}: {row.reason}"
        if row.details:
            text += f"\n{row.details}"
        notices.append(Notice("error" if row.failed else "note", text))
    notices += [
        Notice("doubt", f"not ranked (?): {text}") for text in texts_of(row.notices, "doubt")
    ]
    return notices + [notice for notice in row.notices if notice.level == "note"]


def _strategy_warnings(rows: list[Row]) -> list[Notice]:
    """The first warning of each strategy."""
    first: dict[str, str] = {}
    for row in rows:
        for text in texts_of(row.notices, "warning"):
            first.setdefault(row.label, text)
    return [Notice("warning", f"{name}: {text}") for name, text in first.items()]
