"""Rays, neighbours, swept boxes and contacts, against slow and obvious answers."""

import json
from fractions import Fraction

import numpy as np
import pytest
from helpers import NATIVE, ROOT, frames, naive_pairs, on_each_instruction_set
from hypothesis import given, settings
from test_conformance import sequences

from cbench.check.cases.question_generator import QuestionGenerator
from cbench.core import Frame, InputError
from cbench.game import Contacts
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Expected
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create
from cbench.strategies.registry import BUILTIN, PEERS

pytestmark = [
    pytest.mark.filterwarnings("ignore::cbench.core.StrategyWarning"),
    pytest.mark.xdist_group("float64"),
]
CASES = json.loads((ROOT / "tests/cases/queries.json").read_text())
DEEP = [f"{name}:max_objects=1" for name in BUILTIN if "quadtree" in name]
OWN = [*BUILTIN, *DEEP, "grid:cell=3", "grid-multi:cell=2,max_cells=9", "layers:inner=grid"]
# vesin finds pairs, and takes no questions.
SPECS = [*OWN, *(name for name, peer in PEERS.items() if peer.available and name != "vesin")]
QUESTIONS = choose_workload("raycast+nearest+within")


def holding(spec, boxes):
    strategy, frame = create(spec), Frame(np.array(boxes, float))
    if frame.dims not in strategy.capabilities.dims:
        return None
    strategy.update(frame)
    return strategy


def finite(value):
    return None if value == np.inf else value


@pytest.mark.parametrize("spec", [name for name in SPECS if name in PEERS])
def test_a_library_finds_a_ray_that_enters_by_a_corner(spec):
    assert holding(spec, [[-6, -6, 0, 0]]).raycast([[3, 3]], [[-3, -3]])[0].tolist() == [0]
    assert holding(spec, [[0, 0, 0, 0]]).raycast([[80, -80]], [[-80, 80]])[0].tolist() == [0]


@on_each_instruction_set(SPECS)
def test_the_questions_that_libraries_get_wrong(spec, simd):
    for case in CASES["raycast"]:
        if strategy := holding(spec, case["boxes"]):
            (row,), (t,) = strategy.raycast([case["start"]], [case["end"]])
            assert (row in case["row_is_one_of"], finite(t)) == (True, case["t"]), case["why"]
    for case in CASES["nearest"]:
        (rows,), (lengths,) = holding(spec, case["boxes"]).nearest([case["point"]], case["k"])
        assert list(map(finite, lengths)) == pytest.approx(case["distances"]), case["why"]
        assert all(map(list.__contains__, case["each_row_is_one_of"], rows)), case["why"]
    for case in CASES["within"]:
        hits = holding(spec, case["boxes"]).within([case["point"]], case["radius"])
        assert sorted(hits[:, 1]) == case["rows"], case["why"]
    for case in CASES["swept"]:
        contacts = Contacts(spec, swept=True)
        *_, step = (contacts.step(Frame(case[when])) for when in ("before", "after"))
        assert np.column_stack([step.pairs, step.times]).tolist() == case["pairs_and_times"]
    for case in CASES["events"]:
        contacts = Contacts(spec)
        for frame in case["frames"]:
            step = contacts.step(Frame(frame["boxes"], frame["ids"]))
            assert (step.began.tolist(), step.ended.tolist()) == (frame["began"], frame["ended"])
            step.pairs[:] = -1


def assert_right(workload, strategy, steps):
    player = workload.player(strategy)
    for step, truth in zip(steps, workload.references(steps), strict=True):
        player.update(step.frame)
        answer = workload.ask(player, step)
        assert workload.compare(answer, Expected(truth, lambda step=step: step)) is None


def with_questions(played):
    rng, steps = np.random.default_rng(0), []
    for frame, probes, layers in played:
        with np.errstate(over="ignore"):
            boxes = probes.astype(frame.boxes.dtype).clip(-1e37, 1e37)
        places = np.vstack([boxes.reshape(-1, frame.dims), np.zeros(frame.dims)])
        asker = QuestionGenerator(frame, places, len(boxes), None, rng)
        steps.append(Step(frame, asker.inputs(QUESTIONS.parts, layers)))
    return steps


def test_questions_about_the_largest_boxes_are_finite():
    most = np.finfo(np.float64).max
    frame = Frame(np.array([[-most, -most, most, most], [most, -most, most, 0], [0, 0, 1, 1]]))
    asker = QuestionGenerator(
        frame, frame.boxes.reshape(-1, 2), 5000, None, np.random.default_rng(0)
    )
    inputs = asker.inputs(choose_workload("query+raycast+nearest+within").parts)
    assert [name for name, array in inputs.items() if not np.isfinite(array).all()] == []


@pytest.mark.slow(but="^2|auto|strips|sleeping")
@on_each_instruction_set(SPECS)
@pytest.mark.parametrize("dims", [2, 3])
def test_any_questions_about_any_frames(spec, simd, dims):
    if obstacle := create(spec).capabilities.obstacle(dims, "float64"):
        pytest.skip(obstacle)

    @settings(max_examples=25 if spec in OWN and "cell=" not in spec else 8)
    @given(sequences(dims, "float64", tame=spec not in OWN))
    def play(played):
        assert_right(QUESTIONS, create(spec), with_questions(played))

    play()


