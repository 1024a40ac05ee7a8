"""Files that released versions stored. Add a folder for each new version, and never change one."""

import shutil

import pytest
from conftest import ROOT

from cbench import results
from cbench.harness.suite import read_suite
from cbench.scenarios.source import open_scene

VERSION_1 = ROOT / "tests/formats/1"


@pytest.mark.parametrize("name", ["recording.npz", "recording.npz.part"])
def test_recordings(name):
    scene = open_scene(str(VERSION_1 / name))
    last = list(scene.frames())[-1]
    assert (scene.layer_names, len(scene.frame_numbers)) == (("rock", "ship"), 2)
    assert (last.boxes.tolist(), last.ids.tolist()) == ([[0, 0, 2, 2], [1, 1, 3, 3]], [9, 8])
    assert (last.collides.tolist(), last.world.tolist()) == ([[0, 1], [1, 0]], [0, 0, 9, 9])


def test_a_scenario():
    assert open_scene(str(VERSION_1 / "scenario.yaml")).layer_names == (
        "player",
        "enemies",
        "bullets",
    )


def test_results(cbench):
    shutil.copytree(VERSION_1 / "run", "run")
    loaded = results.load("run")
    assert loaded.summary.tests_per_frame[0] == 190
    assert (len(loaded.samples), len(loaded.frames)) == (4, 12)
    assert "brute" in cbench("report run").out


def test_a_suite():
    settings = read_suite(VERSION_1 / "suite.yaml", {}, {})
    assert (len(settings.strategies), settings.sources[1].label) == (3, "screen")
