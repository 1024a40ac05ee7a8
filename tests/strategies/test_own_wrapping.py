"""Users' strategies in worlds that wrap, and with circles: those that declare it, and the rest."""

import shlex
import shutil
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from helpers import ALL_PAIRS, ROOT, needs
from test_wrapped_worlds import check_overlaps, check_questions, rows, scenes, true_circle_pairs

from cbench.core import Frame, InputError
from cbench.core.errors import BadAnswer
from cbench.strategies import create
from cbench.strategies.derived.ghost_copies import GhostCopies

pytestmark = pytest.mark.xdist_group("float32")

SHORTEST = """
import numpy as np

def apart(first, second, world, wrap):
    ways = first[:, None] - second[None]
    for axis in np.flatnonzero(wrap):
        length = world[2 + axis] - world[axis]
        ways[..., axis] -= np.rint(ways[..., axis] / length) * length
    return np.abs(ways)

def middles(boxes):
    boxes = np.array(boxes, float).reshape(-1, 4)
    return (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2

def meeting(probes, boxes, world, wrap):
    (a, reach_a), (b, reach_b) = middles(probes), middles(boxes)
    return (apart(a, b, world, wrap) <= reach_a[:, None] + reach_b).all(axis=2)

def touching(centres, radii, world=None, wrap=()):
    squares = (apart(centres, centres, world, wrap) ** 2).sum(axis=2)
    return np.argwhere(np.triu(squares <= (radii[:, None] + radii) ** 2, 1))
"""
FUNCTIONS = """
capabilities = {"wrap": True}

def find_pairs(boxes, world, wrap, cell=3):
    return np.argwhere(np.triu(meeting(boxes, boxes, world, wrap), 1))

def query(boxes, probes, world, wrap):
    return np.argwhere(meeting(probes, boxes, world, wrap))

def circle_pairs(centres, radii, world, wrap):
    return touching(centres, radii, world, wrap)
"""
CANDIDATES = """
class Mine:
    capabilities = {"wrap": True, "candidates": True}

    def update(self, frame):
        self.rows = range(len(frame))

    def query(self, probes):
        return [(i, j) for i in range(len(probes)) for j in self.rows] * 2

    def pairs(self):
        return self.query(self.rows)

    circle_pairs = pairs
"""
HANDLES = """
class Mine:
    capabilities = {"wrap": True}

    def __init__(self):
        self.held = {}

    def set_world(self, box, wrap):
        assert not self.held
        self.world = box, wrap

    def insert(self, id, box):
        self.held[id] = box

    def remove(self, id, box):
        del self.held[id]

    def query(self, box):
        return np.array(list(self.held), int)[meeting(box, [*self.held.values()], *self.world)[0]]

    def circle_pairs(self):
        centres, halves = middles([*self.held.values()])
        return np.array(list(self.held), int)[touching(centres, halves.min(axis=1), *self.world)]
"""
# These two know nothing of wrapping.
PLAIN_HANDLES = HANDLES.replace('{"wrap": True}', "{}").replace("box, wrap):", "box, wrap=()):")
ONLY_CIRCLES = "def circle_pairs(centres, radii): return touching(centres, radii)"


def play(strategy, asks=False):
    """The world changes in each frame, and in the last it no longer wraps."""
    played = list(scenes(2, "float32", 7))
    first, *others = played[0]
    for frame, rng, length in [*played, (Frame(first.boxes, world=first.world), *others)]:
        strategy.update(frame)
        assert rows(strategy.circle_pairs()) == true_circle_pairs(frame)
        if strategy.capabilities.pairs:
            check_overlaps(strategy, frame, rng, length)
        if asks:
            check_questions(strategy, frame, rng, length)


@pytest.mark.parametrize("text", [FUNCTIONS, CANDIDATES, HANDLES], ids=["def", "class", "handles"])
def test_python_that_declares_wrap_gets_no_copies(write, text):
    strategy = create(write("mine.py", SHORTEST + text))
    assert not isinstance(strategy, GhostCopies)
    assert strategy.capabilities.circles
    assert {each.name for each in strategy.parameters} <= {"cell"}
    play(strategy, asks=text is FUNCTIONS)


@pytest.mark.parametrize("text", [PLAIN_HANDLES, ONLY_CIRCLES], ids=["handles", "circles"])
def test_python_that_does_not_is_given_copies(write, text):
    strategy = create(write("mine.py", SHORTEST + text))
    assert isinstance(strategy, GhostCopies)
    play(strategy)


