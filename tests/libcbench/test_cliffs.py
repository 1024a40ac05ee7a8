"""Scenes that once cost far more than their size. The tests count work, and time nothing."""

import numpy as np
import pytest
from helpers import counters, frames

from cbench.core import Frame
from cbench.game import Contacts
from cbench.strategies import create

N, ASKED = 20_000, 500


def uneven(kind):
    (frame,) = frames("uniform", N)
    boxes, rows = frame.boxes.copy(), np.arange(N)
    if kind == "parked far off":
        boxes[rows % 100 == 0] += 1e9
    elif kind == "distant clusters":
        boxes += np.float32(1e6) * (rows % 5)[:, None]
    elif kind == "parked in one spot":
        boxes[rows % 10 > 0] = -100, -100, -99, -99
    return boxes


def places_among(boxes, where):
    rng = np.random.default_rng(0)
    if where == "anywhere":
        return rng.uniform(boxes.min(), boxes.max(), (ASKED, 2))
    if where == "outside":
        return rng.normal(0, 1e7, (ASKED, 2))
    return boxes[rng.integers(N, size=ASKED), :2] + rng.normal(0, 1, (ASKED, 2))


def count_tests(boxes, where, call):
    """In a second frame, in which some objects have moved and the others sleep."""
    strategy, places = create("auto"), places_among(boxes, where)
    for shift in (0, 1):
        strategy.update(Frame(boxes + np.float32(shift) * (np.arange(N) % 11 == 1)[:, None]))
        if call == "nearest":
            strategy.nearest(places, 8)
        else:
            strategy.raycast(places, places_among(boxes, "near"))
    return strategy.counters()["tests"]


@pytest.mark.parametrize("call", ["nearest", "raycast"])
@pytest.mark.parametrize("where", ["near", "anywhere", "outside"])
@pytest.mark.parametrize("kind", ["parked far off", "distant clusters", "parked in one spot"])
def test_a_question_costs_about_what_it_does_in_an_even_scene(simd, kind, where, call):
    assert count_tests(uneven(kind), where, call) < 4 * count_tests(uneven("even"), "near", call)


def swept_work(before, now):
    contacts = Contacts("auto", swept=True)
    contacts.step(Frame(before))
    found = len(contacts.step(Frame(now)).pairs)
    return contacts.index.counters()["tests"] / (N + found)


@pytest.mark.parametrize("motion", ["scroll", "two convoys", "zoom", "a few jump"])
def test_paths_cost_about_what_slow_ones_do(motion):
    before, now = (frame.boxes for frame in frames("uniform", N, 2))
    slow, rows = swept_work(before, now), np.arange(N)[:, None]
    if motion == "scroll":
        now = now + np.float32(5000)
    elif motion == "two convoys":
        before = before + np.float32(1e5) * (rows % 2)
        now = now + np.where(rows % 2, np.float32(1e5 + 900), np.float32(-900))
    elif motion == "zoom":
        now = now * np.float32(3)
    else:
        now = np.where(rows % 200 == 0, now[::-1], now)
    assert swept_work(before, now) < 4 * slow


def moved_at_once(before, motion):
    dims = before.shape[1] // 2
    if motion == "mirror":
        return before.reshape(-1, 2, dims)[:, :, ::-1].reshape(before.shape)
    sizes = before[:, dims:] - before[:, :dims]
    lows = before[::-1, :dims] if motion == "all jump" else before[:, [1, 0]] * np.float32([1, -1])
    return np.hstack([lows, lows + sizes])


def test_a_scene_that_turns_in_one_frame_costs_a_few_vectors_for_each_box(simd):
    before = frames("uniform", N)[0].boxes
    assert swept_work(before, moved_at_once(before, "turn")) < 64


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("motion", ["mirror", "all jump"])
@pytest.mark.parametrize("dims", [2, 3])
def test_paths_that_all_cross_give_the_pairs_of_brute_force(simd, dims, motion, dtype):
    lows = np.random.default_rng(0).integers(0, 40_000 if dims == 2 else 3000, (3000, dims))
    before = np.hstack([lows, lows + np.arange(3000)[:, None] % 4]).astype(dtype)
    steps = []
    for name in ("auto", "brute"):
        contacts = Contacts(name, swept=True)
        contacts.step(Frame(before))
        step = contacts.step(Frame(moved_at_once(before, motion)))
        steps.append(dict(zip(map(frozenset, step.pairs.tolist()), step.times, strict=True)))
    assert steps[1]
    assert steps[0] == pytest.approx(steps[1])


@pytest.mark.parametrize("dims", [2, 3])
def test_rays_down_a_corridor_cross_few_leaves(simd, dims):
    rng, corridor = np.random.default_rng(0), np.array([1e7, 32, 32])[:dims]
    lows = rng.random((N, dims)) * corridor
    frame = Frame(np.hstack([lows, lows + (0.002 if dims == 2 else 0.2)]))
    starts, ends = rng.random((2, 2000, dims)) * corridor
    together, apart = create("auto"), create("auto")
    together.update(frame)
    apart.update(frame)
    rows = together.raycast(starts, ends)[0]
    few_at_once = [
        apart.raycast(starts[k : k + 100], ends[k : k + 100])[0] for k in range(0, 2000, 100)
    ]
    assert 0 < (rows >= 0).sum() < len(rows)
    assert rows.tolist() == np.concatenate(few_at_once).tolist()
    assert together.counters()["tests"] < apart.counters()["tests"] / 4


@pytest.mark.parametrize("k", [1, 8, 32])
def test_neighbours_on_a_lattice_are_the_same_alone_or_in_a_batch(simd, k):
    """Nearly every distance ties with others, and the least row must win."""
    rng, strategy = np.random.default_rng(0), create("auto")
    places = rng.permutation(np.argwhere(np.ones((60, 60)))).astype(float)
    strategy.update(Frame(np.hstack([places, places])))
    points = rng.integers(1, 120, (600, 2)) / 2
    squares = ((points[:, None] - places) ** 2).sum(axis=2)
    right = squares.argsort(axis=1, kind="stable")[:, :k].tolist()
    assert strategy.nearest(points, k)[0].tolist() == right
    assert strategy.nearest(points[:1], k)[0].tolist() == right[:1]


def test_ties_go_to_the_least_row(simd):
    strategy = create("auto")
    strategy.update(Frame(np.tile([0.0, 0, 1, 1], (3000, 1))))
    points = np.full((20, 2), 5.0)
    assert strategy.nearest(points, 3)[0].tolist() == [[0, 1, 2]] * 20
    assert strategy.raycast(points, -points)[0].tolist() == [0] * 20


@pytest.mark.parametrize("share", [0.1, 0.6])
@pytest.mark.parametrize("way", [(1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize(
    ("far", "dtype"), [(1e12, "f4"), (3e38, "f4"), (1e20, "f8"), (1e300, "f8")]
)
def test_objects_parked_far_off_do_not_blur_the_rest(share, way, far, dtype):
    """The parked ones lie apart from each other, even where the numbers are coarse."""
    boxes, parked = uneven("even").astype(dtype), int(share * N)
    steps = np.arange(parked)[:, None] * np.where(
        np.all(way), -far * 1e-5, 50 * (1 - np.array(way))
    )
    boxes[:parked] = np.tile(far * np.array(way) + steps, 2)
    assert counters("auto", Frame(boxes))["tests"] < 30 * N
