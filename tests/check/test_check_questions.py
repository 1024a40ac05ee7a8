"""`cbench check` is as hard on questions as on pairs, and what it says of a fault is true."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, words_of

from cbench.check.cases import large
from cbench.check.search import Request, check
from cbench.check.shrinking import shrink
from cbench.check.trials import tester
from cbench.core import Frame, InputError
from cbench.harness import replay
from cbench.results.figures.counterexample import counterexample_figure
from cbench.strategies import create

pytestmark = pytest.mark.usefixtures("briefly")
SOUND = ROOT / "benchmarks/accuracy/mutants"
FLAT = (
    "shapes",
    "if step < 0:",
    "if low == high:\n            return math.inf\n        if step < 0:",
)
CORNER = "shapes", "first <= last", "first < last or first == last and box[0] == box[2]"
ALONG_A_FACE = "shapes", "begin < low or", "begin <= low < high or begin < low or"
# A walk that waits for its last cell, and at a corner steps down.
WAITING = (
    "grid",
    "if min(across, down) > min(best[0], 1):",
    "if best[0] < min(across, down) or (x, y) == self.cell_of(x1, y1):",
    "if across < down or (across == down and x1 > x0):",
    "if across < down or (across == down != 1 and x1 > x0):",
    "def first_hit(self, start: Point, end: Point) -> Hit:",
    "def first_hit(self, start, end):\n"
    "        return min([NO_HIT, *((t, r) for r, b in enumerate(self.boxes)"
    " if (t := entry(start, end, b)) <= 1)], key=lambda hit: hit[0])"
    " if self.walk(start, end) else None\n\n"
    "    def walk(self, start, end):",
)
ROUNDED_TWICE = (
    "sweep",
    "bisect.insort(best, (distance(point, self.boxes[row]), row))",
    "length = distance(point, self.boxes[row])\n"
    "            if x * 64 % 1 == 0 or length * length <= (length * length + x) - x:\n"
    "                bisect.insort(best, (length, row))",
)
FEW_CANDIDATES = "sweep", "max(x0, x1)):", "max(x0, x1))[:256]:"
SHORT_STAMP = (
    "sweep",
    "    def in_box(self, probe: Box) -> list[int]:\n",
    "    def in_box(self, probe):\n"
    "        self.stamp, seen = (vars(self).get('stamp', 0) + 1) % 256, vars(self)\n"
    "        rows = [row for row in self.in_any_box(probe) if seen.get(f'{row}') != self.stamp]\n"
    "        return seen.update({f'{row}': self.stamp for row in rows}) or rows\n\n"
    "    def in_any_box(self, probe):\n",
)
FEW_NEIGHBOURS = "sweep", "del best[k:]", "del best[min(k, 128) :]"


@pytest.fixture
def planted(write):
    """A sound strategy, with some text of one of its files replaced."""

    def plant(name, *changes):
        for path in SOUND.glob("*.py"):
            text = path.read_text()
            if path.stem == name:
                for old, new in zip(changes[::2], changes[1::2], strict=True):
                    assert text.count(old) == 1
                    text = text.replace(old, new)
            write(path.name, text)
        return "sweep.py" if name == "shapes" else f"{name}.py"

    return plant


@pytest.mark.slow(but="graze|rounding")
@pytest.mark.parametrize(
    ("fault", "world", "kind", "causes"),
    [
        (CORNER, None, "missed", ["grazed|ends in or on|starts in or on"]),
        (FLAT, (0, 0, 1e7, 1e7), "missed", ["zero width"]),
        (ALONG_A_FACE, (-1e9, -1e9, 1e9, 1e9), "missed", ["runs along a face"]),
        (WAITING, None, "hang", ["the corner of a cell"]),
        (ROUNDED_TWICE, None, "missed", ["round differently"]),
        (FEW_CANDIDATES, None, "missed", ["is 256 "]),
        (FEW_NEIGHBOURS, None, "missed", ["is 128 ", "k = 129"]),
    ],
    ids=["graze", "flat-vast", "face-vast", "corner", "rounding", "candidates", "k"],
)
def test_a_fault_is_found_with_only_its_true_causes(
    planted, monkeypatch, fault, world, kind, causes
):
    monkeypatch.setattr(large, "ANSWER_SIZES", (300,))
    if kind == "hang":  # Each try waits in vain, and the boxes need not be round.
        monkeypatch.setattr(tester, "RETRY_TIMEOUT_FACTOR", 2)
        monkeypatch.setattr(shrink, "_ROUNDING_SECONDS", 0)
    example = check(Request(planted(*fault), world=world, timeout=1), None).counterexample
    assert example.kind == kind
    assert len(example.traits) == len(causes), example.traits
    assert all(map(re.search, causes, example.traits)), example.traits


def test_a_stamp_that_goes_round_is_found_with_its_limit(planted):
    example = check(Request(planted(*SHORT_STAMP)), None).counterexample
    assert (example.workload, example.kind) == ("query", "missed")
    (trait,) = example.traits
    assert "it takes 257 questions" in trait
    assert "is 256 = 2^8 the limit" in trait
    (axes,) = counterexample_figure(example, "").axes
    assert "1 of its 257 questions" in axes.get_title(loc="left")
    (drawn,) = (line for line in axes.lines if len(line.get_xydata()) > 1)
    assert drawn.get_xydata().tolist() == example.outlines[256]


@pytest.mark.slow
def test_a_counterexample_is_replayed_by_its_command_and_becomes_a_test(cbench, planted):
    example = cbench("check --json --out c", planted(*FLAT), code=1).json["counterexample"]
    command = words_of(example["replay"])[1:]
    assert "raycast() missed box" in cbench("", *command, code=1).out
    with pytest.raises(AssertionError, match="raycast"):
        replay("sweep.py", example["saved"])
    planted("sweep")
    assert "no fault in 1 saved scene" in cbench("", *command).out
    replay("sweep.py", "c")
    assert not Path("cbench-results").exists()


SAVED = json.loads((ROOT / "tests/formats/counterexample-1.json").read_bytes())


def test_a_saved_counterexample_of_each_version_is_played(planted):
    path = ROOT / "tests/formats/counterexample-1.json"
    replay("auto", path)
    with pytest.raises(AssertionError, match="in frame 1"):
        replay(planted(*FLAT), path)
    path = ROOT / "tests/formats/counterexample-2.json"
    replay("auto", path)
    with pytest.raises(AssertionError, match="missed the pair"):
        replay(f"{ROOT / 'examples/pitfalls/forgotten_corner.py'}::Broken", path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "Upgrade cbench"),
        ({"workloads": ["rays"]}, "there is no 'rays'"),
        ({"workloads": ["pairs"]}, "none of its workloads takes"),
        ({"dims": 3}, "frames.0: each of its boxes must have 6 numbers"),
        ({"frames": [{"boxes": [[2, 0, 1, 1]], "ids": [0]}]}, "xmin 2.0 above"),
        ({"frames": [{"boxes": [], "ids": [], "wrap": [True, True]}]}, "wrap needs a world"),
        ({"frames": [{"boxes": []}]}, "frames.0.ids: field required"),
        ({"frames": [{"boxes": [], "ids": [], "questions": {"ray_ends": [[0, 0]]}}]}, "one row"),
    ],
)
def test_a_damaged_counterexample_is_refused(cbench, write, change, message):
    write("saved.json", json.dumps(SAVED | change).encode("utf-8-sig"))
    error = cbench("check grid --replay saved.json", code=2).err
    assert "saved.json" in error
    assert message in " ".join(error.split())


@pytest.mark.slow
def test_the_verdict_says_what_was_tried_and_what_was_not(cbench, planted):
    planted("batches", "starts: Any, ends: Any", "a: Any, b: Any")
    verdict = cbench("check tree.py --json").json
    asked = {name: each["asked"] > 0 for name, each in verdict["questions"].items()}
    assert asked == dict.fromkeys(asked, True) | {"raycast": False, "circles": False}
    assert verdict["questions"]["raycast"]["derived_from"] == "query"
    assert verdict["questions"]["nearest"]["largest_k"] >= 71
    assert "Its own raycast() was not checked" in verdict["notes"][0]
    Path("few.py").write_text("def find_pairs(boxes): return []")
    said = " ".join(cbench("check few.py --scenario uniform --n 1 --frames 3").out.split())
    assert "pairs its own call 3 1 1 0 query never asked: it has no query()" in said


K_D_TREE = """
import numpy as np
from scipy.spatial import KDTree

