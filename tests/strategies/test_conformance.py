"""Every registered strategy, and the reference, against the definition of a pair."""

import csv
from functools import cache

import numpy as np
import pytest
from helpers import ROOT, naive_hits, naive_pairs, on_each_instruction_set
from hypothesis import given, settings
from hypothesis import strategies as st

from cbench.core import Frame, InputError, LimitError
from cbench.harness.verify.compare import to_keys, to_pairs
from cbench.harness.verify.reference import true_hits, true_pairs
from cbench.scenarios.scene import Options
from cbench.scenarios.source import builtin_names, open_scene
from cbench.strategies import create, grid, grid_multi
from cbench.strategies.native import Native
from cbench.strategies.registry import BUILTIN, PEERS

pytestmark = pytest.mark.filterwarnings("ignore::cbench.core.StrategyWarning")

# Settings that make small scenes reach the code that large ones do.
VARIANTS = [
    "grid:neighbours=all",
    "grid:cell=3",
    "layers:inner=grid",
    "layers:inner=(quadtree-dynamic:max_objects=2)",
    "octree:max_objects=3,max_depth=5",
    "quadtree:max_objects=1,max_depth=48",
    "quadtree:max_objects=3,max_depth=5,search=retrieve",
    "quadtree-split:max_objects=1",
    "quadtree-dynamic:max_objects=1",
    "quadtree-dynamic:max_objects=4,max_depth=3",
    "quadtree-loose:max_objects=1,looseness=1.5",
    "grid-multi:cell=2,max_cells=9",
    "hash:cell=0.5",
    "bvh-dynamic:margin=0,ahead=0",
    "strips:height=1",
    "layers:inner=strips",
]
OWN = [*BUILTIN, *VARIANTS]
SPECS = [*OWN, *(name for name, peer in PEERS.items() if peer.available)]
# Groups run first, each in one process. So no two processes compile the same kernel at once.
DTYPES = [pytest.param(d, marks=pytest.mark.xdist_group(d)) for d in ("float32", "float64")]
CASES = sorted(p for p in (ROOT / "tests/cases").glob("*.csv") if ".pairs" not in p.name)


def coordinates(dtype):
    """Small whole numbers meet and touch often. The rest are the ends of the number line."""
    limits = np.finfo(dtype)
    extremes = [float(x) for x in (limits.max, limits.min, limits.smallest_subnormal, 2.0**24)]
    return st.sampled_from([*extremes, -0.0]) | st.floats(
        width=limits.bits, allow_nan=False, allow_infinity=False
    )


