"""Files as people save them: other containers, encodings, units and labels."""

import gzip
import json
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import ROOT, naive_pairs, read

from cbench.cli.main import main
from cbench.core import InputError, shell
from cbench.core.errors import describe_exit
from cbench.core.progress import Watcher, watching
from cbench.scenarios import Recorder, text_files
from cbench.scenarios.readers.tables import blocks, delimited
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

FILES = ROOT / "tests/cases/files"


@pytest.mark.parametrize(
    ("line", "pairs", "said"),
    [
        ("coco-results.json", "11,0,1", "image_id as frame"),
        ("coco-annotations.json", "11,100,101", "min corner and size"),
        ("labels-by-filename.csv", "0,0,1", "filename as frame"),
        ("gbk.csv", r"0,\xb5\xd0\xc8\xcb,\xcd\xe6\xbc\xd2", "--encoding"),
        ("gbk.csv --encoding gbk", "0,敌人,玩家", ""),
        ("cp1251.csv --encoding cp1251", "0,враг,игрок", ""),
        ("header-in-comment.txt --box-size 0.5", "1,1,2", "x/m,y/m"),
        ("time-column.csv --box-size 0.5", "1,1,2", "t as frame"),
        ("person-ids.csv --box-size 0.5", "0,31,47", "PersID as id"),
        ("vectors-in-cells.csv", "0,1,2", "min corner and size"),
        ("packed.csv.gz", "0,1,2", ""),
        ("empty-colour.tmx", "0,1,2", ""),
        ("no-tilecount.tmx", "0,1,2", ""),
        ("tile-shapes.tmx --tile-layers ground", "0,2,3", ""),
        ("isometric.tmx", "0,1,2", "own coordinates"),
        ("sparse.gltf", "0,0,1", "2 objects"),
        ("stray-cell.xlsx", "0,0,1", "cell XFD1048576"),
        ("coco-with-width.json", "7,1,900100000007", "image_id as frame"),
        ("coco-packed.json.gz", "7,1,900100000007", "image_id as frame"),
        ("unlabelled-ids.txt --columns frame,id,_,xmin,ymin,xmax,ymax", "0,-1,7", "without an id"),
        ("twin-ids.tmx", "0,1,2", "the later 2 became 3"),
        ("tiled-map.json", "0,1,2", ""),
        ("utf16-without-mark.csv --encoding utf-16-le", "0,1,2", "layer as layer"),
    ],
)
def test_each_gives_its_one_pair(line, pairs, said):
    name, *flags = line.split()
    if name.endswith(".xlsx"):
        pytest.importorskip("openpyxl")
    options = {
        flag[2:].replace("-", "_"): value
        for flag, value in zip(flags[::2], flags[1::2], strict=True)
    }
    options |= {"box_size": 0.5} if "box_size" in options else {}
    heard = Listening()
    with watching(heard):
        scene = open_scene(str(FILES / name), Options(**options))
    found = []
    for number, frame in zip(scene.frame_numbers, scene.frames(), strict=True):
        ids = np.sort(frame.ids[naive_pairs(frame)].reshape(-1, 2))
        found += [
            ",".join(map(str, [number, *pair]))
            for pair in (ids if scene.id_names is None else scene.id_names[ids])
        ]
    assert found == [pairs]
    assert said in heard.text


@pytest.mark.parametrize(
    ("name", "objects", "pairs"),
    [
        ("instanced.gltf", 5, 3),
        ("fan-among-others.gltf", 3, 3),
        ("two-materials.gltf", 2, 0),
        ("under-a-camera.gltf", 3, 0),
        ("list-cells.parquet", 2, 0),
    ],
)
def test_each_gives_its_objects_and_pairs(name, objects, pairs):
    if name.endswith(".parquet"):
        pytest.importorskip("pyarrow")
    (frame,) = open_scene(str(FILES / name)).frames()
    assert (len(frame), len(naive_pairs(frame))) == (objects, pairs)


def test_a_tile_that_is_drawn_at_the_size_of_the_grid():
    assert read(str(FILES / "tile-render-size.tmx"), tile_layers="g")[0][2] == [[0, 0, 16, 16]]


def test_a_formula_with_no_stored_value_is_named():
    pytest.importorskip("openpyxl")
    with pytest.raises(InputError, match=r"row 3, cell A3: its formula has no stored value"):
        open_scene(str(FILES / "uncached-formulas.xlsx"))


