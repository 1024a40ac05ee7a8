"""The plot of `cbench tune`: a strategy's time against its settings."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..store.advice import Tuning
from ..text.numbers import figure as number
from .style import ALARM, GUIDE, line_styles, log_axis, new_figure, shorten

_MARKS: dict[str, Any] = {
    "default": {"marker": "o", "markersize": 15, "color": "#000000"},
    "fastest": {"marker": "*", "markersize": 22, "color": ALARM},
}


def landscape(tuning: Tuning, scene: str, note: str | None = None, narrow: bool = False) -> Figure:
    """Plot time against the first two numeric settings, or one. The others are at their best."""
    numeric = [
        name for name, values in tuning.axes.items() if not isinstance(values[0], str | bool)
    ]
    names = numeric[:2] or list(tuning.axes)[:1]
    ms = np.full([len(tuning.axes[name]) for name in names], np.nan)
    for point in tuning.points:
        if point.ms and all(name in point.settings for name in names):
            cell = tuple(tuning.axes[name].index(point.settings[name]) for name in names)
            ms[cell] = np.fmin(ms[cell], point.ms)
    figure = new_figure(4.9 if narrow else 7.5, 5.4 if len(names) == 2 else 4.4)
    axes = figure.subplots()
    if len(names) == 2:
        _draw_heat_map(axes, ms, narrow)
    else:
        _draw_curve(axes, ms, tuning)
    for axis, name in zip((axes.xaxis, axes.yaxis), names, strict=False):
        labels = [shorten(str(value), 12) for value in tuning.axes[name]]
        axis.set_ticks(range(len(labels)), labels)
        axis.set_label_text(shorten(name))
    handles = []
    for mark, settings in (
        ("default", tuning.defaults),
        ("fastest", tuning.defaults | tuning.best_settings),
    ):
        position = [_axis_position(tuning.axes[name], settings.get(name)) for name in names]
        if None not in position:
            measured = np.flatnonzero(np.isfinite(ms)) if len(names) == 1 else None
            height = (
                position[1]
                if measured is None
                else np.interp(position[0] or 0, measured, ms[measured])
            )
            style = _MARKS[mark] | {"fillstyle": "none", "markeredgewidth": 2, "linestyle": "none"}
            x, y = position[0] or 0, height or 0
            if measured is None:  # On a heat map, the mark goes beside the cell's figure.
                x, y = x + 0.3, y + 0.22
            axes.plot(x, y, clip_on=False, **style | {"markersize": style["markersize"] * 0.7})
            handles.append(Line2D([], [], label=mark, **style | {"markersize": 11}))
    if handles:
        figure.legend(handles=handles, loc="outside upper right", ncols=2)
    axes.set_title(
        f"{shorten(tuning.strategy, 30)} on {shorten(scene, 36)}", loc="left", fontweight="bold"
    )
    rest = [name for name in tuning.axes if name not in names]
    caption = note or "Short trial replays. The star marks the one that led a longer race."
    if rest:
        caption += f"\nEach point is the best over {shorten(', '.join(rest))}."
    figure.supxlabel(caption, fontsize=8.5, color=GUIDE)
    return figure


def _axis_position(values: list[Any], value: Any) -> float | None:
    """The position of a value on an axis whose `values` are drawn evenly spaced."""
    if value in values:
        return values.index(value)
    if value is None or isinstance(value, str) or isinstance(values[0], str):
        return None
    return float(np.interp(value, values, range(len(values))))


def _draw_heat_map(axes: Axes, ms: Any, narrow: bool) -> None:
    min_ms = float(np.nanmin(ms)) if np.isfinite(ms).any() else 1.0
    scale = LogNorm(
        min_ms, max(min(float(np.nanmax(ms, initial=min_ms)), 8 * min_ms), 1.5 * min_ms)
    )
    image = axes.imshow(ms.T, origin="lower", aspect="auto", cmap="YlGnBu", norm=scale, alpha=0.75)
    axes.grid(False)
    for (x, y), value in np.ndenumerate(ms):
        text = "–" if np.isnan(value) else number(float(value), 2 if narrow else 3)
        dark = value > min_ms and scale(value) > 0.75
        axes.text(
            x, y, text, ha="center", va="center", fontsize=9, color="white" if dark else "black"
        )
    place = "bottom" if narrow else "right"
    bar = axes.figure.colorbar(image, label="ms per frame", extend="max", location=place)
    log_axis(bar.ax.xaxis if narrow else bar.ax.yaxis)


def _draw_curve(axes: Axes, ms: Any, tuning: Tuning) -> None:
    axes.plot(ms, **line_styles([tuning.strategy])[tuning.strategy])
    axes.set_ylabel("ms per frame")
    if np.isfinite(ms).any() and np.nanmax(ms) > 8 * np.nanmin(ms):
        axes.set_yscale("log")
        log_axis(axes.yaxis)
    else:
        axes.set_ylim(0, 1.15 * np.nanmax(ms, initial=1e-6))
