"""The table of readable formats, and how a file's extension or first bytes select one."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...core import InputError
from ..recording.journal import read_journal
from ..scene import Options, Scene
from ..text_files import is_gzipped, open_text
from .arrays import read_arrays
from .broadmark import read_broadmark
from .gltf import read_gltf
from .json_boxes import read_json, read_json_lines
from .json_layouts import MapFileDetected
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
    extensions: str
    read: Callable[[Path, Options], Scene]
    options: tuple[str, ...] = ()  # These are the options in READING that the format accepts.


def _read_any_json(path: Path, options: Options) -> Scene:
    """Read a `.json` file, which may hold plain boxes, a Tiled map or an LDtk project."""
    try:
        scene = read_json(path, options)
    except MapFileDetected as detected:
        if options.columns is not None or options.box_size is not None:
            raise InputError(f"{path} is a map. Leave --columns and --box-size out.") from None
        return BY_EXTENSION[detected.extension].read(path, options)
    if options.tile_layers is not None:
        raise InputError(f"--tile-layers does not apply to {path.name}. Leave it out.")
    return scene


READER_OPTIONS = ("columns", "box_size", "encoding", "tile_layers")
_TABLE_OPTIONS, _TEXT_TABLE_OPTIONS, _MAP_OPTIONS = (
    READER_OPTIONS[:2],
    READER_OPTIONS[:3],
    READER_OPTIONS[2:],
)
_FORMATS = (
    Format(".csv .tsv .txt .tab .dat .gz", read_table, _TEXT_TABLE_OPTIONS),
    Format(".xlsx .xlsm", read_workbook, _TABLE_OPTIONS),
    Format(".parquet", read_parquet, _TABLE_OPTIONS),
    Format(".npy .npz", read_arrays, _TABLE_OPTIONS),
    Format(".part", read_journal),
    Format(".json", _read_any_json, READER_OPTIONS),
    Format(".jsonl .ndjson", read_json_lines, _TEXT_TABLE_OPTIONS),
    Format(".tmx .tmj", read_tiled, _MAP_OPTIONS),
    Format(".ldtk .ldtkl", read_ldtk, _MAP_OPTIONS),
    Format(".obj", read_obj),
    Format(".ply", read_ply),
    Format(".stl", read_stl),
    Format(".gltf .glb", read_gltf),
    Format(".aabbs", read_broadmark),
    Format(".dump .lammpstrj .lammpsdump", read_lammps, _TEXT_TABLE_OPTIONS),
    Format(".xyz .extxyz", read_xyz, _TEXT_TABLE_OPTIONS),
)
BY_EXTENSION = {extension: each for each in _FORMATS for extension in each.extensions.split()}
_GZIP_READERS = (read_table, _read_any_json, read_json_lines, read_lammps, read_xyz)


def trajectory_format(path: Path, encoding: str | None = None) -> Format | None:
    """Detect a trajectory by its first characters, since it may have any name, as dump.melt."""
    if not path.is_file():
        return None
    try:
        with open_text(path, encoding) as file:
            start = file.read(4000)
    except (OSError, EOFError, UnicodeError, zlib.error):
        return None  # The reader for the file's extension will report the error.
    if begins_as_dump(start):
        return BY_EXTENSION[".dump"]
    return BY_EXTENSION[".xyz"] if begins_as_extended_xyz(start) else None


def format_of(path: Path, encoding: str | None = None) -> Format:
    """A gzip file's format is that of the extension before `.gz`, or a table if that is unknown."""
    extension = Path(path.stem).suffix.lower() if is_gzipped(path) else path.suffix.lower()
    chosen = BY_EXTENSION.get(extension, BY_EXTENSION[".gz"])
    if is_gzipped(path) and chosen.read not in _GZIP_READERS:
        raise InputError(f"{path}: a packed {extension} file is not supported. Unpack it first.")
    if chosen.read in (read_table, read_lammps, read_xyz):
        return trajectory_format(path, encoding) or chosen
    return chosen
