"""How `strips`, `sleeping` and `auto` find pairs."""

from contextlib import closing

import numpy as np
import pytest
from helpers import counters, frames, squares

from cbench.core import Frame
from cbench.harness.verify.compare import to_keys
from cbench.harness.verify.reference import true_hits, true_pairs
from cbench.strategies import create

ROW_ORDERS = ["grouped", "stable", "append", "swap-with-last", "shuffled"]


def assert_exact(strategy, frame):
    strategy.update(frame)
    assert np.array_equal(to_keys(strategy.pairs()), true_pairs(frame))
    strategy.validate(frame)


@pytest.mark.parametrize("scenario", ["clustered", "tile-map", "uniform-3d"])
def test_threads_give_the_same_pairs(scenario):
    played = frames(scenario, 70_000, 3)
    truths = list(map(true_pairs, played))
    for spec in ("strips", "sleeping", "auto"):
        with closing(create(f"{spec}:threads=3")) as strategy:
            for frame, truth in zip(played, truths, strict=True):
                strategy.update(frame)
                assert np.array_equal(to_keys(strategy.pairs()), truth)


@pytest.mark.parametrize(
    "scenario",
    ["pooled", "two-armies", "bullet-storm", "ghosts", "turning-line", "zoom", "fireworks"],
)
def test_the_tests_follow_the_boxes_and_the_reported_pairs(scenario):
    strategy = create("auto")
    for frame in frames(scenario, 20_000, 6):
        strategy.update(frame)
        found = len(strategy.pairs())
        assert strategy.counters()["tests"] < 25 * (len(frame) + found)


@pytest.mark.parametrize("seed", range(6))
def test_a_few_zones_over_a_crowd_that_they_ignore_cost_nothing(seed):
    """They are too few for a sample to hold one. Zones and the crowd both meet a third layer."""
    rng, layers = np.random.default_rng(seed), np.repeat([0, 1, 2], [40, 10_000, 10_000])
    low = rng.uniform(0, 5000, (len(layers), 2)) * (layers > 0)[:, None]
    low[layers == 2] += 6000
    boxes = np.hstack([low, low + np.where(layers > 0, 4, 5000)[:, None]]).astype(np.float32)
    order, collides = rng.permutation(len(boxes)), [[0, 0, 1], [0, 1, 1], [1, 1, 1]]
    assert_exact(strips := create("strips"), Frame(boxes[order], None, layers[order], collides))
    assert strips.counters()["tests"] < 10 * len(boxes)


def test_rods_that_lie_across_each_other_in_3d():
    sets = ("groups.0.size={kind: thin, length: [10, 5000]}", "groups.0.place=clustered")
    (frame,) = frames("uniform-3d", 10_000, sets=sets)
    assert_exact(strips := create("strips"), frame)
    assert strips.counters()["tests"] < 300 * len(frame)


@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("seed", range(12))
def test_crowds_of_unlike_scales_and_shapes_on_layers(dims, seed):
    rng, parts = np.random.default_rng(seed), []
    for _ in range(5):
        count, scale = rng.choice([3, 60, 900]), 10.0 ** rng.integers(-3, 5)
        low = rng.normal(
            rng.choice([0, 1e3, 1e7]), scale * rng.choice([3, 30, 300], dims), (count, dims)
        )
        parts.append(
            np.hstack([low, low + scale * rng.choice([0, 1, 1, 100], dims) * rng.random(low.shape)])
        )
    layers, table = np.repeat(range(5), list(map(len, parts))), rng.random((5, 5)) < 0.4
    frame = Frame(np.vstack(parts).astype(np.float32), layers=layers, collides=table | table.T)
    assert_exact(strips := create("strips"), frame)
    probes = frame.boxes[::9]
    assert np.array_equal(
        to_keys(strips.query(probes, layers[::9])), true_hits(frame, probes, layers[::9])
    )


