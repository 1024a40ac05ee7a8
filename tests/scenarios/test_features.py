"""Whatever moves, adds or removes a box is applied, refused by name, or said to be left out."""

import gzip
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import read
from made_files import ldtk_level

from cbench.core import InputError
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

A, B = [0, 0, 2, 1], [1, 1, 3, 4]
SIZED = {"x": 0, "y": 0, "w": 2, "h": 1}


def said(name, **options):
    return " ".join(open_scene(name, Options(**options)).notes)


def boxes_of(name, **options):
    return [box for _, _, boxes, _ in read(name, **options) for box in boxes]


@pytest.mark.parametrize(
    ("project", "why"),
    [
        (
            {"worldLayout": "Free", "levels": [ldtk_level("A"), ldtk_level("B", worldDepth=1)]},
            "different depths",
        ),
        ({"worldLayout": "LinearVertical", "levels": [ldtk_level("A"), ldtk_level("B")]}, "linear"),
        ({"worlds": [{"identifier": w, "levels": [ldtk_level("A")]} for w in "PQ"]}, "2 worlds"),
    ],
)
def test_ldtk_levels_that_are_moved_are_said_to_be(write, project, why):
    name = write("a.ldtk", json.dumps(project))
    assert [box[0] for box in boxes_of(name)] == [0, 8, 32, 40]
    assert re.search(f"moved into a row.*{why}.*left out.*'Moss'", said(name))


def test_moving_ldtk_levels_invents_no_pair(write):
    levels = [ldtk_level("A", entity_x=32), ldtk_level("B")]
    name = write("a.ldtk", json.dumps({"levels": levels}))
    assert [box[0] for box in boxes_of(name)] == [32, 8, 37, 45]
    with pytest.raises(InputError, match="'Moss': the type AutoLayer"):
        read(name, tile_layers="moss")


def test_only_a_coco_bbox_makes_a_box(write):
    extras = {"x": 9, "left": 9, "size": [5, 5], "time": 3, "keypoints": [1, 2, 2]}
    annotations = [
        {"image_id": 1, "bbox": [0, 0, 2, 1], "attributes": {"rotation": 30.0}} | extras,
        {"image_id": 1, "bbox": [1, 1, 2, 3], "bbox_mode": 1},
        {"image_id": 1, "bbox": []},
        {"image_id": 2, "segments_info": [{"bbox": [1, 1, 2, 3]}]},
    ]
    data = json.dumps({"images": [{}] * 3, "annotations": annotations}).encode()
    name = write("a.JSON.gz", gzip.compress(data))
    assert [frame[2] for frame in read(name)] == [[A, B], [B]]
    assert re.search("1 annotation with no `bbox`.*1 image with no boxes.*rotation", said(name))
    assert boxes_of(write("a.json", json.dumps([{"image_id": 1, "bbox": B, "bbox_mode": 0}]))) == [
        B
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([{"image_id": 1, "bbox": [0, 0, 2, 1, 30]}], "no. 1: its bbox has 5 numbers"),
        ({"images": [], "annotations": [{"image_id": 1, "caption": "a"}]}, "no COCO annotation"),
        (SIZED | {"entities": [SIZED]}, "no layout.*under 'entities'"),
        ({"hero": SIZED, "wall": SIZED}, "no layout.*under 'hero'"),
        ({"frames": {"a.png": {"frame": SIZED}}}, "no layout"),
        ({"name": "a", "version": "1"}, "no layout"),
        ({"boxes": [{"colour": "red"}]}, "no layout"),
        ([{"name": "a", "shapes": [SIZED]}], "no layout"),
        ([{"x": 0, "y": 0, "w": 1}], "no box has the key 'height'"),
    ],
)
def test_json_is_refused_for_its_true_reason(write, data, message):
    with pytest.raises(InputError, match=message):
        open_scene(write("a.json", json.dumps(data)))


def test_json_says_what_it_leaves_out(write):
    data = {"boxes": [SIZED | {"rotation": 45, "children": [SIZED]}], "hero": SIZED}
    assert re.search(
        "by rotation.*under 'hero', 'children'", said(write("a.json", json.dumps(data)))
    )


def test_packed_files_go_by_their_inner_ending(write):
    assert boxes_of(write("a.jsonl.gz", gzip.compress(f"{A}\n{B}\n".encode()))) == [A, B]
    with pytest.raises(InputError, match=r"a packed \.glb file"):
        open_scene(write("a.glb.gz", gzip.compress(b"glTF")))


@pytest.mark.parametrize(
    ("ids", "meant"),
    [("-1 7 -1 -2", [-1, 7, -3, -2]), ("-1 car -1 bus", ["-1", "car", "-1 (2)", "bus"])],
)
def test_each_row_whose_id_is_minus_one_is_an_object(write, ids, meant):
    rows = "".join(f"{frame},{name},0,0,1,1\n" for name in ids.split() for frame in (0, 1))
    assert [frame[1] for frame in read(write("a.csv", f"frame,id,x,y,w,h\n{rows}"))] == [meant] * 2


