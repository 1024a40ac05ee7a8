"""LAMMPS dumps and XYZ trajectories: their cells, periodic axes, radii and faults."""

import gzip
from pathlib import Path

import pytest

from cbench.core import InputError, LimitError
from cbench.scenarios.readers.particles import lines
from cbench.scenarios.recording.archive import write_recording
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

ROWS = "7 1 -4.75 5 5\n3 2 4.75 5 5"
BOXES = [[-5.25, 4.5, 4.5, -4.25, 5.5, 5.5], [4.25, 4.5, 4.5, 5.25, 5.5, 5.5]]
WORLD = [-5, 0, 1, 5, 10, 9]
LATTICE = 'Lattice="10 0 0 0 10 0 0 0 8"'


def dump(rows=ROWS, columns="id type x y z", sides="pp pp ff", cell="-5 5\n0 10\n1 9", step=0):
    return (
        f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{len(rows.splitlines())}\n"
        f"ITEM: BOX BOUNDS {sides}\n{cell}\nITEM: ATOMS {columns}\n{rows}\n"
    )


def xyz(comment=f'{LATTICE} Origin="-5 0 1" pbc="T T F"', rows="A -4.75 5 5\n2 4.75 5 5"):
    return f"{len(rows.splitlines())}\n{comment}\n{rows}\n"


@pytest.fixture
def opened(write):
    def scene_of(text, name=None, **options):
        name = name or ("a.dump" if "ITEM" in text else "a.xyz")
        return open_scene(write(name, text), Options(**{"box_size": 1} | options))

    return scene_of


def parts(scene):
    return [(f.boxes.tolist(), f.world.tolist(), f.wrap) for f in scene.frames()]


def test_a_dump_keeps_its_ids_types_and_timesteps(opened):
    scene = opened(dump(step=100) + dump("", step=150) + dump("3 2 0 0 0", step=200))
    assert (scene.frame_numbers, scene.layer_names) == ([100, 150, 200], ("1", "2"))
    assert [frame.ids.tolist() for frame in scene.frames()] == [[7, 3], [], [3]]
    assert [frame.layers.tolist() for frame in scene.frames()] == [[0, 1], [], [1]]
    assert scene.world == "recorded, wraps along x and y"


@pytest.mark.parametrize(
    "text",
    [
        dump(),
        dump("0.025 0.5 0.5\n0.975 0.5 0.5", "xs ys zs"),
        dump("5 Ar 5 -4.75 9\n5 Ar 5 4.75 9", "zu element yu xu vx"),
        dump(sides="xy xz yz pp pp fs", cell="-5 5 0\n0 10 0\n1 9 0"),
        dump(sides="abc origin pp pp mm", cell="10 0 0 -5\n0 10 0 0\n0 0 8 1"),
        f"ITEM: UNITS\nlj\nITEM: TIME\n0.5\n{dump()}",
        xyz(),
        xyz("pbc=[T, true, F] origin={-5 0 1} lattice = [[10,0,0], [6e-16,10,0], [0,0,8]]"),
        xyz(f'{LATTICE} Origin="-5 0 1" pbc="T T F" note="not \\" pbc=F"'),
        xyz(
            f'Properties=Z:I:1:velo:R:3:pos:R:3 {LATTICE} Origin="-5 0 1" pbc="1 1 0"',
            "18 0 0 0 -4.75 5 5\n18 0 0 0 4.75 5 5",
        ),
    ],
)
def test_every_form_gives_the_same_scene(opened, text):
    assert parts(opened(text)) == [(BOXES, WORLD, (True, True, False))]


@pytest.mark.parametrize("text", [dump(), xyz()], ids=["dump", "xyz"])
@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("dump.melt", lambda text: text.encode()),
        ("a.txt", lambda text: text.replace("\n", " \r\n").encode("utf-8-sig")),
        ("A.DUMP", lambda text: text.replace(" ", "\t").encode("utf-16")),
        ("a.xyz.gz", lambda text: gzip.compress(f"\n{text}\n# the end".encode())),
        ("dump.gz", lambda text: gzip.compress(text.lower().strip().encode())),
    ],
)
def test_a_trajectory_is_known_however_it_is_named_and_saved(write, text, name, saved):
    scene = open_scene(write(name, saved(text)), Options(box_size=1))
    assert parts(scene) == [(BOXES, WORLD, (True, True, False))]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (dump("0 0 0 2\n1 1 1 0.5", "x y z radius"), {}),
        (dump("0 0 0 4\n1 1 1 1", "x y z diameter"), {}),
        (xyz("Properties=pos:R:3:Radius:R:1", "0 0 0 2\n1 1 1 0.5"), {}),
        (xyz("", "A 0 0 0 2\nA 1 1 1 0.5"), {"columns": "_,x,y,z,radius"}),
    ],
)
def test_radii_come_from_the_file_unless_a_size_is_given(opened, text, options):
    (frame,) = opened(text, box_size=None, **options).frames()
    assert frame.boxes[:, [0, 3]].tolist() == [[-2, 2], [0.5, 1.5]]
    scene = opened(text, box_size=6, **options)
    assert next(scene.frames()).boxes[:, [0, 3]].tolist() == [[-3, 3], [-2, 4]]
    assert "--box-size takes the place" in " ".join(scene.notes)


def test_without_z_a_dump_is_2d(opened):
    scene = opened(dump("1 2", "x y", "ff pp pp"))
    assert parts(scene) == [([[0.5, 1.5, 1.5, 2.5]], [-5, 0, 5, 10], (False, True))]


