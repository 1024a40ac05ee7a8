"""The tilesets and templates that a map uses. Each file is read once."""

from bisect import bisect_right
from itertools import pairwise
from pathlib import Path

from ....core.limits import MAX_PLACED_CORNERS, Allowance
from ...reading import beside
from .document import Node, load, whole
from .shapes import outline
from .tileset import TILE, Tileset

_SHAPES = ("polygon", "polyline", "ellipse", "capsule", "point", "text")
_INHERITED = ("width", "height", "rotation", "gid", "tileset", "outline", *_SHAPES)


class TilesetCache:
    def __init__(self, root: Node, path: Path) -> None:
        self.corners = Allowance(
            MAX_PLACED_CORNERS, "corners of shapes", str(path), "Use fewer or simpler shapes."
        )
        self._files: dict[Path, Tileset] = {}
        self._templates: dict[Path, Node] = {}
        self._found: dict[tuple[Path, str], Path] = {}
        self._tilesets = {
            whole(node, "firstgid", 1): self._tileset(node, path)
            for node in root.get("tilesets", ())
        }
        self._firsts = sorted(self._tilesets)

    def _tileset(self, node: Node, owner: Path) -> Tileset:
        if not node.get("source"):
            return Tileset(node, owner, self.resolved, self.corners)
        path = beside(owner, node["source"])
        if path not in self._files:
            self._files[path] = Tileset(load(path), path, self.resolved, self.corners)
        return self._files[path]

    def tile(self, gid: int) -> tuple[Tileset | None, int]:
        """The tileset of a gid of the map, and the gid as counted from that one's first tile."""
        place = bisect_right(self._firsts, gid & TILE)
        if place == 0:
            return None, gid
        first = self._firsts[place - 1]
        return self._tilesets[first], gid - first

    def animates_shapes(self) -> bool:
        """Whether a frame of some tile's animation has collision shapes."""
        return any(tileset.animates_shapes for tileset in self._tilesets.values())

    def shaped_gids(self) -> list[int]:
        """Those of the map whose tiles have collision shapes."""
        gids = []
        for first, stop in pairwise([*self._firsts, TILE + 1]):
            shaped = self._tilesets[first].shaped
            self.corners.spend(len(shaped))
            gids += [first + own for own in shaped if first <= first + own < stop]
        return gids

    def resolved(self, thing: Node, owner: Path) -> Node:
        """An object with what it takes from its template, and with its `outline`.

        If it is a tile, its `gid` counts from the first tile of its `tileset`.
        """
        own = thing | {"outline": outline(thing)}
        if whole(thing, "gid") & TILE:
            own["tileset"], own["gid"] = self.tile(whole(thing, "gid"))
        if not thing.get("template"):
            return own
        if (name := (owner, thing["template"])) not in self._found:
            self._found[name] = beside(*name)
        base = self._template(self._found[name])
        if any(thing.get(key) for key in _SHAPES):
            return {key: value for key, value in base.items() if key not in _SHAPES} | own
        return base | own | {"outline": base["outline"]}

    def _template(self, path: Path) -> Node:
        if path not in self._templates:
            root = load(path)
            base = root["object"] | {"outline": outline(root["object"])}
            if gid := whole(base, "gid"):
                if tileset := root.get("tileset"):
                    base["tileset"] = self._tileset(tileset, path)
                    base["gid"] = gid - whole(tileset, "firstgid", 1)
                else:
                    base["tileset"], base["gid"] = self.tile(gid)
            self._templates[path] = {key: base[key] for key in _INHERITED if key in base}
        return self._templates[path]
