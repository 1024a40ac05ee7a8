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

_MAX_PANELS, _MAX_LABELS, _MAX_BOXES = 4, 40, 250


def counterexample_figure(example: Counterexample, message: str) -> Figure:
    shown, question_count = range(len(example.frames))[-_MAX_PANELS:], len(example.outlines)
    figure = new_figure(max(4.5 * len(shown), 7), 5.2)
    panels = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
    for axes, number in zip(panels, shown, strict=True):
        _draw_frame(axes, example, number)
        count = len(example.frames[number])
        title = f"frame {number}"
        if count > _MAX_BOXES:
            title += f", {_MAX_LABELS} of its {count:,} boxes"
        if number == shown[-1] and (drawn := len(_shown_questions(example))) < question_count:
            title += f", {drawn} of its {question_count:,} questions"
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


def _shown_objects(example: Counterexample, number: int) -> list[tuple[int, list[float]]]:
    """The id and box of every object or, if there are too many, of those nearest to the fault."""
    objects = list(zip(example.ids[number], example.frames[number], strict=True))
    guilty = example.guilty_ids
    centres = [box for name, box in objects if name in guilty] or example.frames[number][-1:]
    if len(objects) > _MAX_BOXES:
        objects.sort(
            key=lambda item: (item[0] not in guilty, min(math.dist(item[1], c) for c in centres))
        )
        return objects[:_MAX_LABELS]
    return objects


def _shown_questions(example: Counterexample) -> list[list[list[float]]]:
    """The outlines of all the questions or, if there are too many, of the one at fault."""
    if len(example.outlines) > _MAX_LABELS:
        return [example.outlines[example.guilty_question]]
    return example.outlines


def _draw_frame(axes: Axes, example: Counterexample, number: int) -> None:
    seams, guilty = Seams(example.world, example.wrap or ()), example.guilty_ids
    shown, circles = _shown_objects(example, number), example.workload.startswith("circles")
    if circles:
        axes.set_aspect("equal")
    boxes = np.reshape([box for _, box in shown], (-1, 2 * example.dims))
    flats, squares = flattened(boxes), flat_objects(boxes, as_circles=True)
    names_by_box: dict[tuple[float, ...], list[str]] = {}  # Boxes that coincide share one label.
    colours, rows = {}, {}
    for row, (name, _) in enumerate(shown):
        flat = tuple(flats[row].tolist())
        names_by_box.setdefault(flat, []).append(str(name))
        if name in guilty or flat not in colours:
            colours[flat] = "#D55E00" if name in guilty or not guilty else "#0072B2"
            rows[flat] = row
    if number == len(example.frames) - 1:
        _draw_questions(axes, example, seams)
    for flat, names in names_by_box.items():
        row, label = rows[flat], ", ".join(names) if len(names) < 6 else f"{len(names)} boxes"
        _, shifts = seams.copies(flats[row][None], seams.world)
        for shift in [np.zeros(4), *shifts[shifts.any(axis=1)]]:
            square = squares[row] + shift if circles else None
            text = label if len(names_by_box) <= _MAX_LABELS else ""
            _draw_object(axes, flats[row] + shift, square, text, colours[flat], bool(shift.any()))
    if example.world:
        x0, y0, x1, y1 = seams.world
        axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ec=GUIDE, ls="--"))


def _draw_questions(axes: Axes, example: Counterexample, seams: Seams) -> None:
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


def _draw_object(
    axes: Axes, box: Array, square: Array | None, label: str, colour: str, is_copy: bool
) -> None:
    """Draw a box. If `square` is given, fill the circle inside that and only outline the box."""
    x0, y0, x1, y1 = box.tolist()
    centre = x0 / 2 + x1 / 2, y0 / 2 + y1 / 2
    style: Any = {
        "facecolor": (colour, 0.08 if is_copy else 0.2),
        "edgecolor": colour,
        "linestyle": ":" if is_copy else "-",
        "linewidth": 1.5,
    }
    if square is not None:
        axes.add_patch(Circle(centre, square[2] / 2 - square[0] / 2, **style))
        style |= {"facecolor": "none", "linewidth": 0.5}
    axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, **style))
    axes.plot(*centre, ".", color=colour)  # A point or a tiny box would not show otherwise.
    if label:
        axes.annotate(label, centre, (5, 5), textcoords="offset points", color=colour)
