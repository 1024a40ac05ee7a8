"""Tiled maps. Each object layer is a layer, and so is each tile layer that was chosen."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ....core import InputError
from ....core.frame import Array
from ....core.limits import check_objects
from ....core.text import folded
from ...scene import Options, Scene
from ..rows import Rows, scene_from_rows
from .prepare import Preparer
from .shapes import SAME, Shape, around, shape_of, turn
from .tileset import FLIPS, Tileset


def read_tiled(path: Path, options: Options) -> Scene:
    try:
        return _read(path, options)
    except InputError:
        raise
    except Exception as error:  # the parser reports a damaged map by whatever goes wrong first
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{path}: cannot read the map or its tilesets ({cause}). Save it again from Tiled."
        ) from None


def _read(path: Path, options: Options) -> Scene:
    prepared = Preparer(path, chosen := options.tile_layer_names, options.encoding)
    tiled_map, tile_layers = _parse(prepared, path), prepared.tile_layers
    options.check_tile_layers(tile_layers, path)
    placer = _Placer(tiled_map, prepared, path)
    names, parts, ids, of_tiles = [], [], [], set()
    leaves = list(_leaves(tiled_map.layers, np.zeros(2)))
    of_objects = {folded(x.name or "unnamed") for x, _ in leaves if hasattr(x, "tiled_objects")}
    for layer, offset in leaves:
        name = layer.name or "unnamed"
        if hasattr(layer, "tiled_objects"):
            boxes = np.array([placer.box(thing) for thing in layer.tiled_objects])
            ids += [thing.id for thing in layer.tiled_objects]
        else:
            boxes = placer.tiles(layer)
            ids += [0] * len(boxes)
            # Layers of one name merge, but a tile layer must stay apart from an object layer.
            while folded(name) in of_objects:
                name += " (tiles)"
            of_tiles.add(folded(name))
        if len(boxes):
            names.append(name)
            parts.append(boxes + np.tile(offset @ placer.from_screen, 2))
    unused = f"Tile layers become boxes with --tile-layers: {', '.join(tile_layers)}, or all."
    if not parts and tile_layers and not chosen:
        raise InputError(f"{path} has no objects. {unused}")
    numbers = np.array(ids, np.int64)
    numbers[numbers == 0] = numbers.max(initial=0) + 1 + np.arange((numbers == 0).sum())
    size = np.multiply(tiled_map.map_size, placer.cell)
    bounded = not tiled_map.infinite and prepared.orientation in ("orthogonal", "isometric")
    rows = Rows(
        boxes=np.concatenate([np.empty((0, 4)), *parts]),
        places=numbers,
        ids=(numbers, None) if parts else None,
        layers=(np.repeat(np.arange(len(parts)), list(map(len, parts))), names) if parts else None,
        unit="object",
        y_down=True,
        tile_layers=frozenset(of_tiles),
        world=np.array([0, 0, *size], float) if bounded else None,
        notes=(unused,) if tile_layers and not chosen else (),
    )
    return scene_from_rows(rows, path)


def _parse(prepared: Preparer, path: Path) -> Any:
    try:
        from pytiled_parser import parse_map
    except ImportError:
        raise InputError(
            f"{path}: maps need the extra `tiled`. Run: pip install pytiled-parser"
        ) from None
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "map")).write_text(prepared.text(), "utf-8")
        return parse_map(copy, "utf-8-sig")


def _leaves(layers: list[Any], offset: Array) -> Iterator[tuple[Any, Array]]:
    """Each layer that is no group, with the offsets of its groups added to its own."""
    for layer in layers:
        if hasattr(layer, "layers"):
            yield from _leaves(layer.layers or [], offset + layer.offset)
        else:
            yield layer, offset + layer.offset


class _Placer:
    """Gives boxes in the map's own coordinates.

    On an isometric map, a cell is a square in those.
    """

    def __init__(self, tiled_map: Any, prepared: Preparer, path: Path) -> None:
        self._tilesets, self._path = prepared.tilesets, path
        self._isometric = prepared.orientation == "isometric"
        width, height = self._drawn_cell = np.array(tiled_map.tile_size, float)
        self.cell = np.array([height, height]) if self._isometric else self._drawn_cell
        self.from_screen = (
            np.array([[height / width, -height / width], [1, 1]]) if self._isometric else SAME
        )

    def _tile(self, gid: int) -> tuple[Tileset | None, int]:
        first = max((first for first in self._tilesets if first <= gid & ~FLIPS), default=0)
        return self._tilesets.get(first), gid - first

    def _in_cell(self, gid: int) -> Array:
        """The tile's collision shapes, or else the whole cell.

        Its image stands at the bottom left.
        """
        tileset, own = self._tile(gid)
        if tileset is None or not (shapes := tileset.shapes(own)):
            return np.array([[0, 0, *self.cell]])
        width, height = self._drawn_cell
        left = -width / 2 if self._isometric else 0.0
        corner = tileset.offset + np.array([left, height - tileset.size(own)[1]])
        return np.array([s.mapped(SAME, corner).mapped(self.from_screen).box() for s in shapes])

    def tiles(self, layer: Any) -> Array:
        chunks = [(chunk.coordinates, chunk.data) for chunk in layer.chunks or ()]
        grids = [
            (at, np.array(data, np.int64)) for at, data in chunks or [((0, 0), layer.data or [[]])]
        ]
        places = np.concatenate([np.argwhere(grid)[:, ::-1] + at for at, grid in grids])
        gids, kinds = np.unique(
            np.concatenate([grid[grid != 0] for _, grid in grids]), return_inverse=True
        )
        boxes = [self._in_cell(gid) for gid in gids.tolist()]
        sizes = np.array(list(map(len, boxes)), int)
        check_objects(int((counts := sizes[kinds]).sum()), str(self._path))
        rows = np.arange(counts.sum()) + (sizes.cumsum()[kinds] - counts.cumsum()).repeat(counts)
        return np.concatenate([np.empty((0, 4)), *boxes])[rows] + np.tile(
            places * self.cell, 2
        ).repeat(counts, axis=0)

    def box(self, thing: Any) -> Array:
        """Objects turn on the screen, whatever the map's orientation."""
        matrix = turn(thing.rotation) @ self.from_screen
        if hasattr(thing, "gid"):
            shapes = self._tile_shapes(thing)
        else:
            points = list(thing.points) if hasattr(thing, "points") else None
            shapes = [
                shape_of(thing.size[0], thing.size[1], points, type(thing).__name__ == "Ellipse")
            ]
            matrix = np.linalg.solve(self.from_screen, matrix) if thing.rotation else SAME
        return around([shape.mapped(matrix, thing.coordinates).box() for shape in shapes])

    def _tile_shapes(self, thing: Any) -> list[Shape]:
        """A tile object's position is its bottom left, unless its tileset names another anchor."""
        tileset, own = self._tile(thing.gid)
        if tileset is None:
            raise InputError(
                f"{self._path}, object {thing.id}: no tileset holds its tile. Add one."
            )
        natural = tileset.size(own)
        size = np.where(thing.size, thing.size, natural)
        anchor = tileset.anchor or ("bottom" if self._isometric else "bottomleft")
        across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
        down = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
        corner = tileset.offset * size / natural - size * (across, down)
        shapes = [shape.mapped(np.diag(size / natural)) for shape in tileset.shapes(own)]
        return [shape.mapped(SAME, corner) for shape in shapes or [shape_of(size[0], size[1])]]
