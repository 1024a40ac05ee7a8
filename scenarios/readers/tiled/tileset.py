"""The parts of a tileset that affect boxes: sizes, the anchor, and tiles' collision shapes."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ....core.frame import Array
from ....core.limits import ExpansionLimit
from ...reader_helpers import find_referenced_file
from .document import Node, integer, number, pair
from .grid import isometric_to_screen
from .shapes import IDENTITY, TileShapes, concatenate_shapes, rotation_matrix, shape_of

TILE_ID_MASK = 0x0FFFFFFF  # These bits of a gid identify its tile. The others flip or rotate it.
_FLIP_HORIZONTAL, _FLIP_VERTICAL, _FLIP_DIAGONAL, _ROTATE_120 = 1 << 31, 1 << 30, 1 << 29, 1 << 28


class Tileset:
    """One tileset. Its methods take gids relative to its first tile, which may have flip bits."""

    def __init__(
        self,
        node: Node,
        path: Path,
        resolve: Callable[[Node, Path], Node],
        corner_allowance: ExpansionLimit,
    ) -> None:
        """File names are relative to `path`. `resolve` applies an object's template."""
        self._node, self._path = node, path
        self._resolve, self._corner_allowance = resolve, corner_allowance
        tiles = node.get("tiles") or []
        if isinstance(tiles, dict):  # Tiled wrote a dict before version 1.2.
            tiles = [{"id": key} | tile for key, tile in tiles.items()]
        self._tiles = {integer(tile, "id"): tile for tile in tiles}
        self._shapes: dict[int, TileShapes] = {}
        self._sizes: dict[int, Array] = {}
        self.ids_with_shapes = {
            key
            for key, tile in self._tiles.items()
            if (tile.get("objectgroup") or {}).get("objects")
        }
        frames = (frame for tile in tiles for frame in tile.get("animation") or ())
        self.animates_shapes = any(
            integer(frame, "tileid") in self.ids_with_shapes for frame in frames
        )
        self.anchor = (node.get("objectalignment") or "").replace("unspecified", "")
        self.offset = pair(node.get("tileoffset") or {}, "x", "y")
        self.fills_cell = node.get("tilerendersize") == "grid"

    def size(self, gid: int) -> Array:
        """Return the unscaled size of a tile's image."""
        if (key := gid & TILE_ID_MASK) not in self._sizes:
            self._sizes[key] = self._measure(self._tiles.get(key, {}))
        return self._sizes[key]

    def _measure(self, tile: Node) -> Array:
        size, sub_rect_size = pair(tile, "imagewidth", "imageheight"), pair(tile, "width", "height")
        if sub_rect_size.all():
            return sub_rect_size
        if not size.all() and tile.get("image"):
            from PIL import Image

            with Image.open(find_referenced_file(self._path, tile["image"])) as image:
                size = np.array(image.size, float)
        if not size.all():
            size = pair(self._node, "tilewidth", "tileheight")
        return np.where(sub_rect_size, sub_rect_size, size)

    def drawn_shapes(self, gid: int, size: Array, hexagonal: bool) -> TileShapes:
        """Return a tile's collision shapes when it is drawn into a `size` rectangle at the origin.

        The tile must be in `ids_with_shapes`. Tiled scales, flips and rotates it about its centre.
        """
        image_size = self.size(gid)
        scale = size / image_size
        if self._node.get("fillmode") == "preserve-aspect-fit":
            scale = np.full(2, scale.min())
        centre, matrix = size / 2 + self.offset * scale, np.diag(scale)
        if gid & _FLIP_DIAGONAL and not hexagonal:
            # The tile's axes swap, and its bottom left corner stays where it was.
            matrix, centre = matrix @ IDENTITY[::-1], centre + (size[1] - size[0]) / 2
        matrix = matrix * (-1 if gid & _FLIP_HORIZONTAL else 1, -1 if gid & _FLIP_VERTICAL else 1)
        if hexagonal:
            matrix = matrix @ rotation_matrix(
                (60 if gid & _FLIP_DIAGONAL else 0) + (120 if gid & _ROTATE_120 else 0)
            )
        return self.shapes(gid).transformed(matrix, centre - image_size / 2 @ matrix)

    def shapes(self, gid: int) -> TileShapes:
        """Return the collision shapes of a tile in `ids_with_shapes`, in its image's pixels."""
        if (key := gid & TILE_ID_MASK) not in self._shapes:
            objects = self._tiles[key]["objectgroup"]["objects"]
            self._shapes[key] = concatenate_shapes(
                [self._shape_in_image(obj, key) for obj in objects]
            )
        return self._shapes[key]

    def _shape_in_image(self, obj: Node, tile: int) -> TileShapes:
        obj, grid = self._resolve(obj, self._path), self._node.get("grid") or {}
        shape, position = shape_of(obj), pair(obj, "x", "y")
        self._corner_allowance.spend(len(shape.points))
        if grid.get("orientation") == "isometric":
            # The shapes lie on one isometric cell, at the bottom of the image.
            width, height = pair(grid, "width", "height")
            to_screen = isometric_to_screen(width, height)
            shape = shape.transformed(to_screen)
            position = position @ to_screen + (width // 2, self.size(tile)[1] - height)
        return shape.transformed(rotation_matrix(number(obj, "rotation")), position)
