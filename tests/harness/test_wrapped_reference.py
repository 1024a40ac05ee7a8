"""The reference in a world that wraps, against one that is laid out as copies in a plain world."""

import itertools

import numpy as np
import pytest
from helpers import naive_hits

from cbench.core import Frame
from cbench.core.errors import LimitError
from cbench.core.frame import periods_of, with_parts
from cbench.harness.verify import geometry
from cbench.harness.verify.compare import to_pairs
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Expected
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

WRAPS = [(True, True), (True, False), (False, True), (True, False, True)]
LAPS = 7  # Copies that lie further off than this meet nothing in these scenes.
everywhere = pytest.mark.parametrize(("wrap", "seed"), list(itertools.product(WRAPS, range(3))))


def whole_frame(wrap, rng, n=14):
    """Whole numbers. Some boxes lie outside the world, and some are wider than it."""
    dims = len(wrap)
    corner, size = rng.integers(-9, 9, dims), rng.integers(11, 20, dims)
    low = corner + rng.integers(-12, 24, (n, dims))
    boxes = np.hstack([low, low + rng.choice([0, 1, 1, 2, 2, 3, 3, 9, 21], (n, dims))])
    return Frame(boxes * 1.0, world=[*corner, *(corner + size)], wrap=wrap)


def shifts(frame):
    laps = itertools.product(*(range(-LAPS, LAPS + 1) if each else [0] for each in frame.wrap))
    return np.tile(np.array(list(laps)) * periods_of(frame), 2)


def copies(frame):
    """Copy c is of row c % n."""
    return Frame((shifts(frame)[:, None] + frame.boxes).reshape(-1, 2 * frame.dims))


def reference(name, frame, inputs=None, previous=None):
    return choose_workload(name).reference(Step(frame, inputs or {}), previous)


def fault(name, frame, answer, inputs=None, previous=None, touching=True):
    truth = reference(name, frame, inputs, previous)
    wanted = Expected(truth, lambda: Step(frame, inputs or {}), touching)
    return getattr(choose_workload(name).compare(answer, wanted), "kind", None)


def pairs(*rows):
    return (np.array(rows, np.int32).reshape(-1, 2),)


@everywhere
def test_overlaps(wrap, seed):
    frame = whole_frame(wrap, rng := np.random.default_rng(seed))
    probes, n = whole_frame(wrap, rng, 5).boxes, len(frame)
    met = {(i, c % n) for i, c in naive_hits(frame.boxes, copies(frame)) if i < c % n}
    assert list(map(tuple, to_pairs(*reference("pairs", frame)))) == sorted(met)
    hit = {(i, c % n) for i, c in naive_hits(probes, copies(frame))}
    assert list(map(tuple, to_pairs(*reference("query", frame, {"probes": probes})))) == sorted(hit)


@everywhere
def test_distances(wrap, seed):
    frame = whole_frame(wrap, rng := np.random.default_rng(seed))
    points, (low, high) = rng.integers(-20, 30, (9, frame.dims)), np.hsplit(copies(frame).boxes, 2)
    squares = ((points[:, None] - points[:, None].clip(low, high)) ** 2).sum(axis=2)
    squares = squares.reshape(9, -1, len(frame)).min(axis=1)
    _, lengths = reference(
        "nearest", frame, {"nearest_points": points, "nearest_k": np.full(9, 16)}
    )
    assert lengths[:, :14] ** 2 == pytest.approx(np.sort(squares))
    assert np.isinf(lengths[:, 14:]).all()
    near = reference("within", frame, {"within_points": points, "within_radii": np.full(9, 5.0)})
    assert to_pairs(*near).tolist() == np.argwhere(squares <= 25).tolist()


