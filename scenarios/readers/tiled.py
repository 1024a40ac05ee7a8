"""Tiled maps. Each object layer is a layer, and so is each tile layer that was chosen."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...core import InputError
from ...core.branchless import only_if
from ...core.errors import quote, suggest
from ...core.frame import Array, unchecked_frame
from ...core.text import folded
from ..scene import Options, Scene
from .rows import Rows, scene_from_rows
from .tiled_prepare import FLIPS, Preparer

_QUARTER_TURNS = {0: (1, 0), 90: (0, 1), 180: (-1, 0), 270: (0, -1)}  # exact, so edges still touch


def read_tiled(path: Path, options: Options) -> Scene:
    chosen = [name.strip() for name in (options.tile_layers or "").split(",") if name.strip()]
    tiled_map, tile_layers = _parse(path, chosen)
    for name in chosen:
        if folded(name) not in ("all", *map(folded, tile_layers)):
            raise InputError(
                f"{path} has no tile layer {quote(name)}. {suggest(name, tile_layers)}"
            )
    names, parts, ids, of_tiles = [], [], [], set()
    leaves = list(_leaves(tiled_map.layers, np.zeros(2)))
    of_objects = {folded(x.name or "unnamed") for x, _ in leaves if hasattr(x, "tiled_objects")}
    for layer, offset in leaves:
        name = layer.name or "unnamed"
        if hasattr(layer, "tiled_objects"):
            boxes = np.array([_box(thing, tiled_map, path) for thing in layer.tiled_objects])
            ids += [thing.id for thing in layer.tiled_objects]
        else:
            boxes = _tiles(layer, tiled_map.tile_size)
            ids += [0] * len(boxes)
            while folded(name) in of_objects:  # layers of one name merge, but these must not
                name += " (tiles)"
            of_tiles.add(folded(name))
        if len(boxes):
            names.append(name)
            parts.append(boxes + np.tile(offset, 2))
    unused = f"Tile layers become boxes with --tile-layers: {', '.join(tile_layers)}, or all."
    if not parts and tile_layers and not chosen:
        raise InputError(f"{path} has no objects. {unused}")
    numbers = np.array(ids, np.int64)
    numbers[numbers == 0] = numbers.max(initial=0) + 1 + np.arange((numbers == 0).sum())
    size = np.multiply(tiled_map.map_size, tiled_map.tile_size)
    rows = Rows(
        boxes=np.concatenate([np.empty((0, 4)), *parts]),
        places=numbers,
        ids=(numbers, None) if parts else None,
        layers=(np.repeat(np.arange(len(parts)), list(map(len, parts))), names) if parts else None,
        unit="object",
        y_down=True,
        world=None if tiled_map.infinite else np.array([0, 0, *size], float),
        notes=only_if(tile_layers and not chosen, (unused,)),
    )
    scene = scene_from_rows(rows, path)
    tiles = np.array([folded(name) in of_tiles for name in scene.layer_names])
    frame = next(scene.frames())
    frame = unchecked_frame(
        frame.boxes, frame.ids, frame.layers, ~np.outer(tiles, tiles), frame.world
    )
    return replace(scene, frames=lambda: iter([frame]))


def _parse(path: Path, chosen: list[str]) -> tuple[Any, list[str]]:
    try:
        from pytiled_parser import parse_map
    except ImportError:
        raise InputError(
            f"{path}: maps need the extra `tiled`. Run: pip install pytiled-parser"
        ) from None
    try:
        with tempfile.TemporaryDirectory() as folder:
            preparer = Preparer(path, chosen)
            (copy := Path(folder, "map")).write_text(preparer.text(), "utf-8")
            return parse_map(copy, "utf-8-sig"), preparer.tile_layers
    except InputError:
        raise
    except Exception as error:  # the parser reports a damaged map by whatever goes wrong first
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{path}: cannot read the map or its tilesets ({cause}). Save it again from Tiled."
        ) from None


def _leaves(layers: list[Any], offset: Array) -> Iterator[tuple[Any, Array]]:
    """Each layer that is no group, with the offsets of its groups added to its own."""
    for layer in layers:
        if hasattr(layer, "layers"):
            yield from _leaves(layer.layers or [], offset + layer.offset)
        else:
            yield layer, offset + layer.offset


def _tiles(layer: Any, size: tuple[int, int]) -> Array:
    chunks = [(chunk.coordinates, chunk.data) for chunk in layer.chunks or ()]
    cells = [
        np.argwhere(np.array(data))[:, ::-1] + at
        for at, data in chunks or [((0, 0), layer.data or [[]])]
    ]
    places = np.concatenate(cells).astype(float)
    return np.hstack([places * size, (places + 1) * size])


def _box(thing: Any, tiled_map: Any, path: Path) -> list[float]:
    """An object turns clockwise about its position, with y pointing down."""
    width, height = thing.size
    angle = math.radians(thing.rotation)
    cos, sin = _QUARTER_TURNS.get(thing.rotation % 360, (math.cos(angle), math.sin(angle)))
    left = top = 0.0
    if hasattr(thing, "gid"):
        left, top, width, height = _tile_rectangle(thing, tiled_map, path)
    if hasattr(thing, "points"):
        points = np.array(thing.points or [(0, 0)], float)
    elif type(thing).__name__ == "Ellipse":
        points = np.array([[width / 2, height / 2]])
    else:
        points = np.array([(x, y) for x in (left, left + width) for y in (top, top + height)])
    turned = points @ np.array([[cos, sin], [-sin, cos]]) + thing.coordinates
    reach = np.zeros(2)
    if type(thing).__name__ == "Ellipse":
        reach = np.hypot([width * cos, width * sin], [height * sin, height * cos]) / 2
    return [*(turned.min(axis=0) - reach), *(turned.max(axis=0) + reach)]


def _tile_rectangle(thing: Any, tiled_map: Any, path: Path) -> tuple[float, float, float, float]:
    """A tile object's position is its bottom left, unless its tileset names another anchor."""
    gid = thing.gid & ~FLIPS
    first = max((first for first in tiled_map.tilesets if first <= gid), default=None)
    if first is None:
        raise InputError(f"{path}, object {thing.id}: no tileset holds its tile {gid}. Add one.")
    tileset = tiled_map.tilesets[first]
    tile = (tileset.tiles or {}).get(gid - first)
    natural = (
        (tile.width, tile.height)
        if tile and tile.width
        else (tileset.tile_width, tileset.tile_height)
    )
    width, height = thing.size[0] or natural[0], thing.size[1] or natural[1]
    anchor = tileset.alignment if tileset.alignment not in (None, "unspecified") else "bottomleft"
    across = 0 if "left" in anchor else 1 if "right" in anchor else 0.5
    down = 0 if "top" in anchor else 1 if "bottom" in anchor else 0.5
    dx, dy = tileset.tile_offset or (0, 0)  # it is scaled with the tile
    left, top = dx * width / natural[0] - across * width, dy * height / natural[1] - down * height
    return left, top, width, height
