"""How time and box tests grow with n: a panel for each scene, with each line named at its end."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.outcome import Outcome
from ..analysis.scaling import BASELINE, Scaling, curves, last_crossing
from ..analysis.summary import Row
from ..text.against_brute import is_tree
from ..text.captions import crossover_interval, label
from ..text.numbers import figure as number
from .panels import add_caption, add_title, budget_name, estimate_note, mark_budget, panels
from .style import GUIDE, log_axis, looks, shorten

TIME, TESTS = "ms_per_frame", "tests_per_frame"
# On an axis of several decades, values within this ratio are less than a line's width apart.
_COINCIDENT = 1.15
_NAME_INCHES = 0.17  # This is the height of a line's name.
_FRAME_INCHES = 0.6  # A panel is this much higher than its axes.
_NAME_LETTERS = 26


def scaling_plot(outcome: Outcome, scenes: list[list[Row]], field: str) -> Figure:
    names = {shorten(label(row), _NAME_LETTERS) for rows in scenes for row in rows}
    height = max(2.9 if len(scenes) > 2 else 3.9, _NAME_INCHES * len(names) + 2 * _FRAME_INCHES)
    width = 3.9 + 0.08 * max(map(len, names))
    figure, places = panels(len(scenes), height, width, across=2, shared=True)
    values = [getattr(row, field) for rows in scenes for row in _plotted(rows, field)]
    budget = _budget(outcome, field)
    if budget:
        values.append(budget[0])
    has_floor = field == TIME and any(row.overhead_dominates for row in outcome.rows)
    limits = min(values) / (12 if has_floor else 2.5), max(values) * 3
    keys: list[str] = []
    for axes, rows in zip(places, scenes, strict=True):
        sizes = sorted({row.n for row in rows if row.n})
        axes.set(xscale="log", yscale="log", xlabel="objects, n")
        axes.set(xlim=(sizes[0] / 1.2, sizes[-1] * 1.2), ylim=limits)
        keys += _panel(axes, outcome, rows, field, _NAME_INCHES / (height - _FRAME_INCHES))
        if budget:
            mark_budget(axes, *budget)
        if axes.get_subplotspec().is_first_col():  # pyright: ignore[reportOptionalMemberAccess]
            axes.set_ylabel("ms per frame" if field == TIME else "box tests per frame")
        add_title(axes, max(rows, key=lambda row: row.scaled_from or 0), with_n=False)
        log_axis(axes.xaxis)
        log_axis(axes.yaxis)
    what = "Counted, not timed: these hold on any machine and in any language."
    if field == TIME:
        what = estimate_note(outcome) or "Mean over replays. Bands and brackets are 95% intervals."
    keys = list(dict.fromkeys(keys))
    if len(scenes) > 1 and len(scenes) % 2:
        _add_key(figure, places[-1], keys)
        keys = []
    add_caption(figure, outcome, " ".join([what, *keys]))
    return figure


def _add_key(figure: Figure, last: Axes, keys: list[str]) -> None:
    """In the empty place beside the last panel."""
    grid: Any = last.get_gridspec()
    axes = figure.add_subplot(grid[-1, -1])
    axes.set_axis_off()
    text = "\n\n".join(textwrap.fill(key, 54) for key in keys)
    axes.text(0, 1, text, va="top", color=GUIDE, transform=axes.transAxes, in_layout=False)


def _plotted(rows: list[Row], field: str) -> list[Row]:
    return [row for row in rows if row.ranked and row.n and getattr(row, field)]


def _ms_per_test(rows: list[Row]) -> float | None:
    """Of brute force at its largest size, where nothing but the tests takes time."""
    own = [row for row in _plotted(rows, TESTS) if row.strategy == BASELINE]
    largest = max(own, key=lambda row: row.n, default=None)
    if largest is None or largest.overhead_dominates:
        return None
    return (largest.ms_per_frame or 0) / (largest.tests_per_frame or 1)


def _budget(outcome: Outcome, field: str) -> tuple[float, str] | None:
    """The height of the line that marks a frame's budget, and its name."""
    ms = outcome.run.settings.budget_ms
    if field == TIME:
        return ms, budget_name(ms)
    if each := _ms_per_test(outcome.rows):
        return ms / each, f"{budget_name(ms)}, at {number(each * 1e6, 2)} ns a test"
    return None


def _panel(axes: Axes, outcome: Outcome, rows: list[Row], field: str, gap: float) -> Iterator[str]:
    """Yields the key to each special mark that it used."""
    styles = looks(outcome.run.settings.strategies)
    lines = [curve for curve in curves(rows).values() if _plotted(curve, field)]
    for place, curve in enumerate(lines):
        style = styles[curve[0].strategy] | {"markersize": 3.5}
        above = sum(_coincide(curve, later, field) for later in lines[place + 1 :])
        yield from _curve(axes, curve, field, style | {"linewidth": 1.5 + 2.2 * above})
        if above:
            yield "A wide line has others on top of it."
    ends = [_plotted(curve, field)[-1] for curve in lines]
    _name_lines(axes, ends, field, styles, gap)
    if field == TIME:
        yield from _floor(axes, rows)
        fits = [each for each in outcome.scaling if each.scenario == rows[0].scenario]
        # With dear tests the crossovers lie just under the budget's line, so their words go below.
        offset = (60, -28) if outcome.run.settings.test_cost_ns else (-12, 30)
        yield from _crossovers(axes, rows, fits, styles, offset)


