"""The boxes of a map's objects and tiles, before their layer's offset is added."""

from pathlib import Path

import numpy as np

from ....core import InputError
from ....core.frame import Array
from .document import Node, number, pair
from .grid import TileGrid
from .library import TilesetCache
from .shapes import SAME, TileShapes, rectangle, shape_of, turn
from .tileset import TILE, Tileset


class Placer:
    def __init__(self, grid: TileGrid, library: TilesetCache, path: Path) -> None:
        self._grid, self._library, self._path = grid, library, path
        self._hexagonal = grid.orientation == "hexagonal"
        self._shaped = np.array(library.shaped_gids(), np.int64)
        self._in_cell: dict[int, Array] = {}

    def object_box(self, thing: Node) -> Array:
        """Objects turn on the screen, and tiles and text stand upright on it."""
        thing, grid = self._library.resolved(thing, self._path), self._grid
        rotation = number(thing, "rotation")
        from_screen = turn(rotation) @ grid.from_screen
        if "tileset" in thing:
            shapes, matrix = self._tile_object(thing), from_screen
        elif thing.get("text"):
            shapes, matrix = shape_of(thing), from_screen
        else:
            shapes, matrix = shape_of(thing), grid.to_screen @ from_screen if rotation else SAME
        if len(shapes.points) > 4:
            self._library.corners.spend(len(shapes.points))
        return shapes.mapped(matrix, pair(thing, "x", "y")).box()

    def _tile_object(self, thing: Node) -> TileShapes:
        """Its position is its bottom left, unless its tileset names another anchor."""
        tileset: Tileset | None = thing["tileset"]
        if tileset is None:
            raise InputError(
                f"{self._path}, object {thing.get('id')}: no tileset holds its tile. Add one."
            )
        gid, size = thing["gid"], pair(thing, "width", "height")
        natural = tileset.size(gid)
        size = np.where(size, size, natural)
        usual = "bottom" if self._grid.orientation == "isometric" else "bottomleft"
        anchor = tileset.anchor or usual
        across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
        down = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
        corner = -size * (across, down)
        if gid & TILE in tileset.shaped:
            return tileset.drawn_shapes(gid, size, self._hexagonal).mapped(SAME, corner)
        if tileset.offset.any():
            corner += tileset.offset * size / natural
        return rectangle(*size).mapped(SAME, corner)

    def count_tile_boxes(self, gids: Array) -> int:
        _, boxes, kinds = self._kinds(gids)
        return int(boxes[kinds].sum())

    def tile_boxes(self, places: Array, gids: Array) -> Array:
        """For each tile in turn: a box for each of its collision shapes, or else for its cell."""
        boxes, sizes, kinds = self._kinds(gids)
        origins = self._grid.origins(places)
        if len(sizes) > 1:
            counts = sizes[kinds]
            rows = np.arange(counts.sum()) + (sizes.cumsum()[kinds] - counts.cumsum()).repeat(
                counts
            )
            boxes, origins = boxes[rows], origins.repeat(counts, axis=0)
        placed = np.tile(origins, 2)
        placed += boxes
        return placed

    def _kinds(self, gids: Array) -> tuple[Array, Array, Array]:
        """The boxes of each kind of tile end to end, how many each has, and each tile's kind.

        Kind 0 is any tile that has no collision shapes.
        """
        is_shaped, kinds = np.isin(gids & TILE, self._shaped), np.zeros(len(gids), np.int32)
        distinct = np.unique(gids[is_shaped])
        kinds[is_shaped] = np.searchsorted(distinct, gids[is_shaped]) + 1
        boxes = [np.array([[0, 0, *self._grid.cell]]), *map(self._boxes_in_cell, distinct.tolist())]
        return np.concatenate(boxes), np.array(list(map(len, boxes))), kinds

    def _boxes_in_cell(self, gid: int) -> Array:
        """A tile's image stands on the bottom left of its cell."""
        if gid not in self._in_cell:
            grid, (tileset, own) = self._grid, self._library.tile(gid)
            assert tileset is not None
            size = grid.drawn if tileset.fills_cell else tileset.size(own)
            shapes = tileset.drawn_shapes(own, size, self._hexagonal)
            self._library.corners.spend(len(shapes.points))
            on_screen = shapes.mapped(SAME, grid.foot - (0, size[1]))
            self._in_cell[gid] = on_screen.mapped(grid.from_screen).boxes()
        return self._in_cell[gid]