def test_a_tree_of_points_is_given_points_and_asked_its_own_calls(write):
    text = """
        from scipy.spatial import KDTree
        class Mine:
            capabilities = {"points": True, "layers": False}
            def update(self, frame):
                self.tree = KDTree(frame.boxes[:, :2].copy())
            def nearest(self, points, k):
                distances, rows = self.tree.query(points, k)
                return rows, distances
            def within(self, points, radius):
                lists = self.tree.query_ball_point(points, radius)
                return [(point, row) for point, own in enumerate(lists) for row in own]
    """
    strategy, points = create(write("mine.py", text)), np.float32([[-0.1, 5], [3, 5], [20.7, 5]])
    strategy.update(Frame(np.tile(points, 2), world=[0, 0, 10, 10], wrap=True))
    found, distances = strategy.nearest([[0.1, 5]], 2)
    assert found.tolist() == [[0, 2]]
    assert distances[0] == pytest.approx([0.2, 0.6], abs=1e-5)
    assert rows(strategy.within([[9.5, 15]], 1.5)) == [[0, 0], [0, 2]]


def test_a_row_that_does_not_exist_is_a_bad_answer_among_copies_too(write):
    text = "def find_pairs(boxes): pass\ndef raycast(boxes, starts, ends): return [7], [0.5]"
    strategy = create(write("mine.py", text))
    strategy.update(Frame(np.float32([[1, 1, 2, 2]]), world=[0, 0, 9, 9], wrap=True))
    with pytest.raises(BadAnswer, match="row 7"):
        strategy.raycast([[3, 3]], [[4, 4]])


def test_a_pair_that_is_reported_twice_is_not_hidden_by_the_copies(write):
    text = ALL_PAIRS + "def find_pairs(boxes): return overlapping(boxes).tolist() * 2"
    strategy = create(write("mine.py", text))
    strategy.update(Frame(np.float32([[-1, 1, 1, 2], [0, 1, 1, 2]]), world=[0, 0, 9, 9], wrap=True))
    assert rows(strategy.pairs()) == [[0, 1], [0, 1]]


def test_the_least_overlap_survives_the_move_for_one_that_ignores_touching(write):
    text = ALL_PAIRS.replace("<=", "<") + "find_pairs = overlapping\n"
    strategy = create(write("mine.py", text + "capabilities = {'touching': False}"))
    boxes = [[-3, 1, np.nextafter(-2, 0), 2], [-2, 1, -1, 2]]
    strategy.update(Frame(boxes, world=[0, 0, 1000, 9], wrap=True))
    assert rows(strategy.pairs()) == [[0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FUNCTIONS.replace("boxes, world, wrap, cell", "boxes, cell"), r"find_pairs\(\) must be"),
        (FUNCTIONS.replace("probes, world, wrap):", "probes):"), r"query\(\) must be told"),
        (HANDLES.replace("box, wrap):", "box):"), r"set_world\(self, box, wrap\)"),
        ("capabilities = {'circles': True}\ndef find_pairs(b): pass", "circle_pairs.centres"),
    ],
)
def test_a_declaration_that_cannot_be_kept_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        create(write("mine.py", text))


FIRST_VERSION = """
import sys
while words := sys.stdin.readline().split():
    if words[0] == "cbench":
        print("ready 1 wrap circles jit=false", flush=True)
    elif words[0] == "reset":
        wrap = []
    elif words[0] == "wrap":
        wrap = [word == "1" for word in words[1:]]
    elif words[0] == "update":
        world = list(map(float, sys.stdin.readline().split()))
        boxes = [sys.stdin.readline().split()[1:] for _ in range(int(words[1]))]
        print("updated 1", flush=True)
    else:
        centres, halves = middles(boxes)
        found = touching(centres, halves.min(axis=1), world, wrap)
        if words[0] == "pairs":
            found = np.argwhere(np.triu(meeting(boxes, boxes, world, wrap), 1))
        print(f"found {len(found)} 1", *(f"{i} {j}" for i, j in found), sep="\\n", flush=True)
"""


def test_the_protocol_of_text_carries_both(write):
    command = shlex.join([sys.executable, write("first.py", SHORTEST + FIRST_VERSION)])
    with closing(create(f"exec:{command}")) as strategy:
        play(strategy)


@pytest.mark.parametrize(
    ("file", "protocol", "build", "command"),
    [
        ("mine.js", "cbench_protocol.mjs", None, "node mine.js"),
        ("mine.lua", "cbench_protocol.lua", None, "luajit mine.lua"),
        ("Mine.java", "CbenchProtocol.java", "javac Mine.java CbenchProtocol.java", "java Mine"),
        ("Mine.cs", "CbenchProtocol.cs", "mcs Mine.cs CbenchProtocol.cs", "mono Mine.exe"),
        ("mine.cpp", "cbench_protocol.hpp", "g++ -std=c++17 -o mine mine.cpp", "./mine"),
    ],
    ids=["js", "lua", "java", "csharp", "cpp"],
)
def test_each_language_can_declare_wrap_and_circles(file, protocol, build, command):
    needs((build or command).split()[0])
    shutil.copy(ROOT / "tests/strategies/wrapping_programs" / file, ".")
    shutil.copy(ROOT / "templates/protocol" / protocol, ".")
    if build:
        subprocess.run(build.split(), check=True)
    with closing(create(f"exec:{command}")) as strategy:
        assert not isinstance(strategy, GhostCopies)
        play(strategy)
