"""The `circles` workload: its right answers, its rule for rounding, and who answers it."""

import itertools
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import ALL_PAIRS

from cbench import results
from cbench.core import Capabilities, Frame
from cbench.harness.verify.compare import to_pairs
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Expected
from cbench.results.text.numbers import percent

CIRCLES = choose_workload("circles")
BOXES_ONLY = f"{ALL_PAIRS}\nfind_pairs = overlapping\n"
OWN_CIRCLES = (
    BOXES_ONLY
    + """
capabilities = {"circles": True}

def circle_pairs(centres, radii):
    squares = ((centres[:, None] - centres) ** 2).sum(axis=2)
    return np.argwhere(np.triu(squares <= (radii[:, None] + radii) ** 2, 1))
"""
)
SMALL = "--n 60 --frames 3 --repeats 1 --dtype float64"


def touches(a, b, periods):
    dims, squares = len(periods), 0
    for axis, period in enumerate(periods):
        way = Fraction(a[axis] + a[dims + axis] - b[axis] - b[dims + axis], 2)
        squares += min(abs(way + laps * period) for laps in range(-5, 6)) ** 2
    sides = (min(box[dims + axis] - box[axis] for axis in range(dims)) for box in (a, b))
    return squares <= Fraction(sum(sides), 2) ** 2


@pytest.mark.parametrize("periods", [(0, 0), (0, 0, 0), (17, 11), (9, 0, 14)])
def test_the_reference_is_exact_in_whole_numbers(periods):
    rng, dims = np.random.default_rng(1), len(periods)
    low = rng.integers(-9, 9, (40, dims))
    boxes = np.hstack([low, low + rng.integers(0, 12, (40, 1)) + rng.integers(2, size=low.shape)])
    frame = Frame(boxes, world=[0] * dims + list(periods), wrap=[each > 0 for each in periods])
    rows = boxes.tolist()
    wanted = [
        [i, j]
        for i, j in itertools.combinations(range(40), 2)
        if touches(rows[i], rows[j], periods)
    ]
    assert to_pairs(CIRCLES.reference(Step(frame, {}), None)[0]).tolist() == wanted


@pytest.mark.parametrize(
    ("scale", "gap", "if_reported", "if_left_out"),
    [
        (1, 0, None, "missed"),
        (1, 1, "extra", None),
        (0.1, 0, None, None),
        (0.1, 1e-12, "extra", None),
        (0.1, -1e-12, None, "missed"),
        (1e200, -1e-3, None, "missed"),
        (1e-200, 1e-3, "extra", None),
    ],
)
def test_a_graze_may_go_either_way_unless_the_numbers_are_whole(
    scale, gap, if_reported, if_left_out
):
    step = Step(Frame(np.array([[-2, -2, 2, 2], [gap, 1, 6 + gap, 7]]) * float(scale)), {})
    wanted = Expected(CIRCLES.reference(step, None), lambda: step)
    for found, kind in (([[0, 1]], if_reported), ([], if_left_out)):
        fault = CIRCLES.compare((np.array(found, np.int32).reshape(-1, 2),), wanted)
        assert getattr(fault, "kind", None) == kind


def test_own_calls_are_used_and_checked_and_the_rest_are_derived(cbench, write):
    write("own.py", OWN_CIRCLES)
    write("wrong.py", OWN_CIRCLES.replace("radii[:, None] + radii", "radii[:, None] + radii / 2"))
    write("spoils.py", BOXES_ONLY + SPOILS_ITS_FRAME)
    line = f"compare --scenario clustered {SMALL} --workload circles --json --strategy"
    rows = cbench(line, "own.py,spoils.py::Mine,wrong.py", code=1).rows
    assert [(row["status"], row["derived"]) for row in rows.values()] == [
        ("ok", []),
        ("ok", ["circles"]),
        ("wrong", []),
    ]
    assert "missed the pair of circles" in rows["wrong.py"]["reason"]


SPOILS_ITS_FRAME = """
class Mine:
    def update(self, frame):
        self.found = overlapping(frame.boxes)
        frame.boxes[:] = 0
    def pairs(self):
        return self.found
"""


@pytest.mark.parametrize("strategy", ["", "--strategy auto", "--strategy own.py"])
def test_the_pairs_of_circles_can_be_listed(cbench, write, strategy):
    write("own.py", OWN_CIRCLES)
    write("points.csv", "x,y\n0,0\n3,4\n7,8\n98,0\n")
    line = f"pairs points.csv --box-size 5 --world 100x100 --wrap {strategy} --workload"
    assert cbench(f"{line} circles").out.split() == ["frame,a,b", "0,0,1", "0,0,3"]
    assert cbench(f"{line} circles:radius=1").out.split() == ["frame,a,b", "0,0,3"]
    assert "Give pairs or circles" in cbench(f"{line} raycast", code=2).err


def test_circles_are_drawn_as_such_in_a_mix(cbench):
    cbench("show --strategy brute --n 9 --frames 1 --workload pairs+circles -o mix.html")
    assert re.search(r'"circles": ?true', Path("mix.html").read_text("utf-8"))


def test_one_radius_is_given_to_points(cbench, write):
    write("points.csv", "x,y\n0,0\n3,4\n7,8\n98,0\n")
    line = "run --strategy brute --scenario points.csv --box-size 0 --repeats 1 --json --workload"
    found = [
        cbench(f"{line} {more}").json["rows"][0]["pairs_per_frame"]
        for more in ("circles", "circles:radius=2.5", "circles:radius=2.5 --world 100x100 --wrap")
    ]
    assert found == [0, 1, 2]
    points_only = Capabilities(points=True)
    assert choose_workload("circles:radius=1").obstacle(points_only, 2, "float64")
    assert not CIRCLES.obstacle(points_only, 2, "float64")


def test_tables_and_json_give_the_share_of_box_pairs_that_were_true(cbench):
    line = "--strategy brute --scenario clustered --frames 2 --repeats 1 --dtype float64"
    (boxes,) = cbench(f"run {line} --n 200 --json").json["rows"]
    done = cbench(f"compare {line} --n 100,200 --workload circles+pairs --out both")
    circles = results.load("both").summary.iloc[-1]
    assert boxes["true_share"] is None
    assert circles.true_share == pytest.approx(
        circles.pairs_per_frame / boxes["pairs_per_frame"] - 1
    )
    share = re.escape(percent(circles.true_share))
    assert re.search(f"box pairs true .*{share}", done.out)
    assert re.search(f"box pairs true .*{share}", cbench("report both").out)
    alone = cbench(f"run {line} --n 200 --workload circles").out
    assert re.search(f"{share} of box pairs true", " ".join(alone.split()))
