"""What each strategy promises beyond right answers."""

from contextlib import closing

import numpy as np
import pytest

from cbench.core import Frame, StrategyWarning
from cbench.harness.verify.compare import to_keys
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create
from cbench.strategies.registry import BUILTIN
from cbench.strategies.strips import nearby as _nearby
from cbench.strategies.strips import strategy as strips
from cbench.strategies.strips.threads import parts_for


def frames(name, n, count=1, **options):
    return list(open_scene(name, Options(n=n, frames=count, **options)).frames())


def counters(spec, *played):
    strategy = create(spec) if isinstance(spec, str) else spec
    for frame in played:
        strategy.update(frame)
        strategy.pairs()
    return strategy.counters()


def squares(corners, side=1, **more):
    low = np.float32(corners).reshape(-1, 2)
    return Frame(np.hstack([low, low + side]), **more)


def test_brute_tests_every_pair():
    assert counters("brute", *frames("uniform", 100))["tests"] == 4950


def test_layers_visits_only_layers_that_collide():
    collides = np.zeros((3, 3), bool)
    collides[0, 1] = collides[1, 0] = True
    frame = squares(np.zeros((111, 2)), layers=[0] + [1] * 10 + [2] * 100, collides=collides)
    assert counters("layers", frame) == {"tests": 10, "layer_pairs": 1}


def test_all_neighbours_cost_twice_the_forward_half():
    (frame,) = frames("uniform", 2000)
    assert counters("grid:neighbours=all", frame)["tests"] == 2 * counters("grid", frame)["tests"]


def test_a_cell_too_small_is_raised_with_a_warning():
    frame = squares([[0, 0], [100, 100]], side=16)
    with pytest.warns(StrategyWarning, match="cell=4 was raised to 16"):
        assert counters("grid:cell=4", frame)["cell_size"] == pytest.approx(16)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cell", [16, 50])
def test_a_cell_large_enough_is_used(cell):
    frame = squares([[0, 0], [100, 100]], side=16)
    assert counters(f"grid:cell={cell}", frame)["cell_size"] == pytest.approx(cell)


def test_a_box_on_a_split_line_stays_in_the_parent():
    frame = squares([[1, 1], [13, 1], [1, 13], [13, 13], [7.5, 2]], world=[0, 0, 16, 16])
    found = counters("quadtree:max_objects=3,max_depth=5", frame)
    assert (found["nodes"], found["depth"], found["in_parents"]) == (5, 1, 1)
    cut = counters("quadtree-split:max_objects=3,max_depth=5", frame)
    assert (cut["in_parents"], cut["pieces"]) == (0, 6)


@pytest.mark.parametrize("name", ["quadtree", "quadtree-split", "quadtree-dynamic"])
def test_coincident_boxes_stop_at_max_depth(name):
    frame = squares(np.full((9, 2), 1 / 3), side=0, world=[0, 0, 1, 1])
    assert counters(f"{name}:max_objects=3,max_depth=5", frame)["depth"] == 5


def test_large_boxes_do_not_multiply():
    frame = squares(np.arange(400) % 7, side=900, world=[0, 0, 1000, 1000])
    assert counters("quadtree-split:max_objects=1,max_depth=20", frame)["pieces"] == 4 * 200


@pytest.mark.parametrize("scenario", ["bullet-hell", "pile-up"])
def test_the_dynamic_tree_stays_sound(scenario):
    tree = create("quadtree-dynamic:max_objects=4")
    for frame in frames(scenario, 600, 100):
        tree.update(frame)
        tree.validate(frame)


def test_the_dynamic_tree_reinserts_only_what_left_its_node():
    corners = np.float32([[1, 1], [13, 1], [1, 13], [13, 13]])
    tree, world = create("quadtree-dynamic:max_objects=1"), [0, 0, 16, 16]
    counters(tree, squares(corners, world=world))
    assert counters(tree, squares(corners + 0.25, world=world))["reinsertions"] == 0
    assert counters(tree, squares(corners[::-1], ids=[3, 2, 1, 0]))["reinsertions"] == 0
    corners[0] = 9, 1
    assert counters(tree, squares(corners, world=world))["reinsertions"] == 1


def test_the_dynamic_tree_grows_its_root_and_merges_what_empties():
    (frame,) = frames("uniform", 2000)
    tree = create("quadtree-dynamic")
    before = counters(tree, frame)
    moved = Frame(frame.boxes - np.float32(50_000))
    after = counters(tree, moved)
    tree.validate(moved)
    assert after["tests"] < 2 * before["tests"]
    assert counters(tree, Frame(moved.boxes[:3]))["nodes"] == 1