@settings(max_examples=60)
@given(sequences(2, "float64"))
def test_any_sequence_of_swept_boxes_and_contacts(played):
    workload = choose_workload("swept+events+pairs+raycast+nearest+within")
    assert_right(workload, create("brute"), with_questions(played))


@on_each_instruction_set(BUILTIN)
def test_scenes_of_thousands(spec, simd):
    workload = choose_workload("raycast:across=true+nearest:k=5+within")
    for name in ("mixed-sizes", "bullet-hell", "pickups"):
        steps = list(workload.inputs(open_scene(name, Options(n=5000, frames=3, dtype="float64"))))
        assert_right(workload, create(spec), steps)


@on_each_instruction_set(NATIVE)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("dims", [2, 3])
def test_libcbench_answers_every_workload_itself(spec, simd, dims, dtype):
    @settings(max_examples=12)
    @given(sequences(dims, dtype))
    def play(played):
        for swept in ("", "swept+"):
            workload = choose_workload(f"{swept}events+pairs+raycast+nearest+within")
            assert_right(workload, create(spec), with_questions(played))

    play()


def span_where(conditions):
    """The first time from 0 to 1 at which all lines, given by their two ends, are 0 or more."""
    times = {Fraction(0), *(Fraction(int(a), int(a - b)) for a, b in conditions if a != b)}
    holding = [t for t in times if 0 <= t <= 1 and all(a + (b - a) * t >= 0 for a, b in conditions)]
    return float(min(holding, default=np.inf))


def first_touch(a0, a1, b0, b1):
    sides = ((a0, a1, b0, b1), (b0, b1, a0, a1))
    return span_where(
        [(p0[2 + k] - q0[k], p1[2 + k] - q1[k]) for p0, p1, q0, q1 in sides for k in (0, 1)]
    )


def test_the_references_against_exact_fractions():
    rng = np.random.default_rng(3)
    before, now = (np.sort(rng.integers(12, size=(14, 2, 2)), axis=1).reshape(-1, 4) for _ in "ab")
    starts, ends = rng.integers(-2, 14, (2, 60, 2))
    inputs = {"ray_starts": starts * 1.0, "ray_ends": ends * 1.0, "nearest_points": starts * 1.0}
    inputs |= {
        "nearest_k": np.full(60, 3),
        "within_points": starts * 1.0,
        "within_radii": np.full(60, 5.0),
    }
    workload = choose_workload("raycast+nearest+within+swept+events")
    _, t, _, lengths, near, keys, times, began, *_ = workload.reference(
        Step(Frame(now), inputs), Frame(before)
    )
    rays = zip(np.tile(starts, 2).tolist(), np.tile(ends, 2).tolist(), strict=True)
    assert t.tolist() == [min(first_touch(s, e, b, b) for b in now.tolist()) for s, e in rays]
    squares = ((starts[:, None] - starts[:, None].clip(now[:, :2], now[:, 2:])) ** 2).sum(axis=2)
    assert lengths == pytest.approx(np.sqrt(np.sort(squares)[:, :3]))
    assert near.tolist() == [i << 32 | j for i, j in np.argwhere(squares <= 25).tolist()]
    moves = list(zip(before.tolist(), now.tolist(), strict=True))
    touches = {i << 32 | j: first_touch(*moves[i], *moves[j]) for j in range(14) for i in range(j)}
    assert dict(zip(keys, times[:, 0], strict=True)) == {k: v for k, v in touches.items() if v <= 1}
    assert began.tolist() == [
        p for p in naive_pairs(Frame(now)) if p not in naive_pairs(Frame(before))
    ]


def test_auto_needs_no_index_for_a_few_questions_and_builds_one_when_more_come():
    auto, (first, second) = create("auto"), frames("bullet-hell", 3000, 2, dtype="float64")
    for frame in (first, second):
        auto.update(frame)
        auto.nearest([[0, 0]])
    assert auto.choice == "brute"
    assert (sorted(auto.pairs().tolist()), auto.choice) == (naive_pairs(second), "strips")


@pytest.mark.parametrize(
    ("call", "arguments", "words"),
    [
        ("raycast", ([[0, 0]], [[1, 1], [2, 2]]), "1 starts and 2 ends"),
        ("raycast", ([0, 0], [1, 1]), "shape"),
        ("nearest", ([[0, np.nan]],), "NaN"),
        ("nearest", ([[0, 0]], 0), "from 1 up"),
        ("nearest", ([[0, 0]], 10**9), "limit"),
        ("within", ([[0, 0]], -1), "from 0 up"),
        ("within", ([[0, 0]], [1, 2]), "one for each point"),
    ],
)
def test_bad_questions_are_refused(call, arguments, words):
    with pytest.raises(InputError, match=words):
        getattr(holding("brute", [[0, 0, 1, 1]]), call)(*arguments)
