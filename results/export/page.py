"""The page of `cbench show`: one HTML file that plays frames and responds to the pointer.

The page only draws. Every node, candidate and hit in it was recorded from the strategy's own run.
"""

import json
import math
from typing import Any

import numpy as np

from ...core.frame import Array
from ...core.progress import watcher
from ...core.text import one_line, printable
from ..figures.seams import flattened
from ..figures.shapes import seams_of, shapes_of
from ..figures.snapshot import aspect_of, window_of
from ..store.snapshots import Searches, Snapshot, View
from .report import templates

MAX_BYTES = 20_000_000
_UNITS = 100_000  # The page gets integer coordinates, and the window is this many units across.
# Points are clipped to this many window sizes. The limit is generous, since a large circle must
# keep its shape, and a long ray its direction.
_MAX_OFFSET = 100


def page(snapshots: list[Snapshot], stride: int) -> str:
    """`stride` says how many of the scene's frames each snapshot stands for."""
    window, first = window_of(snapshots), snapshots[0]
    frames = [_frame(snapshot, window) for snapshot in snapshots]
    thinning = math.ceil(len(json.dumps(frames, separators=(",", ":"))) / MAX_BYTES)
    frames, stride = frames[::thinning], stride * thinning
    notes, span = [], window[2:] - window[:2]
    if stride > 1:
        notes.append(
            f"This page has one frame in every {stride}, to keep it small. "
            "For all, ask for fewer --frames, objects or strategies."
        )
        watcher().warn(notes[0])
    if first.frame.dims == 3:
        notes.append("The scene is 3D, and is seen along z.")
    if aspect_of(window) != span[1] / span[0]:
        notes.append("The picture is not to scale.")
    if any(frame["crowded"] for frame in frames):
        notes.append(
            "Objects overlap so much that only their centres are drawn, until one is chosen."
        )
    data = {
        "units": _UNITS,
        "aspect": aspect_of(window),
        "yDown": first.y_down,
        "circles": first.circles,
        "found": first.found,
        "marked": first.marked,
        "layerNames": list(map(one_line, first.layer_names)),
        "focus": None if first.focus is None else first.names[first.focus_row],
        "frames": frames,
    }
    return (
        templates()
        .get_template("page.html")
        .render(
            title=one_line(first.scenario),
            strategies=list(map(one_line, first.views)),
            subject=_subject(first),
            notes=notes,
            data=data,
        )
    )


def _scaled(points: Array, window: Array) -> list[int]:
    """Page coordinates as a flat list of x, y. Distant points are clipped, but stay off screen."""
    shares = (points.reshape(-1, 2) - window[:2]) / (window[2:] - window[:2])
    return np.rint(shares.clip(-_MAX_OFFSET, _MAX_OFFSET) * _UNITS).astype(int).ravel().tolist()


def _boxes(boxes: Array | None, window: Array) -> list[int] | None:
    return None if boxes is None else _scaled(flattened(boxes), window)


def _subject(snapshot: Snapshot) -> str:
    """What the reader may point at."""
    kinds = [f"a {kind}" for kind in dict.fromkeys(snapshot.question_kinds)]
    if next(iter(snapshot.views.values())).object_searches is None:
        return f"{' or '.join(kinds) or 'a question'}, or at an object that one has found"
    return " or ".join(["an object", *kinds])


def _frame(snapshot: Snapshot, window: Array) -> dict[str, Any]:
    first, frame = next(iter(snapshot.views.values())), snapshot.frame
    shapes, seams = shapes_of(snapshot, window), seams_of(frame)
    questions = zip(
        snapshot.outlines, snapshot.question_kinds, snapshot.question_layers, strict=True
    )
    return {
        "number": snapshot.number,
        "names": list(map(printable, snapshot.names)),
        "layers": frame.layers.tolist() if len(snapshot.layer_names) > 1 else None,
        "boxes": _boxes(shapes.boxes, window),
        "crowded": shapes.crowded,
        "copied": shapes.rows[len(frame) :].tolist(),
        "before": _boxes(shapes.before, window),
        "after": _boxes(shapes.after, window),
        "seams": [_scaled(line, window) for line in shapes.seams],
        "questions": [
            {
                "kind": kind,
                "layer": layer,
                "lines": [_scaled(piece, window) for piece in seams.lines([line], window)],
                "starts": [_scaled(start, window) for start in seams.lines([line[:1]], window)],
            }
            for line, kind, layer in questions
        ],
        "truth": {
            "object": _truth(first.object_searches),
            "question": _truth(first.question_searches),
        },
        "views": [_view(view, window) for view in snapshot.views.values()],
    }


def _truth(searches: Searches | None) -> dict[str, Any] | None:
    return searches and {"hits": searches.hits.tolist(), "filtered": searches.filtered.tolist()}


def _view(view: View, window: Array) -> dict[str, Any]:
    return {
        "found": view.pairs,
        "tests": _finite(view.tests),
        "wrong": view.wrong,
        "atFault": view.at_fault.tolist(),
        "colliding": view.colliding.tolist(),
        "stuck": None if view.stuck is None else view.stuck.tolist(),
        "cells": _boxes(view.cells, window),
        "searches": {
            "object": _searches(view.object_searches, window),
            "question": _searches(view.question_searches, window),
        },
    }


def _finite(count: float | None) -> float | None:
    return count if count is not None and math.isfinite(count) else None


def _searches(searches: Searches | None, window: Array) -> dict[str, Any] | None:
    return searches and {
        "places": _boxes(searches.places, window),
        "visited": searches.visited,
        "candidates": [None if rows is None else rows.tolist() for rows in searches.candidates],
        "tests": list(map(_finite, searches.tests)) if any(searches.tests) else [],
        "missed": searches.missed.tolist(),
        "extra": searches.extra.tolist(),
    }
