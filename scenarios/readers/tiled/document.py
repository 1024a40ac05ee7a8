"""Loading a map, a tileset or a template. One in XML is given the shape that it has in JSON.

Its numbers stay text, so `number` and `whole` are the way to read them.
"""

import json
import xml.etree.ElementTree as xml
from pathlib import Path
from typing import Any

import numpy as np

from ....core import InputError
from ....core.frame import Array
from ....core.limits import MAX_MAP_BYTES
from ...text import escaped, read_text

Node = dict[str, Any]
_LAYERS = {"layer": "tilelayer"} | {kind: kind for kind in ("objectgroup", "imagelayer", "group")}


def load(path: Path, encoding: str | None = None) -> Node:
    """An editor may have changed the encoding that XML declares, so that is not heeded."""
    text = read_text(path, MAX_MAP_BYTES, encoding).lstrip()
    if "<!ENTITY" in text:
        raise InputError(f"{path}: XML entities are not supported. Save it again from Tiled.")
    try:
        if not text.startswith("<"):
            return json.loads(text)
        root = xml.fromstring(escaped(text))
        return _converted(root) | {"type": root.tag}
    except (xml.ParseError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a whole Tiled file ({error}). Save it again.") from None


def _converted(element: xml.Element) -> Node:
    node: Node = dict(element.attrib)
    for child in element:
        tag = child.tag
        if tag in _LAYERS and element.tag in ("map", "group"):
            node.setdefault("layers", []).append(_converted(child) | {"type": _LAYERS[tag]})
        elif (element.tag, tag) in (
            ("map", "tileset"),
            ("tileset", "tile"),
            ("objectgroup", "object"),
        ):
            node.setdefault(f"{tag}s", []).append(_converted(child))
        elif tag in ("tileset", "object", "objectgroup", "tileoffset", "grid"):
            node[tag] = _converted(child)
        elif tag in ("ellipse", "capsule", "point", "text"):
            node[tag] = True
        elif tag in ("polygon", "polyline"):
            points = (point.split(",") for point in child.get("points", "").split())
            node[tag] = [{"x": x, "y": y} for x, y in points]
        elif tag == "animation":
            node[tag] = [frame.attrib for frame in child]
        elif tag == "image":
            node["image"] = child.get("source")
            node |= {f"image{side}": child.get(side) for side in ("width", "height")}
        elif tag == "data":
            node |= {key: child.get(key) for key in ("encoding", "compression")}
            node["data"] = _data(child)
            node["chunks"] = [
                part.attrib | {"data": _data(part)} for part in child.findall("chunk")
            ]
    return node


def _data(element: xml.Element) -> str | list[str]:
    return [tile.get("gid", "0") for tile in element.findall("tile")] or (
        element.text or ""
    ).strip()


def number(node: Node, key: str, default: float = 0) -> float:
    value = node.get(key)
    return default if value in (None, "") else float(value)


def whole(node: Node, key: str, default: int = 0) -> int:
    value = number(node, key, default)
    if value % 1:
        raise ValueError(f"{key} is {value}, which is not a whole number")
    return int(value)


def pair(node: Node, first: str, second: str) -> Array:
    return np.array([number(node, first), number(node, second)])
