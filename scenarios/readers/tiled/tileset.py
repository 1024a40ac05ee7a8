"""Of a tileset, only what bears on boxes: sizes, the anchor, and each tile's collision shapes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ....core.frame import Array
from ....core.limits import Allowance
from ...reading import beside
from .document import Node, number, pair, whole
from .grid import isometric_to_screen
from .shapes import SAME, TileShapes, joined, shape_of, turn

TILE = 0x0FFFFFFF  # the bits of a gid that name its tile. The others flip or turn it
_HORIZONTAL, _VERTICAL, _DIAGONAL, _THIRD_TURN = 1 << 31, 1 << 30, 1 << 29, 1 << 28


class Tileset:
    """A gid here counts from this tileset's first tile, and may have the bits that flip it."""

    def __init__(
        self, node: Node, path: Path, resolved: Callable[[Node, Path], Node], corners: Allowance
    ) -> None:
        """A file that it names is found beside `path`. `resolved` applies an object's template."""
        self._node, self._path, self._resolved, self._corners = node, path, resolved, corners
        tiles = node.get("tiles") or []
        if isinstance(tiles, dict):  # as Tiled wrote them before version 1.2
            tiles = [{"id": key} | tile for key, tile in tiles.items()]
        self._tiles = {whole(tile, "id"): tile for tile in tiles}
        self._shapes: dict[int, TileShapes] = {}
        self._sizes: dict[int, Array] = {}
        self.shaped = {
            key
            for key, tile in self._tiles.items()
            if (tile.get("objectgroup") or {}).get("objects")
        }
        frames = (frame for tile in tiles for frame in tile.get("animation") or ())
        self.animates_shapes = any(whole(frame, "tileid") in self.shaped for frame in frames)
        self.anchor = (node.get("objectalignment") or "").replace("unspecified", "")
        self.offset = pair(node.get("tileoffset") or {}, "x", "y")
        self.fills_cell = node.get("tilerendersize") == "grid"

    def size(self, gid: int) -> Array:
        """Of the tile's image, unscaled."""
        if (key := gid & TILE) not in self._sizes:
            self._sizes[key] = self._measure(self._tiles.get(key, {}))
        return self._sizes[key]

    def _measure(self, tile: Node) -> Array:
        size, part = pair(tile, "imagewidth", "imageheight"), pair(tile, "width", "height")
        if part.all():
            return part
        if not size.all() and tile.get("image"):
            from PIL import Image

            with Image.open(beside(self._path, tile["image"])) as image:
                size = np.array(image.size, float)
        if not size.all():
            size = pair(self._node, "tilewidth", "tileheight")
        return np.where(part, part, size)

    def drawn_shapes(self, gid: int, size: Array, hexagonal: bool) -> TileShapes:
        """Of a tile in `shaped`, when it is drawn into a rectangle of `size` at the origin.

        Tiled scales, flips and turns a tile about its centre.
        """
        natural = self.size(gid)
        scale = size / natural
        if self._node.get("fillmode") == "preserve-aspect-fit":
            scale = np.full(2, scale.min())
        centre, matrix = size / 2 + self.offset * scale, np.diag(scale)
        if gid & _DIAGONAL and not hexagonal:
            # Its axes swap, and its bottom left corner stays where it was.
            matrix, centre = matrix @ SAME[::-1], centre + (size[1] - size[0]) / 2
        matrix = matrix * (-1 if gid & _HORIZONTAL else 1, -1 if gid & _VERTICAL else 1)
        if hexagonal:
            matrix = matrix @ turn(
                (60 if gid & _DIAGONAL else 0) + (120 if gid & _THIRD_TURN else 0)
            )
        return self.shapes(gid).mapped(matrix, centre - natural / 2 @ matrix)

    def shapes(self, gid: int) -> TileShapes:
        """Of a tile in `shaped`, in the pixels of its image."""
        if (key := gid & TILE) not in self._shapes:
            things = self._tiles[key]["objectgroup"]["objects"]
            self._shapes[key] = joined([self._in_image(thing, key) for thing in things])
        return self._shapes[key]

    def _in_image(self, thing: Node, tile: int) -> TileShapes:
        thing, grid = self._resolved(thing, self._path), self._node.get("grid") or {}
        shape, position = shape_of(thing), pair(thing, "x", "y")
        self._corners.spend(len(shape.points))
        if grid.get("orientation") == "isometric":
            # The shapes lie on one isometric cell, at the foot of the image.
            width, height = pair(grid, "width", "height")
            to_screen = isometric_to_screen(width, height)
            shape = shape.mapped(to_screen)
            position = position @ to_screen + (width // 2, self.size(tile)[1] - height)
        return shape.mapped(turn(number(thing, "rotation")), position)
