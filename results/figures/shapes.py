"""What a picture of a frame draws, whether Matplotlib draws it or a page does."""

from typing import NamedTuple

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ..store.snapshots import Snapshot
from .seams import Seams, centres_of, flattened

_MAX_RADIUS = 40  # in widths of the window
# A picture is crowded if it has many objects and they overlap deeply. They would be one blot.
_MAX_OVERLAP_DEPTH, _MAX_SPARSE_OBJECTS = 10, 100


class Shapes(NamedTuple):
    """The geometry to draw. In a world that wraps, an object may have several copies."""

    # There is one box for each row, in order, and then the copies. A circle is given as its square.
    boxes: Array
    rows: Array  # the row of each box
    before: Array | None  # This and the next are the two ends of each swept path.
    after: Array | None
    questions: list[Array]
    starts: Array  # the point at which each question begins
    seams: list[Array]
    crowded: bool  # whether objects are drawn as their centres, except the one in focus


def seams_of(frame: Frame) -> Seams:
    return Seams(frame.world, frame.wrap)


def flat_objects(boxes: Array, as_circles: bool) -> Array:
    """Flatten boxes, or their circles' squares. A circle is as wide as its box's shortest side."""
    flat = flattened(boxes)
    if not as_circles:
        return flat
    low, high = np.hsplit(boxes.astype(np.float64).clip(-1e300, 1e300), 2)
    radii = (high - low).min(axis=1, keepdims=True) / 2
    return np.hstack([centres_of(flat) - radii, centres_of(flat) + radii])


def _drawable_circles(squares: Array, window: Array) -> Array:
    """Replace each huge circle by a smaller one with the same near edge.

    A huge circle would take minutes to draw.
    """
    largest, middle = _MAX_RADIUS * (window[2:] - window[:2]).max(), centres_of(window)
    radii = squares[:, 2:3] / 2 - squares[:, :1] / 2
    offsets = centres_of(squares) - middle
    distances = np.hypot(offsets[:, :1], offsets[:, 1:])
    directions = np.divide(offsets, distances, out=np.zeros(offsets.shape), where=distances > 0)
    centres = middle + directions * (largest + (distances - radii).clip(-largest, largest))
    return np.where(radii > largest, np.hstack([centres - largest, centres + largest]), squares)


def _is_crowded(boxes: Array, window: Array) -> bool:
    visible = boxes.clip(np.tile(window[:2], 2), np.tile(window[2:], 2))
    shares = ((visible[:, 2:] - visible[:, :2]) / (window[2:] - window[:2])).prod(axis=1)
    shares = shares[shares > 0]
    return len(shares) > _MAX_SPARSE_OBJECTS and bool(
        np.median(shares) * len(shares) > _MAX_OVERLAP_DEPTH
    )


def shapes_of(snapshot: Snapshot, window: Array) -> Shapes:
    seams, boxes = seams_of(snapshot.frame), flat_objects(snapshot.frame.boxes, snapshot.circles)
    rows, shifts = seams.copies(boxes, window)
    drawn = boxes[rows] + shifts
    if snapshot.circles:
        drawn = _drawable_circles(drawn, window)
    before = after = None
    if snapshot.before is not None:
        earlier = seams.nearest(flattened(snapshot.before), centres_of(boxes))
        swept = np.hstack([np.minimum(earlier, boxes)[:, :2], np.maximum(earlier, boxes)[:, 2:]])
        paths, moved = seams.copies(swept, window)
        before, after = earlier[paths] + moved, boxes[paths] + moved
    starts = seams.lines([line[:1] for line in snapshot.outlines], window)
    return Shapes(
        boxes=drawn,
        rows=rows,
        before=before,
        after=after,
        questions=seams.lines(snapshot.outlines, window),
        starts=np.reshape(starts, (-1, 2)),
        seams=seams.edges(window),
        crowded=_is_crowded(drawn, window),
    )
