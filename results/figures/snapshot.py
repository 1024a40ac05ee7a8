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
_CELL_COLOUR, _QUESTION_COLOUR = "#555555", "#7A3E9D"
_SEAM_STYLE: Any = {"color": "#000000", "linewidth": 0.9, "linestyle": (0, (5, 3))}
_PANEL_INCHES = 5.6
_LEGEND_ENTRY_INCHES = 1.6
_MIN_BOX_SHARE = 1 / 500  # A box smaller than this share of the view is drawn as a dot.
# Past this many shapes, they are drawn more cheaply, and an SVG stores them as pixels.
_MANY_SHAPES = 4000
_GIF_FRAME_MS = 50


def _bounds(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def _within_seams(frame: Frame) -> Array:
    seams = seams_of(frame)
    boxes = seams.cut(seams.home(flattened(frame.boxes)))
    return np.vstack([boxes, seams.world]) if seams.wraps.any() else boxes


def window_of(snapshots: list[Snapshot]) -> Array:
    """The area to draw: the scene without outliers or, in a large scene, around the focus."""
    first, sample = snapshots[0], snapshots[:: len(snapshots) // 8 + 1]
    boxes = np.concatenate([_within_seams(snapshot.frame) for snapshot in sample])
    if first.focus is not None and len(first.frame) > _MANY_SHAPES / 2:
        seams = seams_of(first.frame)
        candidates = seams.home(flattened(first.frame.boxes))
        focus = candidates[first.frame.ids == first.focus]
        candidates = seams.nearest(candidates, centres_of(focus))
        boxes = candidates[np.argsort(np.abs(candidates - focus).max(axis=1))[:400]]
    elif first.frame.world is not None:
        boxes = np.vstack([boxes, flattened(first.frame.world)])
    elif len(boxes) > 10:
        low, high = np.percentile(boxes[:, :2], 10, axis=0), np.percentile(boxes[:, 2:], 90, axis=0)
        reach = 20 * (high - low).max()
        near = ((boxes[:, :2] >= low - reach) & (boxes[:, 2:] <= high + reach)).all(axis=1)
        boxes = boxes[near] if near.any() else boxes
    window = _bounds(boxes) if len(boxes) else np.array([0.0, 0, 1, 1])
    span = window[2:] - window[:2]
    margin = 0.02 * np.where(span > 0, span, span.max() or max(np.abs(window).max() * 1e-6, 25))
    return window + np.concatenate([-margin, margin])


def aspect_of(window: Array) -> float:
    """The height of a picture over its width. A very long window is not drawn to scale."""
    span = window[2:] - window[:2]
    return float(min(max(span[1] / span[0], 0.25), 2))


def _draw_rectangles(axes: Axes, boxes: Array, window: Array, **style: Any) -> None:
    """Draw boxes as a few long paths, which is many times quicker than a patch for each."""
    margin = np.tile(window[2:] - window[:2], 2) * (-1, -1, 1, 1)
    boxes = boxes.clip(np.tile((window + margin)[:2], 2), np.tile((window + margin)[2:], 2))
    corners = boxes[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 5, 2)
    codes = np.array([Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY], np.uint8)
    # A few boxes are drawn one by one, so that their overlaps show darker.
    boxes_per_path = 1 if len(boxes) < _MANY_SHAPES else 500
    parts = [corners[k : k + boxes_per_path] for k in range(0, len(corners), boxes_per_path)]
    paths = [Path(part.reshape(-1, 2), np.tile(codes, len(part))) for part in parts]
    shapes = PathCollection(
        paths, transform=axes.transData, rasterized=len(boxes) > _MANY_SHAPES, **style
    )
    axes.add_collection(shapes, autolim=False)


def _draw_circles(axes: Axes, squares: Array, window: Array, **style: Any) -> None:
    widths = squares[:, 2] - squares[:, 0]
    shapes = EllipseCollection(
        widths,
        widths,
        0,
        units="xy",
        offsets=centres_of(squares),
        offset_transform=axes.transData,
        rasterized=len(squares) > _MANY_SHAPES,
        **style,
    )
    axes.add_collection(shapes, autolim=False)


def _visible(boxes: Array, window: Array) -> Array:
    return boxes[((boxes[:, :2] <= window[2:]) & (boxes[:, 2:] >= window[:2])).all(axis=1)]


def _draw_objects(
    axes: Axes, boxes: Array, window: Array, circles: bool, colour: str, fill: str | None = None
) -> None:
    boxes = _visible(boxes, window)
    tiny = (boxes[:, 2:] - boxes[:, :2] < _MIN_BOX_SHARE * (window[2:] - window[:2])).all(axis=1)
    style = {"facecolor": [(fill or colour, 0.45)], "edgecolor": colour}
    draw = _draw_circles if circles else _draw_rectangles
    draw(axes, boxes[~tiny], window, linewidth=1.3 if fill else 0.6, **style)
    many = tiny.sum() > _MANY_SHAPES
    dots: Any = {"markersize": 0.7 if many else 2.5, "markeredgewidth": 0, "rasterized": many}
    axes.plot(*boxes[tiny, :2].T, "s", color=colour, **dots)


def _draw_paths(axes: Axes, before: Array, now: Array, window: Array) -> None:
    """Draw each box where it was, with a line from each corner to its new position."""
    moved = (before != now).any(axis=1)
    before, now = before[moved], now[moved]
    style = {"facecolor": "none", "edgecolor": _QUESTION_COLOUR, "linewidth": 0.3}
    _draw_rectangles(axes, _visible(before, window), window, zorder=0.6, **style)
    corners = [0, 1, 2, 1, 2, 3, 0, 3]
    ends = [boxes[:, corners].reshape(-1, 2) for boxes in (before, now)]
    lines = LineCollection(list(np.stack(ends, axis=1)), colors=_QUESTION_COLOUR, linewidths=0.4)
    lines.set(zorder=0.6, rasterized=len(before) > _MANY_SHAPES)
    axes.add_collection(lines, autolim=False)


def _draw_panel(
    axes: Axes, snapshot: Snapshot, shapes: Shapes, spec: str, window: Array
) -> set[str]:
    """Draw one strategy's view, and return the kinds of thing that were drawn, for the legend."""
    view, drawn = snapshot.views[spec], {"apart"}

    def mask_of(rows: Array | None) -> Array:
        return np.isin(shapes.rows, [] if rows is None else rows)

    def paint(mask: Array, colour: str, fill: str | None = None) -> None:
        boxes = shapes.boxes[mask]
        if shapes.crowded:
            boxes = np.tile(centres_of(boxes), 2)
        _draw_objects(axes, boxes, window, snapshot.circles, colour, fill)

    colliding, stuck, tested = (
        mask_of(view.colliding),
        mask_of(view.stuck),
        mask_of(view.candidates),
    )
    if view.cells is not None:
        cells = _visible(flattened(view.cells), window)
        cells = np.unique(cells, axis=0) if snapshot.frame.dims == 3 else cells
        width = 0.5 if len(cells) < _MANY_SHAPES else 0.12
        _draw_rectangles(
            axes,
            cells,
            window,
            facecolor="none",
            edgecolor=_CELL_COLOUR,
            linewidth=width,
            zorder=0.5,
        )
        drawn.add("cells or nodes")
    if shapes.before is not None and shapes.after is not None:
        _draw_paths(axes, shapes.before, shapes.after, window)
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
        in_focus = snapshot.frame.ids[shapes.rows] == snapshot.focus
        if view.candidates is not None:
            facts = [f"{len(view.candidates):,} of {len(snapshot.frame) - 1:,} tested against it"]
        elif in_focus.any():
            facts = ["it does not say what it tests"]
        paint(~tested, _COLOURS["apart"])
        paint(tested, _COLOURS["tested against it"])
        _draw_objects(axes, shapes.boxes[in_focus], window, snapshot.circles, "#000000")
        axes.plot(*centres_of(shapes.boxes[in_focus]).T, "ko", markersize=16, fillstyle="none")
        drawn |= {"tested against it", "focus"}
    if lines := shapes.questions:
        axes.add_collection(
            LineCollection(lines, colors=_QUESTION_COLOUR, linewidths=0.9), autolim=False
        )
        axes.plot(*shapes.starts.T, ".", color=_QUESTION_COLOUR, markersize=4)
        drawn.add("questions")
    for seam in shapes.seams:
        axes.plot(*seam.T, **_SEAM_STYLE)
    axes.set(xlim=window[::2], ylim=window[1::2])
    if snapshot.y_down:
        axes.set(ylim=(window[3], window[1]))
    axes.set_box_aspect(aspect_of(window))
    axes.grid(False)
    axes.tick_params(labelsize=8, colors=GUIDE)
    axes.set_title(shorten(spec, 26), loc="left", fontweight="bold")
    subtitle = "WRONG" if view.wrong else ", ".join(facts)
    axes.set_title(subtitle, loc="right", fontsize=9, color=ALARM if view.wrong else GUIDE)
    return drawn


def _figure(snapshot: Snapshot, window: Array) -> Figure:
    count, span = len(snapshot.views), window[2:] - window[:2]
    aspect = aspect_of(window)
    panel_columns = 1 if aspect < 0.3 else min(count, 2 if count == 4 else 3)
    panel_rows = math.ceil(count / panel_columns)
    width = _PANEL_INCHES * (1.35 if panel_columns == 1 else 1)
    figure = new_figure(
        width * panel_columns, min(width * aspect, 9) * panel_rows + 0.3 * panel_rows + 0.8
    )
    panels, drawn = list(figure.subplots(panel_rows, panel_columns, squeeze=False).flat), set()
    shapes = shapes_of(snapshot, window)
    for axes, spec in zip(panels, snapshot.views, strict=False):
        drawn |= _draw_panel(axes, snapshot, shapes, spec, window)
    for unused in panels[count:]:
        unused.remove()
    labels = {"apart": "others"} | {"colliding": shorten(snapshot.marked, 32)}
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
        handles.append(Line2D([], [], color=_QUESTION_COLOUR, marker=".", label="questions"))
    if "paths" in drawn:
        handles.append(Line2D([], [], color=_QUESTION_COLOUR, linewidth=0.7, label="paths"))
    if "cells or nodes" in drawn:
        handles.append(Line2D([], [], color=_CELL_COLOUR, linewidth=0.7, label="cells or nodes"))
    if shapes.seams:
        handles.append(Line2D([], [], label="sides that join", **_SEAM_STYLE))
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
    images[0].save(
        buffer, "GIF", save_all=True, append_images=images[1:], duration=_GIF_FRAME_MS, loop=0
    )
    return buffer.getvalue()
