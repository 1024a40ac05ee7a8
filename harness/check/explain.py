"""Saying what went wrong in a small case, and what its boxes have in common."""

from collections.abc import Callable, Iterator

import numpy as np

from ...core.branchless import only_if
from ...core.frame import Array
from ..verify.explain import TOUCHING_ONLY
from ..workloads.workload import Difference, Workload
from .case import Case, Failure, all_boxes, all_ids, mapped, within

_MANY_TIMES = 8


def what_happened(case: Case, failure: Failure) -> str:
    where = only_if(len(case) > 1 and failure.frame is not None, f" in frame {failure.frame}")
    who = (failure.workload or Workload).subject
    if failure.workload and failure.difference:
        words = failure.workload.describe(failure.difference, case[failure.frame or 0], None)
        return f"{who} {words.full}{where}." + only_if(
            failure.only_touching, f" It {TOUCHING_ONLY}"
        )
    verb = {"crash": "crashed", "hang": "hung", "invalid": "gave no valid answer"}[failure.kind]
    return f"{who} {verb}{where}: {failure.reason}"


def traits(case: Case, failure: Failure, fails: Callable[[Case], bool]) -> list[str]:
    """The case was shrunk, so what is still odd about it is likely to be needed for the fault."""
    (frame, inputs), fault = case[-1], failure.difference
    if not len(frame):
        return ["the frame is empty"]
    alone = only_if(len(all_boxes(case)) == 1 and not fault, ["there is only one box"])
    guilty = frame.boxes[list(fault.rows) if fault else slice(None)].astype(np.float64)
    if fault and failure.workload and (asked := failure.workload.shapes(inputs)) is not None:
        guilty = np.vstack([asked[fault.question], guilty])
    found = [
        *alone,
        *_of_history(case),
        *_of_shape(guilty, frame.dims),
        *_of_place(case, guilty, fails),
    ]
    if fault and fault.kind != "invalid" and len(guilty) == 2:
        found += _of_two_shapes(case, fault, guilty)
    return found


def _of_history(case: Case) -> Iterator[str]:
    if len(case) == 1:
        return
    yield "it takes an earlier frame to show, so something that is kept between frames is stale"
    before, now = case[-2].frame, case[-1].frame
    shared, old_rows, new_rows = np.intersect1d(before.ids, now.ids, return_indices=True)
    changes = {
        "moved or changed size": shared[
            (before.boxes[old_rows] != now.boxes[new_rows]).any(axis=1)
        ],
        "changed row": shared[(old_rows != new_rows) & (len(shared) == len(now) == len(before))],
        "is new": np.setdiff1d(now.ids, shared),
        "is gone": np.setdiff1d(before.ids, shared),
    }
    for verb, ids in changes.items():
        if len(ids):
            yield f"box {ids[0]} {verb}" + only_if(len(ids) > 1, f", as with {len(ids) - 1} more")


def _of_shape(boxes: Array, dims: int) -> Iterator[str]:
    sides = boxes[:, dims:] - boxes[:, :dims]
    longest = sides.max(axis=1)
    if len(boxes) > 1 and (boxes == boxes[0]).all():
        yield f"the {len(boxes)} {'points' if not sides.any() else 'boxes'} are coincident"
    elif len(boxes) > 2 and (boxes[:, :dims].max(axis=0) <= boxes[:, dims:].min(axis=0)).all():
        yield f"all {len(boxes)} boxes share a point, so no split can separate them"
    elif (sides == 0).any():
        yield "a box has zero width"
    if longest.max() >= _MANY_TIMES * longest.min() > 0:
        yield f"one box is {longest.max() / longest.min():.3g} times as large as another"


def _of_place(case: Case, boxes: Array, fails: Callable[[Case], bool]) -> Iterator[str]:
    world, everything = case[-1].frame.world, all_boxes(case)
    if world is not None and not within(boxes, world):
        yield "a box lies outside the frame's world, which is only a hint"
    dims = boxes.shape[1] // 2
    lowest = np.tile(everything[:, :dims].min(axis=0), 2)
    if everything.min() < 0:
        yield "coordinates are negative: is one truncated in place of floored, or out of bounds?"
    elif lowest.max() > 0 and not fails(mapped(case, lambda b: b - lowest)):
        yield "they pass when moved to the origin: if its bounds are fixed, give them as --world"
    if np.abs(boxes).max() >= 1e5:
        yield f"a coordinate reaches {np.abs(boxes).max():.3g} (if there are bounds, give --world)"


def _of_two_shapes(case: Case, fault: Difference, pair: Array) -> Iterator[str]:
    frame = case[-1].frame
    dims, boxes = frame.dims, frame.boxes.astype(np.float64)
    low, high = pair[:, :dims], pair[:, dims:]
    depth = high.min(axis=0) - low.max(axis=0)
    if depth.min() == 0:
        yield "they only touch"
    if depth.min() < 0:
        with np.errstate(over="ignore"):
            blurred = (np.float32(high.min(axis=0)) >= np.float32(low.max(axis=0))).all()
        if blurred:
            yield 'float32 cannot see their gap: declare capabilities = {"dtypes": ["float32"]}'
        else:
            yield 'they are apart: for a superset, declare capabilities = {"candidates": True}'
    if not frame.collides.all():
        yield "it needs layers that do not all collide"
    if others := len(all_ids(case)) - len(fault.rows):
        yield f"it takes {others} more beside the pair, as if a node must split or bounds stretch"
        world = frame.world
        if world is None:
            world = np.concatenate([boxes[:, :dims].min(axis=0), boxes[:, dims:].max(axis=0)])
        centre = (world[:dims] + world[dims:]) / 2
        if ((low <= centre) & (centre <= high)).any(axis=1).any():
            yield "one of the pair lies on a centre line of the scene, where a quadtree splits"
    offset = (low + high)[1] - (low + high)[0]
    if fault.kind == "missed" and dims == 2 and offset.all() and not others:
        way = "falls" if offset.prod() < 0 else "rises"
        yield f"they lie diagonally, y {way} as x rises: is a corner neighbour left out?"
    if fault.kind == "repeated" and len(case) == 1:
        yield 'if repeats are meant, declare capabilities = {"candidates": True}'
