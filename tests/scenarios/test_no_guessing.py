"""A reader says what it did with an odd file or setting, or refuses it."""

import subprocess
import sys

import pytest
from helpers import ROOT, read

from cbench.core import InputError
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

FILES = ROOT / "tests/cases/files"
DUMP = """ITEM: TIMESTEP
0
ITEM: NUMBER OF ATOMS
1
ITEM: BOX BOUNDS xy xz yz {}
0 13 3
0 10 0
0 10 0
ITEM: ATOMS id {}
1 0.5 0.5 0.5
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "x,y,w,h\n1\x000,0,1,1\n"),
        ("a.json", '[\n{"x": 1\x000, "y": 0, "w": 1, "h": 1}]'),
        ("a.jsonl", '{"x": 1, "y": 0, "w": 1, "h": 1}\n{"x": 1\x000, "y": 0, "w": 1, "h": 1}\n'),
        ("a.xyz", "1\n\x00\nH 1 1 1\n"),
        ("a.obj", "v 0 0 0\nv 1\x000 0 0\nv 0 1 0\nf 1 2 3\n"),
        ("a.yaml", "groups: [{}]\nn: 1\x000\n"),
    ],
)
def test_a_nul_is_never_dropped(write, name, text):
    with pytest.raises(InputError, match="line 2: this holds a NUL"):
        open_scene(write(name, text))


def test_a_nul_far_down_a_table_is_named_by_its_line(write):
    with pytest.raises(InputError, match="line 30002: this holds a NUL"):
        open_scene(write("a.csv", "x,y,w,h\n" + "0,0,1,1\n" * 30_000 + "1\0,0,1,1\n"))


def test_a_unit_in_another_encoding_is_not_overlooked(write):
    name = write("a.csv", "x (\u00b5m),y (\u00b5m),w (mm),h (mm)\n0,0,1,1\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read(name)
    with pytest.raises(InputError, match="different units"):
        read(name, encoding="cp1252")


@pytest.mark.parametrize("name", ["fortran-exponents.extxyz", "skewed-but-open.extxyz"])
def test_odd_trajectories_give_their_pair(cbench, name):
    assert cbench("pairs --box-size 1", str(FILES / name)).out.split() == ["frame,a,b", "0,0,1"]


@pytest.mark.parametrize(
    ("boundaries", "world"),
    [("ff ff ff", [0, 0, 0, 13, 10, 10]), ("pp ff pp", [0, 0, 0, 10, 10, 10])],
)
def test_a_tilt_matters_only_if_its_edge_wraps(write, boundaries, world):
    name = write("a.dump", DUMP.format(boundaries, "x y z"))
    (frame,) = open_scene(name, Options(box_size=1)).frames()
    assert frame.world.tolist() == world
    for text in (DUMP.format("ff pp ff", "x y z"), DUMP.format(boundaries, "xs ys zs")):
        with pytest.raises(InputError, match="skewed"):
            read(write("b.dump", text), box_size=1)


@pytest.mark.parametrize("workload", ["events", "swept", "pairs+events"])
def test_atoms_without_ids_are_not_followed(cbench, workload):
    line = f"run --strategy grid --box-size 1 --workload {workload} --scenario"
    said = " ".join(cbench(line, str(FILES / "no-ids.dump"), code=2).err.split())
    assert "no atom can be followed" in said
    assert "cannot follow an object" in said


def test_settings_that_are_replaced_or_scaled_are_said_to_be(cbench):
    sets = "--set groups.0.share=0.5 --set groups.1.size=3 --set groups[1].size=4"
    said = " ".join(cbench(f"inspect mostly-static --n 100 --frames 2 {sets}").err.split())
    assert "groups.1 has 9.1%" in said
    assert "'groups[1].size=4' takes the place of --set 'groups.1.size=3'" in said
    assert "share" not in cbench("inspect mostly-static --n 100 --frames 2").err


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a POSIX shell.")
def test_a_closed_standard_output_gives_no_traceback():
    program = "from cbench.cli.main import main; main(['list'])"
    line = ["sh", "-c", '"$0" -c "$1" >&-', sys.executable, program]
    done = subprocess.run(line, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_read_only_folder_is_named_by_the_file_that_was_asked_for(cbench, monkeypatch):
    def refuse(**where):
        raise PermissionError(13, "Permission denied", "tmp1234")

    monkeypatch.setattr("tempfile.TemporaryDirectory", refuse)
    said = cbench("record uniform --n 10 -o game.npz", code=2).err
    assert "game.npz: Permission denied" in said