class Listening(Watcher):
    text = ""

    def note(self, message):
        self.text += message

    warn = note


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("mixed-units.csv", r"'x \(m\)' and 'width \(cm\)' are in different units"),
        ("negative-width.csv", "line 3, column 'w': the width is negative"),
        ("suffixed-points.csv", "x_est,y_est.*--columns"),
        ("nul-in-a-cell.csv", "line 2: this holds a NUL"),
        ("utf16-without-mark.csv", "--encoding utf-16-le"),
        ("ogmo-level.json", "no layout that cbench knows(?!.*column)"),
    ],
)
def test_refusals(name, words):
    with pytest.raises(InputError, match=words):
        open_scene(str(FILES / name))


@pytest.mark.parametrize(
    "head", ["x_m,y_m,w_mm,h_mm", "x/px,y/px,w [%],h [%]", "x,y,w,h\nm,m,cm,cm"]
)
def test_units_that_differ_are_refused_however_they_are_written(write, head):
    with pytest.raises(InputError, match="different units"):
        open_scene(write("a.csv", f"{head}\n1,1,1,1"))


@pytest.mark.parametrize("row", ["7;(1,5, 2,0);(1,0, 1,0)", "7;Vector2(1.5, 2);Vector2(1, 1)"])
def test_vectors_need_no_quotes(write, row):
    assert read(write("a.csv", f"id;center;size\n{row}"))[0][1:3] == ([7], [[1, 1.5, 2, 2.5]])


def test_an_unused_column_that_looks_like_a_frame_or_an_id_is_named(write):
    (note,) = open_scene(write("a.csv", "picture,unit_id,x,y,w,h\na,1,0,0,1,1")).notes
    assert "If picture is the frame" in note
    assert "If unit_id is the id" in note


def made_up_table(rows):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.uniform(0, 999, (rows, 4)), columns=list("xywh")).round(
        {"w": 2, "h": 0}
    )
    table.insert(0, "time", np.arange(rows) // 50 / 25)
    return table.assign(id=np.arange(rows) % 50, layer=rng.choice(["a", "b c"], rows))


@pytest.mark.parametrize(
    "form", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"float_format": "%.3f"}]
)
def test_blocks_that_pandas_parses_read_as_single_rows_do(monkeypatch, form):
    table = made_up_table(3000)
    table["id"] = table["id"].astype(str).mask(table.index == 2999, "007")
    table.to_csv("a.csv", index=False, **form)
    monkeypatch.setattr(delimited, "_HEAD_CHARS", 10**9)
    by_row, parsed = read("a.csv"), []
    monkeypatch.setattr(delimited, "_HEAD_CHARS", 500)
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", 9000)
    parse = blocks.parse_block
    monkeypatch.setattr(blocks, "parse_block", lambda *a: parsed.append(parse(*a)) or parsed[-1])
    assert read("a.csv") == by_row
    assert len(parsed) > 5 and all(parsed)
    table.loc[2500, "h"] = None
    table.to_csv("a.csv", index=False, na_rep="?", **form)
    with pytest.raises(InputError, match="line 2502, column 'h'"):
        read("a.csv")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "csv.gz"])
def test_other_containers_give_the_same_frames(ending):
    pytest.importorskip({"xlsx": "openpyxl", "parquet": "pyarrow"}.get(ending, "gzip"))
    table, name = made_up_table(120).round(6), f"b.{ending}"
    table.to_csv("a.csv", index=False)
    {"xlsx": table.to_excel, "parquet": table.to_parquet}.get(ending, table.to_csv)(
        name, index=False
    )
    assert read(name) == read("a.csv")
    Path(name).write_bytes(Path(name).read_bytes()[:-60])
    with pytest.raises(InputError, match=r"not a whole|cut short"):
        read(name)


def test_a_packed_file_past_the_limit_is_refused_before_it_is_unpacked(write, monkeypatch):
    monkeypatch.setattr(text_files, "MAX_UNPACKED_BYTES", 999)
    with pytest.raises(InputError, match="limit of 999"):
        read(write("a.csv.gz", gzip.compress(b"?" * 1000)))


def test_standard_input():
    done = CliRunner().invoke(main, ["pairs", "-"], input="id,x,y,w,h\n4,0,0,2,2\n5,1,1,2,2\n")
    assert (done.stdout, "standard input: read" in done.stderr) == ("frame,a,b\n0,4,5\n", True)


