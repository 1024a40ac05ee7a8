"""Every format that boxes can be read from, by the endings of its files."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...core import InputError
from ..journal import read_journal
from ..scene import Options, Scene
from ..text import is_packed
from .arrays import read_arrays
from .broadmark import read_broadmark
from .gltf import read_gltf
from .json_boxes import read_json, read_json_lines
from .ldtk import read_ldtk
from .mesh import read_ply, read_stl
from .obj import read_obj
from .tables.delimited import read_table
from .tables.parquet import read_parquet
from .tables.workbook import read_workbook
from .tiled.maps import read_tiled


class Format(NamedTuple):
    endings: str
    read: Callable[[Path, Options], Scene]
    options: tuple[str, ...] = ()  # those of READING that it takes


READING = ("columns", "box_size", "encoding", "tile_layers")
_TABLE, _TEXT_TABLE, _MAP = READING[:2], READING[:3], READING[2:]
_FORMATS = (
    Format(".csv .tsv .txt .tab .dat .gz", read_table, _TEXT_TABLE),
    Format(".xlsx .xlsm", read_workbook, _TABLE),
    Format(".parquet", read_parquet, _TABLE),
    Format(".npy .npz", read_arrays, _TABLE),
    Format(".part", read_journal),
    Format(".json", read_json, _TEXT_TABLE),
    Format(".jsonl .ndjson", read_json_lines, _TEXT_TABLE),
    Format(".tmx .tmj", read_tiled, _MAP),
    Format(".ldtk .ldtkl", read_ldtk, _MAP),
    Format(".obj", read_obj),
    Format(".ply", read_ply),
    Format(".stl", read_stl),
    Format(".gltf .glb", read_gltf),
    Format(".aabbs", read_broadmark),
)
BY_ENDING = {ending: each for each in _FORMATS for ending in each.endings.split()}
_MAY_BE_PACKED = (read_table, read_json, read_json_lines)


def format_of(path: Path) -> Format:
    """A gzip file goes by the ending before `.gz`, and is a table if that says nothing."""
    if not is_packed(path):
        return BY_ENDING[path.suffix.lower()]
    inner = Path(path.stem).suffix.lower()
    chosen = BY_ENDING.get(inner, BY_ENDING[".gz"])
    if chosen.read not in _MAY_BE_PACKED:
        raise InputError(f"{path}: a packed {inner} file is not supported. Unpack it first.")
    return chosen
