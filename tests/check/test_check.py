"""`cbench check` catches the classic mistakes, and passes what is right."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import ALL_PAIRS, NATIVE, ROOT, words_of

from cbench.check import generated
from cbench.check.cases import large
from cbench.check.search import Request, check
from cbench.check.shrinking import shrink
from cbench.check.trials import tester
from cbench.harness.workers.pool import Workers
from cbench.strategies.registry import BUILTIN

PITFALLS = {
    "three_neighbours": ("missed", 2, "diagonally"),
    "one_path": ("missed", 4, "without the 2 other objects"),
    "stale_entries": ("repeated", 2, "earlier frame"),
    "truncation": ("missed", 2, "negative"),
    "outside_root": ("missed", 2, "origin|negative"),
    "unbounded_split": ("crash", 4, "coincident"),
    "every_leaf": ("repeated", 4, "without the 2 other objects"),
    "both_ways": ("repeated", 2, ""),
    "own_layer": ("missed", 2, ""),
}


def pitfall(name, which):
    return f"{ROOT / 'examples/pitfalls' / name}.py::{which}"


def mine(write, body, head=""):
    return write("mine.py", f"{ALL_PAIRS}\n{head}\ndef find_pairs(boxes):\n    {body}\n")


@pytest.mark.slow(but="one_path|stale_entries")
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
    assert json.loads(Path(example["saved"]).read_text())["version"] == 2
    cbench("", *words_of(example["replay"])[1:], code=1)
    assert cbench("pairs", example["csv"], "--strategy", pitfall(name, "Fixed")).out.count("\n") > 1


SEAM_PITFALLS = {
    "forgotten_corner": ("missed", "across a corner"),
    "pair_twice": ("repeated", "once on each side"),
    "negative_remainder": ("missed", "remainder of a negative number"),
    "own_neighbour": ("repeated", "its own neighbour"),
}


@pytest.mark.slow(but="forgotten_corner")
@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize("name", SEAM_PITFALLS)
def test_each_pitfall_of_a_world_that_wraps_is_explained(cbench, monkeypatch, name):
    for phase in ("_small_cases", "_extremes", "_many_objects", "_many_pairs"):
        monkeypatch.setattr(generated.GeneratedSearch, phase, lambda self: None)
    kind, words = SEAM_PITFALLS[name]
    broken, fixed = pitfall(name, "Broken"), pitfall(name, "Fixed")
    example = cbench("check --json --out c", broken, code=1).json["counterexample"]
    assert (example["kind"], list(map(len, example["frames"]))) == (kind, [2])
    assert [words in trait for trait in example["traits"]] == [True]
    replay = words_of(example["replay"])[1:]
    cbench("", *replay, code=1)
    cbench("check --replay c", broken, code=1)
    assert json.loads(Path(example["saved"]).read_text())["version"] == 2
    assert cbench("check --json", fixed).json["wrapped_frames"] > 100


def in_float64(describe):
    def narrowed(*arguments):
        declared = describe(*arguments)
        return replace(declared, capabilities=replace(declared.capabilities, dtypes=("float64",)))

    return narrowed


@pytest.mark.slow(but="auto|one_path")
@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize("spec", [*BUILTIN, *(pitfall(name, "Fixed") for name in PITFALLS)])
def test_what_is_right_passes(spec, monkeypatch):
    if spec in BUILTIN and spec not in (*NATIVE, "grid", "quadtree"):
        # Compiling each classic's rays and neighbours for float32 too would take minutes.
        monkeypatch.setattr(Workers, "describe", in_float64(Workers.describe))
    verdict = check(Request(spec), None)
    assert verdict.ok, verdict.message
    assert verdict.frames > 100
    assert list(Path().iterdir()) == []


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_world_confines_the_boxes():
    assert check(Request(pitfall("outside_root", "Broken"), world=(0, 0, 800, 600)), None).ok
    example = check(Request(pitfall("one_path", "Broken"), world=(5, 5, 6, 6)), None).counterexample
    assert 5 <= np.min(example.frames) <= np.max(example.frames) <= 6


STRICT = "m = (boxes[:, None, :2] < boxes[:, 2:]).all(2); return np.argwhere(np.triu(m & m.T, 1))"


@pytest.mark.slow
@pytest.mark.usefixtures("briefly")
def test_missing_only_what_touches_names_the_declaration(write):
    verdict = check(Request(mine(write, STRICT)), None)
    assert verdict.counterexample.only_touching
    assert 'capabilities = {"touching": False}' in verdict.message
    assert check(Request(mine(write, STRICT, 'capabilities = {"touching": False}')), None).ok
    worse = check(Request(mine(write, STRICT + "[: 40 if len(boxes) > 99 else None]")), None)
    assert not worse.counterexample.only_touching


@pytest.mark.slow(but="crash|invalid")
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
def test_other_faults(write, monkeypatch, body, kind, boxes, words):
    if kind == "hang":  # Each try waits in vain, and the boxes need not be round.
        monkeypatch.setattr(tester, "RETRY_TIMEOUT_FACTOR", 2)
        monkeypatch.setattr(shrink, "_ROUNDING_SECONDS", 1)
    example = check(Request(mine(write, body), timeout=1), None).counterexample
    assert (example.kind, [len(frame) for frame in example.frames]) == (kind, [boxes])
    assert words in " ".join(example.traits)


@pytest.mark.usefixtures("briefly")
def test_a_helper_that_only_shares_a_calls_name_is_left_alone(write):
    helpers = "def within(boxes, points, box): 1 / 0\ndef raycast(boxes, a, b, layers=0): 1 / 0"
    assert check(Request(mine(write, "return overlapping(boxes)", helpers)), None).ok


@pytest.mark.usefixtures("briefly")
def test_a_wrong_query_is_caught(write):
    spec = mine(write, "return overlapping(boxes)", "def query(boxes, probes):\n    return []")
    verdict = check(Request(spec), None)
    assert verdict.message.startswith("query() missed")
    assert (
        len(verdict.counterexample.questions["probes"]),
        len(verdict.counterexample.frames[0]),
    ) == (1, 1)


KEYED = "return list({i * 4096 + j: (i, j) for i, j in overlapping(boxes).tolist()}.values())"


@pytest.mark.slow(but="uint8")
@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize(
    ("body", "count", "words"),
    [
        (KEYED, 4099, "4,096 = 2^12"),
        ("return overlapping(boxes).astype(np.uint8)", 257, "256 = 2^8"),
        ("return overlapping(boxes) % 1024", 1025, "1,024 = 2^10"),
        ("return overlapping(boxes)[:100_000]", None, "100,000 the size of a buffer"),
    ],
)
def test_faults_that_need_large_scenes_are_traced_to_their_threshold(
    write, monkeypatch, body, count, words
):
    monkeypatch.setattr(large, "COUNTS", (300, 1100, 4200) if count else ())
    verdict = check(Request(mine(write, body)), None)
    assert (
        verdict.threshold == len(verdict.counterexample.frames[0]) == (count or verdict.threshold)
    )
    assert words in " ".join(verdict.counterexample.traits)


@pytest.mark.slow
def test_the_verdict_says_how_far_it_got(cbench, monkeypatch):
    monkeypatch.setattr(generated, "MAX_CASES", 20)
    said = " ".join(cbench("check auto").out.split())
    assert "up to 70,000 objects and 134,550 pairs in a frame, and for up to 4,200 frames" in said


@pytest.mark.slow(but="^0")
@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize(("side", "change"), [(0, -1e-9), (1, -1e-12), (2, 1e-6), (3, 1e-9)])
def test_a_tolerance_on_one_side_is_found(write, side, change):
    spec = mine(write, f"boxes[:, {side}] += {change}; return overlapping(boxes)")
    example = check(Request(spec), None).counterexample
    assert (example.kind, len(example.frames[0])) == ("extra", 2)
    assert f"apart along {'xy'[side % 2]}" in " ".join(example.traits)


STATEFUL = """
class Mine:
    frames = 0
    def update(self, frame):
        self.frames += 1
        self.boxes = frame.boxes.copy()
        self.boxes[{hidden}] += 1e4 * np.arange(1, len(frame) + 1)[{hidden}, None]
    def pairs(self):
        return overlapping(self.boxes)
