"""The Godot recorder, as an autoload of small games, against Godot's own overlaps."""

import os
import shutil
import subprocess

import pytest
from helpers import needs, read
from recordings import GAMES, commands, engines_pairs, last_pairs, tagged, world_of

PROGRAMS = {3: ["godot3-server"], 4: ["godot", "--headless"]}
PROJECT = """
    config_version={format}
    [application]
    config/name="A game"
    run/main_scene="res://main.tscn"
    [autoload]
    Recorder="*res://recorder.gd"
"""
SCENE = """\
    [gd_scene load_steps=2 format=2]
    [ext_resource path="res://godot_{name}.gd" type="Script" id=1]
    [node name="Main" type="Node"]
    script = ExtResource( 1 )
"""


@pytest.fixture(params=PROGRAMS, ids="godot{}".format)
def play(request, cbench, write, tmp_path):
    version = request.param
    program = PROGRAMS[version]
    if version == 3:
        needs(program[0])
    elif not shutil.which(program[0]):
        pytest.skip("Godot 4 is not installed as godot")  # Debian's stable release lacks it.

    def run(name):
        cbench("new recorder --engine godot")
        for script in ("godot_game.gd", f"godot_{name}.gd"):
            shutil.copy(GAMES / script, script)
        write("project.godot", PROJECT.format(format=version + 1))
        write("main.tscn", SCENE.format(name=name))
        env = os.environ | {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
        command = [*program, "--path", ".", "--fixed-fps", "60"]
        done = subprocess.run(command, text=True, env=env, timeout=30, capture_output=True)
        assert "SCRIPT ERROR" not in done.stderr
        assert "recorder.gd" not in done.stderr
        return done.stdout.splitlines()

    return run


def test_each_shape_has_the_box_that_godot_finds(play):
    lines = play("shapes")
    theirs = {int(id): list(map(float, sides)) for id, *sides in tagged(lines, "BOX")}
    ours = {}
    for file, *_ in commands(lines):
        _, ids, boxes, _ = read(file)[-1]
        ours |= zip(ids, boxes, strict=True)
    assert len(theirs) == 13
    assert ours == {id: pytest.approx(box, abs=0.1) for id, box in theirs.items()}
    left_out = "\n".join(line for line in lines if line.startswith("cbench: the recording leaves"))
    assert len(left_out.splitlines()) == 3
    assert all(kind in left_out for kind in ("Shape2D", "GridMap", "CSG"))


def test_3d_has_godots_overlaps(play, cbench):
    lines = play("crowd")
    (command,) = commands(lines)
    assert last_pairs(cbench, command) == engines_pairs(lines)
    assert len(engines_pairs(lines)) > 20
    assert read(command[0])[0] == (0, [], [], [])
    assert world_of(command) == ([-500.5, 0, -500, 499.5, 20, 500], (True, False, True))


def test_tiles_have_godots_overlaps(play, cbench):
    lines = play("tiles")
    (command,) = commands(lines)
    lent = dict(tagged(lines, "LENT"))

    def node_of(id):
        """Godot names the map that a probe overlaps, or the body that the map lends its shapes."""
        node = id.split("/")[0]
        return lent.get(node, node)

    ours = {frozenset(map(node_of, pair)) for pair in last_pairs(cbench, command)}
    assert ours == engines_pairs(lines)
    assert len(ours) > 80
    (said,) = (line for line in lines if line.startswith("cbench: the recording leaves out"))
    assert "a texture offset" in said or "changes their tile data" in said
