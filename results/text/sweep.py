"""The answer of a run that varies its scenario: who wins where."""

from collections import Counter
from itertools import groupby

from ...core.text import plural
from ..analysis.crossovers import Crossover, crossovers_of
from ..analysis.sweep import Axis, ParameterSweep, Winner, winner_of
from ..store.records import value_text
from . import Section
from .numbers import figure

_MAX_CROSSOVERS = 4


def axis_name(axis: Axis) -> str:
    if axis.key == "n":
        return "number of objects"
    return axis.key if "." in axis.key else axis.key.replace("_", " ")


def winner_names(winner: Winner) -> str:
    names = [row.label for row in winner.leaders]
    if len(names) > 3:
        names[2:] = [f"{len(names) - 2} others"]
    return (" and " if winner.is_tie else " or ").join(names)


def sweep_section(sweep: ParameterSweep) -> Section:
    sentences = _along_one_axis(sweep) if len(sweep.axes) == 1 else _over_the_map(sweep)
    return f"{sweep.title}: {sentences[0]}", sentences[1:]


def _along_one_axis(sweep: ParameterSweep) -> list[str]:
    curves = sweep.curves()
    if len(curves) == 1:
        return [_change_of_one(sweep)]
    labels = {spec: rows[0].label for spec, rows in curves.items()}
    crossovers = crossovers_of(sweep)
    sentences = [
        _crossover_sentence(each, crossovers, sweep.axes[0], labels)
        for each in crossovers[:_MAX_CROSSOVERS]
    ]
    if len(crossovers) > _MAX_CROSSOVERS:
        others = plural(len(crossovers) - _MAX_CROSSOVERS, "more crossover")
        sentences.append(f"results.json has {others}.")
    if len(curves) == 2 and sentences:
        return sentences
    return [_leaders_sentence(sweep), *sentences]


def rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.10g}"


def _crossover_sentence(
    crossover: Crossover, everything: list[Crossover], axis: Axis, labels: dict[str, str]
) -> str:
    pair, name = {crossover.faster_below, crossover.faster_above}, axis_name(axis)
    earlier = [
        each.at
        for each in everything
        if {each.faster_below, each.faster_above} == pair and each.at < crossover.at
    ]
    start = f"from about {rounded(max(earlier))} " if earlier else ""
    low, high = rounded(crossover.low), rounded(crossover.high)
    return (
        f"{labels[crossover.faster_below]} beats {labels[crossover.faster_above]} {start}up to "
        f"{'an' if name[0] in 'aeio' else 'a'} {name} of about {rounded(crossover.at)}"
        f"{'' if low == high else f' ({low} to {high})'}."
    )


def _change_of_one(sweep: ParameterSweep) -> str:
    axis, timed = sweep.axes[0], [row for row in sweep.rows if row.ranked]
    if not timed:
        return "No strategy has a time to report."
    ends = [
        f"{figure(row.ms_per_frame)} ms at {value_text(axis.values[axis.index_of(row)])}"
        for row in (timed[0], timed[-1])
    ]
    return f"By {axis_name(axis)}, a frame of {timed[0].label} takes {' and '.join(ends)}."


def _leaders_sentence(sweep: ParameterSweep) -> str:
    axis, name = sweep.axes[0], axis_name(sweep.axes[0])
    winners = [(axis.values[place], winner_of(race)) for (place,), race in sweep.races.items()]
    stretches = [list(each) for _, each in groupby(winners, lambda each: _outcome(each[1]))]
    if len(stretches) == 1 and winners[0][1].is_clear:
        return f"{_outcome(winners[0][1])} at every {name} tried{_range_of_leads(sweep)}."
    parts = []
    for stretch in stretches:
        values = [value_text(value) for value, _ in stretch]
        span = ", ".join(values)
        if axis.is_numeric and len(values) > 1:
            span = f"{values[0]} to {values[-1]}"
        parts.append(f"{_outcome(stretch[0][1])} at {'' if parts else f'{name} '}{span}")
    return f"{'; '.join(parts)}."


def _outcome(winner: Winner) -> str:
    if not winner.leaders:
        return "nothing has a time"
    names = winner_names(winner._replace(leaders=sorted(winner.leaders, key=lambda r: r.label)))
    if winner.is_clear:
        return f"{names} is the fastest"
    return f"{names} tie" if winner.is_tie else f"{names} leads (this run cannot tell which)"


def _range_of_leads(sweep: ParameterSweep) -> str:
    leads = [found.value for race in sweep.races.values() if (found := winner_of(race).lead)]
    if not leads:
        return ""
    least, most = figure(min(leads), 2 + (min(leads) < 1.1)), figure(max(leads), 2)
    return f", by {least}×" if least == most else f", by {least} to {most}×"


def _over_the_map(sweep: ParameterSweep) -> list[str]:
    winners = [winner_of(race) for race in sweep.races.values()]
    keys = " and ".join(map(axis_name, sweep.axes))
    if len(sweep.rows) == len(winners):
        return [f"the time of {sweep.rows[0].label} by {keys}."]
    wins = Counter(each.leaders[0].label for each in winners if each.is_clear).most_common()
    parts = [f"{name} wins {count}" for name, count in wins] or ["none has a clear winner"]
    sentences = [f"of {len(winners)} combinations of {keys}, {', '.join(parts)}."]
    if unmeasured := sum(not each.leaders for each in winners):
        sentences.append(f"There is no result in {unmeasured}.")
    if ties := sum(each.is_tie for each in winners):
        sentences.append(f"The leaders tie in {ties}.")
    if unsure := sum(len(each.leaders) > 1 and not each.is_tie for each in winners):
        sentences.append(f"This run cannot tell who wins in {unsure}. Raise --repeats.")
    return sentences
