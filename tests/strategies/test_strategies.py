"""What each strategy promises beyond right answers."""

import numpy as np
import pytest
from helpers import counters, frames, squares

from cbench.core import Frame, StrategyWarning
from cbench.strategies import create
from cbench.strategies.registry import BUILTIN


def test_brute_tests_every_pair():
    assert counters("brute", *frames("uniform", 100))["tests"] == 4950


def test_layers_visits_only_layers_that_collide():
    collides = np.zeros((3, 3), bool)
    collides[0, 1] = collides[1, 0] = True
    frame = squares(np.zeros((111, 2)), layers=[0] + [1] * 10 + [2] * 100, collides=collides)
    assert counters("layers", frame).items() >= {"tests": 10, "layer_pairs": 1}.items()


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


@pytest.mark.parametrize("scenario", ["two-armies", "bullet-storm", "pooled"])
def test_the_dynamic_tree_skips_crowds_whose_layers_do_not_collide(scenario):
    assert counters("bvh-dynamic", *frames(scenario, 5000, 8))["tests"] < 10 * 5000


@pytest.mark.parametrize("corners", [np.zeros((1500, 2)), np.arange(3000) // 2 * 3.0])
def test_the_dynamic_bvh_stays_shallow(corners):
    assert counters("bvh-dynamic", squares(corners))["depth"] < 40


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


def test_an_answers_memory_is_used_again_only_when_no_view_of_it_is_left():
    strategy, crowd = create("grid"), Frame(np.tile([0.0, 0, 1, 1], (100, 1)))
    strategy.update(crowd)
    strategy.pairs()
    addresses = {strategy.pairs().ctypes.data for _ in range(4)}
    assert len(addresses) == 1
    views = [strategy.pairs()[10:, 1].T for _ in range(4)]
    for number, view in enumerate(views):
        view[:] = -number
    for _ in range(4):
        assert len(strategy.pairs()) == 4950
    assert [set(view.tolist()) for view in views] == [{0}, {-1}, {-2}, {-3}]
