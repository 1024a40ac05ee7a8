"""The boxes of a map's objects and tiles, before their layer's offset is added."""

from pathlib import Path

import numpy as np

from ....core import InputError
from ....core.frame import Array
from .document import Node, number, pair
from .grid import TileGrid
from .shapes import IDENTITY, TileShapes, rectangle, rotation_matrix, shape_of
from .tileset import TILE_ID_MASK, Tileset
from .tileset_cache import TilesetCache


class Placer:
    def __init__(self, grid: TileGrid, tilesets: TilesetCache, path: Path) -> None:
        self._grid, self._tilesets, self._path = grid, tilesets, path
        self._hexagonal = grid.orientation == "hexagonal"
        self._gids_with_shapes = np.array(tilesets.gids_with_shapes(), np.int64)
        self._boxes_by_gid: dict[int, Array] = {}

    def object_box(self, obj: Node) -> Array:
        """Return an object's box.

        Rotation applies in screen space, where tiles and text are also drawn upright.
        """
        obj, grid = self._tilesets.resolve(obj, self._path), self._grid
        rotation = number(obj, "rotation")
        from_screen = rotation_matrix(rotation) @ grid.from_screen
        if "tileset" in obj:
            shapes, matrix = self._tile_object(obj), from_screen
        elif obj.get("text"):
            shapes, matrix = shape_of(obj), from_screen
        else:
            shapes, matrix = shape_of(obj), grid.to_screen @ from_screen if rotation else IDENTITY
        if len(shapes.points) > 4:
            self._tilesets.corner_allowance.spend(len(shapes.points))
        return shapes.transformed(matrix, pair(obj, "x", "y")).box()

    def _tile_object(self, obj: Node) -> TileShapes:
        """Return a tile object's shapes, relative to its position.

        The position is the bottom left corner, unless the tileset names another anchor.
        """
        tileset: Tileset | None = obj["tileset"]
        if tileset is None:
            raise InputError(
                f"{self._path}, object {obj.get('id')}: no tileset holds its tile. Add one."
            )
        gid, size = obj["gid"], pair(obj, "width", "height")
        image_size = tileset.size(gid)
        size = np.where(size, size, image_size)
        default_anchor = "bottom" if self._grid.orientation == "isometric" else "bottomleft"
        anchor = tileset.anchor or default_anchor
        anchor_x = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
        anchor_y = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
        corner = -size * (anchor_x, anchor_y)
        if gid & TILE_ID_MASK in tileset.ids_with_shapes:
            return tileset.drawn_shapes(gid, size, self._hexagonal).transformed(IDENTITY, corner)
        if tileset.offset.any():
            corner += tileset.offset * size / image_size
        return rectangle(*size).transformed(IDENTITY, corner)

    def count_tile_boxes(self, gids: Array) -> int:
        _, boxes_per_kind, kinds = self._kinds(gids)
        return int(boxes_per_kind[kinds].sum())

    def tile_boxes(self, coords: Array, gids: Array) -> Array:
        """Return, tile by tile, a box for each collision shape, or else one for the cell."""
        boxes, boxes_per_kind, kinds = self._kinds(gids)
        origins = self._grid.origins(coords)
        if len(boxes_per_kind) > 1:
            counts = boxes_per_kind[kinds]
            rows = np.arange(counts.sum()) + (
                boxes_per_kind.cumsum()[kinds] - counts.cumsum()
            ).repeat(counts)
            boxes, origins = boxes[rows], origins.repeat(counts, axis=0)
        placed = np.tile(origins, 2)
        placed += boxes
        return placed

    def _kinds(self, gids: Array) -> tuple[Array, Array, Array]:
        """Return the boxes of all tile kinds, concatenated; each kind's count; each tile's kind.

        Kind 0 is any tile that has no collision shapes.
        """
        has_shapes = np.isin(gids & TILE_ID_MASK, self._gids_with_shapes)
        kinds = np.zeros(len(gids), np.int32)
        distinct = np.unique(gids[has_shapes])
        kinds[has_shapes] = np.searchsorted(distinct, gids[has_shapes]) + 1
        boxes = [
            np.array([[0, 0, *self._grid.cell_size]]),
            *map(self._boxes_in_cell, distinct.tolist()),
        ]
        return np.concatenate(boxes), np.array(list(map(len, boxes))), kinds

    def _boxes_in_cell(self, gid: int) -> Array:
        """Return a tile's boxes, relative to its cell. The image is aligned at the bottom left."""
        if gid not in self._boxes_by_gid:
            grid, (tileset, local_gid) = self._grid, self._tilesets.tile(gid)
            assert tileset is not None
            size = grid.screen_size if tileset.fills_cell else tileset.size(local_gid)
            shapes = tileset.drawn_shapes(local_gid, size, self._hexagonal)
            self._tilesets.corner_allowance.spend(len(shapes.points))
            on_screen = shapes.transformed(IDENTITY, grid.image_offset - (0, size[1]))
            self._boxes_by_gid[gid] = on_screen.transformed(grid.from_screen).boxes()
        return self._boxes_by_gid[gid]
