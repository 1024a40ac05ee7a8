"""Seeded damage to a file of each format. It opens as valid boxes, or is refused with its name.

`CBENCH_FUZZ_SEEDS=5000` tries more.
"""

import io
import json
import os
import random
import re
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from made_files import Gltf, instanced, ldtk_level

from cbench.core import Frame, InputError
from cbench.scenarios import Recorder
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

SEEDS = int(os.environ.get("CBENCH_FUZZ_SEEDS", 80))
FILES = ROOT / "tests/cases/files"
WORD = re.compile(rb'-?\d+(?:\.\d+)?|"[^"]{0,40}"|[A-Za-z_]+')
KINDS = [
    WORD,
    WORD,
    WORD,
    re.compile(rb"\[[^\[\]]*\]|\([^()]*\)"),
    re.compile(rb"\{[^{}]*\}|<[^<>]*/>"),
]
ODD = [
    *b"0 -1 1 2 3 0.5 -0 1e999 1e308 nan NaN 4294967295 99999999999999999999999 null true".split(),
    *b'"" "x" "-1" "0" "nan" "1e308" [] {} [[]] [null] [1,2] {"x":1} \xff \0 " # , <a/>'.split(),
    b"",
    b"\n",
]


def damaged(data, rng):
    for _ in range(rng.choice([1, 1, 2, 3])):
        tokens, at = list(rng.choice(KINDS).finditer(data)), rng.randrange(len(data) + 1)
        how = rng.random()
        if how < 0.7 and tokens:
            old = rng.choice(tokens)
            new = rng.choice(ODD) if how < 0.5 else rng.choice(tokens)[0]
            data = data[: old.start()] + new + data[old.end() :]
        elif how < 0.9:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        elif how < 0.95:
            data = data[:at] + data[at + rng.randrange(20) :]
        else:
            data = data[:at]
    return data


def gltf(name):
    file = Gltf()
    joints, weights = file.accessor([[0] * 4] * 3, "uint8"), file.accessor([[1, 0, 0, 0]] * 3)
    attributes = {"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights}
    primitive = {"attributes": attributes, "targets": [{"POSITION": 0}], "mode": 5}
    mesh = file.mesh(primitive | {"indices": file.accessor([0, 1, 2, 1], "uint16")}, weights=[1])
    nodes = [{"mesh": mesh, "skin": 0, "children": [1], "scale": [1, 2, 3]}, instanced(0, SCALE=0)]
    return Path(file.save(nodes, name, skins=[{"joints": [1]}])).read_bytes()


def in_archive(data, rng):
    """Damage one member, so that the archive's checksums still hold."""
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(result := io.BytesIO(), "w") as new,
    ):
        hurt = rng.choice(
            [part for part in old.namelist() if not re.search("theme|docProps", part)]
        )
        for part in old.namelist():
            new.writestr(part, damaged(old.read(part), rng) if part == hurt else old.read(part))
    return result.getvalue()


def recording(name):
    with Recorder("r.npz") as recorder:
        recorder.add([[0, 0, 2, 2], [1, 1, 3, 3]], layers=["a", "b"], points=[[1, 1]])
    return Path("r.npz").read_bytes()


def journal(name, rng=None):
    """Version 1 has no checksums, so damage reaches the parser."""
    metadata = (
        b'{"layer_names": ["a"], "collides": [[true]], "world": [0, 0, 9, 9], "points": [[1, 1]]}'
    )
    metadata = damaged(metadata, rng) if rng else metadata
    frame = (
        struct.pack("<IIBB", len(metadata), 1, 4, 4)
        + metadata
        + struct.pack("<4fqB", 0, 0, 1, 1, 7, 0)
    )
    return b"cbench frames 1\n" + frame * 2


def array(name):
    np.save(name, np.zeros((2, 2, 4)))
    return Path(name).read_bytes()


def workbook(name):
    pytest.importorskip("openpyxl")
    pd.DataFrame([[0, 0, 1, 1]], columns=list("xywh")).to_excel(name)
    return Path(name).read_bytes()


