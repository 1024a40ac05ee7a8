"""How time and box tests grow with n: a panel for each scene, with each line named at its end."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.outcome import Outcome
from ..analysis.scaling import BASELINE, curves, last_crossing
from ..analysis.summary import Row
from ..text.against_brute import is_tree
from ..text.captions import crossover_interval
from .lines import (
    TESTS,
    TIME,
    LinePanels,
    add_line_caption,
    plotted,
)
from .panels import add_title, budget_name, mark_budget
from .style import GUIDE, line_styles, log_axis, shorten


def scaling_plot(
    outcome: Outcome, scenes: list[list[Row]], field: str, narrow: bool = False
) -> Figure:
    """The plot of tests has nothing that was timed, so that it holds on any machine."""
    plot, budget_ms = LinePanels(outcome, scenes, field, narrow), outcome.run.settings.budget_ms
    values = [*plot.values, budget_ms] if field == TIME else plot.values
    shows_fixed_cost = field == TIME and any(row.overhead_dominates for row in outcome.rows)
    limits = min(values) / (12 if shows_fixed_cost else 2.5), max(values) * 3
    keys: list[str] = []
    for axes, rows in zip(plot.axes, scenes, strict=True):
        sizes = sorted({row.n for row in rows if row.n})
        axes.set(xscale="log", xlabel="objects, n")
        axes.set(xlim=(sizes[0] / 1.2, sizes[-1] * 1.2), ylim=limits)
        keys += plot.draw(axes, curves(rows).values(), lambda row: row.n)
        if field == TIME:
            keys += _shade_fixed_cost(axes, rows)
            keys += _mark_crossovers(axes, rows, outcome)
            mark_budget(axes, budget_ms, budget_name(budget_ms))
        add_title(axes, max(rows, key=lambda row: row.scaled_from or 0), with_n=False)
        log_axis(axes.xaxis)
    if len(scenes) > 1 and len(scenes) % 2 and not narrow:
        _add_key(plot.figure, plot.axes[-1], list(dict.fromkeys(keys)))
        keys = []
    add_line_caption(plot.figure, outcome, field, keys)
    return plot.figure


def _add_key(figure: Figure, last: Axes, keys: list[str]) -> None:
    """Explain the special marks in the empty grid cell beside the last panel."""
    grid: Any = last.get_gridspec()
    axes = figure.add_subplot(grid[-1, -1])
    axes.set_axis_off()
    text = "\n\n".join(textwrap.fill(key, 54) for key in keys)
    axes.text(0, 1, text, va="top", color=GUIDE, transform=axes.transAxes, in_layout=False)


def _ms_per_test(rows: list[Row]) -> float | None:
    """The time of one box test, from brute force at its largest size, where tests dominate."""
    brute = [row for row in plotted(rows, TESTS) if row.strategy == BASELINE]
    largest = max(brute, key=lambda row: row.n, default=None)
    if largest is None or largest.overhead_dominates:
        return None
    return (largest.ms_per_frame or 0) / (largest.tests_per_frame or 1)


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
        brute = [row for row in plotted(rows, TESTS) if row.strategy == BASELINE]
        times = [(row.tests_per_frame or 0) * test_ms for row in brute]
        axes.plot([row.n for row in brute], times, color="black", linewidth=1.2, linestyle=":")
        yield "Dotted: brute force's tests without that cost."


def _meeting_point(rows: list[Row], name: str) -> tuple[float, float] | None:
    """Where a strategy's drawn line last crosses that of brute force."""
    times, brute = (
        {row.n: row.ms_per_frame or 0 for row in plotted(rows, TIME) if row.strategy == each}
        for each in (name, BASELINE)
    )
    sizes = sorted(times.keys() & brute.keys())
    if (n := last_crossing(sizes, [times[size] / brute[size] for size in sizes])) is None:
        return None
    log_times = np.log([brute[size] for size in sizes])
    return n, math.exp(np.interp(math.log(n), np.log(sizes), log_times))


def _mark_crossovers(axes: Axes, rows: list[Row], outcome: Outcome) -> Iterator[str]:
    """Draw a ring at each crossover. Label the earliest of a tree, or else the earliest of all."""
    styles = line_styles(outcome.run.settings.strategies)
    fits = [each for each in outcome.scaling if each.scene == rows[0].scene]
    # With costly tests the crossovers lie just under the budget line, so their labels go below.
    offset = (60, -28) if outcome.run.settings.test_cost_ns else (-12, 30)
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
        f"{shorten(outcome.label_of(labelled), 18)}\n{words}",
        points[labelled],
        offset,
        textcoords="offset points",
        ha="center",
        color=styles[labelled]["color"],
        fontsize=9.5,
        arrowprops={"arrowstyle": "-", "color": styles[labelled]["color"], "shrinkB": 5},
    )
    yield "A ring: from here on, that strategy beats brute force. Brackets are 95% intervals."
