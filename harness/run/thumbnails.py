"""A small picture of a scene, stored with the results so that the report needs nothing else."""

from itertools import groupby

import numpy as np

from ...results.figures.shapes import flat_objects, seams_of
from ...results.store.records import Thumbnail, with_values
from ...scenarios.scene import drawn_y_down
from ...scenarios.wrapping import describe_wrap
from ..workloads.frame_store import FrameStore
from .prepare import Prepared

MAX_BOXES = 3000
_UNITS = 1000  # the length of a thumbnail's longer side


def thumbnails(prepared: list[Prepared], circles: bool) -> dict[str, Thumbnail]:
    """For each scenario, the largest size that can be drawn whole, or else the smallest."""
    chosen: dict[str, Prepared] = {}
    for _, group in groupby(prepared, lambda item: item.record.scenario):
        items = list(group)
        # Of a scenario that is varied, only the two ends are drawn.
        ends = items[0].record.point, items[-1].record.point
        for item in (item for item in items if item.record.point in ends):
            name = with_values(item.record.title or item.record.scenario, item.record.varied)
            if chosen.setdefault(name, item).scene.n < item.scene.n <= MAX_BOXES:
                chosen[name] = item
    return {name: _thumbnail(item, circles) for name, item in chosen.items() if item.scene.n}


def _thumbnail(item: Prepared, circles: bool) -> Thumbnail:
    index = int(np.argmax(item.record.objects))
    frame = FrameStore(item.folder).step(index).frame
    dims, rows = frame.dims, slice(None, None, -(-len(frame) // MAX_BOXES))
    seams, objects = seams_of(frame), flat_objects(frame.boxes[rows], circles)
    copied, shifts = seams.copies(objects, seams.world)
    boxes = objects[copied] + shifts
    extent = boxes if frame.world is None else np.vstack([seams.cut(boxes), seams.world])
    low = extent[:, :2].min(axis=0)
    span = np.maximum(extent[:, 2:].max(axis=0) - low, 1e-300)
    drawn_span = np.maximum(span, span.max() / 8)  # A very narrow scene is drawn wider than it is.
    scale = np.tile(drawn_span / drawn_span.max(), 2) * _UNITS
    rects = np.hstack([boxes[:, :2] - low, boxes[:, 2:] - boxes[:, :2]]) / np.tile(span, 2) * scale
    rects = rects.clip(-1e9, 1e9)  # A box may be vastly wider than a world that wraps.
    if not drawn_y_down(item.scene):
        rects[:, 1] = scale[1] - rects[:, 1] - rects[:, 3]
    remark = ", seen along z" if dims == 3 else ""
    if (drawn_span != span).any():
        remark += ", stretched"
    if any(frame.wrap):
        remark += f", in a world that {describe_wrap(frame.wrap)}"
    return Thumbnail(
        n=len(frame),
        frame=item.record.frame_numbers[index],
        size=scale[:2].round(1).tolist(),
        boxes=rects.round(1).tolist(),
        layers=frame.layers[rows][copied].tolist(),
        remark=remark,
        copies=len(boxes) - len(objects),
        circles=circles,
    )
