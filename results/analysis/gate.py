"""A regression gate within one run: each strategy against a baseline that raced beside it."""

from dataclasses import dataclass, field
from typing import Any

from ..store.records import Settings
from .stats import Ratio
from .summary import Row, races, ratio


@dataclass
class Gated:
    strategy: str
    scenario: str
    n: int
    ratio: Ratio | None  # the strategy's time divided by the baseline's
    status: str  # passed, slower, broken, or undecided (possibly past the threshold)
    varied: dict[str, Any] = field(default_factory=dict)

    @property
    def regression(self) -> bool:
        return self.status in ("slower", "broken")


def gate(settings: Settings, rows: list[Row]) -> list[Gated]:
    """A row fails if it is significantly slower than the baseline, by more than the threshold."""
    comparisons = [
        (row, base)
        for race in races(rows)
        for base in race
        if base.strategy == settings.baseline
        for row in race
        if row is not base
    ]
    limit, results = 1 + (settings.fail_above or 0), []
    for row, base in comparisons:
        slowdown = ratio(row, base, len(comparisons)) if row.ranked and base.ranked else None
        if slowdown is None:
            status = "broken" if base.ranked else "undecided"
        elif slowdown.conclusion == "slower" and slowdown.value > limit:
            status = "slower"
        else:
            status = (
                "passed" if slowdown.high is not None and slowdown.high <= limit else "undecided"
            )
        results.append(Gated(row.strategy, row.scenario, row.n, slowdown, status, row.varied))
    return results
