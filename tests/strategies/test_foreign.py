"""Users' Python files, and plug-ins."""

import numpy as np
import pytest
from helpers import ALL_PAIRS, naive_hits, naive_pairs

from cbench.core import InputError
from cbench.core.errors import BadAnswer
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene
from cbench.strategies import create, registry

CROWD = ("world.coverage=2",)
FRAME = next(open_scene("bullet-hell", Options(n=120, sets=CROWD)).frames())
CLASS = """
class Mine:
    parameters = {"cell": (1, 100), "mode": ["a", "b"]}

    def __init__(self, cell=8, mode="a", margin=0):
        self.counters = {"cell": cell, "is_a": mode == "a", "margin": margin}

    def update(self, frame):
        self.boxes = frame.boxes.copy()

    def pairs(self):
        return overlapping(self.boxes)

    def query(self, probes):
        both = overlapping(np.vstack([probes, self.boxes])) - [0, len(probes)]
        return both[(both[:, 0] < len(probes)) & (both[:, 1] >= 0)]
"""


def played(spec, frame=FRAME):
    strategy = create(spec)
    strategy.update(frame)
    return strategy


@pytest.mark.parametrize(
    "answer",
    [
        "found",
        "found[:, ::-1].astype(float)",
        "found.tolist()",
        "(tuple(pair) for pair in found)",
        "{frozenset(pair) for pair in found.tolist()}",
        "zip(*found.T)",
    ],
)
def test_a_function_may_answer_in_any_form_and_ignore_layers(write, answer):
    body = f"def find_pairs(boxes):\n    found = overlapping(boxes)\n    return {answer}"
    strategy = played(write("mine.py", ALL_PAIRS + body))
    assert sorted(strategy.pairs().tolist()) == naive_pairs(FRAME) != []
    assert "by layer, inside the timed region" in strategy.notices()[0].text


def test_candidates_are_filtered(write):
    text = """
        capabilities = {"candidates": True}
        def find_pairs(boxes):
            return [(i, j) for i in range(len(boxes)) for j in range(len(boxes))] * 2
    """
    assert sorted(played(write("mine.py", text)).pairs().tolist()) == naive_pairs(FRAME)


@pytest.mark.parametrize(
    "answer", ["None", "[(0, 1, 2)]", "[(0, 999)]", "[(0, -1)]", "[(0.5, 1)]", "'ab'"]
)
def test_what_is_no_list_of_pairs_is_a_bad_answer(write, answer):
    with pytest.raises(BadAnswer, match="Return pairs"):
        played(write("mine.py", f"def find_pairs(boxes): return {answer}")).pairs()


def test_a_class_takes_settings_and_answers_queries(write):
    strategy = played(write("mine.py", ALL_PAIRS + CLASS) + "::Mine:cell=20,margin=0.5")
    assert strategy.counters() == {"cell": 20, "is_a": 1, "margin": 0.5}
    probes, layers = FRAME.boxes[:9], np.zeros(9, int)
    assert sorted(strategy.query(probes, layers).tolist()) == naive_hits(probes, FRAME, layers)
    for settings, message in [("cell=500", "up to 100"), ("mode=c", "a, b"), ("cel=1", "'cell'")]:
        with pytest.raises(InputError, match=message):
            create(f"mine.py:{settings}")


def test_a_query_that_is_not_meant_for_cbench_is_left_alone(write):
    function = "def find_pairs(boxes): pass\ndef query(boxes, probes): pass\n"
    assert create(write("a.py", function)).capabilities.query
    assert not create(
        write("b.py", function + "capabilities = {'query': False}")
    ).capabilities.query
    two = ALL_PAIRS + CLASS.replace("probes):", "probes, layers):")
    assert not create(write("c.py", two)).capabilities.query
    layered = played(write("d.py", two + "capabilities = {'layers': True}"))
    assert sorted(layered.query(FRAME.boxes[:9]).tolist()) == naive_hits(FRAME.boxes[:9], FRAME)


def test_layers_takes_a_strategy_that_has_no_query(write):
    write("mine.py", ALL_PAIRS + "def find_pairs(boxes): return overlapping(boxes)")
    assert sorted(played("layers:inner=mine.py").pairs().tolist()) == naive_pairs(FRAME)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "holds no strategy"),
        (CLASS + "class Other(Mine): pass", "mine.py::Mine or mine.py::Other"),
        ("def find_pairs(boxes, cell): pass", "defaults"),
        (
            "capabilities = {'candidate': True}\ndef find_pairs(b): pass",
            "Did you mean 'candidates'",
        ),
        ("capabilities = {'dims': 4}\ndef find_pairs(b): pass", "dims is"),
    ],
)
def test_unusable_files(write, text, message):
    with pytest.raises(InputError, match=message):
        create(write("mine.py", text))


def test_what_a_strategy_cannot_do_is_skipped(cbench, write):
    body = ALL_PAIRS + "def find_pairs(boxes): return overlapping(boxes)\ncapabilities = "
    names = [
        write("flat.py", body + "{'dims': [2]}"),
        write("single.py", body + "{'dtypes': 'float32'}"),
    ]
    line = f"compare --strategy {','.join(names)},{write('any.py', body + '{}')} --n 9 --json"
    rows = cbench(f"{line} --scenario uniform --set dims=3 --dtype float64 --workload query").rows
    assert {row["status"] for row in rows.values()} == {"skipped"}
    for row, word in zip(rows.values(), ["2D only", "--dtype float32", "no query()"], strict=True):
        assert word in row["reason"]


def test_an_installed_package_registers_a_name(write, monkeypatch):
    write("site/acme.py", ALL_PAIRS + CLASS)
    write("site/acme-1.dist-info/METADATA", "Name: acme\nVersion: 1")
    write("site/acme-1.dist-info/entry_points.txt", "[cbench.strategies]\nacme-tree = acme:Mine")
    monkeypatch.syspath_prepend("site")
    assert sorted(played("acme-tree:cell=3").pairs().tolist()) == naive_pairs(FRAME)
    assert registry.libraries_of(["acme-tree"]) == ("acme",)


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(registry.PEERS, "pygame", registry.PEERS["pygame"]._replace(module="nil"))
    with pytest.raises(InputError, match="pip install pygame-ce"):
        create("pygame")
