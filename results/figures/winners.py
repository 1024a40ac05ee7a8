"""The map of which strategy wins where, over two things that vary."""

import math
import textwrap
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.transforms import offset_copy

from ..analysis.outcome import Outcome
from ..analysis.summary import Row
from ..analysis.sweep import ParameterSweep, Winner, winner_of
from ..store.records import value_text
from ..text.numbers import figure as number
from ..text.sweep import axis_name
from .panels import add_caption, estimate_note, panels, plot_name
from .style import GUIDE, fill_colours, shorten

_FULL_COLOUR_LEAD = 3  # A cell has its winner's full colour from this lead up.
_CELL_INCHES = 1.15, 0.72
_MAX_INCHES = 11, 8
_UNDECIDED: Any = {"facecolor": "white", "hatch": "////", "edgecolor": "#C8C8C8", "linewidth": 0}
_TIE: Any = {"facecolor": "#E4E4E4"}


def winners_plot(outcome: Outcome, narrow: bool = False) -> Figure:
    sweeps = [sweep for sweep in outcome.sweeps if len(sweep.axes) == 2]
    columns, rows = (max(len(sweep.axes[k].values) for sweep in sweeps) for k in range(2))
    width = min(_CELL_INCHES[0] * columns, 4.4 if narrow else _MAX_INCHES[0])
    height = min(_CELL_INCHES[1] * rows, _MAX_INCHES[1])
    figure, all_axes = panels(len(sweeps), height + 0.6, max(width + 0.9, 4.4), 2, narrow=narrow)
    colours = fill_colours(outcome.run.settings.strategies)
    cell = (figure.get_figwidth() / (1 if narrow else min(len(sweeps), 2)) - 0.9) / columns
    handles: dict[str, Patch] = {}
    for axes, sweep in zip(all_axes, sweeps, strict=True):
        handles |= _draw_map(axes, sweep, colours, (cell, height / rows))
    ordered = sorted(
        handles.values(), key=lambda each: each.get_label() in ("a tie", "cannot tell")
    )
    if ordered:
        longest = max(len(str(each.get_label())) for each in ordered)
        across = max(int((figure.get_figwidth() - 0.8) / (0.6 + 0.08 * longest)), 1)
        all_axes[-1].legend(
            handles=ordered,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=offset_copy(all_axes[-1].transAxes, figure, y=-0.5),
            ncols=min(across // (1 if narrow else min(len(sweeps), 2)) or 1, len(ordered)),
        )
        figure.set_figheight(figure.get_figheight() + 0.25 * math.ceil(len(ordered) / across))
    names = ", ".join(dict.fromkeys(plot_name(row, 30) for row in outcome.rows))
    caption = (
        f"The fastest of {names}, and its lead over the next. A deeper colour is a wider lead."
    )
    if len(colours) == 1:
        caption = f"Each cell has the milliseconds per frame of {names}."
    add_caption(figure, outcome, " ".join(filter(None, [caption, estimate_note(outcome)])))
    return figure


def _draw_map(
    axes: Axes, sweep: ParameterSweep, colours: dict[str, str], cell: tuple[float, float]
) -> dict[str, Patch]:
    """Returns the legend's entry for each kind of cell that was drawn. `cell` is in inches."""
    handles, max_chars = {}, int(cell[0] * 13)
    for (x, y), race in sweep.races.items():
        winner = winner_of(race)
        if not winner.leaders:
            axes.text(x, y, "no time", ha="center", va="center", color=GUIDE, fontsize=9)
            continue
        style, name = _style_of(winner, colours)
        handles[name] = Patch(label=name, **style)
        ink = "#111111"
        if winner.is_clear:
            depth = _depth(winner, race, sweep)
            shade = [1 - depth * (1 - part) for part in to_rgb(style["facecolor"])]
            style["facecolor"] = tuple(shade)
            if 0.3 * shade[0] + 0.59 * shade[1] + 0.11 * shade[2] < 0.5:
                ink = "white"
        axes.add_patch(Rectangle((x - 0.485, y - 0.475), 0.97, 0.95, **style))
        names, lead = _words_of(winner, race, max_chars)
        if cell[0] >= 0.7 and cell[1] >= 0.6:
            axes.text(
                x,
                y - 0.02,
                names,
                ha="center",
                va="bottom",
                color=ink,
                fontsize=8.5,
                linespacing=0.95,
            )
            axes.text(x, y - 0.08, lead, ha="center", va="top", color=ink, fontweight="bold")
        elif cell[0] >= 0.4 and cell[1] >= 0.2:
            axes.text(
                x,
                y,
                lead.replace("cannot tell", "?"),
                ha="center",
                va="center",
                color=ink,
                fontsize=9,
            )
    for drawn, axis, inches in zip(
        (axes.xaxis, axes.yaxis), sweep.axes, (cell[0] / 0.45, cell[1] / 0.16), strict=True
    ):
        ticks = range(0, len(axis.values), math.ceil(1 / inches))
        drawn.set_ticks(ticks, [shorten(value_text(axis.values[k]), 14) for k in ticks])
        drawn.set_label_text(shorten(axis_name(axis)))
    axes.set(
        xlim=(-0.5, len(sweep.axes[0].values) - 0.5), ylim=(-0.5, len(sweep.axes[1].values) - 0.5)
    )
    axes.set_title(shorten(sweep.title), loc="left", fontweight="bold")
    axes.grid(False)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return handles


def _style_of(winner: Winner, colours: dict[str, str]) -> tuple[dict[str, Any], str]:
    """How a cell is filled, and what the legend calls that."""
    if winner.is_clear:
        best = winner.leaders[0]
        return {"facecolor": colours[best.strategy]}, plot_name(best, 40)
    return (_TIE, "a tie") if winner.is_tie else (_UNDECIDED, "cannot tell")


def _depth(winner: Winner, race: list[Row], sweep: ParameterSweep) -> float:
    """From pale to the full colour. A lone strategy's cells get deeper as it gets slower."""
    factor = winner.lead.value if winner.lead else _FULL_COLOUR_LEAD
    if len(race) == 1:
        factor = (race[0].ms_per_frame or 0) / min(
            r.ms_per_frame or 0 for r in sweep.rows if r.ranked
        )
    return 0.3 + 0.7 * min(math.log(max(factor, 1), _FULL_COLOUR_LEAD), 1)


def _words_of(winner: Winner, race: list[Row], max_chars: int) -> tuple[str, str]:
    """The leaders' names, on two lines at most, and the figure below them."""
    if len(race) == 1:
        return "", number(race[0].ms_per_frame)
    if winner.is_clear:
        name = plot_name(winner.leaders[0], 2 * max_chars)
        names = "\n".join(textwrap.wrap(name, max_chars, max_lines=2, placeholder="…"))
        if not winner.lead:
            return names, "alone"
        return names, f"{number(winner.lead.value, 3 if winner.lead.value < 1.1 else 2)}×"
    first, *others = (plot_name(row, max_chars) for row in winner.leaders)
    second = others[0] if len(others) == 1 else f"{len(others)} others"
    return f"{first}\n{second}", "tie" if winner.is_tie else "cannot tell"
