"""All the hits of a ray, and the first of a moving box, against exact fractions."""

import numpy as np
import pytest
from helpers import exact_hits, on_each_instruction_set

from cbench.core import Frame, InputError
from cbench.harness.verify.geometry import ray_times_in
from cbench.strategies import create

COLLIDES = np.array([[1, 0, 1], [0, 0, 1], [1, 1, 0]], bool)


def whole_boxes(rng, count, dims):
    low = rng.integers(-12, 12, (count, dims))
    return np.hstack([low, low + rng.choice([0, 1, 4], (count, dims))])


def check(strategy, frame, rng, layers):
    movers = whole_boxes(rng, 24, frame.dims)
    starts, moves = movers[:, : frame.dims], rng.choice([0, 0, 1, -4, 4, 21, -21], (24, frame.dims))
    hits, times, normals = strategy.raycast_all(starts, starts + moves, layers)
    first = zip(*(part.tolist() for part in strategy.boxcast(movers, moves, layers)), strict=True)
    on_rays = []
    for number, (row, time, normal) in enumerate(first):
        rows = np.arange(len(frame))
        if layers is not None:
            rows = rows[COLLIDES[layers[number], frame.layers]]
        asked = moves[number].tolist(), frame.boxes[rows].tolist()
        on_rays += [
            (number, rows[k], *rest) for k, *rest in exact_hits(starts[number].tolist(), *asked)
        ]
        struck = [(rows[k], *rest) for k, *rest in exact_hits(movers[number].tolist(), *asked)]
        assert (row, time, tuple(normal)) == (*struck, (-1, np.inf, (0,) * frame.dims))[0]
    assert list(zip(*hits.T, times, map(tuple, normals), strict=True)) == on_rays


@on_each_instruction_set(["auto", "sleeping"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("dims", [2, 3])
def test_libcbench_is_exact_in_whole_numbers(spec, simd, dtype, dims):
    rng, strategy = np.random.default_rng(dims), create(spec)
    for count in (0, 5, 150):
        boxes, layers = whole_boxes(rng, count, dims).astype(dtype), rng.integers(0, 3, count)
        for asking in (None, rng.integers(0, 3, 24)):
            # In the second frame most objects sleep, and all have other rows.
            boxes, layers = boxes[1:].copy(), layers[1:]
            boxes[::9] += 1
            strategy.update(frame := Frame(boxes, np.arange(-len(boxes), 0), layers, COLLIDES))
            check(strategy, frame, rng, asking)


@pytest.mark.parametrize("spec", ["grid", "layers"])
def test_a_classic_answers_too(spec):
    rng, strategy = np.random.default_rng(0), create(spec)
    for asking in (None, rng.integers(0, 3, 24)):
        boxes = whole_boxes(rng, 60, 2).astype(np.float32)
        strategy.update(frame := Frame(boxes, None, rng.integers(0, 3, 60), COLLIDES))
        check(strategy, frame, rng, asking)


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_many_rays_agree_with_the_reference_at_any_scale(simd, scale):
    rng, strategy = np.random.default_rng(1), create("auto")
    low, starts, ends = scale * rng.uniform(-100, 100, (3, 600, 2))
    boxes = np.hstack([low, low + scale * rng.uniform(0, 9, low.shape)]).astype(np.float32)
    strategy.update(Frame(boxes))
    hits, times, _ = strategy.raycast_all(starts, ends)
    rays, rows = np.divmod(np.arange(600 * 600), 600)
    earliest, latest = ray_times_in(Frame(boxes), starts[rays], ends[rays], boxes[rows])
    found = hits @ [600, 1]
    assert set(np.flatnonzero(latest <= 1)) <= set(found)
    assert ((earliest[found] <= times) & (times <= latest[found])).all()
    first = np.unique(hits[:, 0], return_index=True)
    assert np.array_equal(strategy.raycast(starts, ends)[0][first[0]], hits[first[1], 1])


def test_a_move_for_each_box_is_demanded():
    strategy = create("auto")
    strategy.update(Frame([[0, 0, 1, 1]]))
    with pytest.raises(InputError, match="a move for each box"):
        strategy.boxcast([[0, 0, 1, 1]] * 2, [[1, 1]])
