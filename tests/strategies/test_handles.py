"""A Python index that is told of changes."""

import pytest
from helpers import frames, naive_hits, naive_pairs, squares

from cbench.check import search
from cbench.core import InputError
from cbench.core.errors import BadAnswer
from cbench.harness.advice import tuning
from cbench.strategies import create

INDEX = """
def meet(a, b):
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]

class Mine:
    def __init__(self, spare=1):
        self.boxes, self.calls = {}, []

    def insert(self, id, box):
        assert id not in self.boxes
        self.calls.append(("insert", id))
        self.boxes[id] = box

    def remove(self, id, box):
        self.calls.append(("remove", id))
        assert self.boxes.pop(id) == box

    def query(self, box):
        return (id for id, other in self.boxes.items() if meet(box, other))
"""
MOVE = """
    def move(self, id, old, new):
        self.calls.append(("move", id))
        assert self.boxes[id] == old != new
        self.boxes[id] = new
"""
PAIRS = """
    def pairs(self):
        return [(a, b) for a, box in self.boxes.items() for b in self.query(box) if a < b]
"""
LAYERED = (
    INDEX.partition("    def insert")[0]
    + """
    capabilities = {"layers": True}

    def insert(self, id, box, layer):
        self.boxes[id] = box, layer

    def remove(self, id, box, layer):
        assert self.boxes.pop(id) == (box, layer)

    def query(self, box, layers):
        return [id for id, (it, layer) in self.boxes.items() if layer in layers and meet(box, it)]
"""
)


@pytest.mark.slow(but="all")
@pytest.mark.parametrize(
    "text", [INDEX, INDEX + MOVE + PAIRS, LAYERED], ids=["few", "all", "layers"]
)
def test_it_is_right_while_objects_come_and_go(write, briefly, text):
    strategy = create(write("mine.py", text))
    for frame in frames("bullet-hell", 80, 25, sets=("world.coverage=2",)):
        strategy.update(frame)
        assert sorted(strategy.pairs().tolist()) == naive_pairs(frame)
        probes, layers = frame.boxes[:5], frame.layers[:5]
        assert sorted(strategy.query(probes, layers).tolist()) == naive_hits(probes, frame, layers)
    assert "outside the timed region" in strategy.notices()[0].text
    assert search.check(search.Request("mine.py"), None).ok


@pytest.mark.parametrize(
    ("more", "moving"), [(MOVE, [("move", 7)]), ("", [("remove", 7), ("insert", 7)])]
)
def test_it_is_told_only_of_what_has_changed(write, more, moving):
    strategy = create(write("mine.py", INDEX + more))
    strategy.update(squares([0, 0, 5, 5, 9, 9], ids=[3, 7, 2**60]))
    strategy.instance.calls.clear()
    strategy.update(squares([6, 5, 0, 0, 1, 1], ids=[7, 3, 4]))
    assert strategy.instance.calls == [("remove", 2**60), *moving, ("insert", 4)]
    assert strategy.pairs().tolist() == [[1, 2]]


def test_check_finds_a_move_that_is_forgotten(write, briefly):
    write("mine.py", INDEX.replace(" == box", "") + "    def move(self, id, old, new): pass")
    assert not search.check(search.Request("mine.py"), None).ok


def test_tune_searches_its_settings(cbench, write, monkeypatch):
    monkeypatch.setattr(tuning, "GRID_SECONDS", 0)
    monkeypatch.setattr(tuning, "FINAL_SECONDS", 0)
    monkeypatch.setattr(tuning, "SEMIFINALISTS", 1)
    write("mine.py", INDEX)
    tuned = cbench("tune --strategy mine.py --n 20 --frames 2 --repeats 2 --json").json
    assert len(tuned["axes"]["spare"]) > 2
    assert {point["status"] for point in tuned["points"]} == {"ok"}


@pytest.mark.parametrize(
    ("answer", "message"), [("None", "returned None"), ("[box]", "Return the ids"), ("[99]", "99")]
)
def test_an_answer_that_is_no_list_of_its_ids_is_named(write, answer, message):
    strategy = create(write("mine.py", f"{INDEX}    def query(self, box): return {answer}"))
    strategy.update(squares([0, 0, 5, 5]))
    with pytest.raises(BadAnswer, match=message):
        strategy.pairs()


def test_a_method_with_other_arguments_is_refused_by_name(write):
    with pytest.raises(InputError, match=r"Mine.remove\(self, id, box\)"):
        create(write("mine.py", INDEX.replace("remove(self, id, box)", "remove(self, id)")))
