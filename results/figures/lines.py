"""A line for each strategy, named at its end: what the plots against n and against a key share."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..analysis.outcome import Outcome
from ..analysis.summary import Row
from .panels import add_caption, estimate_note, panels, plot_name
from .style import line_styles, log_axis

XOf = Callable[[Row], float]
TIME, TESTS = "ms_per_frame", "tests_per_frame"
# On an axis of several decades, values within this ratio are less than a line's width apart.
_COINCIDENT_RATIO = 1.15
_LABEL_INCHES = 0.17  # the height of a line's label
_MARGIN_INCHES = 0.6  # A panel is this much taller than its axes.
_MAX_NAME_CHARS = 30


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


class LinePanels:
    """A figure whose panels share a logarithmic y axis, for the times or the tests of some rows."""

    def __init__(self, outcome: Outcome, groups: list[list[Row]], field: str, narrow: bool) -> None:
        self.field, self._styles = field, line_styles(outcome.run.settings.strategies)
        names = {self._name(row) for rows in groups for row in rows}
        height = 2.9 if len(groups) > 2 or narrow else 3.9
        height = max(height, _LABEL_INCHES * len(names) + 2 * _MARGIN_INCHES)
        width = (3.2 if narrow else 3.9) + 0.08 * max(map(len, names))
        self._gap = _LABEL_INCHES / (height - _MARGIN_INCHES)
        self.figure, self.axes = panels(len(groups), height, width, 2, share_y=True, narrow=narrow)
        self.values = [getattr(row, field) for rows in groups for row in plotted(rows, field)]
        for axes in self.axes:
            axes.set_yscale("log")
            if axes.get_subplotspec().is_first_col():  # pyright: ignore[reportOptionalMemberAccess]
                axes.set_ylabel("ms per frame" if field == TIME else "box tests per frame")

    def _name(self, row: Row) -> str:
        return plot_name(row, _MAX_NAME_CHARS)

    def draw(
        self, axes: Axes, curves: Iterable[list[Row]], x_of: XOf, joins: bool = True
    ) -> Iterator[str]:
        """Draw one panel, whose limits must be set. Yield a sentence for each special mark."""
        lines = [curve for curve in curves if plotted(curve, self.field)]
        for index, curve in enumerate(lines):
            style = self._styles[curve[0].strategy] | {"markersize": 3.5}
            if not joins:  # A line between two values that are not numbers would suggest a trend.
                style |= {"linestyle": "none", "markersize": 7}
            covering = sum(self._coincide(curve, later, x_of) for later in lines[index + 1 :])
            yield from self._draw_curve(
                axes, curve, x_of, style | {"linewidth": 1.5 + 2.2 * covering}
            )
            if covering and joins:
                yield "A wide line has others on top of it."
        self._label_ends(axes, [plotted(curve, self.field)[-1] for curve in lines], x_of)
        log_axis(axes.yaxis)

    def _coincide(self, curve: list[Row], other: list[Row], x_of: XOf) -> bool:
        """Whether the other curve would cover most of this one, and its end."""
        own, others = (
            {x_of(row): getattr(row, self.field) for row in plotted(each, self.field)}
            for each in (curve, other)
        )
        # The narrower the axis, the further apart two values of a given ratio are drawn.
        decades = math.log10(max(self.values) / min(self.values)) + 0.5
        limit = min(_COINCIDENT_RATIO, 10 ** (decades / 70))
        close = [1 / limit < value / others[x] < limit for x, value in own.items() if x in others]
        return 2 * sum(close) >= len(own) and close[-1]

    def _draw_curve(
        self, axes: Axes, curve: list[Row], x_of: XOf, style: dict[str, Any]
    ) -> Iterator[str]:
        shown = plotted(curve, self.field)
        xs, ys = list(map(x_of, shown)), [getattr(row, self.field) for row in shown]
        axes.plot(xs, ys, **style)
        if self.field == TIME and all(row.ms_high for row in shown):
            lows = [max(row.ms_low or 0, y / 3) for row, y in zip(shown, ys, strict=True)]
            highs = [row.ms_high or 0 for row in shown]
            if style.get("linestyle") == "none":
                axes.vlines(xs, lows, highs, color=style["color"], alpha=0.25, linewidth=5)
            else:
                axes.fill_between(xs, lows, highs, color=style["color"], alpha=0.1, linewidth=0)
        if any(row.status == "timeout" and x_of(row) > xs[-1] for row in curve):
            axes.plot(xs[-1], ys[-1], "x", color=style["color"], markersize=13)
            yield "A cross: beyond here, it ran out of time."

    def _label_ends(self, axes: Axes, ends: list[Row], x_of: XOf) -> None:
        ends = sorted(ends, key=lambda row: getattr(row, self.field))
        values, (bottom, top) = [getattr(row, self.field) for row in ends], axes.get_ylim()
        heights = [math.log(value / bottom) / math.log(top / bottom) for value in values]
        for row, value, height in zip(ends, values, spread_labels(heights, self._gap), strict=True):
            colour = self._styles[row.strategy]["color"]
            axes.annotate(
                self._name(row),
                (x_of(row), value),
                (1.04, height),
                textcoords="axes fraction",
                va="center",
                color=colour,
                fontsize=9.5,
                fontweight="bold",
                arrowprops={
                    "arrowstyle": "-",
                    "color": colour,
                    "linewidth": 0.5,
                    "relpos": (0, 0.5),
                },
            )


def plotted(rows: list[Row], field: str) -> list[Row]:
    return [row for row in rows if row.ranked and row.n and getattr(row, field)]


def add_line_caption(figure: Figure, outcome: Outcome, field: str, keys: Iterable[str]) -> None:
    if field == TESTS:
        lead = "Counted, not timed: these hold on any machine and in any language."
    else:
        lead = estimate_note(outcome) or "Mean over replays. Bands are 95% intervals."
    add_caption(figure, outcome, " ".join([lead, *dict.fromkeys(keys)]), is_timed=field == TIME)
