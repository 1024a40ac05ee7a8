"""`cbench check` catches the classic mistakes, and passes what is right."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from helpers import ALL_PAIRS, ROOT

from cbench.harness.check import search
from cbench.harness.check.search import Request, check
from cbench.strategies.registry import BUILTIN

PITFALLS = {
    "three_neighbours": ("missed", 2, "diagonally"),
    "one_path": ("missed", 4, "must split"),
    "stale_entries": ("repeated", 2, "earlier frame"),
    "truncation": ("missed", 2, "negative"),
    "outside_root": ("missed", 2, "origin|negative"),
    "unbounded_split": ("crash", 4, "coincident"),
}


def pitfall(name, which):
    return f"{ROOT / 'examples/pitfalls' / name}.py::{which}"


@pytest.fixture
def briefly(monkeypatch):
    monkeypatch.setattr(search, "MOST_CASES", 120)


def mine(write, body, head=""):
    return write("mine.py", f"{ALL_PAIRS}\n{head}\ndef find_pairs(boxes):\n    {body}\n")


@pytest.mark.parametrize("name", PITFALLS)
def test_each_pitfall_shrinks_to_a_handful_of_round_boxes(cbench, name):
    kind, most, trait = PITFALLS[name]
    verdict = cbench("check --json --out c", pitfall(name, "Broken"), code=1).json
    example = verdict["counterexample"]
    assert (verdict["ok"], example["kind"]) == (False, kind)
    assert max(map(len, example["frames"])) <= most
    assert all(side == round(side) for frame in example["frames"] for box in frame for side in box)
    assert any(word in " ".join(example["traits"]) for word in trait.split("|"))
    assert Path(example["png"]).read_bytes().startswith(b"\x89PNG")
    cbench("", *shlex.split(example["replay"])[1:], code=1)
    assert cbench("pairs", example["csv"], "--strategy", pitfall(name, "Fixed")).out.count("\n") > 1


@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize("spec", [*BUILTIN, *(pitfall(name, "Fixed") for name in PITFALLS)])
def test_what_is_right_passes(spec):
    verdict = check(Request(spec), None)
    assert verdict.ok, verdict.message
    assert verdict.frames > 100
    assert list(Path().iterdir()) == []


@pytest.mark.usefixtures("briefly")
def test_world_confines_the_boxes():
    assert check(Request(pitfall("outside_root", "Broken"), world=(0, 0, 800, 600)), None).ok
    example = check(Request(pitfall("one_path", "Broken"), world=(5, 5, 6, 6)), None).counterexample
    assert 5 <= np.min(example.frames) <= np.max(example.frames) <= 6


STRICT = "m = (boxes[:, None, :2] < boxes[:, 2:]).all(2); return np.argwhere(np.triu(m & m.T, 1))"


@pytest.mark.usefixtures("briefly")
def test_missing_only_what_touches_names_the_declaration(write):
    verdict = check(Request(mine(write, STRICT)), None)
    assert verdict.counterexample.only_touching
    assert 'capabilities = {"touching": False}' in verdict.message
    assert check(Request(mine(write, STRICT, 'capabilities = {"touching": False}')), None).ok
    worse = check(Request(mine(write, STRICT + "[: 40 if len(boxes) > 99 else None]")), None)
    assert not worse.counterexample.only_touching


@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize(
    ("body", "kind", "boxes", "words"),
    [
        ("return overlapping(boxes.astype('f4'))", "extra", 2, "float32"),
        ("return overlapping(boxes + [0, 0, 1, 1])", "extra", 2, "candidates"),
        ("boxes.min(); return overlapping(boxes)", "crash", 0, "empty"),
        ("return [(0, len(boxes))]", "invalid", 0, ""),
        ("while len(boxes) > 2: pass\n    return overlapping(boxes)", "hang", 3, ""),
        ("import os; len(boxes) > 2 and os.abort(); return overlapping(boxes)", "crash", 3, ""),
    ],
)
def test_other_faults(write, body, kind, boxes, words):
    example = check(Request(mine(write, body), timeout=1), None).counterexample
    assert (example.kind, [len(frame) for frame in example.frames]) == (kind, [boxes])
    assert words in " ".join(example.traits)


@pytest.mark.usefixtures("briefly")
def test_a_wrong_query_is_caught(write):
    spec = mine(write, "return overlapping(boxes)", "def query(boxes, probes):\n    return []")
    verdict = check(Request(spec), None)
    assert verdict.message.startswith("query() missed")
    assert (len(verdict.counterexample.probes), len(verdict.counterexample.frames[0])) == (1, 1)


@pytest.mark.parametrize("mode", ["fork", "reuse"])
def test_the_command_of_a_wrong_row_shrinks_that_scene(cbench, monkeypatch, mode):
    monkeypatch.setenv("CBENCH_WORKERS", mode)
    spec = pitfall("stale_entries", "Broken")
    row = cbench("run --n 300 --frames 5 --json --strategy", spec, code=1).rows[spec]
    done = cbench("", *shlex.split(row["check"])[1:], "--json", code=1)
    assert [len(frame) <= 2 for frame in done.json["counterexample"]["frames"]] == [True, True]
