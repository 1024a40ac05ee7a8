"""The recorders for C++ and Unity. Unity's runs under Mono, against a stand-in for the engine."""

import shutil
import subprocess

import pytest
from helpers import ROOT, needs, read
from recordings import GAMES, commands, engines_pairs, last_pairs, world_of

from cbench.scenarios.source import open_scene

UNITY_VERSIONS = {
    "2021.2": "UNITY_2021_2_OR_NEWER",
    "2022.3": "UNITY_2022_3_OR_NEWER",
    "6000.4": "UNITY_2022_3_OR_NEWER;UNITY_2023_1_OR_NEWER;UNITY_6000_4_OR_NEWER",
}
BEAR = "layer8-Bär___a___b"


def run(*command):
    return subprocess.run(command, encoding="utf-8", capture_output=True, check=True, timeout=60)


@pytest.fixture(scope="module")
def cpp_game(tmp_path_factory):
    needs("g++")
    program = tmp_path_factory.mktemp("cpp") / "game"
    flags = ["-std=c++11", "-Wall", "-Wextra", "-Werror", "-fno-exceptions"]
    source = [f"-I{ROOT / 'templates/recorders'}", GAMES / "cpp_game.cpp"]
    subprocess.run(["g++", *flags, *source, "-o", program], check=True)
    return program


@pytest.mark.xdist_group("cpp recorder")
@pytest.mark.parametrize("dims", [2, 3])
def test_cpp_records_the_games_own_overlaps(cbench, cpp_game, dims):
    done = run(cpp_game, str(dims))
    lines = done.stdout.splitlines()
    (command,) = commands(lines)
    assert last_pairs(cbench, command) == engines_pairs(lines)
    assert len(engines_pairs(lines)) > 20
    frames = read(command[0])
    assert [len(ids) for _, ids, _, _ in frames] == [0, 90, 0, 90]
    assert frames[1][2][1][0] == 1000 + 97 / 3
    assert frames[1][3][:4] == ["a___b_", "a___b__2", "A___B__3", "bär"]
    assert "with unused, as one had no box" in done.stderr


@pytest.mark.xdist_group("cpp recorder")
def test_cpp_says_once_what_it_leaves_out(cpp_game):
    done = run(cpp_game, "mistakes")
    assert done.stderr.splitlines() == [
        "cbench: cannot write missing/recording.csv.",
        "cbench: the recording leaves out boxes whose id is already in their frame, as id 1.",
        "cbench: the recording leaves out boxes that are not finite, as id 2.",
        "cbench: the recording leaves out boxes whose min is above their max, as id 4.",
        "cbench: the recording leaves out 3D boxes among 2D ones, as id 5.",
        "cbench: nothing was recorded, as no box was added.",
    ]
    assert commands(done.stdout.splitlines()) == [["recording.csv"]]
    assert read("recording.csv") == [(0, [1], [[0, 0, 0.1, 1]], ["default"])]


@pytest.mark.xdist_group("cpp recorder")
def test_cpp_passes_on_a_world_that_wraps(cpp_game):
    flat, solid = commands(run(cpp_game, "wrap").stdout.splitlines())
    assert world_of(flat) == ([-1000.5, 0, 9, 0.1], (False, True))
    assert world_of(solid) == ([-1000.5, 0, 0, 9, 9, 9], (True, False, True))


def build_unity_game(cbench, version):
    needs("mcs", "mono")
    cbench("new recorder --engine unity")
    sources = ["CbenchRecorder.cs", GAMES / "UnityStandIn.cs", GAMES / "UnityGame.cs"]
    flags = ["-warnaserror", "-codepage:utf8", f"-define:{UNITY_VERSIONS[version]}"]
    subprocess.run(["mcs", *flags, "-out:game.exe", *sources], check=True)


def boxes_and_pairs(cbench, command):
    """Those of the last frame, in which each object goes by the x of its min corner."""
    frames = read(command[0])
    assert [bool(ids) for _, ids, _, _ in frames] == [False, True, False, True]
    _, ids, boxes, layers = frames[-1]
    assert dict(zip(ids, boxes, strict=True)) == dict(zip(*frames[1][1:3], strict=True))
    lefts = {str(id): box[0] for id, box in zip(ids, boxes, strict=True)}
    pairs = sorted(sorted(map(lefts.get, pair)) for pair in last_pairs(cbench, command))
    return sorted(zip(boxes, layers, strict=True)), pairs


@pytest.mark.slow(but="6000")
@pytest.mark.parametrize("version", UNITY_VERSIONS)
def test_unity_records_colliders_by_the_layer_matrix(cbench, version):
    build_unity_game(cbench, version)
    lines = run("mono", "game.exe").stdout.splitlines()
    flat, solid = commands(lines)

    boxes, pairs = boxes_and_pairs(cbench, flat)
    assert boxes == [
        ([-9.25, 0.75, -8.75, 6.25], "layer31-tiles"),
        ([-9.25, 0.75, 0.25, 1.25], "layer31-tiles"),
        ([-0.5, 0, 1.5, 2], BEAR),
        ([0.5, 0, 2.5, 2], BEAR),
        ([1.25, 0, 3.25, 2], "layer9"),
        ([3, 0, 4, 1], "layer9-tiles"),
        ([4, 0, 5, 1], "layer9-tiles"),
    ]
    assert pairs == [[-9.25, -0.5], [-0.5, 1.25], [0.5, 1.25], [1.25, 3]]
    assert open_scene(flat[0]).y_down is False

    boxes, pairs = boxes_and_pairs(cbench, solid)
    assert boxes == [
        ([-0.5, 0, 0, 1.5, 2, 2], BEAR),
        ([0.5, 0, 0, 2.5, 2, 2], BEAR),
        ([1.25, 0, 0, 3.25, 2, 2], "layer9"),
    ]
    assert pairs == [[-0.5, 0.5]]

    assert sorted(line for line in lines if line.startswith("cbench:")) == [
        "cbench: the recording leaves out boxes that are not finite, as on Lost.",
        "cbench: the recording leaves out colliders that have no shape, as on Sliver.",
        "cbench: the recording leaves out colliders whose bounds are empty, as on Wheel.",
    ]


def test_unity_passes_on_a_world_that_wraps(cbench):
    build_unity_game(cbench, "2022.3")
    flat, solid = commands(run("mono", "game.exe", "out", "wrap").stdout.splitlines())
    assert world_of(flat) == ([-0.5, 0, 1.5, 2], (True, False))
    assert world_of(solid) == ([-0.5, 0, 0, 1.5, 2, 2], (True, False, True))


def test_unity_keeps_earlier_recordings_and_says_what_it_cannot_write(cbench, write, tmp_path):
    build_unity_game(cbench, "2022.3")
    earlier = tmp_path / write("out/recording.csv", "earlier")
    lines = run("mono", "game.exe", "out").stdout.splitlines()
    assert commands(lines)[0][0] == str(tmp_path / "out/recording-1.csv")
    assert earlier.read_text() == "earlier"

    shutil.rmtree("out")
    printed = run("mono", "game.exe", write("out", "not a folder")).stdout
    assert printed.count("cbench: cannot write") == 2
    assert commands(printed.splitlines()) == []
