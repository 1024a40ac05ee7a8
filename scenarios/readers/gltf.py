"""glTF, through trimesh: a box for each object of a scene; or of a lone one, for each triangle."""

import json
import warnings
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...core import InputError, LimitError
from ...core.limits import MAX_MESH_BYTES, MAX_UNPACKED_BYTES
from ..scene import Options, Scene
from ..text import check_size
from .mesh import load_trimesh, scene_of_triangles
from .rows import Rows, scene_from_rows

_GEOMETRY_PACKERS = {
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_mesh_quantization",
}


def read_gltf(path: Path, options: Options) -> Scene:
    trimesh = load_trimesh(path)
    try:
        _check_contents(path)
        with warnings.catch_warnings(action="ignore"):
            scene = trimesh.load(
                path, force="scene", process=False, skip_materials=True, merge_primitives=True
            )
        placed = [
            (scene.graph[node][0], scene.geometry[scene.graph[node][1]])
            for node in scene.graph.nodes_geometry
        ]
        meshes = [(matrix, mesh) for matrix, mesh in placed if len(getattr(mesh, "faces", ()))]
        each = (
            trimesh.transform_points(mesh.vertices, matrix)[mesh.faces] for matrix, mesh in meshes
        )
        if len(meshes) < 2:
            return scene_of_triangles(next(each, np.empty((0, 3, 3))), path)
        boxes = np.array([[*own.min(axis=(0, 1)), *own.max(axis=(0, 1))] for own in each])
    except InputError:
        raise
    except Exception as error:  # trimesh reports a damaged file by whatever goes wrong first
        raise InputError(f"{path}: not a whole glTF file ({error}). Export it again.") from None
    note = f"read a box for each of its {len(boxes):,} objects."
    return scene_from_rows(Rows(boxes, np.arange(len(boxes)), unit="object", notes=(note,)), path)


def _check_contents(path: Path) -> None:
    data = path.read_bytes()
    if data.startswith(b"glTF"):  # the binary form: two headers, and then the JSON
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    about: Any = json.loads(data)
    if packers := _GEOMETRY_PACKERS & set(about.get("extensionsRequired", ())):
        raise InputError(f"{path} needs {min(packers)}. Export it without compression.")
    if 16 * sum(each["count"] for each in about.get("accessors", ())) > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"{path} unpacks past the limit of {MAX_UNPACKED_BYTES:,} bytes. Export less."
        )
    for uri in (each.get("uri", "data:") for each in about.get("buffers", ())):
        if not uri.startswith("data:"):
            if not (buffer := path.parent / unquote(uri)).is_file():
                raise InputError(f"{path} needs {buffer}, which is missing. Copy it there.")
            check_size(buffer, MAX_MESH_BYTES)
