"""Files that released versions stored. Add a folder for each new version, and never change one."""

import pickle
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT

from cbench import results
from cbench.core import Frame
from cbench.harness.run.suite import read_suite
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


def figures_in(summary):
    """`conclusion` has taken the place of `verdict`."""
    return pd.read_csv(summary).drop(columns="verdict")


@pytest.fixture
def released():
    shutil.copytree(VERSION_1 / "released", ".", dirs_exist_ok=True)


@pytest.mark.usefixtures("released")
@pytest.mark.parametrize(
    ("source", "pairs"),
    [("scenario.yaml", "scenario"), ("recording.npz", "scenario"), ("killed.npz.part", "killed")],
)
def test_scenes_give_the_pairs_that_they_gave(cbench, source, pairs):
    assert cbench("pairs", source).out == Path(f"{pairs}.pairs.csv").read_text()


@pytest.mark.usefixtures("released")
@pytest.mark.parametrize("name", ["run", "query-run"])
def test_runs_give_the_figures_that_they_gave(cbench, name):
    wanted = figures_in(f"{name}.summary.csv")
    assert ("query with" in cbench("report", name).out) == (name == "query-run")
    pd.testing.assert_frame_equal(pd.read_csv(f"{name}/summary.csv")[wanted.columns], wanted)
    assert results.load(name).summary.ms_per_frame.tolist() == pytest.approx(wanted.ms_per_frame)


@pytest.mark.usefixtures("released")
def test_a_suite_gives_the_frames_that_it_gave(cbench):
    cbench("compare --suite suite.yaml --out again")
    same = ["strategy", "scenario", "n", "digest", "pairs_per_frame"]
    wanted = pd.read_csv("run.summary.csv")[same]
    pd.testing.assert_frame_equal(pd.read_csv("again/summary.csv")[same], wanted)
    diff = cbench("diff run again --metric tests --fail-above 1000% --json").json
    assert [row["pairs_change"] for row in diff["rows"]] == [0] * 6
    assert "Different timing methods" in " ".join(diff["warnings"])


@pytest.fixture
def second_version():
    shutil.copytree(ROOT / "tests/formats/2", ".", dirs_exist_ok=True)


@pytest.mark.usefixtures("second_version")
@pytest.mark.parametrize(
    ("source", "pairs"),
    [
        ("scenario.yaml --n 120 --frames 6", "scenario"),
        ("recording.npz", "recording"),
        ("killed.npz.part", "recording"),
    ],
)
def test_scenes_of_the_second_version_give_their_pairs(cbench, source, pairs):
    assert cbench(f"pairs {source}").out == Path(f"{pairs}.pairs.csv").read_text()


@pytest.mark.usefixtures("second_version")
def test_a_run_of_the_second_version_gives_its_figures(cbench):
    wanted = figures_in("run.summary.csv")
    cbench("report run")
    pd.testing.assert_frame_equal(pd.read_csv("run/summary.csv")[wanted.columns], wanted)


@pytest.fixture
def third_release():
    shutil.copytree(ROOT / "tests/formats/3", ".", dirs_exist_ok=True)


@pytest.mark.usefixtures("third_release")
@pytest.mark.parametrize("workload", ["pairs", "circles"])
@pytest.mark.parametrize(
    "source", ["recording.npz", "killed.npz.part", "scenario.yaml --n 120 --frames 6"]
)
def test_scenes_that_wrap_give_what_they_gave(cbench, source, workload):
    printed = cbench(f"pairs {source} --workload {workload}").out
    assert printed == Path(f"recording.{workload}.csv").read_text()


@pytest.mark.usefixtures("third_release")
def test_a_run_of_circles_gives_its_figures(cbench):
    wanted = figures_in("run.summary.csv")
    cbench("report run")
    pd.testing.assert_frame_equal(pd.read_csv("run/summary.csv")[wanted.columns], wanted)


SAVED_GAMES = zipfile.ZipFile(ROOT / "tests/formats/3/saved-games.zip")


@pytest.mark.slow(but="auto|quadtree-wrap")
@pytest.mark.parametrize("name", SAVED_GAMES.namelist())
def test_a_game_that_was_saved_with_any_strategy_goes_on(name):
    """Each has four boxes, 4 wide and 3 apart, in a `Space` and in `Contacts`."""
    things, space, contacts = pickle.loads(SAVED_GAMES.read(name))
    things, space, contacts = pickle.loads(pickle.dumps((things, space, contacts)))
    world = {"world": (0, 0, 12, 12), "wrap": True} if "wrap" in name else {}
    across = [[0, 3]] if world else []
    assert sorted(contacts.index.pairs().tolist()) == sorted([[0, 1], [1, 2], [2, 3], *across])
    things[1].box = (3.0, 5.0, 7.0, 9.0)
    for frame in range(2):  # A swept pair ends one frame later.
        space.update()
        step = contacts.step(Frame([thing.box for thing in things], **world))
        if ended := sorted(step.ended.tolist()):
            assert ended == [[0, 1], [1, 2]]
            assert space.ended() == [(things[0], things[1]), (things[1], things[2])]
            assert frame == (1 if "swept" in name else 0)
            break
    assert sorted(step.pairs.tolist()) == sorted([[2, 3], *across])
    assert len(space.pairs()) == len(step.pairs)
