"""LAMMPS's text dumps, of the styles `atom` and `custom`, which LIGGGHTS and OVITO also write.

ASE's reader drops ids and radii, and chemfiles' does not say which axes are periodic.
"""

import re
from pathlib import Path

import numpy as np

from ....core.errors import quote
from ...scene import Options, Scene
from .lines import Lines
from .trajectory import SnapshotHeader, UnitCell, cell_from_edges, read_trajectory, skew_error

_ITEM = re.compile(r"ITEM:\s*(TIMESTEP|NUMBER OF ATOMS|BOX BOUNDS|ATOMS|UNITS|TIME)\b(.*)", re.I)
_TILTS = ("xy", "xz", "yz")


def begins_as_dump(text: str) -> bool:
    return _ITEM.match(text.lstrip()) is not None


def read_lammps(path: Path, options: Options) -> Scene:
    return read_trajectory(path, options, _read_header)


def _read_header(text: str, lines: Lines) -> SnapshotHeader:
    step = count = cell = None
    while True:
        item, words = _parse_item(text, lines)
        if item == "ATOMS":
            if step is None or count is None or cell is None:
                raise lines.error(
                    "TIMESTEP, NUMBER OF ATOMS and BOX BOUNDS must come before ITEM: ATOMS. "
                    "Dump it with its headers."
                )
            return SnapshotHeader(count, words, True, cell, step, may_reorder=True)
        if item == "BOX BOUNDS":
            cell = _read_cell(words, lines)
        elif item == "TIMESTEP":
            step = _read_integer("the timestep", lines)
        elif item == "NUMBER OF ATOMS":
            count = _read_integer("the number of atoms", lines)
        else:
            lines.next()  # The units and the time do not affect the boxes.
        text = lines.next()


def _parse_item(text: str, lines: Lines) -> tuple[str, list[str]]:
    """Return the name of an ITEM: line, and the words after the name."""
    if match := _ITEM.match(" ".join(text.split())):
        return match[1].upper(), match[2].lower().split()
    if text.upper().startswith("ITEM:"):
        raise lines.error(f"{quote(text)} is not supported. Use dump atom or dump custom.")
    raise lines.error(
        f"found {quote(text)} where an ITEM: line should be. Give a LAMMPS dump as text, "
        "with as many rows as its NUMBER OF ATOMS says."
    )


def _read_integer(what: str, lines: Lines) -> int:
    text = lines.next()
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise lines.error(f"{what} is {quote(text)}. Write a whole number.")
    return int(text)


def _read_cell(words: list[str], lines: Lines) -> UnitCell:
    """Read the unit cell that follows ITEM: BOX BOUNDS.

    `words` names any extra numbers on the lines of bounds, and then each axis's two boundaries.
    """
    extra, width = [], 2
    if words[:2] == ["abc", "origin"]:
        extra, width = words[:2], 4
    elif sorted(words[:3]) == list(_TILTS):
        extra, width = words[:3], 3
    boundaries, periodic = words[len(extra) :], None
    if boundaries:
        if not re.fullmatch(r"((pp|[fsm]{2}) ?){3}", " ".join(boundaries)) or len(boundaries) != 3:
            raise lines.error(
                f"the boundaries are {quote(' '.join(boundaries))}. Give three, as pp pp ff."
            )
        periodic = tuple(boundary == "pp" for boundary in boundaries)
    rows = []
    for axis, letter in enumerate("xyz"):
        rows.append(lines.numbers(lines.next(), width, f"the cell's line for {letter}"))
        # A tilt such as xy skews the edge along its second axis.
        if width == 3 and rows[axis][2] and (not periodic or periodic["xyz".index(extra[axis][1])]):
            raise skew_error(f"its tilt {extra[axis]} is {rows[axis][2]:g}", lines)
    numbers = np.array(rows)
    if width == 4:
        return cell_from_edges(numbers[:, :3], numbers[:, 3], periodic, lines)
    low, high = numbers[:, 0].copy(), numbers[:, 1].copy()
    if width == 2 or not numbers[:, 2].any():
        return UnitCell(low, high, periodic)
    # The bounds enclose the whole skewed cell, so the tilts must be taken out of them.
    xy, xz, yz = (numbers[extra.index(name), 2] for name in _TILTS)
    tilts = np.array([[0, 0, 0], [xy, 0, 0], [xz, yz, 0]])
    low -= np.minimum(tilts, 0).sum(axis=0)
    high -= np.maximum(tilts, 0).sum(axis=0)
    return cell_from_edges(tilts + np.diag(high - low), low, periodic, lines)