BOX = {"id": 1, "layer": "a", "min": [0, 0], "max": {"x": 1, "y": 1}}
THINGS = [{"id": 1, "gid": 1, "rotation": 30}, {"id": 2, "polygon": [{"x": 1, "y": 2}]}]
HEXAGONAL = {
    **{"orientation": "hexagonal", "hexsidelength": 4, "staggeraxis": "x"},
    **{"width": 2, "height": 1, "tilewidth": 8, "tileheight": 8},
    "tilesets": [
        {"firstgid": 1, "tilewidth": 8, "tileheight": 8}
        | {"tiles": [{"id": 0, "objectgroup": {"objects": THINGS[1:]}}]}
    ],
    "layers": [
        {"type": "tilelayer", "name": "t", "data": [1, 2]},
        {"type": "group", "layers": [{"type": "objectgroup", "offsetx": 1, "objects": THINGS}]},
    ],
}
SAMPLES = {
    "a.csv": 'title\nframe;id;layer;x (m);y;w;h\n0;-1;"a";0,5;0;1;1\n0;-1;b;1;1;2;2\n1;;;;;;\n',
    "time.csv": "t,id,position,size\n0.5,a,(0, 0),(1, 1)\n1.5,-1,(2, 2),(1, 1)\n",
    "a.json": json.dumps({"frames": [{"frame": 1, "boxes": [BOX]}, {"frame": 2, "boxes": []}]}),
    "a.jsonl": f"{json.dumps([BOX])}\n{json.dumps({'boxes': [BOX], 'ids': [4]})}\n",
    "a.tmj": json.dumps(HEXAGONAL),
    "a.ldtk": json.dumps({"levels": [ldtk_level("A"), ldtk_level("B")]}),
    "a.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1/1 2/1 3/1 4/1\nf -1 -2 -3\nl 1 2\n",
    "a.ply": "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n"
    "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n4 0 1 2 0\n",
    "a.stl": "solid\nfacet\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendfacet\nendsolid\n",
    "a.aabbs": bytes(256) + struct.pack("<4i16f", 1, 0, 0, 0, *[0, 0, 0, 0, 1, 1, 1, 0] * 2),
    "a.dump": "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS xy xz yz pp pp ff\n"
    "0 9 0\n0 9 0\n0 9 0\nITEM: ATOMS id type xs y z radius\n1 1 0.5 0 0 1\n2 2 0 1 1 1\n" * 2,
    "a.xyz": '1\nLattice="9 0 0 0 9 0 0 0 9" Origin="1 1 1" pbc="T T F" '
    "Properties=species:S:1:pos:R:3:radius:R:1\nAr 0 0 0 1\n" * 2,
    "a.gltf": gltf,
    "a.glb": gltf,
    "a.npy": array,
    "a.npz": recording,
    "a.npz.part": journal,
    "a.xlsx": workbook,
}
COPIED = "coco-with-width.json packed.csv.gz tile-shapes.tmx sparse.gltf list-cells.parquet"
NEEDS = {".ply": "trimesh", ".stl": "trimesh", ".parquet": "pyarrow"}


def open_fully(name):
    scene = open_scene(name, Options(tile_layers="all" if ".tm" in name else None))
    for frame in scene.frames():
        Frame(frame.boxes, frame.ids, frame.layers, frame.collides, frame.world, frame.wrap)
        assert len(frame) <= scene.n
        assert frame.layers.max(initial=0) < len(scene.layer_names)
    assert all(isinstance(layer, str) for layer in scene.layer_names)
    for asked in scene.questions.values():
        assert all(rows.ndim == 2 and np.isfinite(rows).all() for rows in asked())


@pytest.mark.parametrize("name", [*SAMPLES, *COPIED.split()])
def test_damage_gives_valid_boxes_or_a_refusal(name):
    pytest.importorskip(NEEDS.get(Path(name).suffix, "json"))
    data = SAMPLES.get(name) or (FILES / name).read_bytes()
    data = data(name) if callable(data) else data.encode() if isinstance(data, str) else data
    Path(name).write_bytes(data)
    open_fully(name)
    for seed in range(SEEDS):
        rng = random.Random(seed)
        if seed % 2 and data.startswith(b"PK"):
            hurt = in_archive(data, rng)
        elif seed % 2 and name.endswith(".part"):
            hurt = journal(name, rng)
        else:
            hurt = damaged(data, rng)
        Path(name).write_bytes(hurt)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                open_fully(name)
        except InputError as error:
            assert name in str(error) and len(str(error)) < 600, (seed, hurt)
        except Exception as error:
            error.add_note(f"Seed {seed} gave {hurt[:2000]!r}")
            raise
