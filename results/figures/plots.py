"""The plots of a run."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..analysis.outcome import Outcome
from ..analysis.scaling import curves
from ..analysis.summary import Row, in_order, largest_races
from ..tables.run import label, thread_count
from ..tables.table import figure as number
from .landscape import landscape
from .style import ALARM, GUIDE, log_axis, looks, new_figure, shorten

_PANELS_ACROSS = 3
# On an axis of several decades, values within this ratio are less than a line's width apart.
_COINCIDENT = 1.15


def plots_of(outcome: Outcome) -> Iterator[tuple[str, Figure]]:
    """Each plot that the results allow, and the stem of its file name. Call within `drawing()`."""
    by_scenario: dict[str, list[Row]] = {}
    for row in outcome.rows:
        by_scenario.setdefault(row.scenario, []).append(row)
    timed = [rows for rows in by_scenario.values() if any(row.ranked for row in rows)]
    swept = [rows for rows in timed if len({row.n for row in rows if row.ranked and row.n}) > 1]
    largest = largest_races(outcome.rows)
    if outcome.run.tuning:
        scene = f"{outcome.rows[0].scenario}, n = {outcome.rows[0].n:,}"
        yield "landscape", landscape(outcome.run.tuning, scene)
    if swept:
        yield "time", _scaling(outcome, swept, "ms_per_frame")
        if counted := [g for g in swept if any(r.ranked and r.n and r.tests_per_frame for r in g)]:
            yield "tests", _scaling(outcome, counted, "tests_per_frame")
    traced = [race for race in largest if race[0].frames > 1]
    if largest and (len(largest[0]) > 1 or not traced):
        yield "ranking", _ranking(outcome, largest)
    if traced:
        yield "frames", _traces(outcome, traced)


def _panels(
    count: int, height: float, shared: bool = False, width: float = 4.3
) -> tuple[Figure, list[Axes]]:
    across = min(count, 2 if count == 4 else _PANELS_ACROSS)
    down = math.ceil(count / across)
    figure = new_figure(max(width * across, 7.5), height * down + 1)
    axes = list(figure.subplots(down, across, sharey=shared, squeeze=False).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _title(axes: Axes, row: Row, with_n: bool) -> None:
    world = row.world if row.world.startswith("recorded") else f"world {row.world}"
    name = f"{shorten(row.scenario, 26)}, n = {row.n:,}" if with_n else shorten(row.scenario, 38)
    axes.set_title(name, loc="left", fontweight="bold", pad=18)
    axes.annotate(
        world,
        (0, 1),
        (0, 5),
        xycoords="axes fraction",
        textcoords="offset points",
        color=GUIDE,
        fontsize=9,
    )


def _footer(figure: Figure, outcome: Outcome, what: str, handles: list[Line2D]) -> None:
    """The legend, and below the plot what was measured and on what."""
    run, width = outcome.run, figure.get_figwidth()
    cpus = " and ".join(dict.fromkeys(machine.cpu for machine in run.machines.values()))
    if run.workload.caption:
        what += f" Workload: {run.workload.caption}."
    if any(row.frames == 1 for row in outcome.rows):
        what += " Single frames are fresh builds."
    caption = textwrap.fill(f"{what} {shorten(cpus, 70)}, {thread_count(run)}.", int(width * 15))
    figure.supxlabel(caption, fontsize=8.5, color=GUIDE)
    if handles:
        names = [str(handle.get_label()) for handle in handles]
        columns = max(int(width / (0.75 + 0.08 * max(map(len, names)))), 1)
        figure.set_figheight(figure.get_figheight() + 0.22 * (len(handles) // columns))
        figure.legend(handles, names, loc="outside upper center", ncols=columns, handlelength=2.6)


def _handles(outcome: Outcome, groups: list[list[Row]], **changes: Any) -> list[Line2D]:
    styles = looks(outcome.run.settings.strategies)
    drawn = {row.strategy: row for rows in groups for row in rows if row.ranked}
    return [
        Line2D([], [], label=shorten(label(drawn[name])), **style | changes)
        for name, style in styles.items()
        if name in drawn
    ]


def _budget(axes: Axes, ms: float) -> None:
    axes.axhline(ms, color=ALARM, linewidth=1, linestyle=(0, (4, 2)))
    axes.annotate(
        f"{ms:.3g} ms frame",
        (0, ms),
        (4, 3),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        color=ALARM,
        fontsize=9,
    )


def _scaling(outcome: Outcome, groups: list[list[Row]], field: str) -> Figure:
    figure, panels = _panels(len(groups), 3.9, shared=True)
    styles, is_time = looks(outcome.run.settings.strategies), field == "ms_per_frame"
    budget, keys = outcome.run.settings.budget_ms, set()
    values = [getattr(row, field) for rows in groups for row in _plotted(rows, field)]
    if is_time:
        values.append(budget)
    for axes, rows in zip(panels, groups, strict=True):
        sizes = sorted({row.n for row in rows if row.n})
        axes.set(xscale="log", yscale="log", xlabel="objects, n")
        axes.set(xlim=(sizes[0] / 1.3, sizes[-1] * 1.3), ylim=(min(values) / 2.5, max(values) * 4))
        ends, lines = [], list(curves(rows).values())
        for place, curve in enumerate(lines):
            if shown := _plotted(curve, field):
                above = sum(_coincide(shown, later, field) for later in lines[place + 1 :])
                style = styles[curve[0].strategy]
                wider = {
                    "linewidth": 1.5 + 2.6 * above,
                    "markersize": style["markersize"] + 3 * above,
                }
                keys.update(_curve(axes, curve, field, style | wider))
                if above:
                    keys.add("A wide line has others on top of it.")
                ends.append((shown[-1].n, getattr(shown[-1], field)))
        if ends:
            _guides(axes, sizes[0], ends)
        if is_time:
            _budget(axes, budget)
        if axes.get_subplotspec().is_first_col():  # pyright: ignore[reportOptionalMemberAccess]
            axes.set_ylabel("ms per frame" if is_time else "box tests per frame")
        _title(axes, max(rows, key=lambda row: row.scaled_from or 0), with_n=False)
        log_axis(axes.xaxis)
        log_axis(axes.yaxis)
    what = "Mean over replays; bands are 95% intervals." if is_time else "Counted, not timed."
    _footer(figure, outcome, " ".join([what, *sorted(keys)[::-1]]), _handles(outcome, groups))
    return figure


def _plotted(rows: list[Row], field: str) -> list[Row]:
    return [row for row in rows if row.ranked and row.n and getattr(row, field)]


def _coincide(shown: list[Row], other: list[Row], field: str) -> bool:
    """Whether the other curve would cover at least half of this one."""
    theirs = {row.n: getattr(row, field) for row in _plotted(other, field)}
    ratios = [getattr(row, field) / theirs[row.n] for row in shown if row.n in theirs]
    return 2 * sum(1 / _COINCIDENT < each < _COINCIDENT for each in ratios) >= len(shown)


def _curve(axes: Axes, curve: list[Row], field: str, style: dict[str, Any]) -> Iterator[str]:
    """Draws one strategy's line. Yields the key to each special mark that it used."""
    shown, is_time = _plotted(curve, field), field == "ms_per_frame"
    ns, ys = [row.n for row in shown], [getattr(row, field) for row in shown]
    axes.plot(ns, ys, **style)
    if is_time and (calls := [row for row in shown if row.overhead_dominates]):
        hollow: Any = style | {"linestyle": "none", "markerfacecolor": "white"}
        axes.plot([r.n for r in calls], [r.ms_per_frame or 0 for r in calls], **hollow)
        yield "Hollow marks: mostly the strategy's fixed cost."
    if is_time and all(row.ms_high for row in shown):
        lows = [max(r.ms_low or 0, y / 3) for r, y in zip(shown, ys, strict=True)]
        highs = [row.ms_high or 0 for row in shown]
        axes.fill_between(ns, lows, highs, color=style["color"], alpha=0.13, linewidth=0)
    if any(row.status == "timeout" and row.n > ns[-1] for row in curve):
        axes.plot(ns[-1], ys[-1], "x", color=style["color"], markersize=13)
        yield "A cross: past its time budget beyond this n."


