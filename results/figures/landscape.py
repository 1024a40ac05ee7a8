"""The landscape of a strategy's settings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..store.advice import Tuning
from ..text.numbers import figure as number
from .style import ALARM, GUIDE, log_axis, looks, new_figure, shorten

_MARKS: dict[str, Any] = {
    "default": {"marker": "o", "markersize": 15, "color": "#000000"},
    "best": {"marker": "*", "markersize": 22, "color": ALARM},
}


def landscape(tuning: Tuning, scene: str, note: str | None = None) -> Figure:
    """A map over the first two numeric settings, or a curve over one. Others are at their best."""
    numeric = [
        name for name, values in tuning.axes.items() if not isinstance(values[0], str | bool)
    ]
    names = numeric[:2] or list(tuning.axes)[:1]
    ms = np.full([len(tuning.axes[name]) for name in names], np.nan)
    for point in tuning.points:
        if point.ms and all(name in point.settings for name in names):
            at = tuple(tuning.axes[name].index(point.settings[name]) for name in names)
            ms[at] = np.fmin(ms[at], point.ms)
    figure = new_figure(7.5, 5.4 if len(names) == 2 else 4.4)
    axes = figure.subplots()
    (_map if len(names) == 2 else _curve)(axes, ms, tuning)
    for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False):
        labels = [shorten(str(value), 12) for value in tuning.axes[name]]
        axis.set_ticks(range(len(labels)), labels)
        axis.set_label_text(shorten(name))
    handles = []
    for mark, settings in (
        ("default", tuning.defaults),
        ("best", tuning.defaults | tuning.best_settings),
    ):
        place = [_place(tuning.axes[name], settings.get(name)) for name in names]
        if None not in place:
            known = np.flatnonzero(np.isfinite(ms)) if len(names) == 1 else None
            height = place[1] if known is None else np.interp(place[0] or 0, known, ms[known])
            look = _MARKS[mark] | {"fillstyle": "none", "markeredgewidth": 2, "linestyle": "none"}
            x, y = place[0] or 0, height or 0
            if known is None:  # On a map, the mark goes beside the cell's figure and not over it.
                x, y = x + 0.3, y + 0.22
            axes.plot(x, y, clip_on=False, **look | {"markersize": look["markersize"] * 0.7})
            handles.append(Line2D([], [], label=mark, **look | {"markersize": 11}))
    if handles:
        figure.legend(handles=handles, loc="outside upper right", ncols=2)
    axes.set_title(
        f"{shorten(tuning.strategy, 30)} on {shorten(scene, 36)}", loc="left", fontweight="bold"
    )
    rest = [name for name in tuning.axes if name not in names]
    caption = note or "Short trial replays. The best was picked from the leaders in a longer race."
    if rest:
        caption += f"\nEach point is the best over {shorten(', '.join(rest))}."
    figure.supxlabel(caption, fontsize=8.5, color=GUIDE)
    return figure


def _place(values: list[Any], value: Any) -> float | None:
    """Where a value lies among an axis's, which are drawn evenly spaced."""
    if value in values:
        return values.index(value)
    if value is None or isinstance(value, str) or isinstance(values[0], str):
        return None
    return float(np.interp(value, values, range(len(values))))


def _map(axes: Axes, ms: Any, tuning: Tuning) -> None:
    least = float(np.nanmin(ms)) if np.isfinite(ms).any() else 1.0
    scale = LogNorm(least, max(min(float(np.nanmax(ms, initial=least)), 8 * least), 1.5 * least))
    image = axes.imshow(ms.T, origin="lower", aspect="auto", cmap="YlGnBu", norm=scale, alpha=0.75)
    axes.grid(False)
    for (x, y), value in np.ndenumerate(ms):
        text = "–" if np.isnan(value) else number(float(value))
        dark = value > least and scale(value) > 0.75
        axes.text(
            x, y, text, ha="center", va="center", fontsize=9, color="white" if dark else "black"
        )
    bar = axes.figure.colorbar(image, label="ms per frame", extend="max")
    log_axis(bar.ax.yaxis)


def _curve(axes: Axes, ms: Any, tuning: Tuning) -> None:
    axes.plot(ms, **looks([tuning.strategy])[tuning.strategy])
    axes.set_ylabel("ms per frame")
    if np.isfinite(ms).any() and np.nanmax(ms) > 8 * np.nanmin(ms):
        axes.set_yscale("log")
        log_axis(axes.yaxis)
    else:
        axes.set_ylim(0, 1.15 * np.nanmax(ms, initial=1e-6))
