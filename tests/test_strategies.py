"""What each strategy promises beyond right answers, and how specs are read."""

import numpy as np
import pytest

from cbench.core import Frame, InputError, StrategyWarning
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create
from cbench.strategies._tree import LEAF
from cbench.strategies.spec import Spec, parse_spec, split_specs, with_settings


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


def assert_sound(tree, frame):
    """Each object is in one slot of one node, inside it, and could sink no further."""
    nodes, pool, slots, seen = tree._nodes, tree._pool, tree._slots, []
    waiting = [0]
    while waiting:
        node = waiting.pop()
        rows = slots.rows[nodes.start[node] :][: nodes.held[node]]
        low, high = np.hsplit(frame.boxes[rows], 2)
        seen += rows.tolist()
        assert (pool.node_of[rows] == node).all()
        assert (low >= nodes.bounds[node, :2]).all()
        assert (high < nodes.bounds[node, 2:]).all()
        if nodes.first_child[node] != LEAF:
            assert ((low <= nodes.centre[node]) & (high >= nodes.centre[node])).any(axis=1).all()
            children = range(nodes.first_child[node], nodes.first_child[node] + 4)
            assert (pool.parent[children] == node).all()
            waiting += children
    assert sorted(seen) == list(range(len(frame)))


@pytest.mark.parametrize("scenario", ["bullet-hell", "pile-up"])
def test_the_dynamic_tree_stays_sound(scenario):
    tree = create("quadtree-dynamic:max_objects=4")
    for frame in frames(scenario, 600, 100):
        tree.update(frame)
        assert_sound(tree, frame)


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
    assert_sound(tree, moved)
    assert after["tests"] < 2 * before["tests"]
    assert counters(tree, Frame(moved.boxes[:3]))["nodes"] == 1


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("grid", Spec("grid")),
        (
            " quadtree: max_objects = 3, max_depth=5",
            Spec("quadtree", {"max_objects": "3", "max_depth": "5"}),
        ),
        (
            "layers:inner=(grid:cell=8,neighbours=all)",
            Spec("layers", {"inner": "grid:cell=8,neighbours=all"}),
        ),
        ("layers:inner=mine.py", Spec("layers", {"inner": "mine.py"})),
        (r"C:\mine.py", Spec(r"C:\mine.py")),
        ("a b/mine.py::Tree:k=1", Spec("a b/mine.py", {"k": "1"}, "Tree")),
    ],
)
def test_specs(text, spec):
    assert parse_spec(text) == spec
    assert parse_spec(str(spec)) == spec


def test_lists_of_specs():
    text = "brute,quadtree:max_objects=3,max_depth=5,layers:inner=(grid:cell=8),exec:run a,b=c"
    assert split_specs(text) == [
        "brute",
        "quadtree:max_objects=3,max_depth=5",
        "layers:inner=(grid:cell=8)",
        "exec:run a,b=c",
    ]
    assert with_settings("grid:cell=1", {"cell": 2, "x": True}) == "grid:cell=2,x=true"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("quadtre", "Did you mean 'quadtree'"),
        ("quadtree:max_object=3", "Did you mean 'max_objects'"),
        ("quadtree:max_depth=99", "from 0 up to 48"),
        ("quadtree:max_objects=2.5", "whole number"),
        ("grid:cell=nan", "a number"),
        ("grid:neighbours=al", "Did you mean 'all'"),
        ("grid:8", "not a setting"),
        ("grid:cell=1,cell=2", "twice"),
        ("layers:inner=gird", "Did you mean 'grid'"),
        ("layers:inner=(grid", "parentheses"),
        ("missing.py", "no such file"),
    ],
)
def test_bad_specs_name_the_remedy(spec, message):
    with pytest.raises(InputError, match=message):
        create(spec)
