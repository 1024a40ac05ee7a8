"""PLY and STL meshes, through trimesh: a box around each triangle."""

import io
import logging
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ...core import InputError
from ...core.frame import Array
from ...core.limits import MAX_MESH_BYTES, check_objects
from ...core.text import plural
from ..reader_helpers import listed, reporting_damage
from ..scene import Options, Scene
from ..text_files import check_size, open_text, read_text, refuse_nuls
from .rows import Rows, scene_from_rows

# These are the sizes in bytes in a binary STL file. Its header ends with the triangle count.
_STL_HEADER_BYTES, _STL_TRIANGLE_BYTES = 84, 50


def scene_of_triangles(
    vertices: Array, faces: Array, path: Path, notes: tuple[str, ...] = ()
) -> Scene:
    """Make a box for each triangle. Each row of `faces` holds three indices into `vertices`."""
    if not len(faces):
        raise InputError(f"{path} holds no faces. Export a mesh, or save points as a table.")
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise InputError(
            f"{path}: a face names a vertex outside its {len(vertices):,}. Export it again."
        )
    boxes = np.empty((len(faces), 6))
    for axis in range(3):
        corners = vertices[:, axis][faces]
        boxes[:, axis], boxes[:, 3 + axis] = corners.min(axis=1), corners.max(axis=1)
    return scene_from_rows(Rows(boxes, np.arange(len(boxes)), unit="triangle", notes=notes), path)


def split_note(faces: int, triangles: int) -> tuple[str, ...]:
    if triangles == faces:
        return ()
    return (
        f"split its {plural(faces, 'face')} into {triangles:,} triangles, with a box for each.",
    )


def _load_trimesh(path: Path) -> Any:
    """Import and return trimesh, and check that the file is within the size limit."""
    try:
        import trimesh
    except ImportError:
        raise InputError(
            f"{path}: PLY and STL need the extra `mesh`. Run: pip install trimesh"
        ) from None
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    check_size(path, MAX_MESH_BYTES)
    return trimesh


def read_stl(path: Path, options: Options) -> Scene:
    trimesh = _load_trimesh(path)
    with path.open("rb") as file:
        count = int.from_bytes(file.read(_STL_HEADER_BYTES)[-4:], "little")
    size, expected = path.stat().st_size, _STL_HEADER_BYTES + count * _STL_TRIANGLE_BYTES
    if size == expected:
        load, data = trimesh.exchange.stl.load_stl_binary, path.read_bytes()
    else:
        with open_text(path, None) as file:  # A damaged binary file is read as text too.
            text = file.read().lower()
        # The names of solids are dropped, since they may contain any characters, and keywords such
        # as "vertex".
        text = re.sub(r"(?m)^[ \t]*((?:end)?solid).*", r"\1", text)
        if "endfacet" not in text and size > expected and count:
            raise InputError(
                f"{path} is longer than the {plural(count, 'triangle')} that its header gives. "
                "Export it again."
            )
        if "endfacet" in text:
            refuse_nuls(text, path)
        load, data = trimesh.exchange.stl.load_stl_ascii, text.encode("ascii", "replace")
        count = text.count("endfacet")
    with (
        reporting_damage(path, "mesh", "Export it again."),
        warnings.catch_warnings(action="ignore"),
    ):
        loaded = load(io.BytesIO(data))
        solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
        vertices = np.concatenate([np.empty((0, 3)), *(solid["vertices"] for solid in solids)])
    if not len(vertices):
        raise InputError(f"{path} is cut short, or holds no triangles. Export it again.")
    if len(vertices) != 3 * count:
        raise InputError(f"{path} is cut short, or a facet is not a triangle. Export it again.")
    return scene_of_triangles(vertices, np.arange(len(vertices)).reshape(-1, 3), path)


def read_ply(path: Path, options: Options) -> Scene:
    trimesh = _load_trimesh(path)
    data, counts, is_binary = _preprocess_ply(path)
    remedy = "Export it again."
    if is_binary:
        remedy = "Binary faces of mixed sizes are not supported: export triangles, or ASCII."
    with reporting_damage(path, "mesh", remedy), warnings.catch_warnings(action="ignore"):
        loaded = trimesh.exchange.ply.load_ply(
            io.BytesIO(data), skip_materials=True, fix_texture=False
        )
        sizes = _face_sizes(loaded["metadata"]["_ply_raw"]["face"]["data"])
        if len(sizes) != counts["face"] or sizes.min() < 3:
            raise InputError(
                f"{path} is cut short, or one of its {counts['face']:,} faces has under three "
                "corners. Export it again."
            )
        check_objects(int((sizes - 2).sum()), str(path))
        faces = np.asarray(loaded["faces"])
        if faces.shape[-1] != 3:
            faces = trimesh.geometry.triangulate_quads(faces)
        vertices, faces = np.asarray(loaded["vertices"], float), faces.astype(np.int64)
    notes = split_note(counts["face"], len(faces))
    if others := [name for name in counts if counts[name] and name not in ("vertex", "face")]:
        notes += (f"left out the elements {listed(others)}. Only faces become boxes.",)
    return scene_of_triangles(vertices, faces, path, notes)


def _preprocess_ply(path: Path) -> tuple[bytes, dict[str, int], bool]:
    """Return (data without comments and blank lines, count of each element, is_binary)."""
    data = path.read_bytes()
    is_binary = bool(re.search(rb"[\r\n]format\s+binary", data[:10_000]))
    if not is_binary:
        data = read_text(path, MAX_MESH_BYTES).encode("ascii", "replace")
    if not (end := re.search(rb"\n[ \t]*end_header[ \t\r]*\n", data)):
        raise InputError(f"{path} has no whole PLY header. Export it again.")
    lines = [line.split() for line in data[: end.end()].splitlines()]
    lines = [words for words in lines if words and words[0] not in (b"comment", b"obj_info")]
    header, body = b"".join(b" ".join(words) + b"\n" for words in lines), data[end.end() :]
    elements = re.findall(rb"(?m)^element (\S+) (\d{1,30})$", header)
    counts = {name.decode(errors="replace"): int(count) for name, count in elements}
    if counts.get("tristrips"):
        raise InputError(f"{path}: the element 'tristrips' is not supported. Export plain faces.")
    if not counts.get("face"):
        raise InputError(f"{path} holds no faces. Export a mesh, or save points as a table.")
    check_objects(counts["face"], str(path))
    body_size = len(body)
    if not is_binary:
        body = re.sub(rb"\n\s+", b"\n", body.strip(b" \t\n\x1a")) + b"\n"
        body_size = body.count(b"\n")
    if body_size < sum(counts.values()):
        raise InputError(
            f"{path} is cut short: it is smaller than its header says. Export it again."
        )
    if not is_binary and body_size > sum(counts.values()):
        raise InputError(f"{path} has more lines than its header says. Export it again.")
    return header + body, counts, is_binary


def _face_sizes(faces: Any) -> Array:
    """Return the number of corners of each face, from the columns that trimesh has parsed."""
    names = list(faces) if isinstance(faces, dict) else faces.dtype.names
    name = next((name for name in names if name.startswith("vertex_ind")), names[0])
    if isinstance(faces, dict):
        return np.array([np.size(face) for face in faces[name]])
    # In a binary file, trimesh assumes that every list is as long as in the first face.
    for each in names:
        if faces.dtype[each].names and len(np.unique(faces[each]["f0"])) > 1:
            raise ValueError("its faces differ in size")
    return faces[name]["f0"].astype(np.int64)
