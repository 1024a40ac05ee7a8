"""The scene that `cbench check` found, as a picture."""

import math
import textwrap

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ...core.text import one_line
from ..store.counterexample import Counterexample
from .style import GUIDE, new_figure

_MOST_PANELS, _MOST_LABELS, _MOST_BOXES = 4, 40, 250


def counterexample_figure(example: Counterexample, message: str) -> Figure:
    shown = range(len(example.frames))[-_MOST_PANELS:]
    figure = new_figure(max(4.5 * len(shown), 7), 5.2)
    panels = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    for axes, number in zip(panels, shown, strict=True):
        _draw(axes, example, number)
        count = len(example.frames[number])
        title = f"frame {number}"
        if count > _MOST_BOXES:
            title += f", {_MOST_LABELS} of its {count:,} boxes"
        if example.dims == 3:
            title += ", seen along z"
        axes.set_title(title, loc="left")
        axes.set(xlabel="x", ylabel="y")
        axes.margins(0.12)
        axes.autoscale_view()
    width = int(figure.get_figwidth() * 11)
    figure.suptitle(textwrap.fill(one_line(message), width, max_lines=3), fontsize=11)
    return figure


def _shown(example: Counterexample, number: int) -> list[tuple[int, list[float]]]:
    """All the boxes; or of very many, those nearest to the ones at fault."""
    objects = list(zip(example.ids[number], example.frames[number], strict=True))
    guilty = example.guilty_ids
    centres = [box for name, box in objects if name in guilty] or example.frames[number][-1:]
    if len(objects) > _MOST_BOXES:
        objects.sort(
            key=lambda item: (item[0] not in guilty, min(math.dist(item[1], c) for c in centres))
        )
        return objects[:_MOST_LABELS]
    return objects


def _draw(axes: Axes, example: Counterexample, number: int) -> None:
    dims, guilty = example.dims, example.guilty_ids
    named: dict[tuple[float, ...], list[str]] = {}  # boxes that coincide share one label
    colours = {}
    for name, box in _shown(example, number):
        flat = (box[0], box[1], box[dims], box[dims + 1])
        named.setdefault(flat, []).append(str(name))
        if name in guilty or flat not in colours:
            colours[flat] = "#D55E00" if name in guilty or not guilty else "#0072B2"
    if number == len(example.frames) - 1:
        for line in example.outlines:
            axes.plot(*zip(*line, strict=True), color="#009E73", marker="o", markevery=[0])
            axes.annotate(
                example.workload,
                (line[0][0], line[0][1]),
                (5, -12),
                textcoords="offset points",
                color="#009E73",
            )
    for (x0, y0, x1, y1), names in named.items():
        colour = colours[x0, y0, x1, y1]
        look = {"facecolor": (colour, 0.2), "edgecolor": colour, "linewidth": 1.5}
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, **look))
        centre = x0 / 2 + x1 / 2, y0 / 2 + y1 / 2
        axes.plot(*centre, ".", color=colour)  # a point or a speck would not show otherwise
        if len(named) <= _MOST_LABELS:
            text = ", ".join(names) if len(names) < 6 else f"{len(names)} boxes"
            axes.annotate(text, centre, (5, 5), textcoords="offset points", color=colour)
    if example.world:
        x0, y0, x1, y1 = (example.world[side] for side in (0, 1, dims, dims + 1))
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ec=GUIDE, ls="--"))
