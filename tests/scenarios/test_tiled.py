"""Tiled maps, with each box worked out by hand from the format's rules."""

import base64
import gzip
import json
import zlib

import numpy as np
import pytest
from helpers import read

from cbench.core import InputError
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

TILESET = (
    '<tileset name="{}" tilewidth="16" tileheight="16" tilecount="4" columns="2" {}>{}</tileset>'
)
MAP = """<map orientation="orthogonal" width="3" height="2" tilewidth="16" tileheight="16">
  <tileset firstgid="1" source="plain.tsx"/>
  <layer name="Ground" width="3" height="2"><data encoding="csv">0,0,0,\n1,2,0</data></layer>
  <group name="G" offsetx="100"><objectgroup name="Things" offsetx="10" offsety="20">
    {}
  </objectgroup></group>
</map>"""


@pytest.fixture(autouse=True)
def tilesets(write):
    write("plain.tsx", TILESET.format("plain", "", ""))
    write(
        "t/centred.tsx",
        TILESET.format("c", 'objectalignment="center"', '<tileoffset x="2" y="0"/>'),
    )
    tile = '<object gid="2" width="32" height="8"/>'
    write("t/coin.tx", f'<template><tileset firstgid="1" source="centred.tsx"/>{tile}</template>')


@pytest.mark.parametrize(
    ("thing", "box"),
    [
        ('width="4" height="2"/>', [0, 0, 4, 2]),
        ('width="4" height="2" rotation="90"/>', [-2, 0, 0, 4]),
        ('gid="1" width="4" height="2"/>', [0, -2, 4, 0]),
        ('gid="2147483649" width="4" height="2" rotation="-270"/>', [0, 0, 2, 4]),
        ('gid="1"/>', [0, -16, 16, 0]),
        ('template="t/coin.tx"/>', [-12, -4, 20, 4]),
        ('template="t/coin.tx" width="16"/>', [-6, -4, 10, 4]),
        ('><polygon points="0,0 5,-1 -3,2"/></object>', [-3, -1, 5, 2]),
        (
            'width="6" height="2" rotation="30"><capsule/></object>',
            [0.75**0.5 - 1.5, 0.75**0.5 - 0.5, 5 * 0.75**0.5 + 0.5, 0.75**0.5 + 3.5],
        ),
        ('gid="0" width="4" height="2"/>', [0, 0, 4, 2]),
        ("><point/></object>", [0, 0, 0, 0]),
        ('width="2" height="2" rotation="45"><ellipse/></object>', [-1, 2**0.5 - 1, 1, 2**0.5 + 1]),
    ],
)
def test_objects(write, thing, box):
    text = MAP.format(f'<object id="5" x="-110" y="-20" {thing}')
    ((_, ids, (found,), layers),) = read(write("m.tmx", text))
    assert (ids, found, layers) == ([5], pytest.approx(box), ["Things"])


def test_a_json_object_overrules_its_template(write):
    write(
        "t.tj", json.dumps({"type": "template", "object": {"width": 4, "height": 2, "rotation": 0}})
    )
    things = [{"id": 1, "template": "t.tj", "x": 1, "y": 1, "width": 9}]
    layer = {"type": "objectgroup", "name": "L", "objects": things}
    size = {"width": 1, "height": 1, "tilewidth": 8, "tileheight": 8}
    assert read(write("m.tmj", json.dumps(size | {"layers": [layer]})))[0][2] == [[1, 1, 10, 3]]


def test_chosen_tiles_collide_with_objects_but_not_each_other(write):
    source = write("m.tmx", MAP.format('<object id="1" x="-105" y="0" width="2" height="2"/>'))
    frame = next(open_scene(source, Options(tile_layers="ground")).frames())
    assert frame.boxes.tolist() == [[0, 16, 16, 32], [16, 16, 32, 32], [5, 20, 7, 22]]
    assert true_pairs(frame).tolist() == [2]


@pytest.mark.parametrize(
    ("text", "tiles", "message"),
    [
        (MAP.replace("orthogonal", "spherical"), "all", "orientation 'spherical'"),
        (MAP.replace('"csv">0,0,0,\n1,2,0', '"base64" compression="lz4">AAAA'), "all", "'lz4'"),
        (MAP.replace("1,2,0", "1,2"), "all", "'Ground' is cut short"),
        (MAP.replace("plain.tsx", "lost.tsx"), None, "lost.tsx, which is missing"),
        (MAP, "Grund", "Did you mean 'Ground'"),
        (MAP, None, "--tile-layers"),
        (MAP[:200], None, "not a whole"),
    ],
)
def test_refusals(write, text, tiles, message):
    with pytest.raises(InputError, match=message):
        open_scene(write("m.tmx", text.replace("{}", "")), Options(tile_layers=tiles))


