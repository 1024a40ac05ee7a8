"""The scene that `cbench check` found, as a picture."""

import math
import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from ...core.frame import Array
from ...core.text import one_line
from ..store.counterexample import Counterexample
from .seams import Seams, flattened
from .shapes import flat_objects
from .style import GUIDE, new_figure

_MOST_PANELS, _MOST_LABELS, _MOST_BOXES = 4, 40, 250


def counterexample_figure(example: Counterexample, message: str) -> Figure:
    shown, asked = range(len(example.frames))[-_MOST_PANELS:], len(example.outlines)
    figure = new_figure(max(4.5 * len(shown), 7), 5.2)
    panels = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    for axes, number in zip(panels, shown, strict=True):
        _draw(axes, example, number)
        count = len(example.frames[number])
        title = f"frame {number}"
        if count > _MOST_BOXES:
            title += f", {_MOST_LABELS} of its {count:,} boxes"
        if number == shown[-1] and (drawn := len(_shown_questions(example))) < asked:
            title += f", {drawn} of its {asked:,} questions"
        if example.dims == 3:
            title += ", seen along z"
        axes.set_title(title, loc="left")
        axes.set(xlabel="x", ylabel="y")
        axes.margins(0.12)
        axes.autoscale_view()
    width = int(figure.get_figwidth() * 11)
    figure.suptitle(textwrap.fill(one_line(message), width, max_lines=3), fontsize=11)
    if axes_that_wrap := " and ".join(example.wrapped_axes):
        caption = (
            f"The world wraps along {axes_that_wrap}. A dotted box is a copy, whole worlds away."
        )
        figure.supxlabel(caption, fontsize=9, color=GUIDE)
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


def _shown_questions(example: Counterexample) -> list[list[list[float]]]:
    """The outlines of all the questions; or of very many, that of the one at fault."""
    if len(example.outlines) > _MOST_LABELS:
        return [example.outlines[example.guilty_question]]
    return example.outlines


def _draw(axes: Axes, example: Counterexample, number: int) -> None:
    seams, guilty = Seams(example.world, example.wrap or ()), example.guilty_ids
    shown, circles = _shown(example, number), example.workload.startswith("circles")
    if circles:
        axes.set_aspect("equal")
    given = np.reshape([box for _, box in shown], (-1, 2 * example.dims))
    flats, squares = flattened(given), flat_objects(given, as_circles=True)
    named: dict[tuple[float, ...], list[str]] = {}  # boxes that coincide share one label
    colours, rows = {}, {}
    for row, (name, _) in enumerate(shown):
        flat = tuple(flats[row].tolist())
        named.setdefault(flat, []).append(str(name))
        if name in guilty or flat not in colours:
            colours[flat] = "#D55E00" if name in guilty or not guilty else "#0072B2"
            rows[flat] = row
    if number == len(example.frames) - 1:
        _questions(axes, example, seams)
    for flat, names in named.items():
        row, label = rows[flat], ", ".join(names) if len(names) < 6 else f"{len(names)} boxes"
        _, shifts = seams.copies(flats[row][None], seams.world)
        for shift in [np.zeros(4), *shifts[shifts.any(axis=1)]]:
            square = squares[row] + shift if circles else None
            text = label if len(named) <= _MOST_LABELS else ""
            _object(axes, flats[row] + shift, square, text, colours[flat], bool(shift.any()))
    if example.world:
        x0, y0, x1, y1 = seams.world
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ec=GUIDE, ls="--"))


def _questions(axes: Axes, example: Counterexample, seams: Seams) -> None:
    outlines = _shown_questions(example)
    for line in outlines:
        axes.plot(*zip(*line, strict=True), color="#009E73", marker="o", markevery=[0])
        axes.annotate(
            example.workload,
            (line[0][0], line[0][1]),
            (5, -12),
            textcoords="offset points",
            color="#009E73",
        )
    if seams.wraps.any():
        for piece in seams.lines(outlines, seams.world):
            marker = "." if len(piece) == 1 else ""
            axes.plot(*piece.T, color="#009E73", linestyle=":", linewidth=1, marker=marker)


def _object(
    axes: Axes, box: Array, square: Array | None, label: str, colour: str, is_copy: bool
) -> None:
    """With a `square`, the circle within that is filled, and the box is not."""
    x0, y0, x1, y1 = box.tolist()
    centre = x0 / 2 + x1 / 2, y0 / 2 + y1 / 2
    look: Any = {
        "facecolor": (colour, 0.08 if is_copy else 0.2),
        "edgecolor": colour,
        "linestyle": ":" if is_copy else "-",
        "linewidth": 1.5,
    }
    if square is not None:
        axes.add_patch(Circle(centre, square[2] / 2 - square[0] / 2, **look))
        look |= {"facecolor": "none", "linewidth": 0.5}
    axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, **look))
    axes.plot(*centre, ".", color=colour)  # a point or a speck would not show otherwise
    if label:
        axes.annotate(label, centre, (5, 5), textcoords="offset points", color=colour)
