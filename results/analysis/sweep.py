"""The races of a run that varies its scenarios, arranged along the one or two things that vary."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from ..store.records import Settings
from .stats import Ratio
from .summary import NOT_YET_RUN, Row, in_order, races, ratio

_LOGARITHMIC_FROM = 8  # Values that span this factor are drawn, and interpolated, by their ratios.


class Axis(NamedTuple):
    key: str
    values: list[Any]

    @property
    def is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    @property
    def is_logarithmic(self) -> bool:
        return self.is_numeric and 0 < _LOGARITHMIC_FROM * self.values[0] <= self.values[-1]

    def index_of(self, row: Row) -> int:
        return self.values.index(row.varied.get(self.key, row.n))


@dataclass
class ParameterSweep:
    """One scenario's races. The second axis, if there is one, is another key or n."""

    axes: list[Axis]
    races: dict[tuple[int, ...], list[Row]]  # by the index of the race's value along each axis

    @property
    def rows(self) -> list[Row]:
        return [row for race in self.races.values() for row in race]

    @property
    def title(self) -> str:
        """The scenario's name, and its size if that does not vary."""
        first, *others = self.rows
        if any(row.n != first.n for row in others):
            return first.scenario_title
        return f"{first.scenario_title}, n = {first.n:,}"

    def curves(self) -> dict[str, list[Row]]:
        """By strategy, its rows along the one axis."""
        return {rows[0].strategy: list(rows) for rows in zip(*self.races.values(), strict=True)}

    def along_first_axis(self, second: int) -> "ParameterSweep":
        """The races that have one value of the second axis."""
        kept = {place[:1]: race for place, race in self.races.items() if place[1] == second}
        return ParameterSweep(self.axes[:1], kept)


class Winner(NamedTuple):
    leaders: list[Row]  # the fastest, and then those that are not shown to be slower
    lead: Ratio | None  # the time of the best of the others, over that of the fastest

    @property
    def is_clear(self) -> bool:
        return len(self.leaders) == 1

    @property
    def is_tie(self) -> bool:
        return len(self.leaders) > 1 and all(row.conclusion == "tie" for row in self.leaders[1:])


def winner_of(race: list[Row]) -> Winner:
    """It has no leaders if no strategy has a time, or if one has yet to run."""
    order = [] if any(row.reason == NOT_YET_RUN for row in race) else in_order(race)
    leaders = [row for row in order if row.rank == 1]
    others = [row for row in order if row.rank != 1]
    return Winner(leaders, ratio(others[0], order[0]) if others else None)


def sweeps_of(settings: Settings, rows: list[Row]) -> list[ParameterSweep]:
    sweeps = []
    for _, group in groupby(rows if settings.vary else [], lambda row: row.scenario):
        own = races(list(group))
        axes = [Axis(key, values) for key, values in settings.vary.items()]
        if len({race[0].scene for race in own}) < len(own):
            axes.append(Axis("n", sorted({race[0].n for race in own})))
        placed = {tuple(axis.index_of(race[0]) for axis in axes): race for race in own}
        sweeps.append(ParameterSweep(axes, placed))
    return sweeps
