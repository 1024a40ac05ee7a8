"""A regression gate within one run: each strategy against a baseline that raced beside it."""

from dataclasses import dataclass

from ..store.records import Settings
from .stats import Ratio
from .summary import Row, races, ratio


@dataclass
class Gated:
    strategy: str
    scenario: str
    n: int
    ratio: Ratio | None  # its time over the baseline's
    status: str  # passed, slower, broken, or undecided: it may be past the threshold

    @property
    def regression(self) -> bool:
        return self.status in ("slower", "broken")


def gate(settings: Settings, rows: list[Row]) -> list[Gated]:
    """A row fails if it is surely slower than the baseline, and measured past the threshold."""
    couples = [
        (row, base)
        for race in races(rows)
        for base in race
        if base.strategy == settings.baseline
        for row in race
        if row is not base
    ]
    limit, found = 1 + (settings.fail_above or 0), []
    for row, base in couples:
        against = ratio(row, base, len(couples)) if row.ranked and base.ranked else None
        if against is None:
            status = "broken" if base.ranked else "undecided"
        elif against.conclusion == "slower" and against.value > limit:
            status = "slower"
        else:
            status = "passed" if against.high is not None and against.high <= limit else "undecided"
        found.append(Gated(*row.key, against, status))
    return found
