"""The plots of a run."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..analysis.outcome import Outcome
from ..analysis.summary import Row, in_order, largest_races
from ..text.numbers import figure as number
from .landscape import landscape
from .lines import TESTS, TIME, plotted
from .panels import (
    add_caption,
    add_title,
    budget_name,
    estimate_note,
    mark_budget,
    panels,
    plot_name,
)
from .scaling import scaling_plot
from .style import GUIDE, line_styles, log_axis
from .sweep import sweep_lines, sweep_plot
from .winners import winners_plot

_MAX_SWEEP_PANELS = 12


def plots_of(outcome: Outcome, narrow: bool = False) -> Iterator[tuple[str, Figure]]:
    """Each plot that the results allow, the main one first, and the stem of its file name.

    Call this within `drawing()`. `narrow` plots have one column, for a phone.
    """
    if outcome.sweeps:
        if any(len(sweep.axes) == 2 for sweep in outcome.sweeps):
            yield "winners", winners_plot(outcome, narrow)
        for name, field in (("time", TIME), ("tests", TESTS)):
            if 0 < len(sweep_lines(outcome, field)) <= _MAX_SWEEP_PANELS:
                yield name, sweep_plot(outcome, field, narrow)
        return
    by_scenario: dict[str, list[Row]] = {}
    for row in outcome.rows:
        by_scenario.setdefault(row.scene, []).append(row)
    swept = [rows for rows in by_scenario.values() if len({r.n for r in plotted(rows, TIME)}) > 1]
    largest = largest_races(outcome.rows)
    if outcome.run.tuning:
        scene = f"{outcome.rows[0].scene}, n = {outcome.rows[0].n:,}"
        yield "landscape", landscape(outcome.run.tuning, scene, estimate_note(outcome), narrow)
    if swept:
        yield "time", scaling_plot(outcome, swept, TIME, narrow)
        if counted := [rows for rows in swept if plotted(rows, TESTS)]:
            yield "tests", scaling_plot(outcome, counted, TESTS, narrow)
    traced = [race for race in largest if race[0].frames > 1]
    if largest and (len(largest[0]) > 1 or not traced):
        yield "ranking", _ranking_plot(outcome, largest, narrow)
    if traced:
        yield "frames", _frame_times_plot(outcome, traced, narrow)


def _add_legend(figure: Figure, outcome: Outcome, groups: list[list[Row]]) -> None:
    styles = line_styles(outcome.run.settings.strategies)
    drawn = {row.strategy: plot_name(row, 48) for rows in groups for row in rows if row.ranked}
    names = [drawn[spec] for spec in styles if spec in drawn]
    handles = [Line2D([], [], **style) for spec, style in styles.items() if spec in drawn]
    columns = max(int(figure.get_figwidth() / (0.75 + 0.08 * max(map(len, names)))), 1)
    figure.set_figheight(figure.get_figheight() + 0.22 * (len(handles) // columns))
    # A title would collide with a legend at the top.
    place = "outside right center" if outcome.run.settings.title else "outside upper center"
    if outcome.run.settings.title:
        figure.set_figwidth(figure.get_figwidth() + 0.8 + 0.08 * max(map(len, names)))
        columns = 1
    figure.legend(handles, names, loc=place, ncols=columns, handlelength=2.6)


def _ranking_plot(outcome: Outcome, groups: list[list[Row]], narrow: bool) -> Figure:
    """Draw times as dots, since the length of a bar means nothing on a logarithmic axis."""
    longest = max(len(plot_name(row, 36)) for row in groups[0])
    figure, all_axes = panels(
        len(groups), 0.8 + 0.3 * len(groups[0]), width=3.4 + 0.07 * longest, narrow=narrow
    )
    styles = line_styles(outcome.run.settings.strategies)
    for axes, race in zip(all_axes, groups, strict=True):
        order = in_order(race) + [row for row in race if not row.ranked]
        times = [row.ms_per_frame or 0 for row in order if row.ranked]
        axes.set(xscale="log", xlim=(min(times) / 2, max(times) * 4), xlabel="ms per frame")
        for y, row in enumerate(order):
            ms, style = row.ms_per_frame or 0, styles[row.strategy] | {"linestyle": "none"}
            if not row.ranked:
                word = "not ranked" if row.status == "ok" else row.status
                axes.text(min(times) / 1.8, y, word, va="center", color=GUIDE)
                continue
            high = min(row.ms_high or ms, 2 * max(times))
            axes.plot(
                [row.ms_low or ms / 2 if row.ms_high else ms, high],
                [y] * 2,
                color=style["color"],
            )
            axes.plot(ms, y, **style | {"markersize": style["markersize"] + 2})
            axes.annotate(number(ms), (high, y), (7, 0), textcoords="offset points", va="center")
        axes.set_yticks(range(len(order)), [plot_name(row, 36) for row in order])
        axes.set_ylim(len(order) - 0.4, -0.6)
        log_axis(axes.xaxis)
        add_title(axes, race[0], with_n=True)
    add_caption(
        figure, outcome, estimate_note(outcome) or "Mean over replays; lines are 95% intervals."
    )
    return figure


def _frame_times_plot(outcome: Outcome, groups: list[list[Row]], narrow: bool) -> Figure:
    figure, all_axes = panels(len(groups), 3.4, narrow=narrow)
    styles, budget = line_styles(outcome.run.settings.strategies), outcome.run.settings.budget_ms
    for axes, race in zip(all_axes, groups, strict=True):
        ranked, low, high = [row for row in race if row.ranked], math.inf, 0.0
        for row in ranked:
            samples = [sample for sample in row.samples if sample.scene == row.samples[0].scene]
            ms = np.array([np.add(s.update_ns, s.search_ns)[1:] for s in samples]).clip(1) / 1e6
            frames = outcome.run.scenes[samples[0].scene].frame_numbers[1:]
            style = styles[row.strategy] | {"markevery": max(len(frames) // 10, 1)}
            axes.plot(frames, np.median(ms, axis=0), linewidth=1.3, **style)
            colour = style["color"]
            axes.fill_between(frames, ms.min(0), ms.max(0), color=colour, alpha=0.18, linewidth=0)
            low, high = min(low, ms.min()), max(high, ms.max())
        if high / low > 8:
            axes.set(yscale="log", ylim=(low / 1.5, high * 1.8))
            log_axis(axes.yaxis)
        else:
            axes.set_ylim(0, high * 1.15)
        if axes.get_ylim()[0] < budget < axes.get_ylim()[1] / 1.1:
            mark_budget(axes, budget, budget_name(budget))
        axes.set(xlabel="frame", ylabel="ms")
        axes.locator_params(axis="x", integer=True)
        add_title(axes, race[0], with_n=True)
    caption = (
        "Median over replays; bands run from the best to the worst. The first build is left out."
    )
    add_caption(figure, outcome, estimate_note(outcome) or caption)
    _add_legend(figure, outcome, groups)
    return figure
