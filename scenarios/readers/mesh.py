"""OBJ and PLY meshes, through trimesh: a box around each triangle."""

import io
import logging
import re
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...core import InputError
from ...core.frame import Array
from ...core.limits import MAX_MESH_BYTES, check_objects
from ..scene import Options, Scene
from ..text import check_size, read_text
from .rows import Rows, scene_from_rows


def load_trimesh(path: Path) -> Any:
    """The library, for a file that is within the limit."""
    try:
        import trimesh
    except ImportError:
        raise InputError(
            f"{path}: meshes need the extra `mesh`. Run: pip install trimesh"
        ) from None
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    check_size(path, MAX_MESH_BYTES)
    return trimesh


def read_mesh(path: Path, options: Options) -> Scene:
    trimesh = load_trimesh(path)
    is_obj = path.suffix.lower() == ".obj"
    data = _geometry_only(path) if is_obj else path.read_bytes()
    declared = {} if is_obj else _declared(data, path)
    try:
        with warnings.catch_warnings(action="ignore"):
            load: Any = trimesh.exchange.obj.load_obj if is_obj else trimesh.exchange.ply.load_ply
            loaded = load(
                io.BytesIO(data), skip_materials=True, maintain_order=True, fix_texture=False
            )
            if not is_obj:
                _check_faces_alike(loaded)
            parts = list(loaded["geometry"].values()) if "geometry" in loaded else [loaded]
            corners = [
                np.asarray(part["vertices"], float)[
                    trimesh.geometry.triangulate_quads(faces) if np.shape(faces)[-1] != 3 else faces
                ]
                for part in parts
                if (faces := part.get("faces")) is not None and len(faces)
            ]
    except Exception as error:  # trimesh reports a damaged file by whatever goes wrong first
        mixed = not is_obj and b"format binary" in data[:1000]
        remedy = ". Binary faces of mixed sizes are not supported: export triangles, or ASCII"
        raise InputError(
            f"{path}: not a whole mesh ({error}){remedy if mixed else '. Export it again'}."
        ) from None
    triangles = np.concatenate([np.empty((0, 3, 3)), *corners])
    faces_given = len(re.findall(rb"(?m)^f", data)) if is_obj else declared.get(b"face", 0)
    if len(triangles) < faces_given:
        raise InputError(
            f"{path} is cut short or damaged: it names {faces_given:,} faces. Export it again."
        )
    return scene_of_triangles(triangles, path)


def scene_of_triangles(triangles: Array, path: Path) -> Scene:
    if not len(triangles):
        raise InputError(f"{path} holds no faces. Export a mesh, or save points as a table.")
    boxes = np.hstack([triangles.min(axis=1), triangles.max(axis=1)])
    return scene_from_rows(Rows(boxes, np.arange(len(boxes)), unit="triangle"), path)


def _check_faces_alike(loaded: dict[str, Any]) -> None:
    """In a binary PLY, trimesh takes every face to have as many corners as the first."""
    faces = loaded.get("metadata", {}).get("_ply_raw", {}).get("face", {}).get("data")
    if not isinstance(faces, np.ndarray):
        return
    for name in faces.dtype.names or ():
        if faces.dtype[name].names and len(np.unique(faces[name]["f0"])) > 1:
            raise ValueError("its faces differ in size")


def _geometry_only(path: Path) -> bytes:
    """Without materials, groups and texture indices, by which trimesh would regroup the faces."""
    lines, vertices = [], 0
    text = read_text(path, MAX_MESH_BYTES).replace("\\\n", " ")
    for number, line in enumerate(text.split("\n"), 1):
        word, *rest = line.partition("#")[0].split() or [""]
        if word in ("v", "f") and len(rest) < 3:
            raise InputError(
                f"{path}, line {number}: `{word}` needs three numbers. Export it again."
            )
        if word == "v":
            vertices += 1
            lines.append(f"v {' '.join(rest[:3])}")
        elif word == "f":
            try:  # a negative index counts back from the vertices so far
                ends = [
                    k + vertices + 1 if (k := int(c.partition("/")[0])) < 0 else k for c in rest
                ]
            except ValueError:
                ends = [0]
            if min(ends) < 1:
                raise InputError(
                    f"{path}, line {number}: the face names no vertex. Export it again."
                )
            lines += [f"f {ends[0]} {b} {c}" for b, c in pairwise(ends[1:])]
    return "\n".join(lines).encode()


def _declared(data: bytes, path: Path) -> dict[bytes, int]:
    head = data[: data.find(b"end_header")]
    counts = {
        name: int(count) for name, count in re.findall(rb"element\s+(\w+)\s+(\d{1,18})", head)
    }
    check_objects(counts.get(b"face", 0), str(path))
    if sum(counts.values()) > len(data):
        raise InputError(
            f"{path} is cut short: it is smaller than its header says. Export it again."
        )
    return counts
