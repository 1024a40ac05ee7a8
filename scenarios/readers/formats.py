"""Every format that boxes can be read from, by the endings of its files."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...core import InputError
from ..recording.journal import read_journal
from ..scene import Options, Scene
from ..text import is_packed, open_text
from .arrays import read_arrays
from .broadmark import read_broadmark
from .gltf import read_gltf
from .json_boxes import read_json, read_json_lines
from .json_layouts import IsAMap
from .ldtk import read_ldtk
from .mesh import read_ply, read_stl
from .obj import read_obj
from .particles.lammps import begins_as_dump, read_lammps
from .particles.xyz import begins_as_extended_xyz, read_xyz
from .tables.delimited import read_table
from .tables.parquet import read_parquet
from .tables.workbook import read_workbook
from .tiled.maps import read_tiled


class Format(NamedTuple):
    endings: str
    read: Callable[[Path, Options], Scene]
    options: tuple[str, ...] = ()  # those of READING that it takes


def _read_any_json(path: Path, options: Options) -> Scene:
    """Tiled and LDtk save their maps under this ending too."""
    try:
        scene = read_json(path, options)
    except IsAMap as found:
        if options.columns is not None or options.box_size is not None:
            raise InputError(f"{path} is a map. Leave --columns and --box-size out.") from None
        return BY_ENDING[found.ending].read(path, options)
    if options.tile_layers is not None:
        raise InputError(f"--tile-layers does not apply to {path.name}. Leave it out.")
    return scene


READING = ("columns", "box_size", "encoding", "tile_layers")
_TABLE, _TEXT_TABLE, _MAP = READING[:2], READING[:3], READING[2:]
_FORMATS = (
    Format(".csv .tsv .txt .tab .dat .gz", read_table, _TEXT_TABLE),
    Format(".xlsx .xlsm", read_workbook, _TABLE),
    Format(".parquet", read_parquet, _TABLE),
    Format(".npy .npz", read_arrays, _TABLE),
    Format(".part", read_journal),
    Format(".json", _read_any_json, READING),
    Format(".jsonl .ndjson", read_json_lines, _TEXT_TABLE),
    Format(".tmx .tmj", read_tiled, _MAP),
    Format(".ldtk .ldtkl", read_ldtk, _MAP),
    Format(".obj", read_obj),
    Format(".ply", read_ply),
    Format(".stl", read_stl),
    Format(".gltf .glb", read_gltf),
    Format(".aabbs", read_broadmark),
    Format(".dump .lammpstrj .lammpsdump", read_lammps, _TEXT_TABLE),
    Format(".xyz .extxyz", read_xyz, _TEXT_TABLE),
)
BY_ENDING = {ending: each for each in _FORMATS for ending in each.endings.split()}
_MAY_BE_PACKED = (read_table, _read_any_json, read_json_lines, read_lammps, read_xyz)


def trajectory_format(path: Path, encoding: str | None = None) -> Format | None:
    """Simulations name their files freely, as dump.melt, so these are known by how they begin."""
    if not path.is_file():
        return None
    try:
        with open_text(path, encoding) as file:
            start = file.read(4000)
    except (OSError, EOFError, UnicodeError, zlib.error):
        return None  # The reader that its name chooses will say what is wrong.
    if begins_as_dump(start):
        return BY_ENDING[".dump"]
    return BY_ENDING[".xyz"] if begins_as_extended_xyz(start) else None


def format_of(path: Path, encoding: str | None = None) -> Format:
    """A gzip file goes by the ending before `.gz`, and is a table if that says nothing."""
    ending = Path(path.stem).suffix.lower() if is_packed(path) else path.suffix.lower()
    chosen = BY_ENDING.get(ending, BY_ENDING[".gz"])
    if is_packed(path) and chosen.read not in _MAY_BE_PACKED:
        raise InputError(f"{path}: a packed {ending} file is not supported. Unpack it first.")
    if chosen.read in (read_table, read_lammps, read_xyz):
        return trajectory_format(path, encoding) or chosen
    return chosen
