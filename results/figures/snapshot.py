"""Drawing frames: the boxes, and the cells or nodes that strategies put over them."""

import io
import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path

from ...core.frame import Array
from ...core.progress import watcher
from ...core.text import plural
from ..store.snapshots import Snapshot, View
from ..tables.table import short
from .style import ALARM, GUIDE, drawing, new_figure, render, shorten

_COLOURS = {
    "apart": "#9AA5AE",
    "stuck in a parent": "#0072B2",
    "colliding": "#D55E00",
    "tested against it": "#009E73",
}
_CELLS, _QUESTIONS = "#555555", "#7A3E9D"
_PANEL_INCHES = 5.6
_SPECK = 1 / 500  # A box smaller than this share of the view is drawn as a dot.
_MANY = 4000  # More shapes than this are stored in an SVG as pixels.
_GIF_MS = 50


def flattened(boxes: Array) -> Array:
    dims = boxes.shape[-1] // 2
    return boxes[..., [0, 1, dims, dims + 1]].astype(np.float64).clip(-1e300, 1e300)


def _around(boxes: Array) -> Array:
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])


def window_of(snapshots: list[Snapshot]) -> Array:
    """The whole scene, but for strays; or, among many objects, the surroundings of the focus."""
    first = snapshots[0]
    boxes = np.concatenate(
        [flattened(snapshot.frame.boxes) for snapshot in snapshots[:: len(snapshots) // 8 + 1]]
    )
    if first.focus is not None and len(first.frame) > _MANY / 2:
        own = flattened(first.frame.boxes)
        distance = np.abs(own - own[first.frame.ids == first.focus]).max(axis=1)
        boxes = own[np.argsort(distance)[:400]]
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


def _seen(boxes: Array, window: Array) -> Array:
    return boxes[((boxes[:, :2] <= window[2:]) & (boxes[:, 2:] >= window[:2])).all(axis=1)]


def _objects(axes: Axes, boxes: Array, window: Array, colour: str, fill: str | None = None) -> None:
    boxes = _seen(boxes, window)
    specks = (boxes[:, 2:] - boxes[:, :2] < _SPECK * (window[2:] - window[:2])).all(axis=1)
    look = {"facecolor": [(fill or colour, 0.45)], "edgecolor": colour}
    _rectangles(axes, boxes[~specks], window, linewidth=1.3 if fill else 0.6, **look)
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


def _panel(axes: Axes, snapshot: Snapshot, spec: str, view: View, window: Array) -> set[str]:
    """Returns the kinds of thing that it drew."""
    boxes, drawn = flattened(snapshot.frame.boxes), {"apart"}
    colliding, stuck, tested = np.zeros((3, len(boxes)), bool)
    colliding[view.colliding] = True
    if view.cells is not None:
        cells = _seen(flattened(view.cells), window)
        cells = np.unique(cells, axis=0) if snapshot.frame.dims == 3 else cells
        width = 0.5 if len(cells) < _MANY else 0.12
        _rectangles(
            axes, cells, window, facecolor="none", edgecolor=_CELLS, linewidth=width, zorder=0.5
        )
        drawn.add("cells or nodes")
    if snapshot.before is not None:
        _paths(axes, flattened(snapshot.before), boxes, window)
        drawn.add("paths")
    facts = [plural(view.pairs, snapshot.found.removesuffix("s"))]
    if view.tests is not None:
        facts.append(f"{short(view.tests)} tests")
    if snapshot.focus is None:
        if view.stuck is not None:
            stuck[view.stuck] = True
            facts.append(f"{len(view.stuck):,} stuck")
        _objects(axes, boxes[~colliding & ~stuck], window, _COLOURS["apart"])
        _objects(axes, boxes[stuck & ~colliding], window, _COLOURS["stuck in a parent"])
        _objects(axes, boxes[colliding & ~stuck], window, _COLOURS["colliding"])
        _objects(
            axes,
            boxes[colliding & stuck],
            window,
            _COLOURS["stuck in a parent"],
            _COLOURS["colliding"],
        )
        drawn.add("colliding")
        if view.stuck is not None:
            drawn.add("stuck in a parent")
    else:
        own = boxes[snapshot.frame.ids == snapshot.focus]
        if view.candidates is not None:
            tested[view.candidates] = True
            facts = [f"{len(view.candidates):,} of {len(boxes) - 1:,} tested against it"]
        elif len(own):
            facts = ["it does not say what it tests"]
        _objects(axes, boxes[~tested], window, _COLOURS["apart"])
        _objects(axes, boxes[tested], window, _COLOURS["tested against it"])
        _objects(axes, own, window, "#000000")
        axes.plot(*(own[:, :2] / 2 + own[:, 2:] / 2).T, "ko", markersize=16, fillstyle="none")
        drawn |= {"tested against it", "focus"}
    if lines := snapshot.outlines:
        axes.add_collection(LineCollection(lines, colors=_QUESTIONS, linewidths=0.9), autolim=False)
        axes.plot(*np.transpose([line[0] for line in lines]), ".", color=_QUESTIONS, markersize=4)
        drawn.add("questions")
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
    for axes, (spec, view) in zip(panels, snapshot.views.items(), strict=False):
        drawn |= _panel(axes, snapshot, spec, view, window)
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
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), fontsize=9)
    remark = ", seen along z" if snapshot.frame.dims == 3 else ""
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
