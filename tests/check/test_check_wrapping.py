"""`cbench check` in worlds that wrap, and on a strategy's own circles."""

import itertools

import numpy as np
import pytest
from helpers import ALL_PAIRS, words_of

from cbench.check import generated
from cbench.check.cases.case import stays_within
from cbench.check.cases.seams import SeamCases
from cbench.check.search import Request, check
from cbench.core import Capabilities
from cbench.core.frame import periods_of
from cbench.harness.verify import geometry

pytestmark = pytest.mark.usefixtures("briefly")

WRAPS = """
import itertools
import numpy as np

class Mine:
    capabilities = {"wrap": True}

    def update(self, frame):
        self.low, self.high = np.hsplit(frame.boxes.astype(float), 2)
        self.periods = np.zeros(2)
        if any(frame.wrap):
            self.periods = (frame.world[2:] - frame.world[:2]) * frame.wrap

    def pairs(self):
        least, most = self.low[:, None] - self.high, self.high[:, None] - self.low
        laps = np.ceil(least / np.where(self.periods, self.periods, np.inf))
        shift = laps * self.periods
        meet = ((least <= 0) & (0 <= most)) | ((least <= shift) & (shift <= most))
        return np.argwhere(np.triu(meet.all(axis=2), 1))
"""
RAYS = """
    def raycast(self, starts, ends):
        if not len(self.low):
            return np.full(len(starts), -1), np.full(len(starts), np.inf)
        laps = [range(-9, 10) if period else [0] for period in self.periods]
        shifts = np.array(list(itertools.product(*laps)))[:, None] * self.periods
        low, high = ((side + shifts).reshape(-1, 2) for side in (self.low, self.high))
        start, step = starts[:, None].astype(float), (ends - starts.astype(float))[:, None]
        with np.errstate(all="ignore"):
            a, b = (low - start) / step, (high - start) / step
        enter, leave = np.minimum(a, b), np.maximum(a, b)
        enter[np.isnan(enter)], leave[np.isnan(leave)] = 0, 1
        enter, leave = enter.max(2).clip(0), leave.min(2).clip(None, 1)
        t = np.where(enter <= leave, enter, np.inf)
        return np.where(np.isinf(t.min(1)), -1, t.argmin(1) % len(self.low)), t.min(1)
"""
NARROW_LAST_CELL = WRAPS.replace(
    "        return np.argwhere(",
    """        cell = 32 * np.ceil((self.high - self.low).max(initial=0) / 31 + 0.1)
        counts = np.ceil(self.periods / cell)
        cells = (self.low + self.high) / 2 % self.periods // cell
        meet &= (cells[:, None] - cells + 1) % counts <= 2
        return np.argwhere(""",
)
CIRCLES = f"""{ALL_PAIRS}
find_pairs, capabilities = overlapping, {{"circles": True}}

def circle_pairs(centres, radii):
    ways = centres[:, None] - centres
    return np.argwhere(np.triu(np.hypot(ways[..., 0], ways[..., 1]) <= radii[:, None] + radii, 1))
"""
ALWAYS = WRAPS.replace("if any(frame.wrap)", "if frame.world is not None").replace(
    " * frame.wrap", ""
)


def test_the_cases_hold_every_kind_of_hardship():
    seams = SeamCases(Capabilities(raycast=True), (2, 3), None, None, 1)
    cases, seen = list(itertools.islice(seams.cases(), 60)), set()
    for case in cases:
        for before, (frame, inputs) in zip([case[0], *case], case, strict=False):
            periods = np.where(frame.wrap, periods_of(frame), np.inf)
            low, high = np.hsplit(frame.boxes, 2)
            moves = frame.boxes[:1] - before.frame.boxes[before.frame.ids == frame.ids[0]]
            found = {
                "an axis that does not wrap": not all(frame.wrap),
                "a tiny world": periods.min() < 64,
                "far outside": (np.abs(low) > 2 * periods).any(),
                "wider than the world": (high - low > periods).any(),
                "a move across the seam": (np.abs(moves[:, : frame.dims]) > periods / 2).any(),
                "a ray of laps": (
                    abs(inputs["ray_ends"] - inputs["ray_starts"]) > 2 * periods
                ).any(),
                "a corner": geometry.crosses_world_edge(frame, frame.boxes).all(axis=1).any(),
                "a world that grows": (frame.world != before.frame.world).any(),
            }
            seen |= {name for name, is_there in found.items() if is_there}
    assert seen == set(found)


def test_with_a_world_every_centre_lies_inside_it():
    world = np.array([-3.0, 5, 2, 900])
    for case in itertools.islice(SeamCases(Capabilities(), (2,), world, None, 1).cases(), 56):
        assert stays_within(case, world)
        assert all(np.array_equal(step.frame.world, world) for step in case)


@pytest.mark.parametrize(
    ("source", "wrap", "words"),
    [
        (WRAPS.replace("laps * self", "laps.clip(-1, 1) * self"), "x", "outside the|negative"),
        (WRAPS + RAYS.replace("range(-9, 10)", "range(-2, 3)"), True, "goes round the world"),
        (
            WRAPS.replace("* self.periods", "* self.periods.max()"),
            True,
            "sides are equal",
        ),
        (NARROW_LAST_CELL, True, "fail to divide the world"),
        (ALWAYS, False, "add --wrap"),
        (CIRCLES.replace("<= radii", "< radii"), False, "circles only touch"),
        (CIRCLES.replace("radii[:, None] + radii", "2 * radii"), False, "one radius"),
    ],
    ids=[
        "one-lap",
        "short-rays",
        "one-length",
        "narrow-cell",
        "always-wraps",
        "strict-circles",
        "one-radius",
    ],
)
def test_other_mistakes_are_explained(write, source, wrap, words):
    example = check(Request(write("mine.py", source), wrap=wrap), None).counterexample
    assert any(each in " ".join(example.traits) for each in words.split("|")), example


def test_with_the_flag_every_world_wraps(cbench, write, monkeypatch):
    monkeypatch.setattr(generated, "MAX_CASES", 15)
    verdict = cbench("check --json --wrap --world 0,0,800,600", write("mine.py", ALWAYS)).json
    assert verdict["wrapped_frames"] == verdict["frames"] > 100
    assert "has no z" in cbench("check mine.py --wrap z", code=2).err


def test_the_command_of_a_wrong_row_keeps_the_wrapping(cbench, write):
    write("mine.py", WRAPS.replace("laps * self", "0 * self"))
    line = "run --scenario asteroids --n 100 --frames 30 --repeats 1 --json --strategy mine.py"
    (row,) = cbench(line, code=1).json["rows"]
    assert (row["wrap"], row["derived"]) == ([True, True], [])
    example = cbench("", *words_of(row["check"])[1:], "--json", code=1).json["counterexample"]
    assert (list(map(len, example["frames"])), any(example["wrap"])) == ([2], True)
    assert "seam" in " ".join(example["traits"])


def test_a_row_says_when_cbench_adds_the_copies(cbench, write):
    write("wraps.py", WRAPS)
    write("plain.py", f"{ALL_PAIRS}\nfind_pairs = overlapping")
    line = "compare --scenario asteroids --n 100 --frames 30 --repeats 1 --json --strategy"
    wraps, plain = cbench(line, "wraps.py,plain.py").json["rows"]
    assert (wraps["derived"], plain["derived"]) == ([], ["wrap"])
    assert wraps["pairs_per_frame"] == plain["pairs_per_frame"]
    assert "copies" in " ".join(plain["notes"])