@st.composite
def sequences(draw, dims, dtype, tame=False):
    """Frames in which objects move, stay, appear, vanish and change rows; and probes for each."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    span, longest = draw(st.sampled_from([4, 16, 64, 1000])), draw(st.sampled_from([1, 3, 12, 70]))
    scale = draw(st.sampled_from([1.0, 1.0, 0.1] if tame else [1.0, 1.0, 0.1, 1e-30, 1e30]))
    offset = draw(st.sampled_from([0, 0, -span / 2, 1e7]))
    population = draw(st.sampled_from([1, 2, 9, 40, 150]))

    def boxes(count, kind=dtype):
        low = rng.integers(span, size=(count, dims)) + offset
        corners = np.hstack([low, low + rng.integers(longest + 1, size=(count, dims))]) * scale
        if count and wild:
            for value in draw(st.lists(coordinates(dtype), max_size=3)):
                corners[rng.integers(count), rng.integers(2 * dims)] = value
        return np.sort(corners.astype(kind).reshape(count, 2, dims), axis=1).reshape(
            count, 2 * dims
        )

    wild, layer_count = not tame and draw(st.booleans()), draw(st.sampled_from([1, 1, 3, 64]))
    ids = rng.choice(2**62, population, replace=False) - 2**61
    state, layers = boxes(population), rng.integers(layer_count, size=population)
    world = draw(st.sampled_from([None, [0] * dims + [span] * dims, [1] * 2 * dims]))
    steps, rows = [], np.arange(population)
    for _ in range(draw(st.integers(1, 6))):
        if draw(st.booleans()):
            rows = rng.permutation(population)[: rng.integers(population + 1)]
        table = rng.random((layer_count, layer_count)) < draw(st.sampled_from([1, 0.4, 0.1]))
        frame = Frame(state[rows], ids[rows], layers[rows], table | table.T, world)
        probes = boxes(rng.integers(6), draw(st.sampled_from([dtype, "float64"][: 4 - dims])))
        asking = rng.integers(layer_count, size=len(probes)) if draw(st.booleans()) else None
        steps.append((frame, probes, asking))
        moving = rng.random(population) < draw(st.sampled_from([0, 0.05, 0.3, 1]))
        state[moving] = boxes(int(moving.sum()))
    return steps


def disposable(frame):
    parts = frame.boxes, frame.ids, frame.layers, frame.collides, frame.world
    return Frame(*(None if part is None else part.copy() for part in parts))


def checked(found):
    assert found.dtype == np.int32
    assert found.shape[1:] == (2,)
    return sorted(found.tolist())


@cache
def solved_sequences(dims, dtype, tame):
    """Drawing and solving them takes longer than playing them, so all strategies share one set."""
    drawn = []

    @settings(max_examples=15 if tame else 50)
    @given(sequences(dims, dtype, tame))
    def solve(steps):
        drawn.append(
            [
                (frame, naive_pairs(frame), probes, asking, naive_hits(probes, frame, asking))
                for frame, probes, asking in steps
            ]
        )

    solve()
    return drawn


@pytest.fixture
def few_cells(monkeypatch):
    """Vast scenes meet the limit on cells just the same, and no time goes on clearing millions."""
    for module in (grid, grid_multi):
        monkeypatch.setattr(module, "MAX_CELLS", 1 << 16)


@pytest.mark.slow(but="^2|float32|auto|strips|sleeping")
@on_each_instruction_set(SPECS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.usefixtures("few_cells")
def test_any_sequence_of_frames(spec, simd, dims, dtype):
    if obstacle := create(spec).capabilities.obstacle(dims, dtype):
        pytest.skip(obstacle)
    for steps in solved_sequences(dims, dtype, tame=spec not in OWN):
        strategy = create(spec)
        for frame, pairs, probes, asking, hits in steps:
            lent = disposable(frame)
            strategy.update(lent)
            for part in (lent.boxes, lent.ids, lent.layers, lent.collides, lent.world):
                if part is not None:
                    part[...] = 0
            strategy.validate(frame)
            first = strategy.pairs()
            if strategy.capabilities.query:
                assert checked(strategy.query(probes, asking)) == hits
            assert checked(first) == pairs
            if isinstance(strategy, Native):  # It builds nothing until it is asked.
                strategy.validate(frame)
            first[...] = -1
            assert checked(strategy.pairs()) == pairs


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("dims", [2, 3])
def test_the_reference_itself(dims, dtype):
    @settings(max_examples=150)
    @given(sequences(dims, dtype))
    def play(steps):
        for frame, probes, asking in steps:
            assert to_pairs(true_pairs(frame)).tolist() == naive_pairs(frame)
            hits = true_hits(frame, probes, asking)
            assert to_pairs(hits).tolist() == naive_hits(probes, frame, asking)

    play()


@on_each_instruction_set(SPECS)
def test_the_scenes_that_broadphases_get_wrong(spec, simd):
    if obstacle := create(spec).capabilities.obstacle(2, "float64"):
        pytest.skip(obstacle)
    for path in CASES:
        scene, strategy, found = open_scene(str(path)), create(spec), []
        for number, frame in zip(scene.frame_numbers, scene.frames(), strict=True):
            strategy.update(frame)
            found += [[number, *sorted(ids)] for ids in frame.ids[strategy.pairs()].tolist()]
        with path.with_suffix(".pairs.csv").open() as file:
            expected = [list(map(int, row)) for row in list(csv.reader(file))[1:]]
        assert sorted(found) == expected, path.name


@cache
def solved(name):
    """Frames of thousands of boxes, with probes from a point up to a good part of the world."""
    rng, steps = np.random.default_rng(1), []
    for number, frame in enumerate(open_scene(name, Options(n=2500, frames=8)).frames()):
        low, high = np.hsplit(rng.choice(frame.boxes, 60), 2)
        reach = (high - low) * rng.choice(np.float32([0, 1, 1, 5, 40]), low.shape)
        probes = np.hstack([high - reach, high + reach])
        layers = rng.choice(frame.layers, 60) if number % 2 else None
        steps.append((frame, true_pairs(frame), probes, layers, true_hits(frame, probes, layers)))
    return steps


@on_each_instruction_set(OWN)
def test_every_built_in_scenario_with_one_instance(spec, simd):
    """One instance also has to survive changes of size and dimension."""
    strategy = create(spec)
    for name in builtin_names():
        for frame, pairs, probes, layers, hits in solved(name):
            strategy.update(frame)
            strategy.validate(frame)
            assert np.array_equal(to_keys(strategy.pairs()), pairs), name
            assert np.array_equal(to_keys(strategy.query(probes, layers)), hits), name


@on_each_instruction_set(BUILTIN)
def test_more_pairs_than_the_first_buffer_holds(spec, simd):
    strategy = create(spec)
    strategy.update(Frame(np.tile(np.float32([0, 0, 1, 1]), (700, 1))))
    assert len(np.unique(to_keys(strategy.pairs()))) == len(strategy.pairs()) == 700 * 699 // 2


@on_each_instruction_set(BUILTIN)
def test_misuse_is_refused(spec, simd):
    strategy = create(spec)
    with pytest.raises(RuntimeError, match="update"):
        strategy.pairs()
    strategy.update(Frame(np.float32([[0, 0, 1, 1]]), layers=[1], collides=np.eye(2, dtype=bool)))
    with pytest.raises(InputError, match="shape"):
        strategy.query([[0, 0, 0, 1, 1, 1]])
    with pytest.raises(InputError, match="NaN"):
        strategy.query([[0, 0, np.nan, 1]])
    with pytest.raises(InputError, match="layer 5"):
        strategy.query([[0, 0, 1, 1]], layers=[5])


def test_too_many_pairs_are_refused_before_memory_runs_out():
    frame, strategy = Frame(np.zeros((200_000, 4), np.float32)), create("grid")
    strategy.update(frame)
    with pytest.raises(LimitError, match="50,000,000"):
        strategy.pairs()
    with pytest.raises(LimitError, match="50,000,000"):
        true_pairs(frame)