@pytest.mark.parametrize("spec", ["strips", "sleeping", "auto"])
@pytest.mark.parametrize("scenario", ["clustered", "tile-map", "uniform-3d"])
def test_threads_give_the_same_pairs(spec, scenario):
    with closing(create(f"{spec}:threads=3")) as strategy:
        assert strategy.threads == 3
        for frame in frames(scenario, 70_000, 4):
            strategy.update(frame)
            assert np.array_equal(to_keys(strategy.pairs()), true_pairs(frame))


@pytest.mark.parametrize("threads", [2, 3, 64])
@pytest.mark.parametrize("n", [0, 70_000, 250_000, 10_000_000])
def test_the_parts_of_a_job_cover_it_once(n, threads):
    parts = parts_for(n, threads)
    assert [unit for low, high, _ in parts for unit in range(low, high)] == list(range(parts[0][2]))
    assert (len(parts) >= threads) == (n > 0)


def test_threads_give_the_same_pairs_from_parts_of_unlike_size():
    (frame,) = frames("uniform", 250_000)
    with closing(create("strips:threads=2")) as strategy:
        strategy.update(frame)
        assert np.array_equal(to_keys(strategy.pairs()), true_pairs(frame))


@pytest.mark.parametrize(("scenario", "dtype"), [("clustered", None), ("uniform-3d", "float64")])
def test_strips_deal_large_scenes_by_way_of_a_stage(monkeypatch, scenario, dtype):
    monkeypatch.setattr(strips, "STAGED_FROM", 50_000)
    with closing(create("strips:threads=2")) as strategy:
        for n in (70_001, 333, 9_999):
            strategy.update(frame := frames(scenario, n, dtype=dtype)[0])
            assert np.array_equal(to_keys(strategy.pairs()), true_pairs(frame))


def test_strips_survive_tall_boxes_that_their_sample_missed():
    (frame,) = frames("uniform", 20_000)
    frame.boxes[
        np.setdiff1d(
            np.arange(20_000), [int(k * 0.6180339887498949 % 1 * 20_000) for k in range(48)]
        )[::3],
        1::2,
    ] = 0, 1e6
    thin = create("strips:height=1")
    assert counters(thin, frame)["pieces"] <= 7 * 20_000
    assert np.array_equal(to_keys(thin.pairs()), true_pairs(frame))


def test_sweep_picks_the_long_axis_and_reuses_its_order():
    upright = [Frame(frame.boxes[:, [1, 0, 3, 2]]) for frame in frames("corridor", 5000, 2)]
    found = counters("sweep", *upright)
    assert found["tests"] < 10 * 5000
    assert not found["full_sorts"]


def test_grid_multi_lists_oversized_boxes_apart():
    frame = Frame([[0, 0, 1, 1], [3, 3, 5, 5], [0, 0, 99, 99]])
    found = counters("grid-multi:cell=4", frame)
    assert (found["oversized"], found["pieces"]) == (1, 1 + 4 + 1)


@pytest.mark.parametrize("scenario", ["stadium", "mixed-sizes"])
@pytest.mark.parametrize("spec", ["hash", "strips", "bvh-packed", "quadtree-loose"])
def test_what_defeats_a_grid_does_not_defeat_these(spec, scenario):
    played = frames(scenario, 30_000)
    assert counters(spec, *played)["tests"] < counters("grid", *played)["tests"] / 5


def test_fat_boxes_spare_the_dynamic_bvh_most_reinsertions():
    played = frames("uniform", 2000, 12)
    assert counters("bvh-dynamic:margin=0,ahead=0", *played)["reinsertions"] == 2000
    assert counters("bvh-dynamic", *played)["reinsertions"] < 500


