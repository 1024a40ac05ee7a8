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
from .style import GUIDE, line_styles, log_axis, shorten

TIME, TESTS = "ms_per_frame", "tests_per_frame"
# On an axis of several decades, values within this ratio are less than a line's width apart.
_COINCIDENT_RATIO = 1.15
_NAME_INCHES = 0.17  # the height of a line's label
_MARGIN_INCHES = 0.6  # A panel is this much taller than its axes.
_MAX_NAME_CHARS = 26


def scaling_plot(outcome: Outcome, scenes: list[list[Row]], field: str) -> Figure:
    names = {shorten(label(row), _MAX_NAME_CHARS) for rows in scenes for row in rows}
    height = max(2.9 if len(scenes) > 2 else 3.9, _NAME_INCHES * len(names) + 2 * _MARGIN_INCHES)
    width = 3.9 + 0.08 * max(map(len, names))
    figure, all_axes = panels(len(scenes), height, width, columns=2, share_y=True)
    values = [getattr(row, field) for rows in scenes for row in _plotted(rows, field)]
    budget = _budget_line(outcome, field)
    if budget:
        values.append(budget[0])
    shows_fixed_cost = field == TIME and any(row.overhead_dominates for row in outcome.rows)
    limits = min(values) / (12 if shows_fixed_cost else 2.5), max(values) * 3
    keys: list[str] = []
    for axes, rows in zip(all_axes, scenes, strict=True):
        sizes = sorted({row.n for row in rows if row.n})
        axes.set(xscale="log", yscale="log", xlabel="objects, n")
        axes.set(xlim=(sizes[0] / 1.2, sizes[-1] * 1.2), ylim=limits)
        keys += _draw_panel(axes, outcome, rows, field, _NAME_INCHES / (height - _MARGIN_INCHES))
        if budget:
            mark_budget(axes, *budget)
        if axes.get_subplotspec().is_first_col():  # pyright: ignore[reportOptionalMemberAccess]
            axes.set_ylabel("ms per frame" if field == TIME else "box tests per frame")
        add_title(axes, max(rows, key=lambda row: row.scaled_from or 0), with_n=False)
        log_axis(axes.xaxis)
        log_axis(axes.yaxis)
    caption = "Counted, not timed: these hold on any machine and in any language."
    if field == TIME:
        caption = (
            estimate_note(outcome) or "Mean over replays. Bands and brackets are 95% intervals."
        )
    keys = list(dict.fromkeys(keys))
    if len(scenes) > 1 and len(scenes) % 2:
        _add_key(figure, all_axes[-1], keys)
        keys = []
    add_caption(figure, outcome, " ".join([caption, *keys]))
    return figure


def _add_key(figure: Figure, last: Axes, keys: list[str]) -> None:
    """Explain the special marks in the empty grid cell beside the last panel."""
    grid: Any = last.get_gridspec()
    axes = figure.add_subplot(grid[-1, -1])
    axes.set_axis_off()
    text = "\n\n".join(textwrap.fill(key, 54) for key in keys)
    axes.text(0, 1, text, va="top", color=GUIDE, transform=axes.transAxes, in_layout=False)


def _plotted(rows: list[Row], field: str) -> list[Row]:
    return [row for row in rows if row.ranked and row.n and getattr(row, field)]


def _ms_per_test(rows: list[Row]) -> float | None:
    """The time of one box test, from brute force at its largest size, where tests dominate."""
    brute = [row for row in _plotted(rows, TESTS) if row.strategy == BASELINE]
    largest = max(brute, key=lambda row: row.n, default=None)
    if largest is None or largest.overhead_dominates:
        return None
    return (largest.ms_per_frame or 0) / (largest.tests_per_frame or 1)


def _budget_line(outcome: Outcome, field: str) -> tuple[float, str] | None:
    """The height of the line that marks a frame's budget, and its name."""
    ms = outcome.run.settings.budget_ms
    if field == TIME:
        return ms, budget_name(ms)
    if test_ms := _ms_per_test(outcome.rows):
        return ms / test_ms, f"{budget_name(ms)}, at {number(test_ms * 1e6, 2)} ns a test"
    return None


def _draw_panel(
    axes: Axes, outcome: Outcome, rows: list[Row], field: str, gap: float
) -> Iterator[str]:
    """Draw one scene, and yield an explanation of each special mark that was used."""
    styles = line_styles(outcome.run.settings.strategies)
    lines = [curve for curve in curves(rows).values() if _plotted(curve, field)]
    for index, curve in enumerate(lines):
        style = styles[curve[0].strategy] | {"markersize": 3.5}
        covering = sum(_coincide(curve, later, field) for later in lines[index + 1 :])
        yield from _draw_curve(axes, curve, field, style | {"linewidth": 1.5 + 2.2 * covering})
        if covering:
            yield "A wide line has others on top of it."
    ends = [_plotted(curve, field)[-1] for curve in lines]
    _label_lines(axes, ends, field, styles, gap)
    if field == TIME:
        yield from _shade_fixed_cost(axes, rows)
        fits = [each for each in outcome.scaling if each.scenario == rows[0].scenario]
        # With costly tests the crossovers lie just under the budget line, so their labels go below.
        offset = (60, -28) if outcome.run.settings.test_cost_ns else (-12, 30)
        yield from _mark_crossovers(axes, rows, fits, styles, offset)


