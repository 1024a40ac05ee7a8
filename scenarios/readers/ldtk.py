"""LDtk projects and levels: a box for each entity, and for each IntGrid cell that has a value.

All levels are one frame. They keep their places in the world, unless they have none or would lie on
each other: then they stand in a row, with a gap between them.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...core import InputError
from ...core.frame import Array
from ...core.limits import MAX_MAP_BYTES, check_objects
from ...core.text import folded, plural
from ..scene import Options, Scene
from ..text import read_text
from .rows import Rows, scene_from_rows


def read_ldtk(path: Path, options: Options) -> Scene:
    try:
        return _read(path, options)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise InputError(
            f"{path}: not a whole LDtk file ({cause}). Save it again from LDtk."
        ) from None


def _read(path: Path, options: Options) -> Scene:
    def load(file: Path) -> Any:
        if not file.is_file():
            raise InputError(f"{path} needs {file}, which is missing. Copy it there.")
        return json.loads(read_text(file, MAX_MAP_BYTES, options.encoding))

    project = load(path)
    worlds = (
        [{"levels": [project]}]
        if "layerInstances" in project
        else project.get("worlds") or [project]
    )
    levels = [level for world in worlds for level in world["levels"]]
    levels = [
        load(path.parent / x["externalRelPath"]) if x.get("layerInstances") is None else x
        for x in levels
    ]
    placed = len(worlds) == 1 and worlds[0].get("worldLayout") in ("Free", "GridVania")
    placed &= len({level.get("worldDepth", 0) for level in levels}) == 1
    layers = [
        (level, corner, layer)
        for level, corner in zip(levels, _corners(levels, placed), strict=True)
        for layer in level["layerInstances"]
    ]
    grids = list(dict.fromkeys(x["__identifier"] for _, _, x in layers if x["__type"] == "IntGrid"))
    options.check_tile_layers(grids, path)
    chosen = set(map(folded, options.tile_layer_names or ["all"]))
    parts, ids, names = [np.empty((0, 4))], [], []
    for level, corner, layer in layers:
        wanted = layer["__type"] == "IntGrid" and {"all", folded(layer["__identifier"])} & chosen
        boxes, own = _cells(layer, level["identifier"]) if wanted else _entities(layer)
        parts.append(
            boxes
            + np.tile(np.add(corner, (layer["__pxTotalOffsetX"], layer["__pxTotalOffsetY"])), 2)
        )
        ids, names = ids + own, names + [layer["__identifier"]] * len(own)
        check_objects(len(ids), str(path))
    layer_names, codes = np.unique(names, return_inverse=True)
    rows = Rows(
        boxes=np.concatenate(parts),
        places=np.arange(1, len(ids) + 1),
        ids=(np.arange(len(ids)), ids) if ids else None,
        layers=(codes, layer_names.tolist()) if ids else None,
        unit="object",
        notes=(f"read {plural(len(levels), 'level')} as one frame.",),
        y_down=True,
        tile_layers=frozenset(map(folded, grids)),
    )
    return scene_from_rows(rows, path)


def _corners(levels: list[Any], placed: bool) -> Iterator[tuple[int, int]]:
    left = 0
    for level in levels:
        yield (level["worldX"], level["worldY"]) if placed else (left, 0)
        left += 2 * level["pxWid"]


def _entities(layer: Any) -> tuple[Array, list[str]]:
    """An entity's position is that of its pivot, which is given as shares of its size."""
    entities = layer.get("entityInstances") or []
    values = np.array([[*e["px"], *e["__pivot"], e["width"], e["height"]] for e in entities], float)
    position, pivot, size = np.hsplit(values.reshape(-1, 6), 3)
    low = position - pivot * size
    return np.hstack([low, low + size]), [f"{e['__identifier']} {e['iid']}" for e in entities]


def _cells(layer: Any, level: str) -> tuple[Array, list[str]]:
    places = np.argwhere(np.reshape(layer["intGridCsv"], (-1, layer["__cWid"])))[:, ::-1]
    ids = [f"{level} {layer['__identifier']} {x} {y}" for x, y in places.tolist()]
    return np.hstack([places, places + 1]) * float(layer["__gridSize"]), ids