"""


@pytest.mark.slow(but="passes with the ids")
@pytest.mark.usefixtures("briefly")
@pytest.mark.parametrize(
    ("hidden", "words"),
    [
        ("frame.ids >= 2**31", "passes with the ids 0, 1, 2"),
        ("frame.ids > 1e19 - 2e19 * (self.frames > 256)", "257 frames"),
    ],
)
def test_large_ids_and_long_runs(write, monkeypatch, hidden, words):
    monkeypatch.setattr(large, "LENGTHS", (300,))
    verdict = check(Request(write("mine.py", ALL_PAIRS + STATEFUL.format(hidden=hidden))), None)
    assert words in " ".join(verdict.counterexample.traits)


@pytest.mark.slow
def test_a_slow_strategy_is_not_called_wrong(write, monkeypatch):
    for name in ("MAX_SEARCH_SECONDS", "PHASE_SECONDS", "LARGE_SECONDS"):
        monkeypatch.setattr(generated, name, 0)
    monkeypatch.setattr(generated.GeneratedSearch, "_extremes", lambda self: None)
    spec = mine(write, "import time; time.sleep(0.06); return overlapping(boxes)")
    verdict = check(Request(spec, timeout=0.05), None)
    assert verdict.ok
    assert "too slow" in " ".join(verdict.notes)


@pytest.mark.usefixtures("briefly")
def test_no_cause_is_claimed_that_no_experiment_bears_out(write):
    spec = mine(write, "assert len(boxes) < 4; return overlapping(boxes)")
    example = check(Request(spec), None).counterexample
    assert (len(example.frames[0]), example.traits) == (4, [])


@pytest.mark.slow(but="fork")
@pytest.mark.parametrize("mode", ["fork", "reuse"])
def test_the_command_of_a_wrong_row_shrinks_that_scene(cbench, monkeypatch, mode):
    monkeypatch.setenv("CBENCH_WORKERS", mode)
    spec = pitfall("stale_entries", "Broken")
    row = cbench("run --n 300 --frames 5 --json --strategy", spec, code=1).rows[spec]
    done = cbench("", *words_of(row["check"])[1:], "--json", code=1)
    assert [len(frame) <= 2 for frame in done.json["counterexample"]["frames"]] == [True, True]
