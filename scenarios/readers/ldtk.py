"""LDtk projects and levels: a box for each entity, and for each IntGrid cell that has a value.

All levels form one frame. They keep their positions in the world, unless they have none or would
overlap. In that case they are laid out in a row, with gaps between them.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core import InputError
from ...core.errors import quote
from ...core.frame import Array
from ...core.limits import MAX_MAP_BYTES, MAX_UNPACKED_BYTES, ExpansionLimit, check_objects
from ...core.text import normalised_name, plural
from ..reader_helpers import (
    find_referenced_file,
    listed,
    parse_json_with_integers,
    reporting_damage,
)
from ..scene import Options, Scene
from ..text_files import read_text
from .rows import Rows, scene_from_rows

_Node = dict[str, Any]
_VISUAL_LAYER_TYPES = ("Tiles", "AutoLayer")


def read_ldtk(path: Path, options: Options) -> Scene:
    with reporting_damage(path, "LDtk file", "Save it again from LDtk."):
        return scene_from_rows(_rows(path, options), path)


def _rows(path: Path, options: Options) -> Rows:
    project = parse_json_with_integers(read_text(path, MAX_MAP_BYTES, options.encoding))
    worlds = project.get("worlds") or [project]
    if "layerInstances" in project:
        worlds = [{"levels": [project]}]
    levels = _levels(worlds, path, options.encoding)
    layers = [layer for level in levels for layer in level["layerInstances"]]
    grids = _chosen_grids(layers, options, path)
    read_layers = [x for x in layers if x["__type"] == "Entities" or x["__identifier"] in grids]
    check_objects(sum(map(_count_boxes, read_layers)), str(path))
    move_reason = _reason_to_move_levels(worlds, levels)
    parts, ids, names, layout = [np.empty((0, 4))], [], [], _LevelRowLayout()
    for level in levels:
        level_parts = [np.empty((0, 4))]
        for layer in level["layerInstances"]:
            if layer["__type"] == "Entities" or layer["__identifier"] in grids:
                boxes, layer_ids = _boxes(layer, level["identifier"])
                level_parts.append(boxes)
                ids += layer_ids
                names += [layer["__identifier"]] * len(boxes)
        boxes = np.concatenate(level_parts)
        corner = layout.place(level, boxes) if move_reason else (level["worldX"], level["worldY"])
        parts.append(boxes + np.tile(corner, 2))
    layer_names, codes = np.unique(np.array(names, object), return_inverse=True)
    summary = f"read {plural(len(levels), 'level')} as one frame."
    if move_reason and len(levels) > 1:
        summary += f" They were moved into a row, with gaps between them, because {move_reason}."
    elif move_reason:
        summary += " It is in its own coordinates, and not the world's."
    return Rows(
        boxes=np.concatenate(parts),
        locations=np.arange(1, len(ids) + 1),
        ids=(np.arange(len(ids)), ids) if ids else None,
        layers=(codes, layer_names.tolist()) if ids else None,
        unit="object",
        notes=(summary, *_notes(project, layers, read_layers)),
        y_down=True,
        tile_layers=frozenset(map(normalised_name, grids)),
    )


def _levels(worlds: list[_Node], path: Path, encoding: str | None) -> list[_Node]:
    """Return all levels, loading those stored in separate files, with unique identifiers."""
    levels, files = [], set()
    allowance = ExpansionLimit(MAX_UNPACKED_BYTES, "bytes", str(path), "Name one .ldtkl file.")
    for world in worlds:
        for level in world["levels"]:
            if level.get("layerInstances") is None:
                file = find_referenced_file(path, level["externalRelPath"])
                if file in files:
                    raise InputError(
                        f"{path}: two levels are both {file}. Save it again from LDtk."
                    )
                files.add(file)
                allowance.spend(file.stat().st_size)
                level = parse_json_with_integers(read_text(file, MAX_MAP_BYTES, encoding))
            levels.append(level | {"world": world.get("identifier")})
    name_counts = Counter(level["identifier"] for level in levels)
    for level in levels:
        if name_counts[level["identifier"]] > 1:
            level["identifier"] = f"{level['world']} {level['identifier']}"
    return levels


def _chosen_grids(layers: list[_Node], options: Options, path: Path) -> list[str]:
    """Return the names of the IntGrid layers to read. Raise if any layer is unsupported."""
    chosen = set(map(normalised_name, options.tile_layer_names or ["all"]))
    for layer in layers:
        kind, where = layer["__type"], f"{path}, layer {quote(layer['__identifier'])}"
        if kind not in ("Entities", "IntGrid", *_VISUAL_LAYER_TYPES):
            raise InputError(f"{where}: the type {quote(kind)} is not supported. Remove it.")
        if kind in _VISUAL_LAYER_TYPES and normalised_name(layer["__identifier"]) in chosen - {
            "all"
        }:
            raise InputError(
                f"{where}: the type {kind} holds only pictures. Name an IntGrid layer."
            )
        if "intGrid" in layer and "intGridCsv" not in layer:
            raise InputError(f"{path}: LDtk before 0.8 is not supported. Save it from a later one.")
    grids = list(dict.fromkeys(x["__identifier"] for x in layers if x["__type"] == "IntGrid"))
    options.check_tile_layers(grids, path)
    return [name for name in grids if {"all", normalised_name(name)} & chosen]


def _reason_to_move_levels(worlds: list[_Node], levels: list[_Node]) -> str | None:
    if len(worlds) > 1:
        return f"they are in {len(worlds):,} worlds"
    if worlds[0].get("worldLayout") not in ("Free", "GridVania"):
        return "a linear layout gives them no places"
    if len({level.get("worldDepth", 0) for level in levels}) > 1:
        return "they lie at different depths"
    return None


class _LevelRowLayout:
    """Places levels side by side, so that boxes of different levels never overlap."""

    def __init__(self) -> None:
        self._next_left, self._max_x = 0.0, -np.inf

    def place(self, level: _Node, boxes: Array) -> tuple[float, float]:
        left = self._next_left
        if len(boxes):
            # An entity may reach far outside its level.
            left = max(left, np.ceil(self._max_x - boxes[:, 0].min()) + 1)
            self._max_x = left + boxes[:, 2].max()
        self._next_left = left + 2 * level["pxWid"]
        return left, 0


def _count_boxes(layer: _Node) -> int:
    if layer["__type"] == "Entities":
        return len(layer.get("entityInstances") or ())
    return len(layer["intGridCsv"]) - layer["intGridCsv"].count(0)


def _boxes(layer: _Node, level: str) -> tuple[Array, list[str]]:
    """Return a layer's boxes, in its level's coordinates, and their ids."""
    prefix = f"{level} {layer['__identifier']}"
    boxes, ids = (_entities if layer["__type"] == "Entities" else _cells)(layer, prefix)
    return boxes + np.tile([layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"]], 2), ids


def _entities(layer: _Node, prefix: str) -> tuple[Array, list[str]]:
    """An entity's position is that of its pivot, which is given as fractions of its size."""
    entities = layer.get("entityInstances") or []
    values = np.array([[*e["px"], *e["__pivot"], e["width"], e["height"]] for e in entities], float)
    position, pivot, size = np.hsplit(values.reshape(len(entities), 6), 3)
    low = position - pivot * size
    # Entities have had an iid since LDtk 1.0.
    ids = [f"{e['__identifier']} {e.get('iid', f'{prefix} {k}')}" for k, e in enumerate(entities)]
    return np.hstack([low, low + size]), ids


