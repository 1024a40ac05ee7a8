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
