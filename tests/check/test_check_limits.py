"""`cbench check` keeps to what was declared, and tries declarations before it convicts."""

import numpy as np
import pytest
from helpers import ALL_PAIRS, ROOT, naive_pairs, needs, words_of

from cbench.check import generated
from cbench.check.cases import large
from cbench.check.cases.adversary import Adversary
from cbench.check.cases.case import all_boxes, within
from cbench.check.search import Request, check
from cbench.check.trials.conforming import are_equal, conformed
from cbench.core import Capabilities, Frame, InputError
from cbench.strategies import create

pytestmark = pytest.mark.usefixtures("briefly")
FAULTS = ROOT / "tests/cases/faults"
POSITIVE = "assert (boxes[:, 2:] > boxes[:, :2]).all()"


def mine(write, body, head=""):
    return write("mine.py", f"{ALL_PAIRS}\n{head}\ndef find_pairs(boxes):\n    {body}\n")


@pytest.mark.parametrize("seed", range(6))
def test_a_conformed_case_breaks_no_flag_or_declaration(seed):
    rng, dims = np.random.default_rng(seed), 2 + seed % 2
    low = rng.uniform(-500, 500, dims)
    world = np.concatenate([low, low + rng.uniform(0.1, 900, dims)])
    declared = Capabilities(dims=(dims,), positive=True, raycast=True, nearest=True, within=True)
    for _, loose in zip(range(40), Adversary(declared, None, seed).cases(), strict=False):
        case = conformed(loose, declared, world)
        assert within(all_boxes(case), world)
        assert are_equal(case, conformed(case, declared, world))
        for frame, inputs in case:
            assert frame.world.tolist() == world.tolist()
            for boxes in (frame.boxes, inputs.get("probes", frame.boxes)):
                assert (boxes[:, dims:] > boxes[:, :dims]).all()


@pytest.mark.slow(but="rounding")
@pytest.mark.parametrize("declared", ["", "touching=false", "rounding,positive"])
def test_nothing_leaves_the_world(declared):
    world = (0, 0, 1920, 1080)
    verdict = check(Request(str(FAULTS / "inside_world.py"), world=world, declare=[declared]), None)
    assert verdict.ok, verdict.message
    assert verdict.questions["swept"].asked


@pytest.mark.slow(but="positive")
@pytest.mark.parametrize(
    ("body", "limits"),
    [
        (f"{POSITIVE}; return overlapping(boxes)", {"positive": True}),
        ("return overlapping(boxes + [-1, -1, 1, 1])", {"candidates": True}),
    ],
)
def test_a_limit_is_named_and_then_excuses_it(cbench, write, body, limits):
    spec = mine(write, body)
    verdict = cbench("check --json", spec, code=1).json
    assert verdict["passes_if"] == limits
    cbench("", *words_of(verdict["counterexample"]["replay"])[1:], code=1)
    cbench("check --declare", ",".join(limits), spec)


@pytest.mark.slow
def test_sides_that_are_stored_as_sizes_need_rounding(write):
    body = "boxes[:, 2:] = boxes[:, :2] + (boxes[:, 2:] - boxes[:, :2]); return overlapping(boxes)"
    verdict = check(Request(mine(write, body), world=(-900, -900, 900, 900)), None)
    assert verdict.passes_if.keys() - {"touching"} == {"rounding"}


def test_a_fault_behind_a_limit_is_still_a_fault(write):
    body = f"{POSITIVE}; return overlapping(boxes).astype(np.uint8)"
    verdict = check(Request(mine(write, body)), None)
    assert (verdict.passes_if, verdict.threshold) == ({}, 257)


def test_an_unknown_limit_is_refused():
    with pytest.raises(InputError, match=r"--declare.*positive"):
        check(Request("grid", declare=["positiv"]), None)


def test_in_a_race_flat_boxes_get_a_size_and_the_same_pairs(write):
    spec = mine(
        write, f"{POSITIVE}; return overlapping(boxes)", "capabilities = {'positive': True}"
    )
    beside = np.nextafter(5.0, 6)
    frame = Frame([[5, 5, 5, 5], [5, 0, 5, 9], [beside, 0, 7, 9], [0, 0, 0, 0], [-1, -1, 0, 0]])
    strategy = create(spec)
    strategy.update(frame)
    assert sorted(strategy.pairs().tolist()) == naive_pairs(frame) == [[0, 1], [3, 4]]


def test_a_fault_in_swept_shows_the_boxes_that_were_sent(cbench, write):
    write("a.csv", "frame,id,x,y,w,h\n0,0,0,0,1,1\n1,0,500,0,1,1\n")
    spec = mine(write, "assert (boxes[:, 2] - boxes[:, 0] < 99).all(); return overlapping(boxes)")
    verdict = cbench("check --json --scenario a.csv --workload swept", spec, code=1).json
    (((left, _, right, _),),) = verdict["counterexample"]["frames"]
    assert right - left >= 99
    assert "`swept`" in " ".join(verdict["notes"])
    cbench("", *words_of(verdict["counterexample"]["replay"])[1:], code=1)


@pytest.mark.slow
def test_a_program_that_crashes_on_a_probe_gets_the_whole_report(cbench, write):
    needs("luajit")
    cbench("new strategy --lang lua")
    write("flat.lua", (FAULTS / "no_flat_probes.lua").read_text())
    verdict = cbench("check --json", "exec:luajit flat.lua", code=1).json
    ((left, top, right, bottom),) = verdict["counterexample"]["questions"]["probes"]
    assert left == right or top == bottom
    assert verdict["passes_if"] == {"positive": True}
    assert "size must be positive" in verdict["details"]


def test_a_process_that_dies_on_a_probe_gets_it_shown(write):
    head = "import os\ndef query(boxes, probes):\n    os.abort()"
    example = check(Request(mine(write, "return overlapping(boxes)", head)), None).counterexample
    assert len(example.questions["probes"]) == 1


def test_a_skin_that_two_boxes_can_close_is_found(monkeypatch):
    monkeypatch.setattr(generated, "MAX_CASES", 3000)
    monkeypatch.setattr(generated.GeneratedSearch, "_small_cases", lambda self: None)
    example = check(Request(str(FAULTS / "thin_skin.py")), None).counterexample
    assert (example.kind, list(map(len, example.frames))) == ("missed", [2, 2])


@pytest.mark.slow
def test_a_recurring_fault_gets_its_least_count_of_frames(monkeypatch):
    monkeypatch.setattr(large, "LENGTHS", (300, 1100, 4200))
    example = check(Request(f"{FAULTS / 'late_swap.py'}::Broken"), None).counterexample
    assert len(example.frames) == 101


@pytest.mark.slow
def test_no_negative_remainder_is_blamed_where_there_is_none(monkeypatch):
    monkeypatch.setattr(generated, "MAX_CASES", 3000)
    for phase in ("_small_cases", "_gradual_changes"):
        monkeypatch.setattr(generated.GeneratedSearch, phase, lambda self: None)
    (trait,) = check(Request(str(FAULTS / "last_cell.py")), None).counterexample.traits
    assert "a hair below the world's min" in trait