@everywhere
def test_rays_of_several_laps(wrap, seed):
    frame = whole_frame(wrap, rng := np.random.default_rng(seed), n=3)
    starts = rng.integers(-9, 20, (200, frame.dims)) * 1.0
    ends = starts + rng.integers(-35, 36, starts.shape) * (rng.random(starts.shape) < 0.8)
    inputs = {"ray_starts": starts, "ray_ends": ends}
    rows, times = reference("raycast", copies(frame), inputs)
    assert reference("raycast", frame, inputs)[1].tolist() == times.tolist()
    rows, hit = np.where(rows < 0, -1, rows % 3), np.flatnonzero(rows >= 0)
    assert fault("raycast", frame, (rows, np.nextafter(times, times / 2)), inputs) is None
    for ray in hit[:: len(hit) // 5 + 1]:
        lost, wrong = np.arange(200) == ray, times.copy()
        answer = np.where(lost, -1, rows), np.where(lost, np.inf, times)
        assert fault("raycast", frame, answer, inputs) == "missed"
        wrong[ray] = (wrong[ray] + 0.5) % 1
        if (starts[ray] != ends[ray]).any():
            assert fault("raycast", frame, (rows, wrong), inputs) == "inexact"


@everywhere
def test_objects_that_cross_the_seam_between_frames(wrap, seed):
    frame = whole_frame(wrap, rng := np.random.default_rng(seed), n=9)
    before = frame.boxes + np.tile(rng.integers(-5, 6, (9, frame.dims)), 2)
    elsewhere = np.tile(rng.integers(-2, 3, (9, frame.dims)) * periods_of(frame), 2)
    wanted, away = {}, shifts(frame)
    for i, j in itertools.combinations(range(9), 2):
        own, own_before = (np.tile(each[i], (len(away), 1)) for each in (frame.boxes, before))
        first, last = geometry.touch_times(
            (own_before, before[j] + away), (own, frame.boxes[j] + away)
        )
        if (first <= last).any():
            wanted[i << 32 | j] = first[first <= last].min()
    keys, times = reference("swept", frame, previous=with_parts(frame, boxes=before + elsewhere))
    assert dict(zip(keys, times[:, 0], strict=True)) == wanted
    assert times[:, 3].all()


def at_the_seam(length, gap=0.0):
    boxes = [[0, 0, 2, 2], [length - 3, 0, length - gap, 2], [5, 5, 6, 6], [6, 5, 7, 6]]
    return Frame(np.array(boxes, float), world=[0, 0, length, 20], wrap=True)


@pytest.mark.parametrize(
    ("length", "gap", "if_reported", "if_left_out"),
    [
        (20, 0, None, "missed"),
        (20, 1, "extra", None),
        (20.1, 0, None, None),
        (20.1, 1e-14, None, None),
        (20.1, 1e-12, "extra", None),
        (20.1, -1e-12, None, "missed"),
    ],
)
def test_a_graze_across_the_seam_may_go_either_way_unless_the_numbers_are_whole(
    length, gap, if_reported, if_left_out
):
    frame, nothing = at_the_seam(length, gap), pairs()
    for found, kind in ((pairs((0, 1), (2, 3)), if_reported), (pairs((2, 3)), if_left_out)):
        assert fault("pairs", frame, found) == kind
        assert fault("events", frame, (*found, *nothing)) == kind
        assert fault("swept", frame, (*found, np.zeros(len(found[0]))), previous=frame) == kind
        gone = with_parts(frame, boxes=frame.boxes[:0], ids=frame.ids[:0], layers=frame.layers[:0])
        assert fault("events", gone, (*nothing, *found), previous=frame) == kind


def test_boxes_that_fill_the_world_between_them_graze_on_the_far_side_too():
    boxes = np.array([[0, 0, np.nextafter(0.9, 0), 1], [0.9, 0, 1, 1]])
    frame = Frame(boxes, world=[0, 0, 1, 9], wrap=True)
    for found in (pairs(), pairs((0, 1))):
        assert fault("pairs", frame, found) is None
        assert fault("swept", frame, (*found, np.zeros(len(found[0]))), previous=frame) is None


@pytest.mark.parametrize(("x", "if_reported"), [(-2e-16, None), (-1e-12, "extra")])
def test_a_ray_that_starts_just_outside_may_be_rounded_onto_a_face(x, if_reported):
    frame = Frame(np.array([[0.0, 2, 1, 3]]), world=[0, 0, 6, 9], wrap=True)
    rays = {"ray_starts": np.array([[x, 0]]), "ray_ends": np.array([[x, 4]])}
    assert fault("raycast", frame, (np.array([0]), np.array([0.5])), rays) == if_reported
    assert fault("raycast", frame, (np.array([-1]), np.array([np.inf])), rays) is None


def test_nothing_else_is_forgiven_beside_a_graze():
    frame = at_the_seam(20.1)
    assert fault("pairs", frame, pairs((0, 1))) == "missed"  # These two touch as they are given.
    assert fault("pairs", frame, pairs((0, 1), (0, 1), (2, 3))) == "repeated"
    apart = Frame(frame.boxes, None, [0, 1, 0, 0], np.eye(2), frame.world, True)
    assert fault("pairs", apart, pairs((0, 1), (2, 3))) == "extra"


def test_a_strategy_that_parts_touching_boxes_must_still_find_overlaps_across_the_seam():
    assert fault("pairs", at_the_seam(20), pairs(), touching=False) is None
    assert fault("pairs", at_the_seam(20, -1), pairs(), touching=False) == "missed"


def test_vast_coordinates_end_and_keep_their_overlaps():
    boxes = [[1e300, 0, 1e300, 1], [1e300, 1, 1e300, 2], [-1e308, 4, 1e308, 5], [3, 5, 3, 6]]
    frame = Frame(boxes, world=[0, 0, 1e-9, 9], wrap=True)
    assert to_pairs(*reference("pairs", frame)).tolist() == [[0, 1], [2, 3]]
    rays = {"ray_starts": np.array([[0, 3.0]]), "ray_ends": np.array([[1e-6, 5.0]])}
    assert [each.tolist() for each in reference("raycast", frame, rays)] == [[2], [0.5]]
    with pytest.raises(LimitError, match="goes round"):
        reference("raycast", frame, rays | {"ray_ends": np.array([[1, 5.0]])})


@pytest.mark.parametrize("spec", ["raycast", "raycast:across=true"])
def test_made_up_rays_start_in_the_world_and_cross_the_seam(spec):
    step = next(choose_workload(spec).inputs(open_scene("asteroids", Options(n=200))))
    starts, ends = (np.tile(step.inputs[name], 2) for name in ("ray_starts", "ray_ends"))
    assert not geometry.crosses_world_edge(step.frame, starts).any()
    assert geometry.crosses_world_edge(step.frame, ends).any()