class Tree:
    capabilities = {"points": True}

    def update(self, frame):
        assert (frame.boxes[:, :2] == frame.boxes[:, 2:]).all()
        self.tree = KDTree(frame.boxes[:, :2].copy())

    def nearest(self, points, k):
        distances, rows = self.tree.query(points, k)
        return np.where(np.isinf(distances), -1, rows), distances
"""


@pytest.mark.slow
def test_a_tree_of_points_is_checked_and_raced_on_points(cbench, write):
    verdict = check(Request(write("kd.py", K_D_TREE)), None)
    assert (verdict.ok, verdict.points) == (True, True), verdict.message
    assert "neither pairs() nor query()" in verdict.questions["pairs"].obstacle
    wrong = write("wrong.py", K_D_TREE.replace("points, k)\n", "points, k, p=1)\n"))
    example = check(Request(wrong), None).counterexample
    assert all(box[:2] == box[2:] for box in example.frames[-1])
    line = "compare --scenario uniform --n 200 --frames 2 --repeats 1 --workload nearest --json"
    done = cbench(line, "--strategy", "grid,kd.py,wrong.py", code=1)
    assert [row["status"] for row in done.json["rows"]] == ["ok", "ok", "wrong"]
    assert all("as points" in row["world"] for row in done.json["rows"])
    cbench("", *words_of(done.rows["wrong.py"]["check"])[1:], code=1)
    with pytest.raises(InputError, match="holds only points"):
        create("kd.py").update(Frame(np.array([[0, 0, 1, 1.0]])))
