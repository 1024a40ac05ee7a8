"""XYZ trajectories. In the extended form, a frame's second line gives its cell and its columns.

ASE's reader takes only chemical elements for types, and chemfiles' cell has no `pbc`.
"""

import re
from pathlib import Path

import numpy as np

from ....core.errors import quote
from ...scene import Options, Scene
from .lines import Lines
from .trajectory import SnapshotHeader, UnitCell, cell_from_edges, read_trajectory

# A value is in quotes or in brackets, or is one word. Text in quotes holds no keys of its own.
_VALUE = r""" "(?:\\.|[^"\\])*+" | '[^']*+' | \{[^{}]*+\} | \[[^=]*\] | \S*+ """
_ENTRY = re.compile(rf""" (?<![\w-]) "?([\w-]++)"? \s*+=\s*+ ({_VALUE}) """, re.VERBOSE)
_BOOLEANS = {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}
_PLAIN_COLUMNS = ("species", "x", "y", "z")
_MAX_COLUMNS = 10_000


def begins_as_extended_xyz(text: str) -> bool:
    return re.match(r"\s*\d+\s*\n.*\b(Lattice|Properties)\s*=", text, re.I) is not None


def read_xyz(path: Path, options: Options) -> Scene:
    return read_trajectory(path, options, _read_header)


def _read_header(text: str, lines: Lines) -> SnapshotHeader:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise lines.error(
            f"found {quote(text)} where a frame's number of particles should be. Correct the "
            "numbers; or, for a bare table of points, rename it to .txt and give --columns x,y,z."
        )
    entries = {
        key.lower(): re.sub(r"""["'{}\[\],]""", " ", value).strip()
        for key, value in _ENTRY.findall(lines.next_raw())
    }
    cell = _parse_cell(entries, lines)
    if "properties" not in entries:
        return SnapshotHeader(int(text), _PLAIN_COLUMNS, False, cell)
    return SnapshotHeader(int(text), _parse_columns(entries["properties"], lines), True, cell)


def _parse_cell(entries: dict[str, str], lines: Lines) -> UnitCell | None:
    if "lattice" not in entries:
        return None
    vectors = lines.numbers(entries["lattice"], 9, "the Lattice").reshape(3, 3)
    origin = np.zeros(3)
    # OVITO gives the cell's corner as Origin. Others use that key for where their data came from.
    if re.match(r"[-+.\d]+\S*\s", entries.get("origin", "")):
        origin = lines.numbers(entries["origin"], 3, "the Origin")
    words = entries.get("pbc", "T").lower().split()
    if len(words) == 1:
        words *= 3
    if len(words) != 3 or not all(word in _BOOLEANS for word in words):
        raise lines.error(f'pbc is {quote(entries["pbc"])}. Give three booleans, as pbc="T T F".')
    return cell_from_edges(vectors, origin, tuple(_BOOLEANS[word] for word in words), lines)


def _parse_columns(properties: str, lines: Lines) -> list[str]:
    """Expand `Properties` into column names. Each property has a name, a type and a width."""
    if not re.fullmatch(r"([^:]+:[SRIL]:[0-9]{1,4}:)+", f"{properties}:", re.I):
        raise lines.error(
            f"Properties is {quote(properties)}. Write it as species:S:1:pos:R:3:radius:R:1."
        )
    parts, columns = properties.lower().split(":"), []
    for name, width in zip(parts[::3], map(int, parts[2::3]), strict=True):
        if name in ("pos", "positions") and width in (2, 3):
            columns += "xyz"[:width]
        elif name == "z":
            columns += ["number"] * width  # Z is the atomic number, not a coordinate.
        elif width == 1:
            columns.append(name)
        else:
            columns += [f"{name}[{index}]" for index in range(width)]
        if len(columns) > _MAX_COLUMNS:
            raise lines.error(f"past the limit of {_MAX_COLUMNS:,} columns. Write fewer.")
    return columns
