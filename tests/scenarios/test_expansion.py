"""Small files that declare far more than they hold are refused in little time and memory."""

import base64
import gzip
import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from made_files import TRIANGLE, Gltf, instanced, ldtk_level

# This opens each file that it is given, with 600 MB to spare and ten seconds of the processor.
CAPPED = """
import json, resource, signal, sys
import openpyxl, pandas, psutil, pyarrow.parquet, trimesh
from cbench.core import InputError
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

cap = psutil.Process().memory_info().data + 600_000_000
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
for name in sys.argv[1:]:
    signal.setitimer(signal.ITIMER_PROF, 10)
    try:
        scene = open_scene(name, Options(tile_layers="all" if name.endswith(".tmx") else None))
        print(json.dumps(f"opened with n = {scene.n}"), flush=True)
    except InputError as error:
        print(json.dumps(str(error)), flush=True)
"""


def packed(name, start, repeated, megabytes):
    member = gzip.compress(repeated * (1_000_000 // len(repeated)))
    Path(name).write_bytes(gzip.compress(start) + member * megabytes)
    return name


def saved(name, data):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return name


def texts():
    yield packed("blank.csv.gz", b"x,y,w,h\n", b"\n", 3000), "100,000,000 rows"
    yield packed("one-frame.csv.gz", b"x,y,s,size\n", b"0,0,,1\n", 145), "20,000,000 in a frame"
    yield packed("one-line.csv.gz", b"x,y,w,h\n", b"0", 9), "2,000,000 characters"
    yield saved("wide.csv", "x,y,w,h" + "," * 20_000 + "\n0,0,1,1" * 6000), "n = 6000"
    yield packed("commas.csv.gz", b"x,y,w,h\n", b"0,0,1,1" + b"," * 499_992 + b"\n", 3), "n = 6"
    yield packed("spaces.json.gz", b"[", b" ", 3000), "200,000,000 bytes"
    yield packed("lists.json.gz", b"[", b"[],", 80), "25,000,000 lists"
    yield saved("frames.json", "[" + "[]," * 1_000_000 + "[]]"), "1,000,001 frames"


def gltf():
    file = Gltf()
    vast = file.accessor(TRIANGLE, bufferView=None, count=3 * 10**9)
    many = file.accessor(TRIANGLE, bufferView=None, count=900_000)
    empty, large = (file.mesh({"attributes": {"POSITION": each}}) for each in (vast, many))
    yield file.save([{"mesh": empty}], "triangles.gltf"), "20,000,000 in a frame"
    yield file.save([{"mesh": empty}] * 2, "vertices.glb"), "2,000,000,000 bytes"
    yield file.save([instanced(0, SCALE=many)] * 99, "instances.gltf"), "20,000,000 in a frame"
    yield file.save([instanced(large, SCALE=many)], "product.gltf"), "1,000,000,000 vertices"
    doubling = [{"children": [k + 1, k + 1]} for k in range(60)]
    yield file.save([*doubling, {"mesh": 0}], "doubling.gltf"), "a child twice"


def maps():
    def layer(side, gid):
        data = base64.b64encode(zlib.compress(np.full(side**2, gid, "<u4").tobytes(), 1)).decode()
        return f"""<layer width="{side}" height="{side}">
          <data encoding="base64" compression="zlib">{data}</data></layer>"""

    def tmx(name, inner):
        return saved(name, f'<map tilewidth="8" tileheight="8">{inner}</map>')

    full = layer(1000, 1)
    shapes = '<object width="1" height="1"/>' * 99
    tileset = f"""<tileset tilewidth="8" tileheight="8">
      <tile id="0"><objectgroup>{shapes}</objectgroup></tile></tileset>"""
    yield tmx("layers.tmx", full * 25), "20,000,000 in a frame"
    yield tmx("shapes.tmx", tileset + full), "20,000,000 in a frame"
    yield tmx("cells.tmx", layer(4, 0).replace('"4"', '"4000"') * 99), "2,000,000,000 bytes"
    yield tmx("overfull.tmx", full.replace('"1000"', '"4"')), "too many tiles"
    saved("t.tx", f'<template><object><polygon points="{"1,1 " * 20_000}"/></object></template>')
    things = '<object template="t.tx"/>' * 9000
    yield tmx("templates.tmx", f"<objectgroup>{things}</objectgroup>"), "20,000,000 corners"
    yield saved("entities.tmx", '<!DOCTYPE m [<!ENTITY a "aa">]><map/>'), "entities"
    saved("one.ldtkl", json.dumps(ldtk_level("A")))
    levels = [{"externalRelPath": "one.ldtkl"}] * 9999
    yield saved("levels.ldtk", json.dumps({"levels": levels})), "two levels are both"


def sheet(name, rows):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(list("xywh"))
    book.active.append([0, 0, 1, 1])
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(name, "w") as new:
        for part in old.namelist():
            new.writestr(
                part, old.read(part).replace(b"</sheetData>", f"{rows}</sheetData>".encode())
            )
    return name


def tables():
    import pyarrow as pa
    from pyarrow import parquet

    far = '<row r="{0}"><c r="XFD{0}"><v>1</v></c></row>'
    yield sheet("stray.xlsx", far.format(50_000)), "n = 1"
    yield sheet("below.xlsx", far.format(4_000_000_000)), "below row 1,048,576"
    ones = np.ones(100_000, np.int8)
    table = pa.table(dict.fromkeys(["frame", "x", "y", "size"], ones))
    with parquet.ParquetWriter("rows.parquet", table.schema) as writer:
        for _ in range(201):
            writer.write_table(table)
    yield "rows.parquet", "20,000,000 in a frame"
    long = pa.DictionaryArray.from_arrays(ones - 1, ["a" * 100_000])
    for name, outcome in (("layer", "4,000 characters"), ("remark", "n = 100000")):
        parquet.write_table(table.append_column(name, long), f"{name}.parquet", store_schema=False)
        yield f"{name}.parquet", outcome


def npy(dtype, shape):
    about = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), about)
    return file.getvalue()


