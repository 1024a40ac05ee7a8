"""The result of a regression gate."""

from ...core.text import plural
from ..analysis.gate import Gated
from ..store.records import Settings, with_values
from . import Section
from .numbers import describe_ratio


def gate_section(rows: list[Gated], settings: Settings) -> Section:
    words = {
        "slower": "a regression",
        "broken": "a regression, since it has no time where the baseline has one",
        "undecided": "this run cannot rule a regression out. Raise --repeats or --frames",
    }
    lines = [
        f"{settings.labels.get(row.strategy, row.strategy)} on "
        f"{with_values(row.scenario, row.varied)}, n = {row.n:,}: "
        + "; ".join(filter(None, [row.ratio and describe_ratio(row.ratio), words.get(row.status)]))
        + "."
        for row in rows
    ]
    failures = sum(row.regression for row in rows)
    undecided = any(row.status == "undecided" for row in rows)
    title = "Cannot rule out a regression" if undecided else "No regression"
    title = plural(failures, "regression") if failures else title
    return (
        f"{title} of over {100 * (settings.fail_above or 0):g}% against {settings.baseline}",
        lines,
    )
