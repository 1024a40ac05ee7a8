"""Drawing frames: the boxes, and the cells or nodes that strategies put over them."""

import io
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from ...core.frame import Array, Frame
from ...core.progress import watcher
from ...core.text import plural
from ..store.snapshots import Snapshot
from ..text.numbers import short
from .seams import centres_of, flattened
from .shapes import Shapes, seams_of, shapes_of
from .style import ALARM, GUIDE, drawing, new_figure, render, shorten

_COLOURS = {
    "apart": "#9AA5AE",
    "stuck in a parent": "#0072B2",
    "colliding": "#D55E00",
    "tested against it": "#009E73",
}
_CELLS, _QUESTIONS = "#555555", "#7A3E9D"
_SEAM: Any = {"color": "#000000", "linewidth": 0.9, "linestyle": (0, (5, 3))}
_PANEL_INCHES = 5.6
_LEGEND_ENTRY_INCHES = 1.6
_SPECK = 1 / 500  # A box smaller than this share of the view is drawn as a dot.
_MANY = 4000  # More shapes than this are stored in an SVG as pixels.
_GIF_MS = 50


def _around(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _within_seams(frame: Frame) -> Array:
    seams = seams_of(frame)
    boxes = seams.cut(seams.home(flattened(frame.boxes)))
    return np.vstack([boxes, seams.world]) if seams.wraps.any() else boxes


def window_of(snapshots: list[Snapshot]) -> Array:
    """The whole scene, but for strays; or, among many objects, the surroundings of the focus."""
    first, sample = snapshots[0], snapshots[:: len(snapshots) // 8 + 1]
    boxes = np.concatenate([_within_seams(snapshot.frame) for snapshot in sample])
    if first.focus is not None and len(first.frame) > _MANY / 2:
        seams = seams_of(first.frame)
        own = seams.home(flattened(first.frame.boxes))
        focus = own[first.frame.ids == first.focus]
        own = seams.nearest(own, centres_of(focus))
        boxes = own[np.argsort(np.abs(own - focus).max(axis=1))[:400]]
    elif first.frame.world is not None:
        boxes = np.vstack([boxes, flattened(first.frame.world)])
    elif len(boxes) > 10:
        low, high = np.percentile(boxes[:, :2], 10, axis=0), np.percentile(boxes[:, 2:], 90, axis=0)
        reach = 20 * (high - low).max()
        near = ((boxes[:, :2] >= low - reach) & (boxes[:, 2:] <= high + reach)).all(axis=1)
        boxes = boxes[near] if near.any() else boxes
    window = _around(boxes) if len(boxes) else np.array([0.0, 0, 1, 1])
    span = window[2:] - window[:2]
    margin = 0.02 * np.where(span > 0, span, span.max() or max(np.abs(window).max() * 1e-6, 25))
    return window + np.concatenate([-margin, margin])


def aspect_of(window: Array) -> float:
    """The height of a picture over its width. A very long window is not drawn to scale."""
    span = window[2:] - window[:2]
    return float(min(max(span[1] / span[0], 0.25), 2))


def _rectangles(axes: Axes, boxes: Array, window: Array, **look: Any) -> None:
    """As a few long paths, which is many times quicker than a patch for each."""
    reach = np.tile(window[2:] - window[:2], 2) * (-1, -1, 1, 1)
    boxes = boxes.clip(np.tile((window + reach)[:2], 2), np.tile((window + reach)[2:], 2))
    corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 5, 2)
    steps = np.array([Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY], np.uint8)
    # A few boxes are drawn one by one, so that their overlaps show darker.
    together = 1 if len(boxes) < _MANY else 500
    parts = [corners[k : k + together] for k in range(0, len(corners), together)]
    paths = [Path(part.reshape(-1, 2), np.tile(steps, len(part))) for part in parts]
    shapes = PathCollection(paths, transform=axes.transData, rasterized=len(boxes) > _MANY, **look)
    axes.add_collection(shapes, autolim=False)


def _circles(axes: Axes, squares: Array, window: Array, **look: Any) -> None:
    widths = squares[:, 2] - squares[:, 0]
    shapes = EllipseCollection(
        widths,
        widths,
        0,
        units="xy",
        offsets=centres_of(squares),
        offset_transform=axes.transData,
        rasterized=len(squares) > _MANY,
        **look,
    )
    axes.add_collection(shapes, autolim=False)


def _seen(boxes: Array, window: Array) -> Array:
    return boxes[((boxes[:, :2] <= window[2:]) & (boxes[:, 2:] >= window[:2])).all(axis=1)]


def _objects(
    axes: Axes, boxes: Array, window: Array, circles: bool, colour: str, fill: str | None = None
) -> None:
    boxes = _seen(boxes, window)
    specks = (boxes[:, 2:] - boxes[:, :2] < _SPECK * (window[2:] - window[:2])).all(axis=1)
    look = {"facecolor": [(fill or colour, 0.45)], "edgecolor": colour}
    draw = _circles if circles else _rectangles
    draw(axes, boxes[~specks], window, linewidth=1.3 if fill else 0.6, **look)
    many = specks.sum() > _MANY
    dots: Any = {"markersize": 0.7 if many else 2.5, "markeredgewidth": 0, "rasterized": many}
    axes.plot(*boxes[specks, :2].T, "s", color=colour, **dots)


def _paths(axes: Axes, before: Array, now: Array, window: Array) -> None:
    """Each box where it was, and a line from each of its corners to where that is now."""
    moved = (before != now).any(axis=1)
    before, now = before[moved], now[moved]
    look = {"facecolor": "none", "edgecolor": _QUESTIONS, "linewidth": 0.3}
    _rectangles(axes, _seen(before, window), window, zorder=0.6, **look)
    corners = [0, 1, 2, 1, 2, 3, 0, 3]
    ends = [boxes[:, corners].reshape(-1, 2) for boxes in (before, now)]
    lines = LineCollection(list(np.stack(ends, axis=1)), colors=_QUESTIONS, linewidths=0.4)
    lines.set(zorder=0.6, rasterized=len(before) > _MANY)
    axes.add_collection(lines, autolim=False)


def _panel(axes: Axes, snapshot: Snapshot, shapes: Shapes, spec: str, window: Array) -> set[str]:
    """Returns the kinds of thing that it drew."""
    view, drawn = snapshot.views[spec], {"apart"}

    def among(rows: Array | None) -> Array:
        return np.isin(shapes.rows, [] if rows is None else rows)

    def paint(chosen: Array, colour: str, fill: str | None = None) -> None:
        boxes = shapes.boxes[chosen]
        if shapes.crowded:
            boxes = np.tile(centres_of(boxes), 2)
        _objects(axes, boxes, window, snapshot.circles, colour, fill)

    colliding, stuck, tested = among(view.colliding), among(view.stuck), among(view.candidates)
    if view.cells is not None:
        cells = _seen(flattened(view.cells), window)
        cells = np.unique(cells, axis=0) if snapshot.frame.dims == 3 else cells
        width = 0.5 if len(cells) < _MANY else 0.12
        _rectangles(
            axes, cells, window, facecolor="none", edgecolor=_CELLS, linewidth=width, zorder=0.5
        )
        drawn.add("cells or nodes")
    if shapes.before is not None and shapes.after is not None:
        _paths(axes, shapes.before, shapes.after, window)
        drawn.add("paths")
    facts = [plural(view.pairs, snapshot.found.removesuffix("s"))]
    if view.tests is not None:
        facts.append(f"{short(view.tests)} tests")
    if snapshot.focus is None:
        if view.stuck is not None:
            facts.append(f"{len(view.stuck):,} stuck")
        paint(~colliding & ~stuck, _COLOURS["apart"])
        paint(stuck & ~colliding, _COLOURS["stuck in a parent"])
        paint(colliding & ~stuck, _COLOURS["colliding"])
        paint(colliding & stuck, _COLOURS["stuck in a parent"], _COLOURS["colliding"])
        drawn.add("colliding")
        if view.stuck is not None:
            drawn.add("stuck in a parent")
    else:
        own = snapshot.frame.ids[shapes.rows] == snapshot.focus
        if view.candidates is not None:
            facts = [f"{len(view.candidates):,} of {len(snapshot.frame) - 1:,} tested against it"]
        elif own.any():
            facts = ["it does not say what it tests"]
        paint(~tested, _COLOURS["apart"])
        paint(tested, _COLOURS["tested against it"])
        _objects(axes, shapes.boxes[own], window, snapshot.circles, "#000000")
        axes.plot(*centres_of(shapes.boxes[own]).T, "ko", markersize=16, fillstyle="none")
        drawn |= {"tested against it", "focus"}
    if lines := shapes.questions:
        axes.add_collection(LineCollection(lines, colors=_QUESTIONS, linewidths=0.9), autolim=False)
        axes.plot(*shapes.starts.T, ".", color=_QUESTIONS, markersize=4)
        drawn.add("questions")
    for seam in shapes.seams:
        axes.plot(*seam.T, **_SEAM)
    axes.set(xlim=window[::2], ylim=window[1::2])
    if snapshot.y_down:
        axes.set(ylim=(window[3], window[1]))
    axes.set_box_aspect(aspect_of(window))
    axes.grid(False)
    axes.tick_params(labelsize=8, colors=GUIDE)
    axes.set_title(shorten(spec, 26), loc="left", fontweight="bold")
    said = "WRONG" if view.wrong else ", ".join(facts)
    axes.set_title(said, loc="right", fontsize=9, color=ALARM if view.wrong else GUIDE)
    return drawn


def _figure(snapshot: Snapshot, window: Array) -> Figure:
    count, span = len(snapshot.views), window[2:] - window[:2]
    aspect = aspect_of(window)
    across = 1 if aspect < 0.3 else min(count, 2 if count == 4 else 3)
    down, width = math.ceil(count / across), _PANEL_INCHES * (1.35 if across == 1 else 1)
    figure = new_figure(width * across, min(width * aspect, 9) * down + 0.3 * down + 0.8)
    panels, drawn = list(figure.subplots(down, across, squeeze=False).flat), set()
    shapes = shapes_of(snapshot, window)
    for axes, spec in zip(panels, snapshot.views, strict=False):
        drawn |= _panel(axes, snapshot, shapes, spec, window)
    for spare in panels[count:]:
        spare.remove()
    labels = {"apart": "others"} | ({"colliding": "found"} if snapshot.outlines else {})
    handles: list[Any] = [
        Patch(facecolor=(colour, 0.45), edgecolor=colour, label=labels.get(name, name))
        for name, colour in _COLOURS.items()
        if name in drawn
    ]
    if "focus" in drawn:
        name = f"object {shorten(snapshot.focus_name or '', 16)}"
        handles.insert(
            0, Line2D([], [], marker="o", color="k", ls="none", fillstyle="none", label=name)
        )
    if "questions" in drawn:
        handles.append(Line2D([], [], color=_QUESTIONS, marker=".", label="questions"))
    if "paths" in drawn:
        handles.append(Line2D([], [], color=_QUESTIONS, linewidth=0.7, label="paths"))
    if "cells or nodes" in drawn:
        handles.append(Line2D([], [], color=_CELLS, linewidth=0.7, label="cells or nodes"))
    if shapes.seams:
        handles.append(Line2D([], [], label="sides that join", **_SEAM))
    rows = math.ceil(len(handles) * _LEGEND_ENTRY_INCHES / figure.get_figwidth())
    columns = math.ceil(len(handles) / rows)
    figure.legend(handles=handles, loc="outside lower center", ncols=columns, fontsize=9)
    remark = ", seen along z" if snapshot.frame.dims == 3 else ""
    if shapes.crowded:
        remark += ", only centres drawn"
    if aspect != span[1] / span[0]:
        remark += ", not to scale"
    objects = plural(len(snapshot.frame), "object")
    title = f"{shorten(snapshot.scenario)}, frame {snapshot.number}, {objects}{remark}"
    figure.suptitle(title, fontsize=11)
    return figure


def picture(snapshots: list[Snapshot], kind: str) -> bytes:
    """A PNG or SVG of the first snapshot, or a GIF of them all."""
    window = window_of(snapshots)
    with drawing():
        if kind != "gif":
            return render(_figure(snapshots[0], window), kind)
        from PIL import Image

        images = []
        with watcher().task("Drawing", len(snapshots)) as advance:
            for snapshot in snapshots:
                still = Image.open(io.BytesIO(render(_figure(snapshot, window), "png", dpi=90)))
                images.append(still.convert("RGB").quantize(64))
                advance(1)
    buffer = io.BytesIO()
    images[0].save(buffer, "GIF", save_all=True, append_images=images[1:], duration=_GIF_MS, loop=0)
    return buffer.getvalue()