def _guides(axes: Axes, first: int, ends: list[tuple[int, float]]) -> None:
    """O(n²) just above the steepest curve's end, and O(n) just below the lowest."""
    last = max(n for n, _ in ends)
    heights = {
        2: 2 * max(y * (last / n) ** 2 for n, y in ends),
        1: 0.5 * min(y * last / n for n, y in ends),
    }
    bottom, top = axes.get_ylim()
    for power, height in heights.items():
        ns = np.geomspace(first, last, 50)
        ys = height * (ns / last) ** power
        axes.plot(ns, ys, color=GUIDE, linewidth=1, linestyle=":")
        visible = np.flatnonzero((ys < top / 1.5) & (ys > bottom))
        if len(visible):
            at = visible[-1 if power == 2 else -min(4, len(visible))]
            place = {"ha": "right", "va": "bottom"} if power == 2 else {"ha": "center", "va": "top"}
            axes.annotate(
                "O(n²)" if power == 2 else "O(n)",
                (ns[at], ys[at]),
                (-6, -4) if power == 2 else (4, -7),
                textcoords="offset points",
                color=GUIDE,
                **place,  # pyright: ignore[reportArgumentType]
            )


def _ranking(outcome: Outcome, groups: list[list[Row]]) -> Figure:
    """Dots, since the length of a bar means nothing on a logarithmic axis."""
    longest = max(len(shorten(label(row), 36)) for row in groups[0])
    figure, panels = _panels(len(groups), 0.8 + 0.3 * len(groups[0]), width=3.4 + 0.07 * longest)
    styles = looks(outcome.run.settings.strategies)
    for axes, race in zip(panels, groups, strict=True):
        order = in_order(race) + [row for row in race if not row.ranked]
        times = [row.ms_per_frame or 0 for row in order if row.ranked]
        axes.set(xscale="log", xlim=(min(times) / 2, max(times) * 4), xlabel="ms per frame")
        for place, row in enumerate(order):
            ms, style = row.ms_per_frame or 0, styles[row.strategy] | {"linestyle": "none"}
            if not row.ranked:
                word = "not ranked" if row.status == "ok" else row.status
                axes.text(min(times) / 1.8, place, word, va="center", color=GUIDE)
                continue
            high = min(row.ms_high or ms, 2 * max(times))
            axes.plot(
                [row.ms_low or ms / 2 if row.ms_high else ms, high],
                [place] * 2,
                color=style["color"],
            )
            axes.plot(ms, place, **style | {"markersize": style["markersize"] + 2})
            axes.annotate(
                number(ms), (high, place), (7, 0), textcoords="offset points", va="center"
            )
        axes.set_yticks(range(len(order)), [shorten(label(row), 36) for row in order])
        axes.set_ylim(len(order) - 0.4, -0.6)
        log_axis(axes.xaxis)
        _title(axes, race[0], with_n=True)
    _footer(figure, outcome, "Mean over replays; lines are 95% intervals.", [])
    return figure


def _traces(outcome: Outcome, groups: list[list[Row]]) -> Figure:
    figure, panels = _panels(len(groups), 3.4)
    styles, budget = looks(outcome.run.settings.strategies), outcome.run.settings.budget_ms
    for axes, race in zip(panels, groups, strict=True):
        ranked, low, high = [row for row in race if row.ranked], math.inf, 0.0
        for row in ranked:
            own = [sample for sample in row.samples if sample.scene == row.samples[0].scene]
            ms = np.array([np.add(s.update_ns, s.search_ns)[1:] for s in own]).clip(1) / 1e6
            frames = outcome.run.scenes[own[0].scene].frame_numbers[1:]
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
            _budget(axes, budget)
        axes.set(xlabel="frame", ylabel="ms")
        axes.locator_params(axis="x", integer=True)
        _title(axes, race[0], with_n=True)
    what = "Median over replays; bands run from the best to the worst. The first build is left out."
    _footer(figure, outcome, what, _handles(outcome, groups))
    return figure