def test_no_damaged_byte_changes_a_journals_frames():
    recorder = Recorder("game.npz")
    for shift in range(3):
        recorder.add([[0, 0, 2, 2], [shift, 1, 3, 3]], layers=["a", "b"])
    data, whole = Path("game.npz.part").read_bytes(), read("game.npz.part")
    recorder.close()
    for at in range(len(data)):
        Path("hurt.part").write_bytes(data[:at] + bytes([data[at] ^ 3]) + data[at + 1 :])
        with watching(heard := Listening()), suppress(InputError):
            kept = read("hurt.part")
            assert kept == whole[: len(kept)]
            assert f"damaged in frame {len(kept)}" in heard.text


def test_ldtk_entities_hang_on_their_pivots_and_cells_do_not_meet_each_other(write):
    offsets = {"__pxTotalOffsetX": 1, "__pxTotalOffsetY": 0}
    hero = {
        "__identifier": "Hero",
        "iid": "h",
        "px": [8, 8],
        "__pivot": [0.5, 1],
        "width": 4,
        "height": 6,
    }
    layers = [
        offsets | {"__identifier": "Things", "__type": "Entities", "entityInstances": [hero]},
        offsets
        | {
            "__identifier": "Walls",
            "__type": "IntGrid",
            "__cWid": 2,
            "__gridSize": 8,
            "intGridCsv": [0, 0, 1, 2],
        },
    ]
    write(
        "levels/one.ldtkl",
        json.dumps(
            {"identifier": "One", "worldX": 100, "worldY": 0, "pxWid": 16, "layerInstances": layers}
        ),
    )
    project = {
        "worldLayout": "Free",
        "levels": [{"layerInstances": None, "externalRelPath": "levels/one.ldtkl"}],
    }
    (frame,) = open_scene(write("game.ldtk", json.dumps(project))).frames()
    assert frame.boxes.tolist() == [[107, 2, 111, 8], [101, 8, 109, 16], [109, 8, 117, 16]]
    assert naive_pairs(frame) == [[0, 1], [0, 2]]


def test_stl_and_gltf():
    trimesh = pytest.importorskip("trimesh")
    cube, scene = trimesh.creation.box(), trimesh.Scene()
    for name in ("cube.stl", "cube.glb"):
        cube.export(name)
        assert len(read(name)[0][2]) == 12
    for x in (0, 5):
        scene.add_geometry(cube, transform=trimesh.transformations.translation_matrix([x, 0, 0]))
    scene.export("two.gltf")
    assert sorted(box[0] for box in read("two.gltf")[0][2]) == [-0.5, 4.5]
    Path("cube.stl").write_bytes(Path("cube.stl").read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        read("cube.stl")


def test_windows_gets_its_own_quotes_and_its_closed_pipe(monkeypatch):
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))
    words = ["cbench", "C:\\a.py", "exec:node a.js", "a&b", "x y\\"]
    assert shell.command_line(words) == 'cbench C:\\a.py "exec:node a.js" "a&b" "x y\\\\"'
    assert (
        shell.command_line(["C:\\My Python\\py", "it's $x"])
        == """& "C:\\My Python\\py" 'it''s $x'"""
    )
    assert shell.in_folder("a b", "cbench list") == 'cd "a b"; cbench list'
    assert describe_exit(3221225477) == "crashed with an access violation (0xC0000005)"
    assert shell.is_closed_pipe(OSError(22, "Invalid argument"))
    assert not shell.is_closed_pipe(OSError(22, "Invalid argument", "a?.csv"))


@pytest.mark.parametrize("time", ["n/a", "inf", "nan", "about 0.5", "#DIV/0!"])
def test_a_time_that_is_none_is_not_a_frame_of_its_own(write, time):
    write("a.csv", f"t,x,y,w,h\n0.5,0,0,1,1\n{time},0,0,1,1\n")
    with pytest.raises(InputError, match="line 3, column 't'"):
        read("a.csv")


def test_times_of_day_are_frames(write):
    write("a.csv", "time,x,y,w,h\n9:59:59.5,0,0,1,1\n9:59:59.5,0,0,2,2\n10:00:00,0,0,1,1\n")
    assert [len(ids) for _, ids, _, _ in read("a.csv")] == [2, 1]


def test_units_in_full_width_brackets(write):
    head = "x\uff08m\uff09,y\uff08m\uff09,w\uff08{}\uff09,h\uff08m\uff09\n0,0,1,2\n"
    assert read(write("a.csv", head.format("m")))[0][2] == [[0, 0, 1, 2]]
    with pytest.raises(InputError, match="different units"):
        read(write("b.csv", head.format("cm")))
