"""CSV files and their kin, as people save them."""

import numpy as np
import pytest
from helpers import read

from cbench.core import InputError
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

CLEAN = (
    "frame,id,layer,xmin,ymin,xmax,ymax\n0,7,a,0.5,0,2,1\n0,3,b,-1.25,0,1200.5,1\n4,7,a,1,1,2,2\n"
)
MEANT = [
    (0, [7, 3], [[0.5, 0, 2, 1], [-1.25, 0, 1200.5, 1]], ["a", "b"]),
    (4, [7], [[1, 1, 2, 2]], ["a"]),
]


GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "crlf and bom": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": ("Gr\u00f6\u00dfen\n" + CLEAN).encode("cp1252"),
    "decimal commas": GERMAN,
    "thousands": "sep=;\n" + GERMAN.replace("1200", "1.200"),
    "quoted thousands": CLEAN.replace("1200.5", '"1,200.5"'),
    "spaces": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "headings": CLEAN.replace("xmin", "X Min (px)").replace("ymax", "max_y").replace("id", "ID"),
    "titles and blanks": "Level 1,,,,,,\n\n" + CLEAN.replace("\n", "\n,,,,,,\n\n") + "# the end\n",
    "numpy header": "# " + CLEAN.replace("\n4,7", "\n4.0,7.0"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "header repeated": CLEAN.replace("\n4", "\n" + CLEAN.split()[0] + "\n4"),
    "frames out of order": "\n".join(CLEAN.split()[k] for k in (0, 1, 3, 2)),
    "units row": CLEAN.replace("ymax\n", "ymax\n,,,px,px,(px),px\n"),
    "full width": CLEAN.replace("4,7,a,1", "4,7,\uff41,\uff11\uff0e0"),
    "layer in capitals": CLEAN.replace("4,7,a", "4,7,A"),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_form_reads_alike(write, form):
    assert read(write("boxes.csv", SAVED[form])) == MEANT


def test_the_least_table_is_one_frame_of_float64(write):
    source = write("b.csv", "note,ymax,xmax,ymin,xmin\nhi,4,3,2,50000000.25e-8\n")
    assert read(source) == [(0, [0], [[0.5000000025, 2, 3, 4]], ["default"])]
    assert open_scene(source, Options(dtype="float32")).dtype == "float32"


def test_a_header_alone_is_an_empty_frame(write):
    assert read(write("b.csv", "xmin,ymin,xmax,ymax\n")) == [(0, [], [], [])]


def test_z_columns_make_it_3d(write):
    assert read(write("b.csv", "xmin,ymin,xmax,ymax,zmin,zmax\n1,2,4,5,3,6"))[0][2] == [
        [1, 2, 3, 4, 5, 6]
    ]


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["b", "#a"], ["b", "#a"]),
        (["007", "7"], ["007", "7"]),
        (["-1", "-1"], [0, 1]),
        (["9007199254740993", "9007199254740992"], [2**53 + 1, 2**53]),
    ],
)
def test_ids_keep_their_identity(write, cells, ids):
    text = "id,xmin,ymin,xmax,ymax\n" + "".join(f"{cell},0,0,1,1\n" for cell in cells)
    assert read(write("b.csv", text))[0][1] == ids


def test_a_late_text_id_turns_earlier_ones_into_text(write):
    text = "id,xmin,ymin,xmax,ymax\n" + "".join(f"{k},0,0,1,1\n" for k in [*range(25_000), "x"])
    assert read(write("b.csv", text))[0][1][-3:] == ["24998", "24999", "x"]


def test_recordings_are_cut_but_never_loop(write):
    source = write("b.csv", CLEAN)
    assert read(source, frames=1) == MEANT[:1]
    assert read(source, frames=9) == MEANT