@pytest.mark.parametrize("corners", [np.zeros((1500, 2)), np.arange(3000) // 2 * 3.0])
def test_the_dynamic_bvh_stays_shallow(corners):
    assert counters("bvh-dynamic", squares(corners))["depth"] < 40


def test_sleeping_searches_only_around_what_moves():
    found = counters("sleeping", *frames("mostly-static", 10_000, 3))
    assert found["awake"] == 500
    assert found["tests"] < counters("strips", *frames("mostly-static", 10_000))["tests"] / 3


def test_sleeping_looks_up_only_the_movers_that_stray(monkeypatch):
    asked, look_up = [], strips.Strips.hits
    monkeypatch.setattr(
        strips.Strips, "hits", lambda s, p, k: asked.append(len(p)) or look_up(s, p, k)
    )
    sleeping = create("sleeping")
    counters(sleeping, *frames("mostly-static", 20_000, 20))
    assert sum(asked) < 5 * 1000
    with_a_mover = [pair for pair in sleeping.pairs().tolist() if max(pair) >= 19_000]
    for a, b in [*with_a_mover[::20], with_a_mover[-1]]:
        assert b in sleeping.candidates(a)
        assert a in sleeping.candidates(b)


@pytest.mark.parametrize(("dims", "dtype"), [(2, "float32"), (3, "float64")])
def test_sleeping_is_exact_whatever_the_awake_do(monkeypatch, dims, dtype):
    monkeypatch.setattr(_nearby, "WORTH_IT_FROM", 0)
    rng, sleeping, n = np.random.default_rng(1), create("sleeping"), 400
    lows, sizes = rng.integers(0, 600 // dims**2, (450, dims)), rng.integers(0, 13, (450, dims))
    speeds, layers = np.zeros((450, dims), int), rng.integers(0, 3, 450)
    collides = np.array([[1, 1, 0], [1, 0, 1], [0, 1, 1]], bool)
    for number in range(400):
        starting, jumping, turning = rng.integers(0, 450, 3)
        speeds[starting] = rng.integers(-1, 2, dims)
        speeds *= number % 90 != 0
        lows += speeds
        lows[jumping], layers[turning] = lows[starting], number % 3
        n = min(max(n + rng.integers(-2, 3), 380), 450)
        boxes = np.hstack([lows, lows + sizes])[:n].astype(dtype)
        sleeping.update(frame := Frame(boxes, layers=layers[:n], collides=collides))
        assert np.array_equal(to_keys(sleeping.pairs()), true_pairs(frame))


def test_strips_settle_on_a_plan(monkeypatch):
    plans, make_plan = [], strips.make_plan
    monkeypatch.setattr(strips, "make_plan", lambda *a: plans.append(a) or make_plan(*a))
    counters("strips", *frames("corridor", 1000, 30))
    assert len(plans) <= 4


def test_a_pile_that_has_gone_does_not_count_towards_the_limit():
    (frame,) = frames("uniform", 40_000)
    piled, sleeping = frame.boxes.copy(), create("sleeping")
    piled[:10_500] = 0
    sleeping.update(Frame(piled))
    sleeping.update(frame)
    assert np.array_equal(to_keys(sleeping.pairs()), true_pairs(frame))


@pytest.mark.parametrize("spec", ["strips", "sleeping"])
def test_a_change_of_scale_is_soon_over(spec):
    played = frames("mostly-static", 10_000, 5)
    assert counters(spec, Frame(played[0].boxes * 1000), *played)["tests"] < 20 * 10_000


def test_auto_looks_again_when_other_layers_collide():
    duel = frames("bullet-hell", 10_000, 3, collide="player:bullets")
    melee = frames("bullet-hell", 10_000, 4, collide="all")[3]
    assert counters("auto", *duel)["used_layers"]
    assert not counters("auto", *duel, melee)["used_layers"]


def test_auto_changes_its_mind_with_the_scene():
    auto, choices = create("auto"), []
    still, moving = frames("mostly-static", 30_000, 30), frames("uniform", 30_000, 30)
    duel = frames("bullet-hell", 30_000, 1, collide="player:bullets")
    for played in (frames("uniform", 40), moving, still, moving, frames("corridor", 1000), duel):
        counters(auto, *played)
        assert np.array_equal(to_keys(auto.pairs()), true_pairs(played[-1]))
        choices.append(auto.choice)
    assert choices == ["brute", "strips", "sleeping", "strips", "sweep", "layers"]


@pytest.mark.parametrize("spec", [*BUILTIN, "layers:inner=grid"])
def test_candidates_cover_a_rows_partners_and_cells_are_boxes(spec):
    strategy, played = create(spec), frames("bullet-hell", 600, 2, sets=("world.coverage=0.5",))
    counters(strategy, *played)
    pairs = strategy.pairs()
    for row in pairs[:3].ravel().tolist():
        partners = set(pairs[(pairs == row).any(axis=1)].ravel().tolist()) - {row}
        assert partners <= set(strategy.candidates(row).tolist())
        assert spec in ("brute", "auto") or len(strategy.candidates(row)) < 599
    cells = strategy.cells()
    assert spec in ("brute", "layers", "sweep", "auto") or len(Frame(cells)) > 1


@pytest.mark.parametrize(
    "spec", ["quadtree-dynamic", "bvh-dynamic", "sweep", "sleeping", "layers:inner=sweep"]
)
def test_a_validator_notices_a_structure_that_is_out_of_date(spec):
    before, after = frames("uniform", 500, 60)[::59]
    strategy = create(spec)
    strategy.update(before)
    strategy.validate(before)
    with pytest.raises(AssertionError):
        strategy.validate(after)