def _cells(layer: _Node, prefix: str) -> tuple[Array, list[str]]:
    shape = layer.get("__cHei", -1), layer["__cWid"]
    values = np.array(layer["intGridCsv"], np.int64)
    coords = np.argwhere(values.reshape(shape) if len(values) else np.empty((0, 0)))[:, ::-1]
    ids = [f"{prefix} {x} {y}" for x, y in coords.tolist()]
    return np.hstack([coords, coords + 1]) * float(layer["__gridSize"]), ids


def _notes(project: _Node, layers: list[_Node], read_layers: list[_Node]) -> Iterator[str]:
    names_read = dict.fromkeys(layer["__identifier"] for layer in read_layers)
    if names := [x["__identifier"] for x in layers if x["__type"] in _VISUAL_LAYER_TYPES]:
        yield f"left out the layers that hold only tiles' pictures: {listed(names)}."
    grids = [x["__identifier"] for x in layers if x["__type"] == "IntGrid"]
    if names := [name for name in grids if name not in names_read]:
        yield f"left out the IntGrid layers {listed(names)}, which --tile-layers does not name."
    if names := [x["__identifier"] for x in read_layers if x.get("visible") is False]:
        yield f"read the hidden layers too: {listed(names)}."
    definitions = project.get("defs", {}).get("layers", ())
    with_parallax = [
        x["identifier"] for x in definitions if x.get("parallaxFactorX") or x.get("parallaxFactorY")
    ]
    if names := [name for name in with_parallax if name in names_read]:
        yield f"did not apply the parallax of {listed(names)}."