HEAD = "xmin,ymin,xmax,ymax\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("hello", "no line names the columns"),
        (b"\x89PNG\0\0\0\r\xff\x01" * 9, "not a text file"),
        ("xmin,ymin,xmax,ymaks\n", "line 1: .*'ymax'.*Did you mean 'ymaks'"),
        ("xmin,ymin,xmax,ymax,zmin\n", "no column 'zmax'"),
        ("xmin,minx,ymin,xmax,ymax\n", "two columns"),
        (HEAD + "0,0,1,1\n\n0,0,one,1", "line 4, column 'xmax': 'one' is not a number"),
        (HEAD + "0,0,,1", "line 2, column 'xmax': the cell is empty"),
        (HEAD + "0,0,1,1\n0,0,nan,1", "line 3: the box holds NaN"),
        (HEAD + "5,0,1,1", "line 2: the box has xmin 5.0 above xmax 1.0"),
        ("name," + HEAD + "a,0,0,1,1\nTotal,0,0,1,1", "line 3: this sums"),
        (HEAD + "0,0,1", "line 2: 3 cells"),
        (HEAD + "0,5,0,1,1", "line 2: 5 cells"),
        (HEAD + '0,0,"1,234",1', "line 2.*fraction or thousands"),
        (HEAD + '0.5,0,"1,5",1', "line 2.*Use one throughout"),
        (HEAD + "#N/A,0,1,1", "line 2, column 'xmin'"),
        ("frame," + HEAD + "0.5,0,0,1,1", "line 2.*whole number"),
        ("id," + HEAD + "4,0,0,1,1\n5,0,0,1,1\n4,0,0,1,1", "line 4: id '4' is already .* line 2"),
        ("layer," + HEAD + "".join(f"{k},0,0,1,1\n" for k in range(65)), "65 layers"),
    ],
)
def test_bad_tables_name_the_line_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=rf"^bad\.csv.*{message}"):
        open_scene(write("bad.csv", text))


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("Bottom,Left,Top,Right\n8,1,2,5", {}, "Left,Top,Right,Bottom as 2D corners"),
        ("left,top,right,bottom\n1,8,5,2", {}, "y points up"),
        ("x1,y1,x2,y2\n1,2,5,8", {}, "corners"),
        ("x,y,z,Width,Height\n1,2,0,4,6", {}, "min corner and size; ignored z"),
        ("center_x,center_y,w,h\n3,5,4,6", {}, "centre and size"),
        ("width,height,xmin,ymin,xmax,ymax\n640,480,1,2,5,8", {}, "ignored width,height"),
        ("width,bb_left,bb_top,bb_width,bb_height\n640,1,2,4,6", {}, "ignored width"),
        ("x y width height of each box\nxmin,ymin,xmax,ymax\n1,2,5,8", {}, "corners"),
        ("9 1 2 4 6 0.9 -1", {"columns": "_,x,y,w,h"}, "min corner"),
        ("Title\na;b;c;d\n3,0;5;4;6\n", {"columns": "cx,cy,w,h"}, "centre"),
    ],
)
def test_every_way_to_give_one_box(write, text, options, said):
    assert read(write("b.txt", text), **options)[0][2] == [[1, 2, 5, 8]]
    assert said in open_scene("b.txt", Options(**options)).notes[0]


def test_circles_and_points_become_squares(write):
    assert read(write("b.csv", "x,y,radius\n3,5,2"))[0][2] == [[1, 3, 5, 7]]
    assert read(write("b.csv", "x,y,z\n3,5,0"), box_size=4)[0][2] == [[1, 3, -2, 5, 7, 2]]


def test_a_world_and_an_empty_frame(write):
    head = "frame,xmin,ymin,xmax,ymax,world_xmin,world_ymin,world_xmax,world_ymax\n"
    scene = open_scene(write("b.csv", head + "0,0,0,1,1,0,0,9,9\n1,,,,,0,0,9,9"))
    assert [(len(f), f.world.tolist()) for f in scene.frames()] == [
        (1, [0, 0, 9, 9]),
        (0, [0, 0, 9, 9]),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,2,3,4\n5,6,7,8", {}, "corners or sizes.*--columns"),
        ("x,y\n1,2", {}, "--box-size"),
        ("x,y,w,h\n1,2,3,4", {"box_size": 1}, "sizes of their own"),
        ("x,y,w,h\n1,2,-3,4", {}, "line 2"),
        ("1,2,oops,4\n1,2,3,4", {"columns": "x,y,w,h"}, "line 1, column 'w'"),
        ("1,2,3,4", {"columns": "x,y,w,hieght"}, "Did you mean"),
        ("1,2,3,4", {"columns": "id,x,y,w,h"}, "has numbers where"),
    ],
)
def test_what_is_ambiguous_is_asked_about(write, text, options, message):
    with pytest.raises(InputError, match=message):
        open_scene(write("b.csv", text), Options(**options))


def test_the_decimal_mark_may_first_show_late(write):
    text = "x;y;w;h\n" + "1;1;1;1\n" * 6000 + "1,125;1;1;1\n"
    assert read(write("a.csv", text))[0][2][-1] == [1.125, 1, 2.125, 2]


def test_r_among_colours_is_no_radius(write):
    assert read(write("a.csv", "x,y,size,r,g,b\n0,0,4,255,0,0\n"))[0][2] == [[0, 0, 4, 4]]


def test_ids_and_layers_as_savetxt_writes_them():
    np.savetxt("a.txt", [[7, 1, 0, 0, 1, 1]], header="id layer x y w h")
    assert read("a.txt") == [(0, [7], [[0, 0, 1, 1]], ["1"])]


def test_a_row_that_may_be_commented_out_is_warned_of(cbench, write):
    done = cbench("pairs", write("a.csv", "id,x,y,w,h\n\t# note\n1,0,0,1,1\n#2,0,0,1,1\n"))
    assert "line 4: a row such as this is read as a box" in done.err