def _coincide(curve: list[Row], other: list[Row], field: str) -> bool:
    """Whether the other curve would cover most of this one, and its end."""
    shown, theirs = _plotted(curve, field), {r.n: getattr(r, field) for r in _plotted(other, field)}
    ratios = [getattr(row, field) / theirs[row.n] for row in shown if row.n in theirs]
    close = [1 / _COINCIDENT < each < _COINCIDENT for each in ratios]
    return 2 * sum(close) >= len(shown) and close[-1]


def _curve(axes: Axes, curve: list[Row], field: str, style: dict[str, Any]) -> Iterator[str]:
    shown = _plotted(curve, field)
    ns, ys = [row.n for row in shown], [getattr(row, field) for row in shown]
    axes.plot(ns, ys, **style)
    if field == TIME and all(row.ms_high for row in shown):
        lows = [max(r.ms_low or 0, y / 3) for r, y in zip(shown, ys, strict=True)]
        highs = [row.ms_high or 0 for row in shown]
        axes.fill_between(ns, lows, highs, color=style["color"], alpha=0.1, linewidth=0)
    if any(row.status == "timeout" and row.n > ns[-1] for row in curve):
        axes.plot(ns[-1], ys[-1], "x", color=style["color"], markersize=13)
        yield "A cross: past its time budget beyond this n."


def spread(wanted: list[float], gap: float) -> list[float]:
    """Rising heights from 0 to 1, moved as little as leaves a gap between each two."""
    # Taking the gaps out leaves the nearest rising sequence to be found, by pooling neighbours.
    pools: list[list[float]] = []
    for place, height in enumerate(wanted):
        pools.append([height - place * gap])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            last = pools.pop()
            pools[-1] += last
    highest = 1 - (len(wanted) - 1) * gap
    levels = [min(max(float(np.mean(pool)), 0), highest) for pool in pools for _ in pool]
    return [level + place * gap for place, level in enumerate(levels)]


def _name_lines(
    axes: Axes, ends: list[Row], field: str, styles: dict[str, Any], gap: float
) -> None:
    ends = sorted(ends, key=lambda row: getattr(row, field))
    bottom, top = axes.get_ylim()
    wanted = [math.log(getattr(row, field) / bottom) / math.log(top / bottom) for row in ends]
    for row, height in zip(ends, spread(wanted, gap), strict=True):
        colour = styles[row.strategy]["color"]
        axes.annotate(
            shorten(label(row), _NAME_LETTERS),
            (row.n, getattr(row, field)),
            (1.04, height),
            textcoords="axes fraction",
            va="center",
            color=colour,
            fontsize=9.5,
            fontweight="bold",
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.5, "relpos": (0, 0.5)},
        )


def _floor(axes: Axes, rows: list[Row]) -> Iterator[str]:
    """Shades the cost of a call, and carries brute force's slope on into it."""
    calls = [row.overhead_ms for row in rows if row.overhead_dominates and row.overhead_ms]
    if not calls:
        return
    floor = float(np.median(calls))
    axes.axhspan(axes.get_ylim()[0], floor, color=GUIDE, alpha=0.13, linewidth=0)
    axes.annotate(
        "cost of a call from Python",
        (1, 0),
        (-4, 4),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="right",
        color=GUIDE,
        fontsize=9,
    )
    yield "Grey: a frame of two boxes takes this long too, so lines flatten there."
    if each := _ms_per_test(rows):
        own = [row for row in _plotted(rows, TESTS) if row.strategy == BASELINE]
        times = [(row.tests_per_frame or 0) * each for row in own]
        axes.plot([row.n for row in own], times, color="black", linewidth=1.2, linestyle=":")
        yield "Dotted: brute force's tests without that cost."


def _meeting_point(rows: list[Row], name: str) -> tuple[float, float] | None:
    """Where a strategy's drawn line last crosses that of brute force."""
    own, brute = (
        {row.n: row.ms_per_frame or 0 for row in _plotted(rows, TIME) if row.strategy == each}
        for each in (name, BASELINE)
    )
    sizes = sorted(own.keys() & brute.keys())
    if (n := last_crossing(sizes, [own[size] / brute[size] for size in sizes])) is None:
        return None
    log_times = np.log([brute[size] for size in sizes])
    return n, math.exp(np.interp(math.log(n), np.log(sizes), log_times))


def _crossovers(
    axes: Axes,
    rows: list[Row],
    fits: list[Scaling],
    styles: dict[str, Any],
    offset: tuple[int, int],
) -> Iterator[str]:
    """Rings where lines cross. Words name the first tree, or else the first of any kind."""
    crossing = {each.strategy: each for each in fits if each.overtakes_brute == "at"}
    places = {name: place for name in crossing if (place := _meeting_point(rows, name))}
    if not places:
        return
    for name, place in places.items():
        colour = styles[name]["color"]
        axes.plot(*place, "o", color=colour, markersize=9, fillstyle="none", markeredgewidth=1.5)
    named = min(places, key=lambda name: (not is_tree(name), places[name]))
    interval = crossover_interval(crossing[named]).strip()
    words = f"wins from {crossing[named].overtakes_brute_at:,}\n{interval}".strip()
    axes.annotate(
        f"{shorten(named, 18)}\n{words}",
        places[named],
        offset,
        textcoords="offset points",
        ha="center",
        color=styles[named]["color"],
        fontsize=9.5,
        arrowprops={"arrowstyle": "-", "color": styles[named]["color"], "shrinkB": 5},
    )
    yield "A ring: from here on, that strategy takes less time than brute force."