def test_an_object_layer_named_like_a_tile_layer_keeps_its_pairs(write):
    empty = '<layer name="Unpainted" width="3" height="2"><data encoding="csv"/></layer></map>'
    text = MAP.format('<object id="1" x="-109" y="0" width="4" height="4"/>')
    name = write("a.tmx", text.replace("Things", "ground").replace("</map>", empty))
    scene = open_scene(name, Options(tile_layers="all"))
    assert scene.layer_names == ("Ground (tiles)", "ground")
    assert len(true_pairs(next(scene.frames()))) == 1


@pytest.mark.parametrize(
    ("flips", "box"),
    [
        (0, [1, 12, 5, 16]),
        (1 << 31, [11, 12, 15, 16]),
        (1 << 30, [1, 0, 5, 4]),
        (5 << 29, [0, 1, 4, 5]),
    ],
)
def test_a_tiles_own_shapes_follow_its_flips(write, flips, box):
    write("slab.tx", '<template><object width="4" height="4"/></template>')
    shape = '<objectgroup><object id="1" template="slab.tx" x="1" y="12"/></objectgroup>'
    old = (
        '<wangsets><wangset name="w" tile="0"><wangtile tileid="0" '
        'wangid="0x10"/></wangset></wangsets>'
    )
    write("plain.tsx", TILESET.format("plain", "", f'<tile id="0">{shape}</tile>{old}'))
    thing = f'<object id="1" gid="{1 + flips}" x="-110" y="-4"/>'
    text = MAP.format(thing).replace("0,0,0,\n1,2,0", f"{1 + flips},0,0,\n0,2,0")
    assert read(write("m.tmx", text), tile_layers="ground")[0][2] == [box, [16, 16, 32, 32], box]


def test_on_an_isometric_map_a_cell_is_a_square(write):
    diamond = '<object id="1" x="16" y="0"><polygon points="0,0 8,4 0,8 -8,4"/></object>'
    tile = f'<tile id="0"><objectgroup>{diamond}</objectgroup></tile>'
    write(
        "plain.tsx", TILESET.format("plain", "", tile).replace('tilewidth="16"', 'tilewidth="32"')
    )
    text = (
        MAP.format("")
        .replace("orthogonal", "isometric")
        .replace('tilewidth="16"', 'tilewidth="32"')
    )
    assert read(write("m.tmx", text), tile_layers="ground")[0][2] == [
        [0, 16, 8, 24],
        [16, 16, 32, 32],
    ]


def tiles(write, gids, about='orientation="orthogonal"', tileset="", size=(16, 16), things=""):
    """The boxes of a map that is two tiles wide."""
    text = f"""<map {about} width="2" height="{len(gids) // 2}"
      tilewidth="{size[0]}" tileheight="{size[1]}">{tileset}
      <layer name="g"><data encoding="csv">{",".join(map(str, gids))}</data></layer>
      <objectgroup name="o">{things}</objectgroup></map>"""
    return read(write("m.tmx", text), tile_layers="g")[0][2]


def with_shape(shape, about="", inner="", size=(32, 16)):
    tile = f'<tile id="0"><objectgroup><object {shape}/></objectgroup></tile>'
    sides = f'tilewidth="{size[0]}" tileheight="{size[1]}"'
    return f'<tileset firstgid="1" {sides} {about}>{inner}{tile}</tileset>'


@pytest.mark.parametrize(
    ("kind", "axis", "index", "corners", "world"),
    [
        ("hexagonal", "y", "odd", [(0, 0), (16, 0), (8, 9), (24, 9)], [40, 21]),
        ("hexagonal", "y", "even", [(8, 0), (24, 0), (0, 9), (16, 9)], [40, 21]),
        ("hexagonal", "x", "odd", [(0, 0), (11, 6), (0, 12), (11, 18)], [27, 30]),
        ("staggered", "y", "odd", [(0, 0), (16, 0), (8, 6), (24, 6)], [40, 18]),
        ("staggered", "x", "even", [(0, 6), (8, 0), (0, 18), (8, 12)], [24, 30]),
    ],
)
def test_cells_that_interlock(write, kind, axis, index, corners, world):
    about = f'orientation="{kind}" staggeraxis="{axis}" staggerindex="{index}" hexsidelength="6"'
    assert tiles(write, [1] * 4, about, size=(16, 12)) == [
        [x, y, x + 16, y + 12] for x, y in corners
    ]
    scene = open_scene("m.tmx", Options(tile_layers="g"))
    assert next(scene.frames()).world.tolist() == [0, 0, *world]