def _coincide(curve: list[Row], other: list[Row], field: str) -> bool:
    """Whether the other curve would cover most of this one, and its end."""
    shown = _plotted(curve, field)
    other_values = {r.n: getattr(r, field) for r in _plotted(other, field)}
    ratios = [getattr(row, field) / other_values[row.n] for row in shown if row.n in other_values]
    close = [1 / _COINCIDENT_RATIO < each < _COINCIDENT_RATIO for each in ratios]
    return 2 * sum(close) >= len(shown) and close[-1]


def _draw_curve(axes: Axes, curve: list[Row], field: str, style: dict[str, Any]) -> Iterator[str]:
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


def spread_labels(heights: list[float], gap: float) -> list[float]:
    """Move ascending heights in 0 to 1 as little as possible, so that they are `gap` apart."""
    # With the gaps subtracted this is isotonic regression, solved by pooling adjacent violators.
    pools: list[list[float]] = []
    for index, height in enumerate(heights):
        pools.append([height - index * gap])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            last = pools.pop()
            pools[-1] += last
    highest = 1 - (len(heights) - 1) * gap
    levels = [min(max(float(np.mean(pool)), 0), highest) for pool in pools for _ in pool]
    return [level + index * gap for index, level in enumerate(levels)]


def _label_lines(
    axes: Axes, ends: list[Row], field: str, styles: dict[str, Any], gap: float
) -> None:
    ends = sorted(ends, key=lambda row: getattr(row, field))
    bottom, top = axes.get_ylim()
    heights = [math.log(getattr(row, field) / bottom) / math.log(top / bottom) for row in ends]
    for row, height in zip(ends, spread_labels(heights, gap), strict=True):
        colour = styles[row.strategy]["color"]
        axes.annotate(
            shorten(label(row), _MAX_NAME_CHARS),
            (row.n, getattr(row, field)),
            (1.04, height),
            textcoords="axes fraction",
            va="center",
            color=colour,
            fontsize=9.5,
            fontweight="bold",
            arrowprops={"arrowstyle": "-", "color": colour, "linewidth": 0.5, "relpos": (0, 0.5)},
        )


def _shade_fixed_cost(axes: Axes, rows: list[Row]) -> Iterator[str]:
    """Shade the fixed cost of a call, and extend brute force's slope into the shaded band."""
    overheads = [row.overhead_ms for row in rows if row.overhead_dominates and row.overhead_ms]
    if not overheads:
        return
    fixed_ms = float(np.median(overheads))
    axes.axhspan(axes.get_ylim()[0], fixed_ms, color=GUIDE, alpha=0.13, linewidth=0)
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
    if test_ms := _ms_per_test(rows):
        brute = [row for row in _plotted(rows, TESTS) if row.strategy == BASELINE]
        times = [(row.tests_per_frame or 0) * test_ms for row in brute]
        axes.plot([row.n for row in brute], times, color="black", linewidth=1.2, linestyle=":")
        yield "Dotted: brute force's tests without that cost."


def _meeting_point(rows: list[Row], name: str) -> tuple[float, float] | None:
    """Where a strategy's drawn line last crosses that of brute force."""
    times, brute = (
        {row.n: row.ms_per_frame or 0 for row in _plotted(rows, TIME) if row.strategy == each}
        for each in (name, BASELINE)
    )
    sizes = sorted(times.keys() & brute.keys())
    if (n := last_crossing(sizes, [times[size] / brute[size] for size in sizes])) is None:
        return None
    log_times = np.log([brute[size] for size in sizes])
    return n, math.exp(np.interp(math.log(n), np.log(sizes), log_times))


def _mark_crossovers(
    axes: Axes,
    rows: list[Row],
    fits: list[Scaling],
    styles: dict[str, Any],
    offset: tuple[int, int],
) -> Iterator[str]:
    """Draw a ring at each crossover. Label the earliest of a tree, or else the earliest of all."""
    crossing = {each.strategy: each for each in fits if each.overtakes_brute == "at"}
    points = {name: point for name in crossing if (point := _meeting_point(rows, name))}
    if not points:
        return
    for name, point in points.items():
        colour = styles[name]["color"]
        axes.plot(*point, "o", color=colour, markersize=9, fillstyle="none", markeredgewidth=1.5)
    labelled = min(points, key=lambda name: (not is_tree(name), points[name]))
    interval = crossover_interval(crossing[labelled]).strip()
    words = f"wins from {crossing[labelled].overtakes_brute_at:,}\n{interval}".strip()
    axes.annotate(
        f"{shorten(labelled, 18)}\n{words}",
        points[labelled],
        offset,
        textcoords="offset points",
        ha="center",
        color=styles[labelled]["color"],
        fontsize=9.5,
        arrowprops={"arrowstyle": "-", "color": styles[labelled]["color"], "shrinkB": 5},
    )
    yield "A ring: from here on, that strategy takes less time than brute force."