def test_a_cell_that_changes_is_kept_frame_by_frame_and_recorded(opened):
    scene = opened(dump() + dump(cell="-6 6\n0 10\n1 9", step=1))
    assert [world[0] for _, world, _ in parts(scene)] == [-5, -6]
    write_recording(scene, Path("r.npz"))
    assert parts(open_scene("r.npz")) == parts(scene)


def test_a_lattice_alone_wraps_and_flags_overrule_it(opened):
    assert opened(xyz(LATTICE)).wrap == (True, True, True)
    assert parts(opened(xyz(LATTICE), wrap="none"))[0][2] == (False, False, False)
    assert parts(opened(xyz(""), wrap="z", world="9x9x9"))[0][2] == (False, False, True)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (xyz("Atoms. Timestep: 0"), "gives no cell"),
        (xyz(rows="1 1 0 0 0"), "ignored its other cells"),
        (dump(sides=""), "names no periodic axes"),
        (dump("1 1 2 3 0\n2 1 4 5 0"), "every z is 0. To read it as 2D"),
        (dump(step=5) * 2, "frames are numbered from 0"),
        (dump("0 0 0 1", "x y z shapex"), "shapes and orientations are not applied"),
        (dump("\n".join(f"{k} {k} 0 0 0" for k in range(70))), "70 types are one layer"),
    ],
)
def test_what_is_not_applied_is_said(opened, text, note):
    assert note in " ".join(opened(text).notes)


@pytest.mark.parametrize("make", [dump, xyz])
def test_a_file_that_is_still_being_written_gives_its_whole_frames(opened, make):
    whole = make()
    for length in range(len(whole) - 2):
        scene = opened(whole + whole[:length])
        assert parts(scene) == [(BOXES, WORLD, (True, True, False))]


@pytest.mark.parametrize(
    ("text", "is_doubtful"),
    [
        (dump() + dump("7 1 0 0 5.75", step=1)[:-2], True),
        (xyz(rows="A 0 0 5.75")[:-2], True),
        (dump("7 1 0 0 5.7"), False),
        (dump("7 1 0 0 5 5.75", "id type x y z vx")[:-2], False),
    ],
)
def test_a_last_number_that_may_be_cut_short_is_warned_of(cbench, write, text, is_doubtful):
    name = write("a.dump" if "ITEM" in text else "a.xyz", text)
    said = " ".join(cbench(f"pairs {name} --box-size 1").err.split())
    assert ("its last cell, '5.7', may be cut short" in said) == is_doubtful


def test_a_last_frame_that_is_cut_short_is_warned_of(cbench, write):
    done = cbench(f"record {write('a.dump', dump() + dump()[:-9])} --box-size 1 -o r.npz")
    assert "ends within the frame that begins at line 12" in " ".join(done.err.split())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dump(sides="xy xz yz pp pp pp", cell="0 9 0\n0 9 2\n0 9 0"), r"7: .*skewed.*tilt xz is 2"),
        (dump(sides="abc origin", cell="9 0 0 0\n1 9 0 0\n0 0 9 0"), r"8: .*skewed.*edge b"),
        (xyz('Lattice="9 0 0 0 9 0 0 0.001 9"'), r"2: the cell is skewed \(triclinic\).*edge c"),
        (xyz('Lattice="9 9 9"'), "2: the Lattice should be 9 numbers"),
        (xyz('Lattice="9 0 0 0 9 0 0 0 0"'), "2: .*from 0 to 0 along z"),
        (xyz(f"{LATTICE} pbc=maybe"), "2: pbc is 'maybe'"),
        (xyz("Properties=pos:R"), "2: Properties is"),
        (xyz(rows="A 0 0 0\nA 0,5 0 0"), "4: particle 2 of 2 has '0,5' for its x"),
        ("0.5 1 2\n3 4 5\n", "1: .*bare table of points"),
        (dump(sides="pp pp"), "5: the boundaries are 'pp pp'"),
        (dump(cell="5 -5\n0 10\n1 9"), "9: .*xmin 5.0 above"),
        (dump(columns="id type vx vy vz"), "9: none of the columns.* gives x"),
        (dump(columns="id x x y z"), "9: two columns are called 'x'"),
        (dump("1 1 0 0\n2 1 0 0 0"), "10: particle 1 of 2 has 4 cells"),
        (dump("1 1 0 0 0\n2 1 nan 0 0"), "11: the box holds NaN"),
        (dump("1 1 0 0 0\n1 1 0 0 0"), "11: id '1' is already"),
        (dump() + "4 1 0 0 0\n" + dump(), "12: found '4 1 0 0 0' where an ITEM"),
        (dump().replace("\n2\n", "\n3\n") + dump(), "12: particle 3 of 3 has 2 cells"),
        (dump().replace("\n2\n", "\n3\n"), "11: the file ends within a frame"),
        (dump().replace("OF ATOMS", "OF ENTRIES"), "3: .*ENTRIES' is not supported"),
        (dump() + dump("0 0", "x y"), "20: this frame is 2D"),
    ],
)
def test_a_fault_is_named_with_its_line(opened, monkeypatch, text, message):
    monkeypatch.setattr(lines, "_CHUNK", 2)
    with pytest.raises(InputError, match=f", line {message}"):
        opened(text)


def test_a_radius_is_needed_and_is_not_negative(opened):
    with pytest.raises(InputError, match=r"line 9: the particles have no radius.*--box-size"):
        opened(dump(), box_size=None)
    with pytest.raises(InputError, match="line 11: the radius is negative"):
        opened(dump("0 0 1\n0 0 -1", "x y radius"), box_size=None)


def test_a_count_past_the_limit_is_refused_before_any_row_is_read(opened):
    with pytest.raises(LimitError, match="99,000,000 objects is past the limit"):
        opened("99000000\n\nA 0 0 0\n")
