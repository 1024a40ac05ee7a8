"""Of a tileset, only what bears on boxes: sizes, the anchor, and each tile's collision shapes."""

import json
import xml.etree.ElementTree as xml
from pathlib import Path
from typing import Any

import numpy as np

from ....core import InputError
from ....core.frame import Array
from ....core.limits import MAX_MAP_BYTES
from ...text import escaped, read_text
from .shapes import Shape, shape_of, turn

FLIPS = 0xF0000000  # the top bits of a tile's gid
_HORIZONTAL, _VERTICAL, _DIAGONAL = 1 << 31, 1 << 30, 1 << 29


def load(path: Path, encoding: str | None = None) -> Any:
    """An XML element or a dict. An editor may have changed the encoding that XML declares."""
    text = read_text(path, MAX_MAP_BYTES, encoding).lstrip()
    if "<!ENTITY" in text:
        raise InputError(f"{path}: XML entities are not supported. Save it again from Tiled.")
    try:
        return xml.fromstring(escaped(text)) if text.startswith("<") else json.loads(text)
    except (xml.ParseError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a whole Tiled file ({error}). Save it again.") from None


def beside(owner: Path, name: str) -> Path:
    if not (path := owner.parent / name).is_file():
        raise InputError(f"{owner} needs {path}, which is missing. Copy it there.")
    return path.resolve()


def _child(node: Any, name: str) -> Any:
    return node.get(name) if isinstance(node, dict) else node.find(name)


def _children(node: Any, name: str) -> list[Any]:
    if not isinstance(node, dict):
        return node.findall(name)
    listed = node.get(f"{name}s") or []
    return (
        [{"id": key} | value for key, value in listed.items()]
        if isinstance(listed, dict)
        else listed
    )


def _numbers(node: Any, *names: str) -> Array:
    return np.array([float((node is not None and node.get(name)) or 0) for name in names])


class Tileset:
    """From an XML element or a dict. A file that it names is found beside `path`."""

    def __init__(self, node: Any, path: Path) -> None:
        self._path, self._size = path, _numbers(node, "tilewidth", "tileheight")
        self._tiles = {int(tile.get("id")): tile for tile in _children(node, "tile")}
        self.anchor = (node.get("objectalignment") or "").replace("unspecified", "")
        self.offset = _numbers(_child(node, "tileoffset"), "x", "y")

    def size(self, gid: int) -> Array:
        """`gid` counts from this tileset's first tile, and may have flip bits."""
        tile, size = self._tiles.get(gid & ~FLIPS), np.zeros(2)
        if isinstance(tile, dict):
            size = _numbers(tile, "imagewidth", "imageheight")
        elif tile is not None:
            size = _numbers(tile.find("image"), "width", "height")
        part = _numbers(tile, "width", "height")  # of its image
        size = part if part.all() else size if size.all() else self._size
        return size[::-1] if gid & _DIAGONAL else size

    def shapes(self, gid: int) -> list[Shape]:
        """In the tile's image as it is drawn: flipped across the diagonal first,
        then along x and y.
        """
        tile = self._tiles.get(gid & ~FLIPS)
        group = None if tile is None else _child(tile, "objectgroup")
        matrix = np.eye(2)[::-1] if gid & _DIAGONAL else np.eye(2)
        flipped = np.array([gid & _HORIZONTAL, gid & _VERTICAL]) != 0
        things = [] if group is None else _children(group, "object")
        return [
            self._shape(t).mapped(
                matrix * np.where(flipped, -1, 1), np.where(flipped, self.size(gid), 0)
            )
            for t in things
        ]

    def _shape(self, thing: Any) -> Shape:
        sources = [thing]
        if name := thing.get("template"):
            sources.append(_child(load(beside(self._path, name)), "object"))

        def number(key: str) -> float:
            return next((float(each.get(key)) for each in sources if each.get(key) is not None), 0)

        def part(*keys: str) -> Any:
            found = (_child(each, key) for each in sources for key in keys)
            return next(
                (child for child in found if child is not None and child is not False), None
            )

        points = part("polygon", "polyline")
        if isinstance(points, list):
            points = [(point["x"], point["y"]) for point in points]
        elif points is not None:
            points = [point.split(",") for point in points.get("points", "").split()]
        shape = shape_of(number("width"), number("height"), points, part("ellipse") is not None)
        return shape.mapped(turn(number("rotation")), (number("x"), number("y")))
