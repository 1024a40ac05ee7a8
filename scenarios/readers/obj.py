"""Wavefront OBJ: a box around each triangle. A face with more corners is split as a fan."""

from array import array
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...core import InputError
from ...core.errors import quote
from ...core.limits import MAX_MESH_BYTES, check_objects
from ...core.text import plural
from ..reader_helpers import listed
from ..scene import Options, Scene
from ..text_files import read_text
from .mesh import scene_of_triangles, split_note

_NON_FACE_ELEMENTS = {"p": "point", "l": "line", "curv": "curve", "surf": "free-form surface"}
_IGNORED_KEYWORDS = """
    vt vn vp g s o mg usemtl mtllib usemap maplib bevel c_interp d_interp lod shadow_obj trace_obj
    cstype deg bmat step curv2 parm trim hole scrv sp end con ctech stech
"""


def read_obj(path: Path, options: Options) -> Scene:
    coordinates, corners, face_sizes = array("d"), array("q"), array("q")
    other_keywords: Counter[str] = Counter()
    for line, keyword, arguments in _statements(path):
        if keyword not in ("v", "f", "fo"):
            if keyword == "call":
                raise InputError(f"{path}, line {line}: `call` is not supported. Export one file.")
            other_keywords[keyword] += 1
            continue
        try:
            if len(arguments) < 3:
                raise ValueError
            if keyword == "v":
                coordinates.extend(map(float, arguments[:3]))
            else:
                check_objects(len(corners) + len(arguments) - 2 * (len(face_sizes) + 1), str(path))
                corners.extend(_vertex_index(each, len(coordinates) // 3) for each in arguments)
                face_sizes.append(len(arguments))
        except InputError:
            raise
        except (ValueError, OverflowError):
            needed = (
                "numbers, with decimal points" if keyword == "v" else "vertices, counted from 1"
            )
            raise InputError(
                f"{path}, line {line}: `{keyword}` needs three {needed}, and has "
                f"{quote(' '.join(arguments[:9]))}. Export it again."
            ) from None
    left_out = [
        plural(other_keywords[keyword], noun)
        for keyword, noun in _NON_FACE_ELEMENTS.items()
        if keyword in other_keywords
    ]
    if left_out and not face_sizes:
        raise InputError(f"{path} holds no faces, only {', '.join(left_out)}. Export a mesh.")
    counts = np.array(face_sizes, np.int64)
    ends = counts.cumsum()
    # Every corner but a face's first and last is the middle one of a triangle.
    middles = np.delete(np.arange(len(corners)), np.concatenate([ends - counts, ends - 1]))
    faces = np.array(corners)[
        np.stack([(ends - counts).repeat(counts - 2), middles, middles + 1], 1)
    ]
    notes = split_note(len(face_sizes), len(faces))
    if left_out:
        notes += (f"left out {', '.join(left_out)}. Only faces become boxes.",)
    known = {*_NON_FACE_ELEMENTS, *_IGNORED_KEYWORDS.split()}
    if unknown := [keyword for keyword in other_keywords if keyword not in known]:
        notes += (f"ignored the lines that begin with {listed(unknown)}.",)
    return scene_of_triangles(np.array(coordinates).reshape(-1, 3), faces, path, notes)


def _statements(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each statement's last line number, keyword and arguments. A backslash joins lines."""
    words: list[str] = []
    for number, line in enumerate([*read_text(path, MAX_MESH_BYTES).split("\n"), ""], 1):
        text = line.partition("#")[0].rstrip()
        words += text.removesuffix("\\").split()
        if words and not text.endswith("\\"):
            yield number, words[0], words[1:]
            words = []


def _vertex_index(corner: str, vertex_count: int) -> int:
    """Return a corner's vertex index, from 0. A negative number counts back from `vertex_count`."""
    number = int(corner.partition("/")[0])
    index = number + vertex_count if number < 0 else number - 1
    if index < 0:
        raise ValueError
    return index
