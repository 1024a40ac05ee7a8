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
from ..reading import listed
from ..scene import Options, Scene
from ..text import read_text
from .mesh import scene_of_triangles, split_note

_NOT_FACES = {"p": "point", "l": "line", "curv": "curve", "surf": "free-form surface"}
_WITHOUT_BEARING = """
    vt vn vp g s o mg usemtl mtllib usemap maplib bevel c_interp d_interp lod shadow_obj trace_obj
    cstype deg bmat step curv2 parm trim hole scrv sp end con ctech stech
"""


def read_obj(path: Path, options: Options) -> Scene:
    coordinates, corners, sizes = array("d"), array("q"), array("q")
    others: Counter[str] = Counter()
    for line, word, rest in _statements(path):
        if word not in ("v", "f", "fo"):
            if word == "call":
                raise InputError(f"{path}, line {line}: `call` is not supported. Export one file.")
            others[word] += 1
            continue
        try:
            if len(rest) < 3:
                raise ValueError
            if word == "v":
                coordinates.extend(map(float, rest[:3]))
            else:
                check_objects(len(corners) + len(rest) - 2 * (len(sizes) + 1), str(path))
                corners.extend(_vertex(each, len(coordinates) // 3) for each in rest)
                sizes.append(len(rest))
        except InputError:
            raise
        except (ValueError, OverflowError):
            needed = "numbers, with decimal points" if word == "v" else "vertices, counted from 1"
            raise InputError(
                f"{path}, line {line}: `{word}` needs three {needed}, and has "
                f"{quote(' '.join(rest[:9]))}. Export it again."
            ) from None
    left_out = [plural(others[word], noun) for word, noun in _NOT_FACES.items() if word in others]
    if left_out and not sizes:
        raise InputError(f"{path} holds no faces, only {', '.join(left_out)}. Export a mesh.")
    counts = np.array(sizes, np.int64)
    ends = counts.cumsum()
    # Every corner but a face's first and last is the middle one of a triangle.
    middles = np.delete(np.arange(len(corners)), np.concatenate([ends - counts, ends - 1]))
    faces = np.array(corners)[
        np.stack([(ends - counts).repeat(counts - 2), middles, middles + 1], 1)
    ]
    notes = split_note(len(sizes), len(faces))
    if left_out:
        notes += (f"left out {', '.join(left_out)}. Only faces become boxes.",)
    known = {*_NOT_FACES, *_WITHOUT_BEARING.split()}
    if unknown := [word for word in others if word not in known]:
        notes += (f"ignored the lines that begin with {listed(unknown)}.",)
    return scene_of_triangles(np.array(coordinates).reshape(-1, 3), faces, path, notes)


def _statements(path: Path) -> Iterator[tuple[int, str, list[str]]]:
    """The line that each ends on, its keyword, and its other words. A backslash joins lines."""
    words: list[str] = []
    for number, line in enumerate([*read_text(path, MAX_MESH_BYTES).split("\n"), ""], 1):
        text = line.partition("#")[0].rstrip()
        words += text.removesuffix("\\").split()
        if words and not text.endswith("\\"):
            yield number, words[0], words[1:]
            words = []


def _vertex(corner: str, so_far: int) -> int:
    """Counted from 0. A negative number counts back from the vertices so far."""
    number = int(corner.partition("/")[0])
    row = number + so_far if number < 0 else number - 1
    if row < 0:
        raise ValueError
    return row
