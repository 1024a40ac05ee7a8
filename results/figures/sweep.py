"""How time and box tests change with a varied key: a panel for each scenario."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ..analysis.crossovers import crossovers_of
from ..analysis.outcome import Outcome
from ..analysis.summary import Row
from ..analysis.sweep import Axis, ParameterSweep
from ..store.records import value_text
from ..text.sweep import axis_name, rounded
from .lines import TIME, LinePanels, add_line_caption, plotted
from .panels import add_headings, budget_name, mark_budget
from .style import shorten

_MAX_TICKS = 9
_MAX_MARKED_CROSSOVERS = 3


def sweep_lines(outcome: Outcome, field: str) -> dict[str, ParameterSweep]:
    """By title, the panels that have something to draw. A map gives one for each of its rows."""
    found = {}
    for sweep in outcome.sweeps:
        if len(sweep.axes) == 1:
            found[sweep.title] = sweep
            continue
        key, values = sweep.axes[1]
        for index, value in enumerate(values):
            line = sweep.along_first_axis(index)
            found[line.title if key == "n" else f"{line.title}, {key}={value_text(value)}"] = line
    return {title: sweep for title, sweep in found.items() if plotted(sweep.rows, field)}


def sweep_plot(outcome: Outcome, field: str, narrow: bool = False) -> Figure:
    sweeps = sweep_lines(outcome, field)
    plot = LinePanels(outcome, [sweep.rows for sweep in sweeps.values()], field, narrow)
    low, high = min(plot.values) / 1.5, max(plot.values) * 1.5
    budget_ms, keys = outcome.run.settings.budget_ms, []
    for axes, (title, sweep) in zip(plot.axes, sweeps.items(), strict=True):
        positions = _set_x_axis(axes, axis := sweep.axes[0])
        axes.set_ylim(low, high)

        def x_of(row: Row, axis: Axis = axis, positions: list[float] = positions) -> float:
            return positions[axis.index_of(row)]

        keys += plot.draw(axes, sweep.curves().values(), x_of, joins=axis.is_numeric)
        if field == TIME:
            keys += _mark_crossovers(axes, sweep)
            if low < budget_ms < high / 1.2:
                mark_budget(axes, budget_ms, budget_name(budget_ms))
        worlds = {row.world for row in sweep.rows}
        below = f"world {worlds.pop()}" if len(worlds) == 1 else ""
        if setting := title.removeprefix(sweep.title).lstrip(", "):
            below = setting
        add_headings(axes, shorten(sweep.title, 40), shorten(below, 56))
    add_line_caption(plot.figure, outcome, field, keys)
    return plot.figure


def _set_x_axis(axes: Axes, axis: Axis) -> list[float]:
    """Returns where each value lies. Values that are not numbers are evenly spaced."""
    positions = list(map(float, axis.values if axis.is_numeric else range(len(axis.values))))
    if axis.is_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    drawn = np.log(positions) if axis.is_logarithmic else np.array(positions, float)
    shares, ticks = (drawn - drawn[0]) / np.ptp(drawn), [0]
    for index, share in enumerate(shares):  # A tick that would touch the one before is left out.
        if share - shares[ticks[-1]] >= 1 / _MAX_TICKS:
            ticks.append(index)
    labels = [shorten(value_text(axis.values[index]), 14) for index in ticks]
    axes.set_xticks([positions[index] for index in ticks], labels)
    ends = drawn[[0, -1]] + np.ptp(drawn) * np.array([-0.03, 0.03])
    axes.set(xlim=np.exp(ends) if axis.is_logarithmic else ends, xlabel=shorten(axis_name(axis)))
    return positions


def _mark_crossovers(axes: Axes, sweep: ParameterSweep) -> Iterator[str]:
    axis, curves = sweep.axes[0], sweep.curves()
    scaled = np.log if axis.is_logarithmic else np.array
    for crossover in crossovers_of(sweep)[:_MAX_MARKED_CROSSOVERS]:
        rows = plotted(curves[crossover.faster_above], TIME)
        xs = [axis.values[axis.index_of(row)] for row in rows]
        log_times = np.log([row.ms_per_frame or 0 for row in rows])
        point = crossover.at, float(np.exp(np.interp(scaled(crossover.at), scaled(xs), log_times)))
        axes.plot(*point, "o", color="#333333", markersize=9, fillstyle="none")
        axes.annotate(
            rounded(crossover.at),
            point,
            (0, 8),
            textcoords="offset points",
            ha="center",
            color="#333333",
            fontsize=9.5,
        )
        yield "A ring: two strategies change places here."