def test_an_archive_may_have_ids_of_minus_one_and_arrays_that_are_not_read():
    np.savez("a.npz", boxes=[A, B, A], ids=[-1, 4, -1], angles=[1, 2, 3])
    assert read("a.npz")[0][1] == [-1, 4, -2]
    assert "left out the arrays 'angles'" in said("a.npz")


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"box": [A, B], "tags": [["p"], []]}, None),
        ({"min": [A[:2], B[:2]], "max": [A[2:], B[2:]]}, None),
        ({"bbox": [SIZED, {"x": 1, "y": 1, "w": 2, "h": 3}]}, None),
        ({"outline": [[1, 2, 3], [4]], "bbox": [[0, 0, 2, 1], [1, 1, 2, 3]]}, "_,x,y,w,h"),
    ],
)
def test_parquet_with_lists_and_structs(columns, names):
    pytest.importorskip("pyarrow")
    pd.DataFrame(columns).to_parquet("a.parquet")
    assert boxes_of("a.parquet", columns=names) == [A, B]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"bbox": [A, B]}, "'bbox' could be corners or sizes"),
        ({"box": [A, [1, 2, 3]]}, "row 2, column 'box': the list has 3 numbers"),
        ({"box": [A, None]}, "row 2.*empty"),
        ({"boxes": [[A, B]]}, "Lists such as 'boxes'"),
        ({key: [[0, 1]] for key in "xywh"}, "give each box a row"),
    ],
)
def test_parquet_lists_that_are_no_box(columns, message):
    pytest.importorskip("pyarrow")
    pd.DataFrame(columns).to_parquet("a.parquet")
    with pytest.raises(InputError, match=f"(?i){message}"):
        open_scene("a.parquet")


@pytest.mark.parametrize("ids", [pd.RangeIndex(5, 7), pd.Index(["p", "q"])])
def test_a_parquet_files_index_may_be_its_ids(ids):
    pytest.importorskip("pyarrow")
    pd.DataFrame([SIZED] * 2, ids.rename("id")).to_parquet("a.parquet")
    assert read("a.parquet")[0][1] == list(ids)


def workbook(rows, stored=None, change=lambda sheet: None):
    """`stored` is the value to store for each formula."""
    book = pytest.importorskip("openpyxl").Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as old, zipfile.ZipFile("a.xlsx", "w") as new:
        for name in old.namelist():
            data = old.read(name)
            if stored is not None:
                data = re.sub(rb"<v ?/>|<v></v>", f"<v>{stored}</v>".encode(), data)
            if stored == "":
                data = data.replace(b"><f>", b' t="str"><f>')
            new.writestr(name, data)
    return "a.xlsx"


def test_a_formula_needs_a_value_only_where_it_is_read():
    head = [*"xywh", "area"]
    assert boxes_of(workbook([head, [*A, "=C2*D2"]])) == [A]
    assert boxes_of(workbook([head, [0, 0, "=1+1", 1]], stored=2)) == [A]
    for stored in (None, 0):
        with pytest.raises(InputError, match="cell C2: its formula has no stored value"):
            read(workbook([head, [0, 0, "=1+1", 1]], stored))
    name = workbook([head, A, ['=""'] * 4], stored="")
    assert "left out 1 row whose formulas give empty text, from row 3" in said(name)
    with pytest.raises(InputError, match="cell A1: its formula"):
        read(workbook([['="x"', *"ywh"], A]))


def test_merged_cells_and_hidden_rows():
    def change(sheet):
        sheet.merge_cells("E2:E3")
        sheet.row_dimensions[3].hidden = True

    name = workbook([[*"xywh", "layer"], [*A, "wall"], A, A], change=change)
    assert read(name)[0][3] == ["wall", "wall", "default"]
    assert "1 hidden or filtered row" in said(name)


def test_an_obj_says_what_is_no_face(write):
    text = "v 0 0 0\nv 1 0 0\nv 0 \\\n 2 0\nv 0 0 3\nf 1 2 3 4\nl 1 2\np 1\nvx 1\n"
    assert boxes_of(write("a.obj", text)) == [[0, 0, 0, 1, 2, 0], [0, 0, 0, 0, 2, 3]]
    assert re.search("into 2 triangles.*1 point, 1 line.*'vx'", said("a.obj"))
    with pytest.raises(InputError, match="line 10: `call`"):
        open_scene(write("a.obj", f"{text}call other.obj"))


def ply(faces, more=""):
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    head = f"ply\nformat ascii 1.0\ncomment element face 99\nelement vertex 4\n{axes}"
    head += f"element face 2\nproperty list uchar int vertex_indices\n{more}end_header\n"
    Path("a.ply").write_text(f"{head}0 0 0\n1 0 0\n\n1 2 0\n0 2 3\n{faces}")
    return "a.ply"


def test_a_ply_says_what_is_no_face():
    pytest.importorskip("trimesh")
    edges = "element edge 1\nproperty int vertex1\nproperty int vertex2\n"
    name = ply("3 0 1 2\n4 0 1 2 3\n0 1\n", edges)
    assert len(boxes_of(name)) == 3
    assert "left out the elements 'edge'" in said(name)


@pytest.mark.parametrize(
    ("faces", "more", "message"),
    [
        ("3 0 1 2\n3 0 1 -1\n", "", "a vertex outside"),
        ("4 0 1 2 3\n3 0 1", "", "cut short"),
        ("3 0 1 2\n" * 3, "", "more lines"),
        (
            "3 0 1 2\n" * 3,
            "element tristrips 1\nproperty list int int vertex_indices\n",
            "tristrips",
        ),
    ],
)
def test_bad_ply(faces, more, message):
    pytest.importorskip("trimesh")
    with pytest.raises(InputError, match=message):
        open_scene(ply(faces, more))


def test_no_solid_of_an_stl_is_lost(write):
    pytest.importorskip("trimesh")
    facet = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\n"
    solid = f"solid caf\xe9 solid\n{facet}endfacet\nendsolid caf\xe9 solid\n".encode("latin-1")
    assert len(boxes_of(write("a.stl", solid * 2))) == 2
    with pytest.raises(InputError, match="cut short"):
        open_scene(write("a.stl", solid + solid.partition(b"endsolid")[0]))
