"""Tiled maps. Each object layer becomes a collision layer, as does each chosen tile layer."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....core import InputError
from ....core.errors import quote
from ....core.frame import Array
from ....core.limits import MAX_UNPACKED_BYTES, ExpansionLimit, check_objects
from ....core.text import normalised_name
from ...reader_helpers import listed, reporting_damage
from ...scene import Options, Scene
from ..rows import Rows, scene_from_rows
from .document import Node, integer, load, number, pair
from .grid import TileGrid
from .placement import Placer
from .tile_data import chunks_of, count_cells, tiles_of
from .tileset_cache import TilesetCache

_LAYER_TYPES = ("objectgroup", "tilelayer", "imagelayer", "group")


class _MapLayer(NamedTuple):
    """A layer or a group, with the properties that it inherits from its enclosing groups."""

    node: Node
    kind: str
    name: str
    offset: Array
    chosen: bool  # This is set if --tile-layers selects the layer.
    hidden: bool
    has_parallax: bool

    @property
    def is_read(self) -> bool:
        return self.kind == "objectgroup" or (self.kind == "tilelayer" and self.chosen)


def read_tiled(path: Path, options: Options) -> Scene:
    with reporting_damage(path, "map", "Save it and its tilesets again from Tiled."):
        return scene_from_rows(_rows(path, options), path)


def _rows(path: Path, options: Options) -> Rows:
    root = load(path, options.encoding)
    if not isinstance(root, dict) or root.get("type", "map") != "map":
        raise InputError(f"{path} is not a map. Name the .tmx or .tmj file.")
    chosen = set(map(normalised_name, options.tile_layer_names))
    root_group = _MapLayer(root, "group", "", np.zeros(2), "all" in chosen, False, False)
    layers, grid = list(_descendants(root_group, chosen, path)), TileGrid(root, path)
    choices = [layer.name for layer in layers if layer.kind in ("tilelayer", "group")]
    options.check_tile_layers(choices, path)
    tilesets = TilesetCache(root, path)
    placer = Placer(grid, tilesets, path)
    read_layers = [layer for layer in layers if layer.is_read]
    _check_size(read_layers, root, placer, path)
    object_layer_names = {
        normalised_name(x.name or "unnamed") for x in read_layers if x.kind == "objectgroup"
    }
    names, parts, ids, tile_layer_names = [], [], [], set()
    for layer in read_layers:
        name = layer.name or "unnamed"
        if layer.kind == "objectgroup":
            objects = layer.node.get("objects", ())
            boxes = np.array([placer.object_box(obj) for obj in objects])
            layer_ids = np.array([integer(obj, "id") for obj in objects], np.int64)
        else:
            tiles = tiles_of(layer.node, root, _where(layer, path))
            boxes = np.concatenate([np.empty((0, 4)), *(placer.tile_boxes(*x) for x in tiles)])
            layer_ids = np.zeros(len(boxes), np.int64)
            # Layers with the same name merge, but a tile layer must not join an object layer.
            while normalised_name(name) in object_layer_names:
                name += " (tiles)"
            tile_layer_names.add(normalised_name(name))
        if len(boxes):
            boxes += np.tile(layer.offset @ grid.from_screen, 2)
            names.append(name)
            parts.append(boxes)
            ids.append(layer_ids)
    if not parts and choices and not chosen:
        raise InputError(
            f"{path} has no objects. Tile layers become boxes with --tile-layers: "
            f"{', '.join(choices[:30])}, or all."
        )
    object_ids = np.concatenate([np.empty(0, np.int64), *ids])
    notes = list(_notes(layers, grid, tilesets))
    is_repeat = object_ids != 0
    is_repeat[np.unique(object_ids, return_index=True)[1]] = False
    repeats, needs_new_id = object_ids[is_repeat], is_repeat | (object_ids == 0)
    object_ids[needs_new_id] = object_ids.max(initial=0) + 1 + np.arange(needs_new_id.sum())
    if len(repeats):
        changes = [
            f"{old} became {new}" for old, new in zip(repeats, object_ids[is_repeat], strict=True)
        ]
        notes.append(f"an id is used twice, so the later {', '.join(changes[:5])}.")
    return Rows(
        boxes=np.concatenate([np.empty((0, 4)), *parts]),
        locations=object_ids,
        ids=(object_ids, None) if parts else None,
        layers=(np.repeat(np.arange(len(parts)), list(map(len, parts))), names) if parts else None,
        unit="object",
        y_down=True,
        tile_layers=frozenset(tile_layer_names),
        world=None if integer(root, "infinite") else grid.bounds(pair(root, "width", "height")),
        notes=tuple(notes),
    )


def _where(layer: _MapLayer, path: Path) -> str:
    return f"{path}, layer {quote(layer.name)}"


def _descendants(group: _MapLayer, chosen: set[str], path: Path) -> Iterator[_MapLayer]:
    """Yield every layer and group inside `group`, at any depth."""
    for node in group.node.get("layers") or ():
        name = str(node.get("name") or "")
        has_parallax = number(node, "parallaxx", 1) != 1 or number(node, "parallaxy", 1) != 1
        layer = _MapLayer(
            node=node,
            kind=node["type"],
            name=name,
            offset=group.offset + pair(node, "offsetx", "offsety"),
            chosen=group.chosen or normalised_name(name) in chosen,
            hidden=group.hidden or node.get("visible") in (False, "0"),
            has_parallax=group.has_parallax or has_parallax,
        )
        if layer.kind not in _LAYER_TYPES:
            raise InputError(
                f"{_where(layer, path)}: the type {quote(layer.kind)} is not supported. Remove it."
            )
        yield layer
        if layer.kind == "group":
            yield from _descendants(layer, chosen, path)


def _check_size(layers: list[_MapLayer], root: Node, placer: Placer, path: Path) -> None:
    """Check the limits on cells before decompressing any, and on boxes before building any."""
    tile_layers = [layer for layer in layers if layer.kind == "tilelayer"]
    allowance = ExpansionLimit(
        MAX_UNPACKED_BYTES, "bytes", str(path), "Choose fewer --tile-layers."
    )
    for layer in tile_layers:
        for chunk in chunks_of(layer.node, root):
            allowance.spend(4 * count_cells(chunk, _where(layer, path)))
    count = sum(len(layer.node.get("objects", ())) for layer in layers)
    for layer in tile_layers:
        for _, gids in tiles_of(layer.node, root, _where(layer, path)):
            count += placer.count_tile_boxes(gids)
            check_objects(count, str(path))


def _notes(layers: list[_MapLayer], grid: TileGrid, tilesets: TilesetCache) -> Iterator[str]:
    read_layers = [layer for layer in layers if layer.is_read]
    if grid.orientation in ("isometric", "oblique"):
        yield f"read this {grid.orientation} map in its own coordinates, and not the screen's."
    if names := [x.name for x in layers if x.kind == "tilelayer" and not x.chosen]:
        yield f"left out the tile layers {listed(names)}. They become boxes with --tile-layers."
    if names := [x.name for x in layers if x.kind == "imagelayer"]:
        yield f"left out the image layers {listed(names)}."
    if tilesets.animates_shapes():
        yield "gave each animated tile its own collision shapes, and not those of its frames."
    if names := [x.name for x in read_layers if x.hidden]:
        yield f"read the hidden layers too: {listed(names)}."
    if names := [x.name for x in read_layers if x.has_parallax]:
        yield f"did not apply the parallax of {listed(names)}."
    if names := [
        x.name for x in read_layers if x.kind == "objectgroup" and pair(x.node, "x", "y").any()
    ]:
        yield f"did not apply the x and y of the object layers {listed(names)}, as Tiled does not."
