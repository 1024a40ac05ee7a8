"""Tiled maps, with each box worked out by hand from the format's rules."""

import json

import pytest
from helpers import read

from cbench.core import InputError
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

pytest.importorskip("pytiled_parser")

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
        (MAP.replace("orthogonal", "hexagonal"), "all", "tiles of hexagonal maps"),
        (MAP.replace('"csv"', '"base64" compression="zstd"'), "all", "zstd"),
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
