"""Loading a map, a tileset or a template. XML is converted to the structure of Tiled's JSON.

Numbers from XML stay text, so read them with `number` and `integer`.
"""

import json
import xml.etree.ElementTree as xml
from pathlib import Path
from typing import Any

import numpy as np

from ....core import InputError
from ....core.frame import Array
from ....core.limits import MAX_MAP_BYTES
from ...text_files import escaped, read_text

Node = dict[str, Any]
_LAYER_TYPE_BY_TAG = {"layer": "tilelayer"} | {
    kind: kind for kind in ("objectgroup", "imagelayer", "group")
}


def load(path: Path, encoding: str | None = None) -> Node:
    """Load an XML or JSON file.

    The encoding that XML declares is ignored, since a text editor may have changed the real one.
    """
    text = read_text(path, MAX_MAP_BYTES, encoding).lstrip()
    if "<!ENTITY" in text:
        raise InputError(f"{path}: XML entities are not supported. Save it again from Tiled.")
    try:
        if not text.startswith("<"):
            return json.loads(text)
        root = xml.fromstring(escaped(text))
        return _from_xml(root) | {"type": root.tag}
    except (xml.ParseError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a whole Tiled file ({error}). Save it again.") from None


def _from_xml(element: xml.Element) -> Node:
    node: Node = dict(element.attrib)
    for child in element:
        tag = child.tag
        if tag in _LAYER_TYPE_BY_TAG and element.tag in ("map", "group"):
            node.setdefault("layers", []).append(
                _from_xml(child) | {"type": _LAYER_TYPE_BY_TAG[tag]}
            )
        elif (element.tag, tag) in (
            ("map", "tileset"),
            ("tileset", "tile"),
            ("objectgroup", "object"),
        ):
            node.setdefault(f"{tag}s", []).append(_from_xml(child))
        elif tag in ("tileset", "object", "objectgroup", "tileoffset", "grid"):
            node[tag] = _from_xml(child)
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
                chunk.attrib | {"data": _data(chunk)} for chunk in child.findall("chunk")
            ]
    return node


def _data(element: xml.Element) -> str | list[str]:
    return [tile.get("gid", "0") for tile in element.findall("tile")] or (
        element.text or ""
    ).strip()


def number(node: Node, key: str, default: float = 0) -> float:
    value = node.get(key)
    return default if value in (None, "") else float(value)


def integer(node: Node, key: str, default: int = 0) -> int:
    value = number(node, key, default)
    if value % 1:
        raise ValueError(f"{key} is {value}, which is not a whole number")
    return int(value)


def pair(node: Node, first: str, second: str) -> Array:
    return np.array([number(node, first), number(node, second)])