@pytest.mark.parametrize("rows", ROW_ORDERS)
def test_sleeping_goes_by_ids(rows):
    played = frames("pickups", 10_000, 5, sets=(f"rows={rows}",))
    found = counters("sleeping", *played)
    assert len(played[-1]) < len(played[0])
    assert found["awake"] == 494
    assert found["tests"] < counters("strips", played[-1])["tests"] / 3


def test_sleeping_names_the_candidates_of_sleepers_and_of_the_awake():
    counters(sleeping := create("sleeping"), *frames("mostly-static", 5000, 4))
    for a, b in sorted(sleeping.pairs().tolist(), key=max)[::-8][:12]:
        assert b in sleeping.candidates(a)
        assert a in sleeping.candidates(b)


@pytest.mark.parametrize(("dims", "dtype"), [(2, "float32"), (3, "float64")])
def test_sleeping_is_exact_whatever_the_awake_do(dims, dtype):
    rng, sleeping, ids = np.random.default_rng(1), create("sleeping"), np.arange(400)
    lows, sizes = rng.integers(0, 600 // dims**2, (450, dims)), rng.integers(0, 13, (450, dims))
    speeds, layers = np.zeros((450, dims), int), rng.integers(0, 3, 450)
    collides = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]], bool)
    for number in range(400):
        starting, jumping, turning, coming = rng.integers(0, 450, 4)
        speeds[starting] = rng.integers(-1, 2, dims)
        speeds *= number % 90 != 0
        lows += speeds
        lows[jumping], layers[turning] = lows[starting], number % 3
        ids = ids[ids != coming]
        ids = np.insert(ids, rng.integers(len(ids)), [coming] * (number % 5 > 0))
        boxes = np.hstack([lows, lows + sizes])[ids].astype(dtype)
        assert_exact(sleeping, Frame(boxes, ids, layers[ids], collides))


def test_what_has_come_to_rest_goes_back_to_sleep():
    before, after = frames("mostly-static", 2000, 2, sets=("groups.1.share=0.3",))
    assert counters("sleeping", before, after)["awake"] > 400
    assert counters("sleeping", before, *[after] * 50)["awake"] == 0


def test_a_pile_that_has_gone_does_not_count_towards_the_limit():
    (frame,) = frames("uniform", 40_000)
    piled, sleeping = frame.boxes.copy(), create("sleeping")
    piled[:10_500] = 0
    sleeping.update(Frame(piled))
    assert_exact(sleeping, frame)


def test_auto_changes_its_mind_with_the_scene():
    auto, choices = create("auto"), []
    still, moving = frames("pickups", 30_000, 26), frames("uniform", 30_000, 14)
    shuffled = frames("pickups", 30_000, 14, sets=("rows=shuffled",))
    for played in (frames("uniform", 40), moving, still, moving[:1], still, shuffled):
        for frame in played:
            assert_exact(auto, frame) if frame is played[-1] else auto.update(frame)
        choices.append(auto.choice)
    assert choices == ["brute", "strips", "sleeping", "strips", "sleeping", "strips"]


def test_auto_spares_a_small_scene_the_overlaps_that_do_not_count():
    parked = squares(np.zeros((190, 2)), collides=[[False]])
    assert counters("auto", parked)["tests"] == 0


@pytest.mark.parametrize("spec", ["sleeping", "auto"])
def test_a_layer_may_first_appear_among_sleepers(spec):
    (still,) = frames("uniform", 2000)
    strategy, probes, asking = create(spec), still.boxes[:20], np.ones(20, np.uint8)
    for on_second in (1000, 0, 0, 1):
        layers = (np.arange(2000) < on_second).astype(int)
        frame = Frame(still.boxes, layers=layers, collides=[[1, 1], [1, 0]])
        strategy.update(frame)
        hits = strategy.query(probes, asking)
        assert np.array_equal(to_keys(hits), true_hits(frame, probes, asking))
