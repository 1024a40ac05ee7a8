"""The lines that `recommend` prints run as they are, and find the recording's pairs."""

from types import SimpleNamespace

import numpy as np
import pytest
from helpers import naive_pairs, stored_run
from pygame import Rect

from cbench.harness.advice.layer_rules import layer_rules
from cbench.harness.advice.library_snippets import library_lines
from cbench.harness.advice.python_snippet import python_lines
from cbench.harness.workloads import choose_workload
from cbench.results.store.advice import Capacity, Recommendation
from cbench.results.text.verdict import verdict_of
from cbench.scenarios import Recorder
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

PAIRS = choose_workload("pairs")


@pytest.fixture(params=["new", "stored"])
def late_layer(request):
    """Its bullets first appear in frame 5. An earlier release had them meet all until then."""
    walls = [Rect(20 * k, 0, 10, 10) for k in range(9)]
    with Recorder("late.npz", collide=[("bullets", "walls"), ("player", "walls")]) as recorder:
        for frame in range(40):
            bullets = [Rect(frame, 0, 2, 2)] if frame >= 5 else []
            recorder.add({"player": [Rect(frame, 0, 9, 9)], "bullets": bullets, "walls": walls})
    if request.param == "stored":
        arrays = dict(np.load("late.npz"))
        arrays["collides"][0, 2] = arrays["collides"][0, :, 2] = True
        np.savez("late.npz", **arrays)
    return open_scene("late.npz")


def test_a_late_layer_gets_only_its_recorded_rules(late_layer):
    rules, frame, names = layer_rules(late_layer), next(late_layer.frames()), late_layer.layer_names
    code = "\n".join(python_lines("auto", PAIRS, frame, names, rules))
    assert "collide=[('player', 'walls'), ('walls', 'bullets')]" in code
    assert "static=['walls']" in code
    for lines in library_lines(PAIRS, frame, names, rules.collides).values():
        assert sum("false" in line for line in lines) == 4
    exec(code, game := {"player": Rect(0, 0, 9, 9), "walls": [Rect(0, 0, 9, 9)], "bullets": []})
    assert len(game["space"].pairs()) == 1


@pytest.mark.parametrize(
    "name", ["side-scroller", "tile-map", "bullet-storm", "asteroids", "pooled"]
)
def test_the_python_lines_find_the_scenes_pairs(name):
    scene = open_scene(name, Options(n=150, frames=12))
    lines = python_lines("auto", PAIRS, next(scene.frames()), scene.layer_names, layer_rules(scene))
    game, things = {layer: [] for layer in scene.layer_names}, {}
    game["things"] = game[scene.layer_names[0]]
    exec("\n".join(lines), game)
    for frame in scene.frames():
        for layer in scene.layer_names:
            game[layer].clear()
        for row, key in enumerate(zip(frame.ids.tolist(), frame.layers.tolist(), strict=True)):
            thing = things.setdefault(key, SimpleNamespace())
            thing.row, thing.box = row, frame.boxes[row].tolist()
            game[scene.layer_names[key[1]]].append(thing)
        game["space"].update()
        found = sorted(sorted([a.row, b.row]) for a, b in game["space"].pairs())
        if any(frame.wrap):
            assert set(map(tuple, found)) >= set(map(tuple, naive_pairs(frame)))
        else:
            assert found == naive_pairs(frame)


@pytest.mark.parametrize("language", ["python", "lua"])
def test_one_language_is_printed_and_a_wide_range_is_given_whole(language):
    outcome = stored_run("r", {("grid", 9): [1, 1]})
    fits = {"fits": 24_000, "fits_ms": 1, "over": 290_000, "over_ms": 30, "over_fault": None}
    outcome.run.recommendation = Recommendation(
        **{key: [] for key in ("reasons", "own", "wrong", "failures")},
        winner="grid",
        simple=None,
        held_out="",
        first_round={},
        capacity=[Capacity(strategy="grid", budget_ms=2, **fits)],
        python=["in python"],
        libraries={"lua": ["in lua"], "js": ["in js"]},
        language=language,
    )
    text = str(verdict_of(outcome))
    assert [name for name in ("python", "lua", "js") if f"in {name}" in text] == [language]
    assert ("Those lines run auto" in text) == (language == "lua")
    assert ("--lang lua --dims 2`" in text) == (language == "lua")
    assert "between 24,000 and 290,000 objects" in text
