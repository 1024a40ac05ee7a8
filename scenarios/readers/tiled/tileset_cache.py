"""The tilesets and templates that a map uses. Each file is read once."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path

from ....core.limits import MAX_PLACED_CORNERS, ExpansionLimit
from ...reader_helpers import find_referenced_file
from .document import Node, integer, load
from .shapes import outline
from .tileset import TILE_ID_MASK, Tileset

_SHAPE_KEYS = ("polygon", "polyline", "ellipse", "capsule", "point", "text")
_INHERITED_KEYS = ("width", "height", "rotation", "gid", "tileset", "outline", *_SHAPE_KEYS)


class TilesetCache:
    def __init__(self, root: Node, path: Path) -> None:
        self.corner_allowance = ExpansionLimit(
            MAX_PLACED_CORNERS, "corners of shapes", str(path), "Use fewer or simpler shapes."
        )
        self._tilesets_by_path: dict[Path, Tileset] = {}
        self._templates: dict[Path, Node] = {}
        self._template_paths: dict[tuple[Path, str], Path] = {}
        self._tilesets = {
            integer(node, "firstgid", 1): self._tileset(node, path)
            for node in root.get("tilesets", ())
        }
        self._first_gids = sorted(self._tilesets)

    def _tileset(self, node: Node, referrer: Path) -> Tileset:
        if not node.get("source"):
            return Tileset(node, referrer, self.resolve, self.corner_allowance)
        path = find_referenced_file(referrer, node["source"])
        if path not in self._tilesets_by_path:
            self._tilesets_by_path[path] = Tileset(
                load(path), path, self.resolve, self.corner_allowance
            )
        return self._tilesets_by_path[path]

    def tile(self, gid: int) -> tuple[Tileset | None, int]:
        """Return the tileset of a map's gid, and the gid relative to that tileset's first tile."""
        index = bisect_right(self._first_gids, gid & TILE_ID_MASK)
        if index == 0:
            return None, gid
        first = self._first_gids[index - 1]
        return self._tilesets[first], gid - first

    def animates_shapes(self) -> bool:
        """Whether a frame of some tile's animation has collision shapes."""
        return any(tileset.animates_shapes for tileset in self._tilesets.values())

    def gids_with_shapes(self) -> list[int]:
        """Return the map's gids whose tiles have collision shapes."""
        gids = []
        for first, stop in pairwise([*self._first_gids, TILE_ID_MASK + 1]):
            ids_with_shapes = self._tilesets[first].ids_with_shapes
            self.corner_allowance.spend(len(ids_with_shapes))
            gids += [
                first + tile_id for tile_id in ids_with_shapes if first <= first + tile_id < stop
            ]
        return gids

    def resolve(self, obj: Node, referrer: Path) -> Node:
        """Return an object with its template applied and its `outline` added.

        For a tile object, the `gid` is made relative to the first tile of its `tileset`.
        """
        result = obj | {"outline": outline(obj)}
        if integer(obj, "gid") & TILE_ID_MASK:
            result["tileset"], result["gid"] = self.tile(integer(obj, "gid"))
        if not obj.get("template"):
            return result
        if (cache_key := (referrer, obj["template"])) not in self._template_paths:
            self._template_paths[cache_key] = find_referenced_file(*cache_key)
        base = self._template(self._template_paths[cache_key])
        if any(obj.get(key) for key in _SHAPE_KEYS):
            return {key: value for key, value in base.items() if key not in _SHAPE_KEYS} | result
        return base | result | {"outline": base["outline"]}

    def _template(self, path: Path) -> Node:
        if path not in self._templates:
            root = load(path)
            base = root["object"] | {"outline": outline(root["object"])}
            if gid := integer(base, "gid"):
                if tileset := root.get("tileset"):
                    base["tileset"] = self._tileset(tileset, path)
                    base["gid"] = gid - integer(tileset, "firstgid", 1)
                else:
                    base["tileset"], base["gid"] = self.tile(gid)
            self._templates[path] = {key: base[key] for key in _INHERITED_KEYS if key in base}
        return self._templates[path]
