"""Worlds that wrap, against every copy of every box written out, in numbers that never round.

The reference judges the scenes whose numbers do.
"""

import copy
import itertools
import pickle
from functools import cache

import numpy as np
import pytest

from cbench.check.cases.question_generator import QuestionGenerator
from cbench.core import Frame, LimitError
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Expected
from cbench.strategies import create
from cbench.strategies.derived.circles import touching_circles
from cbench.strategies.native import with_swept_pairs
from cbench.strategies.registry import BUILTIN, PEERS

pytestmark = pytest.mark.filterwarnings("ignore::cbench.core.StrategyWarning")

COLLIDES = np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0]], bool)
PEER_NAMES = [name for name, peer in PEERS.items() if peer.available]


def whole_boxes(rng, count, length, longest, dims):
    """They lie up to a lap outside the world."""
    low = rng.integers(-length, 2 * length, (count, dims))
    return np.hstack([low, low + rng.integers(longest + 1, size=(count, dims))])


def scenes(dims, dtype, count, seed=0):
    """Worlds from one cell to many, with boxes from points to wider than the world."""
    rng = np.random.default_rng([seed, dims])
    sizes = itertools.cycle([(32, 5), (8, 3), (16, 0), (8, 10), (16, 9), (2, 1), (64, 14)])
    for number, (length, longest) in enumerate(itertools.islice(sizes, count)):
        n = [40, 25, 1, 40, 0][number % 5]
        start = rng.integers(-3, 3, dims)
        wrap = rng.permutation([True, *(rng.random(dims - 1) < 0.7)])
        world = [*start, *start + length // rng.choice([1, 2], dims)]
        boxes = whole_boxes(rng, n, length, longest, dims).astype(dtype)
        layers, collides = (rng.integers(3, size=n), COLLIDES) if number % 2 else (None, None)
        yield Frame(boxes, rng.permutation(60)[:n], layers, collides, world, wrap), rng, length


def shifts_of(frame, axis, laps=12):
    period = (frame.world[frame.dims + axis] - frame.world[axis]) * frame.wrap[axis]
    return np.arange(-laps, laps + 1) * period


def gaps(asking, frame):
    """For each question, box and axis: the gap to the nearest of the box's copies."""
    found = np.empty((len(asking), len(frame), frame.dims))
    for axis in range(frame.dims):
        low, high = (
            frame.boxes[:, side, None] + shifts_of(frame, axis)
            for side in (axis, frame.dims + axis)
        )
        starts, ends = asking[:, axis, None, None], asking[:, frame.dims + axis, None, None]
        found[..., axis] = np.maximum(low - ends, starts - high).clip(0).min(axis=2)
    return found


def allowed(frame, layers, count):
    if layers is None:
        return np.ones((count, len(frame)), bool)
    return frame.collides[np.ix_(layers, frame.layers)]


def true_hits(probes, frame, layers):
    meet = ~gaps(probes, frame).any(axis=2) & allowed(frame, layers, len(probes))
    return np.argwhere(meet).tolist()


def true_pairs(frame):
    return [[i, j] for i, j in true_hits(frame.boxes, frame, frame.layers) if i < j]


def true_circle_pairs(frame):
    low, high = np.hsplit(frame.boxes.astype(float), 2)
    centres, radii = np.tile((low + high) / 2, 2), (high - low).min(axis=1) / 2
    squares = (gaps(centres, Frame(centres, world=frame.world, wrap=frame.wrap)) ** 2).sum(axis=2)
    touch = (squares <= (radii[:, None] + radii) ** 2) & allowed(frame, frame.layers, len(frame))
    return np.argwhere(np.triu(touch, 1)).tolist()


def first_time(a0, a1, b0, b1, frame):
    """When two moving boxes first touch. On each axis, every copy has one span of time."""
    spans = []
    for axis in range(frame.dims):
        top, shifts = frame.dims + axis, shifts_of(frame, axis, 24)
        start = np.array([a0[top] - b0[axis] - shifts, b0[top] - a0[axis] + shifts])
        end = np.array([a1[top] - b1[axis] - shifts, b1[top] - a1[axis] + shifts])
        with np.errstate(all="ignore"):
            zero = start / (start - end)
        begins = np.select([start >= 0, end >= 0], [0, zero], np.inf).max(axis=0)
        spans.append((begins, np.select([end >= 0, start >= 0], [1, zero], -np.inf).min(axis=0)))
    times = np.concatenate([begins for begins, _ in spans])[:, None]
    inside = [((begins <= times) & (times <= ends)).any(axis=1) for begins, ends in spans]
    return times[np.all(inside, axis=0)].min(initial=np.inf)


def rows(found):
    assert found.dtype == np.int32
    return sorted(found.tolist())


def check_overlaps(strategy, frame, rng, length):
    assert rows(strategy.pairs()) == true_pairs(frame)
    if strategy.capabilities.query:
        probes = whole_boxes(rng, 12, length, length + 1, frame.dims).astype(frame.boxes.dtype)
        layers = rng.integers(len(frame.collides), size=12)
        assert rows(strategy.query(probes, layers)) == true_hits(probes, frame, layers)


def check_questions(strategy, frame, rng, length):
    points = rng.integers(-length, 2 * length, (6, frame.dims)).astype(float)
    layers = rng.integers(len(frame.collides), size=6) if rng.random() < 0.5 else None
    counts = allowed(frame, layers, 6)
    away = np.where(counts, np.linalg.norm(gaps(np.tile(points, 2), frame), axis=2), np.inf)
    radii = rng.choice([0, 1, 5, length], 6)
    near = np.argwhere(away <= radii[:, None]).tolist()
    assert rows(strategy.within(points, radii, layers)) == near
    for k in (1, 30):
        found, distances = strategy.nearest(points, k, layers)
        padded = np.hstack([away, np.full((6, k), np.inf)])
        assert np.array_equal(distances, np.sort(padded)[:, :k])
        assert np.array_equal(np.take_along_axis(padded, found, axis=1), distances)
        assert all(len(set(own[own >= 0])) == (own >= 0).sum() for own in found)
    ends = points + rng.choice([0, 1, -2, length, -2 * length, 3 * length + 1], points.shape)
    found, times = strategy.raycast(points, ends, layers)
    for ray, (start, end) in enumerate(zip(np.tile(points, 2), np.tile(ends, 2), strict=True)):
        true = {
            row: first_time(start, end, frame.boxes[row], frame.boxes[row], frame)
            for row in np.flatnonzero(counts[ray])
        }
        assert times[ray] == min(true.values(), default=np.inf) == true.get(found[ray], np.inf)


@pytest.mark.xdist_group("float32")
@pytest.mark.parametrize(
    "spec", [*BUILTIN, "grid:neighbours=all", "layers:inner=grid", *PEER_NAMES]
)
def test_every_strategy_finds_each_overlap_once(spec):
    strategy = create(spec)
    for frame, rng, length in scenes(2, "float32", 14):
        strategy.update(lent := copy.deepcopy(frame))
        for part in (lent.boxes, lent.ids, lent.layers, lent.collides, lent.world):
            part[...] = 0
        strategy.validate(frame)
        check_overlaps(strategy, frame, rng, length)
        assert rows(touching_circles(frame, strategy.pairs())) == true_circle_pairs(frame)
        if strategy.capabilities.circles:
            assert rows(strategy.circle_pairs()) == true_circle_pairs(frame)
    strategy.update(plain := Frame(frame.boxes, world=frame.world))
    assert rows(strategy.pairs()) == true_pairs(plain)


@pytest.mark.xdist_group("float64")
@pytest.mark.parametrize(
    ("spec", "dims"),
    [("brute", 2), ("brute", 3), ("grid", 2), ("grid", 3), ("sweep", 2), ("scipy", 3)],
)
def test_rays_and_neighbours(spec, dims):
    strategy = create(spec)
    for frame, rng, length in scenes(dims, "float64", 8):
        strategy.update(frame)
        check_overlaps(strategy, frame, rng, length)
        check_questions(strategy, frame, rng, length)


@pytest.mark.xdist_group("float64")
@pytest.mark.parametrize(("spec", "dims"), [("brute", 3), ("grid", 2)])
def test_a_swept_object_takes_the_shortest_way(spec, dims):
    strategy = with_swept_pairs(create(spec))
    for first, rng, length in scenes(dims, "float64", 7):
        first = Frame(first.boxes[:14], world=first.world, wrap=first.wrap)
        boxes = whole_boxes(rng, len(first) + 2, length, length // 3, dims).astype("float64")
        strategy.update(Frame(boxes[:0], world=first.world, wrap=first.wrap))
        strategy.update(first)
        strategy.update(frame := Frame(boxes, world=first.world, wrap=first.wrap))
        periods = np.array([shifts_of(frame, axis, 1)[-1] for axis in range(dims)])
        change = (boxes[:-2] - first.boxes).reshape(-1, 2, dims).mean(axis=1)
        before = first.boxes + np.tile(np.rint(change / np.maximum(periods, 1)) * periods, 2)
        true = {}
        for i, j in itertools.combinations(range(len(first)), 2):
            if (time := first_time(before[i], boxes[i], before[j], boxes[j], frame)) <= 1:
                true[i, j] = time
        true |= {(i, j): 1 for i, j in true_pairs(frame) if j >= len(first)}
        pairs, times = strategy.swept_pairs()
        assert sorted(zip(map(tuple, pairs.tolist()), times, strict=True)) == sorted(true.items())
        check_overlaps(strategy, frame, rng, length)
    check_questions(strategy, frame, rng, length)


@pytest.mark.xdist_group("float64")
@pytest.mark.parametrize("spec", ["brute", "grid"])
def test_casts_agree_with_libcbench(spec):
    strategy, native = create(spec), create("auto")
    for frame, rng, length in scenes(2, "float64", 4):
        strategy.update(frame)
        native.update(frame)
        movers, moves = whole_boxes(rng, 9, length, 2, 2), rng.integers(-40, 40, (9, 2))
        layers, starts = rng.integers(len(frame.collides), size=9), movers[:, :2]
        for call, asked in (
            ("raycast_all", (starts, starts + moves)),
            ("boxcast", (movers, moves)),
        ):
            ours, theirs = (getattr(each, call)(*asked, layers) for each in (strategy, native))
            assert all(map(np.array_equal, ours, theirs))


def decimal_steps(seed, workload):
    """Three frames in tenths or sevenths of the world, whose boxes often graze across a seam."""
    rng, steps = np.random.default_rng(seed), []
    lengths = rng.choice([1e-3, 7.3, 800.1]) * rng.choice([1, 0.6, 0.2], 2)
    start, wrap = rng.choice([0, -0.5, 30]) * lengths, rng.permutation([True, rng.random() < 0.7])
    parts, laps, size = rng.choice([7, 10, 10**6]), rng.choice([0, 1, 50]), rng.choice([0.1, 1.2])

    def shares(count, least, most):
        return lengths * np.round(rng.uniform(least, most, (count, 2)) * parts) / parts

    for _ in range(3):
        low = start + shares(30, 0, 1) + lengths * wrap * rng.integers(-laps, laps + 1, (30, 2))
        boxes = np.float32(np.hstack([low, low + shares(30, 0, size)]))
        ids, layers = rng.permutation(33)[:30], rng.integers(3, size=30)
        frame = Frame(boxes, ids, layers, COLLIDES, [*start, *start + lengths], wrap)
        asker = QuestionGenerator(frame, start + shares(12, -2, 3), 6, None, rng)
        steps.append(Step(frame, asker.inputs(part for part in workload.parts if part.input_names)))
    return steps


@cache
def solved_in_decimals(name):
    workload = choose_workload(f"{name}+circles+query+raycast+nearest+within")
    runs = [decimal_steps(seed, workload) for seed in range(10)]
    return workload, [list(zip(run, workload.references(run), strict=True)) for run in runs]


@pytest.mark.xdist_group("float32")
@pytest.mark.parametrize("name", ["pairs", "swept"])
@pytest.mark.parametrize("spec", ["brute", "grid", "scipy", "auto"])
def test_every_workload_in_numbers_that_round(spec, name):
    workload, runs = solved_in_decimals(name)
    for run in runs:
        player = workload.player(create(spec))
        for step, truth in run:
            player.update(step.frame)
            answer = workload.ask(player, step)
            assert workload.compare(answer, Expected(truth, lambda step=step: step)) is None


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("spec", ["brute", "grid"])
def test_boxes_that_touch_as_given_stay_a_pair_though_moving_them_rounds(spec, dtype):
    """Along x each box touches the next, or in the second frame misses it by the least amount."""
    strategy, world = create(spec), [0.1, 0, 1000.3, 1e4]
    for laps in (-7, 0, 1, 3):
        sides = (laps * 1000.2 + np.cumsum(np.random.default_rng(1).random(80)) - 20).astype(dtype)
        boxes = np.column_stack([sides[:-1], 0 * sides[1:], sides[1:], 0 * sides[1:]])
        strategy.update(Frame(boxes, world=world, wrap=True))
        assert rows(strategy.pairs()) == [[row, row + 1] for row in range(78)]
        boxes[:, 2] = np.nextafter(boxes[:, 2], boxes[:, 0])
        strategy.update(Frame(boxes, world=world, wrap=True))
        assert rows(strategy.pairs()) == []


@pytest.mark.parametrize("spec", ["auto", "brute"])
def test_two_endless_walls_that_meet_are_a_swept_pair(spec):
    top, strategy = np.finfo(np.float64).max, with_swept_pairs(create(spec))
    for _ in range(2):
        strategy.update(Frame([[0, 0, 1, top], [1, -top, 1, 0]], world=[0, 0, 1e6, 1e6], wrap=True))
    assert [each.tolist() for each in strategy.swept_pairs()] == [[[0, 1]], [0]]


@pytest.mark.parametrize("spec", ["brute", "grid"])
def test_the_ends_of_the_number_line(spec):
    top = np.finfo(np.float64).max
    boxes = [[-top, 0, top, 1], [top, 0, top, 1], [-top, 5, -top, 6], [0, 1, 0, 2]]
    strategy = create(spec)
    for length in (1e-30, 10, 1e30):
        strategy.update(Frame(boxes, world=[0, 0, length, 1], wrap=(True, False)))
        assert {(0, 1), (0, 3)} <= set(map(tuple, strategy.pairs().tolist()))
        assert strategy.nearest([[top, -2]], 1)[1].tolist() == [[2]]
        assert strategy.raycast([[top, -1]], [[top, 1]])[1].tolist() == [0.5]


@pytest.mark.parametrize("spec", ["brute", "grid"])
def test_a_ray_may_go_round_many_times_but_not_without_limit(spec):
    strategy = create(spec)
    frame = Frame(np.float32([[4, 4096, 5, 4097]]), world=[0, 0, 8, 8], wrap=(True, False))
    strategy.update(frame)
    found, times = strategy.raycast([[0, 0]], [[65536, 8192]])
    assert (found[0], times[0]) == (0, 0.5 + 4 / 65536)
    with pytest.raises(LimitError, match="10,000 times"):
        strategy.raycast([[0, 0]], [[1e300, 0]])


def test_the_wrapper_can_be_pickled_and_shows_the_strategy():
    strategy = create("quadtree")
    frame = Frame(np.float32([[-1, -1, 1, 1], [7, 7, 7, 7]]), world=[0, 0, 8, 8], wrap=True)
    strategy.update(frame)
    twin = pickle.loads(pickle.dumps(strategy))
    assert twin.pairs().tolist() == [[0, 1]]
    assert twin.counters()["copies"] == 3
    assert twin.candidates(1).tolist() == [0]
    assert twin.tests == twin.counters()["tests"]