def arrays_and_meshes():
    yield saved("short.npy", npy("<f8", (10**9, 4))), "cut short"
    yield saved("no-columns.npy", npy("<f8", (10**6, 10**7, 0))), "a row has 0 numbers"
    for name, header, outcome in (
        ("layer_names", npy("<U0", (10**10,)), "layer_names"),
        ("collides", npy("|b1", (10**10, 0, 0)), "'collides' does not fit"),
    ):
        np.savez(f"{name}.npz", boxes=np.zeros((1, 4)), offsets=[0, 1])
        with zipfile.ZipFile(f"{name}.npz", "a") as archive:
            archive.writestr(f"{name}.npy", header)
        yield f"{name}.npz", outcome
    frame = struct.pack("<IIBB", 0, 4 * 10**9, 6, 8)
    yield saved("a.npz.part", b"cbench frames 1\n" + frame), "no whole frame"
    yield saved("a.aabbs", bytes(256) + struct.pack("<4i8f", 10**7, 999, *[0] * 10)), "cut short"
    yield saved("a.stl", bytes(80) + struct.pack("<I", 4 * 10**9) + bytes(50)), "cut short"
    head = "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\n"
    head += "element face 1\nproperty list uint int vertex_indices\nend_header\n"
    yield saved("vertices.ply", head.format(10**12)), "cut short"
    yield (
        saved("list.ply", head.format(1).encode() + struct.pack("<fI", 0, 4 * 10**8)),
        "not a whole",
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_each_is_refused_or_read_under_a_cap():
    for library in ("openpyxl", "pyarrow", "trimesh"):
        pytest.importorskip(library)
    cases = dict([*texts(), *gltf(), *maps(), *tables(), *arrays_and_meshes()])
    assert max(Path(name).stat().st_size for name in cases) < 4_000_000
    done = subprocess.run(
        [sys.executable, "-P", "-c", CAPPED, *cases], capture_output=True, text=True
    )
    outcomes = dict(zip(cases, map(json.loads, done.stdout.splitlines()), strict=False))
    wrong = {
        name: outcomes.get(name) for name in cases if cases[name] not in outcomes.get(name, "")
    }
    assert (wrong, done.stderr) == ({}, "")