def test_a_hexagonal_tile_turns_by_sixths(write):
    dot = with_shape('x="12" y="8"', size=(16, 16))
    about = 'orientation="hexagonal" hexsidelength="8"'
    half, sixth = tiles(write, [1 + (3 << 28), 1 + (1 << 29)], about, dot)
    assert half == [4, 8, 4, 8]
    assert sixth == pytest.approx([26, 8 + 12**0.5] * 2)


@pytest.mark.parametrize(
    ("about", "inner", "box"),
    [
        ("", "", [0, 0, 32, 16]),
        ('tilerendersize="grid"', "", [0, 0, 16, 16]),
        ('tilerendersize="grid"', '<tileoffset x="4" y="4"/>', [2, 4, 18, 20]),
        ('tilerendersize="grid" fillmode="preserve-aspect-fit"', "", [0, 4, 16, 12]),
    ],
)
def test_a_tiles_shapes_are_scaled_as_it_is_drawn(write, about, inner, box):
    assert tiles(write, [1, 0], tileset=with_shape('width="32" height="16"', about, inner)) == [box]


def test_a_resized_tile_object_may_keep_its_proportions(write):
    tileset = with_shape('width="32" height="16"', 'fillmode="preserve-aspect-fit"')
    thing = '<object id="1" gid="1" y="64" width="64" height="64"/>'
    assert tiles(write, [0, 0], tileset=tileset, things=thing) == [[0, 16, 64, 48]]


def test_shapes_that_were_drawn_on_an_isometric_grid(write):
    grid = '<grid orientation="isometric" width="32" height="16"/>'
    tileset = with_shape('width="8" height="16"', inner=grid, size=(32, 48))
    assert tiles(write, [0, 1], 'orientation="isometric"', tileset, (32, 16)) == [[16, 0, 24, 16]]


def test_on_an_oblique_map_a_cell_is_a_rectangle_and_a_tile_stands_upright(write):
    tileset = with_shape('width="16" height="16"', size=(16, 16))
    found = tiles(write, [1, 2], 'orientation="oblique" skewx="8"', tileset)
    assert found == [[0, 0, 24, 16], [16, 0, 32, 16]]


@pytest.mark.parametrize("form", ["xml", "", "zlib", "gzip", "zstd"])
def test_every_form_of_tile_data_in_chunks(write, form):
    gids = [0, 1, 1 << 31, 2]
    if form == "xml":
        about, data = "", "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for gid in gids)
    else:
        packer = (
            pytest.importorskip("zstandard") if form == "zstd" else {"gzip": gzip}.get(form, zlib)
        )
        data = np.array(gids, "<u4").tobytes()
        data = base64.b64encode(packer.compress(data) if form else data).decode()
        about = f'encoding="base64" compression="{form}"'
    chunk = f'<chunk x="-2" y="4" width="2" height="2">{data}</chunk>'
    text = f"""<map infinite="1" tilewidth="8" tileheight="8">
      <layer name="g"><data {about}>{chunk}</data></layer></map>"""
    assert read(write("m.tmx", text), tile_layers="g")[0][2] == [[-8, 32, 0, 40], [-8, 40, 0, 48]]


def test_a_json_template_in_an_xml_map_and_a_shape_that_replaces_it(write):
    write("t.tj", json.dumps({"object": {"polygon": [{"x": 0, "y": 0}, {"x": 3, "y": 4}]}}))
    things = """<object id="1" template="t.tj"/>
      <object id="2" template="t.tj" width="2" height="2"><ellipse/></object>"""
    assert tiles(write, [0, 0], things=things) == [[0, 0, 3, 4], [0, 0, 2, 2]]


def test_what_a_map_leaves_out_is_said(write):
    text = MAP.format('<object id="1"/>').replace("<group", '<imagelayer name="Sky"/><group')
    frames = '<objectgroup><object/></objectgroup><animation><frame tileid="0"/></animation>'
    write("plain.tsx", TILESET.format("plain", "", f'<tile id="0">{frames}</tile>'))
    text = text.replace('name="G"', 'name="G" parallaxx="0.5" visible="0"')
    assert [note.removeprefix("m.tmx: ") for note in open_scene(write("m.tmx", text)).notes] == [
        "left out the tile layers 'Ground'. They become boxes with --tile-layers.",
        "left out the image layers 'Sky'.",
        "gave each animated tile its own collision shapes, and not those of its frames.",
        "read the hidden layers too: 'Things'.",
        "did not apply the parallax of 'Things'.",
    ]
