"""Making a Tiled map fit for pytiled-parser.

That parser needs attributes which older maps lack, lets a JSON template overrule the object that
uses it, and loses a template's tileset inside a group. So templates are applied here, defaults are
filled in, and all that has no bearing on a box is left out. Tilesets go to `tileset.py`, since the
parser refuses valid ones over parts that are never used.
"""

import base64
import json
import xml.etree.ElementTree as xml
import zlib
from pathlib import Path
from typing import Any

from ....core import InputError
from ....core.errors import quote
from ....core.limits import check_objects
from ....core.text import folded
from .tileset import Tileset, beside, load

_MAP_DEFAULTS = {"infinite": 0, "nextlayerid": 1, "nextobjectid": 1, "renderorder": "right-down"}
_MAP_DEFAULTS |= {"tiledversion": "1.0", "version": "1.0", "orientation": "orthogonal"}
_SHAPES = ("ellipse", "point", "polygon", "polyline", "capsule")


class Preparer:
    """Works on both forms of a map: XML elements, and JSON's dicts."""

    def __init__(self, path: Path, chosen: list[str], encoding: str | None) -> None:
        self.tile_layers: list[str] = []  # the names of all, chosen or not
        self._path, self._chosen = path, [folded(name) for name in chosen]
        self._root = load(path, encoding)
        self.tilesets: dict[int, Tileset] = {}  # by first gid
        self._is_xml = not isinstance(self._root, dict | list)
        self._first_gids: dict[Path, int] = {}
        self._templates: dict[Path, Any] = {}

    def text(self) -> str:
        root = self._root
        if (root.tag if self._is_xml else root.get("type", "map")) != "map":
            raise InputError(f"{self._path} is not a map. Name the .tmx or .tmj file.")
        self._default(root, _MAP_DEFAULTS)
        self.orientation = root.get("orientation")
        if self._chosen and self.orientation not in ("orthogonal", "isometric"):
            raise InputError(
                f"{self._path}: the tiles of {self.orientation} maps are not supported. "
                "Leave --tile-layers out, to read its objects."
            )
        tilesets = root.findall("tileset") if self._is_xml else root.get("tilesets", [])
        for tileset in tilesets:
            first = int(tileset.get("firstgid"))
            if source := tileset.get("source"):
                self._add_tileset(beside(self._path, source), first)
            else:
                self.tilesets[first] = Tileset(tileset, self._path)
        if not self._is_xml:
            root["tilesets"] = []
        self._layers(root, False)
        return xml.tostring(root, "unicode") if self._is_xml else json.dumps(root)

    def _set(self, node: Any, key: str, value: Any) -> None:
        (node.attrib if self._is_xml else node)[key] = (
            str(value) if self._is_xml or isinstance(value, Path) else value
        )

    def _default(self, node: Any, defaults: dict[str, Any]) -> None:
        for key, value in defaults.items():
            if node.get(key) is None:
                self._set(node, key, value)

    def _layers(self, parent: Any, chosen: bool) -> None:
        children = parent if self._is_xml else parent.setdefault("layers", [])
        if not self._is_xml:
            parent.pop("properties", None)
        for layer in list(children):
            kind = layer.tag if self._is_xml else layer.get("type")
            name = layer.get("name") or ""
            wanted = chosen or bool({folded(name), "all"} & set(self._chosen))
            if kind in ("layer", "tilelayer", "group"):
                self.tile_layers.append(name)
            if kind not in ("objectgroup", "group") and not (
                wanted and kind in ("layer", "tilelayer")
            ):
                children.remove(layer)
                continue
            self._default(
                layer, {"name": "", "offsetx": 0, "offsety": 0, "opacity": 1, "x": 0, "y": 0}
            )
            self._default(layer, {} if self._is_xml else {"visible": True, "draworder": "index"})
            if kind == "group":
                self._layers(layer, wanted)
                continue
            if self._is_xml:
                for unused in layer.findall("properties"):
                    layer.remove(unused)
            else:
                layer.pop("properties", None)
            if kind == "objectgroup":
                things = layer.findall("object") if self._is_xml else layer["objects"]
                for thing in things:
                    self._object(thing)
            elif self._is_empty(layer):
                children.remove(layer)
            else:
                self._check_tiles(layer, name)

    def _is_empty(self, layer: Any) -> bool:
        """As an unpainted layer of an infinite map is."""
        if not self._is_xml:
            return not (layer.get("data") or layer.get("chunks"))
        data = layer.find("data")
        return not len(data) and not (data.text or "").strip()

    def _check_tiles(self, layer: Any, name: str) -> None:
        where = f"{self._path}, layer {quote(name)}"
        holder = layer.find("data") if self._is_xml else layer
        if self._is_xml and holder.get("encoding") is None:
            raise InputError(f"{where}: the XML tile format is not supported. Save it as CSV.")
        if (compression := holder.get("compression")) == "zstd":
            raise InputError(f"{where}: zstd compression is not supported. Save it with zlib.")
        chunks = holder.findall("chunk") if self._is_xml else layer.get("chunks")
        for part, data in [(chunk, chunk) for chunk in chunks or ()] or [(layer, holder)]:
            cells = int(part.get("width")) * int(part.get("height"))
            check_objects(cells, where)
            if compression:
                packed = base64.b64decode((data.text if self._is_xml else data.get("data")) or "")
                if len(zlib.decompressobj(47).decompress(packed, 4 * cells + 1)) > 4 * cells:
                    raise InputError(f"{where} unpacks past its own size. Save the map again.")

    def _object(self, thing: Any) -> None:
        own = thing.attrib if self._is_xml else thing
        shapes = [child for child in thing if child.tag in _SHAPES] if self._is_xml else []
        if name := own.pop("template", None):
            base = self._template(beside(self._path, name))
            self._default(thing, {k: v for k, v in base.items() if k not in ("id", "x", "y")})
            shapes = shapes or [child for child in base if self._is_xml and child.tag in _SHAPES]
        if self._is_xml:
            thing[:] = shapes
        else:
            thing.pop("properties", None)
            thing.pop("text", None)
            self._default(thing, {"name": "", "visible": True, "type": ""})
        self._default(thing, {"id": 0, "x": 0, "y": 0, "width": 0, "height": 0, "rotation": 0})
        capsule = thing.find("capsule") is not None if self._is_xml else thing.get("capsule")
        if capsule and float(own["rotation"]) % 90:
            raise InputError(
                f"{self._path}, object {own['id']}: a rotated capsule is not supported."
            )

    def _template(self, path: Path) -> Any:
        """Its object, with any tile renumbered from the template's tileset to the map's."""
        if path not in self._templates:
            root = load(path)
            if isinstance(root, dict) == self._is_xml:
                raise InputError(
                    f"{path}: a JSON template in an XML map, or the reverse, is not supported. "
                    "Save both in one format."
                )
            base, tileset = (
                root.find(k) if self._is_xml else root.get(k) for k in ("object", "tileset")
            )
            if tileset is not None and (gid := int(base.get("gid") or 0)):
                first = self._first_gid(beside(path, tileset.get("source")))
                self._set(base, "gid", gid - int(tileset.get("firstgid")) + first)
            self._templates[path] = base
        return self._templates[path]

    def _add_tileset(self, path: Path, first: int) -> None:
        self._first_gids[path], self.tilesets[first] = first, Tileset(load(path), path)

    def _first_gid(self, tileset: Path) -> int:
        if tileset not in self._first_gids:
            self._add_tileset(tileset, (1 << 27) + (len(self._first_gids) << 20))
        return self._first_gids[tileset]
