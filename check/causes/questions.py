"""What is odd about a lone question, each with versions of the question that lack that oddity."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...core.frame import Array
from ...harness.verify import geometry
from ...harness.workloads.step import Arrays, Step
from ..shrinking.threshold import round_number_between


class Oddity(NamedTuple):
    words: str
    controls: list[Arrays]  # Each holds the inputs that differ.
    # Whether the controls must have the same right answer. Another k cannot have.
    keeps_answer: bool = True
    # This changes what the controls change besides, but keeps the oddity. It must still fail.
    alike: Arrays | None = None


def _of_ray(step: Step) -> Iterator[Oddity]:
    starts, ends, boxes = step.inputs["ray_starts"], step.inputs["ray_ends"], step.frame.boxes
    way, (low, high) = ends - starts, np.hsplit(boxes, 2)
    still, reach = way == 0, np.abs(way).max() or np.ptp(boxes, axis=0).max(initial=0) or 1

    def ray(start: Array, end: Array) -> Arrays:
        return {"ray_starts": start.astype(starts.dtype), "ray_ends": end.astype(ends.dtype)}

    if (np.signbit([starts, ends]) & (np.array([starts, ends]) == 0)).any():
        words = "a zero in the ray is negative, and it passes with a positive one"
        yield Oddity(words, [ray(starts + 0.0, ends + 0.0)])
    on_face = still & ((starts == low) | (starts == high)) & (low < high)
    for row in np.flatnonzero(on_face.any(axis=1))[:1]:
        middle = np.where(on_face[row], low[row] / 2 + high[row] / 2, starts)
        yield Oddity(
            "the ray runs along a face, and passes when it runs through the box: does 0 "
            "times infinity give NaN?",
            [ray(middle, middle + way)],
        )
    if still.all():
        controls = [ray(starts, ends + sign * reach / 64) for sign in (1, -1)]
        yield Oddity("the ray has no length, and passes when it has some", controls)
        return
    if still.any():
        # The ray turns about the point nearest to a box, so that it still hits what it hit.
        centre = (low / 2 + high / 2)[:1] if len(boxes) else starts
        pivot = (((centre - starts) * way).sum() / (way * way).sum()).clip(0, 1)
        leans = [sign * np.where(still, reach / 64, 0) for sign in (1, -1)]
        controls = [ray(starts - pivot * lean, ends + (1 - pivot) * lean) for lean in leans]
        yield Oddity("the ray is parallel to an axis, and passes when it leans", controls)
    beyond = way * 2 * max(np.ptp(boxes) if len(boxes) else 0, reach) / reach
    earlier, further = ray(starts - beyond, ends), ray(starts, ends + beyond)
    starts_in, ends_in = ((geometry.distances(each, boxes) == 0).any() for each in (starts, ends))
    if starts_in:
        words = "the ray starts in or on a box, and passes when it starts outside"
        yield Oddity(words, [earlier], alike=further)
    if ends_in:
        words = "the ray ends in or on a box, and passes when it goes on beyond"
        yield Oddity(words, [further], alike=earlier)
    else:
        place = ", ".join(f"{value:g}" for value in ends[0])
        yield Oddity(
            f"it passes when the ray ends a little before or after ({place}): is that on the "
            "edge or the corner of a cell?",
            [ray(starts, ends + way * share) for share in (-1 / 61, -1 / 127, 1 / 131, 1 / 67)],
        )


def _of_neighbours(step: Step) -> Iterator[Oddity]:
    k, count = step.inputs["nearest_k"], len(step.frame)
    if 0 < count < k[0]:
        words = "k is above the number of boxes, and it passes when it is not"
        yield Oddity(words, [{"nearest_k": 0 * k + count}], keeps_answer=False)
    elif limit := round_number_between(k[0] - 1, k[0]):
        words = f"it fails with k = {k[0]:,}, and passes with one less: is {limit} a limit?"
        yield Oddity(words, [{"nearest_k": k - 1}], keeps_answer=False)


def _of_circle(step: Step) -> Iterator[Oddity]:
    radii = step.inputs["within_radii"]
    if (geometry.distances(step.inputs["within_points"], step.frame.boxes) == radii).any():
        words = "a box lies exactly at the radius, and it passes when that is a little longer"
        yield Oddity(
            words, [{"within_radii": np.where(radii, radii * 1.01, 0.01).astype(radii.dtype)}]
        )


def _of_probe(step: Step) -> Iterator[Oddity]:
    probes = step.inputs["probes"]
    flat = np.tile(np.equal(*np.hsplit(probes, 2)), 2)
    if flat.any():
        size = np.ptp(np.vstack([probes, step.frame.boxes]), axis=0).max() / 64 or 1
        ways = [np.repeat(way, step.frame.dims) for way in ((-size, 0), (0, size))]
        controls = [{"probes": (probes + flat * way).astype(probes.dtype)} for way in ways]
        yield Oddity("the probe has zero width, and passes when it has some", controls)


# By workload.
ODDITIES: dict[str, Callable[[Step], Iterator[Oddity]]] = {
    "query": _of_probe,
    "raycast": _of_ray,
    "nearest": _of_neighbours,
    "within": _of_circle,
}
