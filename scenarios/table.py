"""A table of boxes in a text file, as spreadsheets and scripts save one."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from ..core import InputError, LimitError
from ..core.errors import quote
from ..core.limits import MAX_TABLE_ROWS
from .cells import BadCell, Names, decimal_mark, to_numbers, to_whole_numbers
from .columns import Reading, choose_reading, role_of
from .rows import Rows, scene_from_rows
from .scene import Scene
from .text import find_encoding

_SEPARATORS = ",;\t| "  # a space stands for any run of white space
_HEAD_LINES = 100  # the header may follow this many lines of titles and comments
_CHUNK = 20_000


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    headings: list[str]
    reading: Reading


def read_table(path: Path) -> Scene:
    with path.open(encoding=find_encoding(path), errors="replace") as file:
        header = _find_header(file, path)
        file.seek(0)
        rows = _read_body(file, header, path)
    return scene_from_rows(rows, path)


def _split(lines: Iterable[str], separator: str) -> "csv._reader":
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_header(file: TextIO, path: Path) -> _Header:
    """The first line that names the columns of a box, whichever separator it uses."""
    best, complaint = 0, None
    for number, line in enumerate(file.read(1 << 17).split("\n")[:_HEAD_LINES], 1):
        found = []
        for separator in _SEPARATORS:
            headings = next(_split([line.lstrip("\ufeff#% ")], separator), [])
            known = sum(role_of(heading) is not None for heading in headings)
            try:
                found.append(
                    (known, _Header(number, separator, headings, choose_reading(headings)))
                )
            except InputError as error:
                if known > best:
                    best, complaint = known, f"{path}, line {number}: {error}"
        if found and max(known for known, _ in found) >= best:
            return max(found, key=lambda item: item[0])[1]
    raise InputError(
        complaint
        or f"{path}: no line names the columns. Begin the file with one such as "
        "xmin,ymin,xmax,ymax (and frame,id,layer,zmin,zmax if it has them)."
    )


def _chunks(
    file: TextIO, header: _Header, path: Path
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows of data, all equally long, and the line that each is on."""
    reader = _split(itertools.islice(file, header.line, None), header.separator)
    width = len(header.headings)
    needed = 1 + max(*header.reading.labels.values(), *header.reading.numbers.values())
    probe = next(iter(header.reading.numbers.values()))
    lines, rows = [], []
    try:
        for row in reader:
            line = header.line + reader.line_num
            if len(row) != width or row[probe] in ("", header.headings[probe]) or row[0][:1] == "#":
                if not "".join(row).strip(" \t\x1a") or row == header.headings:
                    continue
                if row[0].startswith("#") and not _starts_with_a_name(header, row):
                    continue
                short = len(row) < (width if header.separator == " " else needed)
                if short or "".join(row[width:]).strip():
                    raise InputError(
                        f"{path}, line {line}: {len(row)} cells, but the header has {width}: "
                        f"{quote(header.separator.join(row))}. Correct the row, or remove it."
                    )
                row = (row + [""] * width)[:width]
            lines.append(line)
            rows.append(row)
            if len(rows) == _CHUNK:
                yield lines, rows
                lines, rows = [], []
    except csv.Error as error:
        line = header.line + reader.line_num
        raise InputError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from None
    if rows:
        yield lines, rows


def _starts_with_a_name(header: _Header, row: list[str]) -> bool:
    """`#12` in a column of names is a name. Anywhere else, `#` begins a comment."""
    numeric = (*header.reading.numbers.values(), header.reading.labels.get("frame"))
    return 0 not in numeric and len(row) == len(header.headings) and row[0][1:2] != " "


def _read_body(file: TextIO, header: _Header, path: Path) -> Rows:
    reading = header.reading
    names = {"id": Names(), "layer": Names(blank="default")}
    boxes, frames, all_lines = [], [], []
    mark, total = None, 0
    for lines, rows in _chunks(file, header, path):
        columns = list(zip(*rows, strict=True))
        if not total:
            sample = (row[at] for row in rows for at in reading.numbers.values())
            mark = decimal_mark(sample, header.separator)
        if (total := total + len(rows)) > MAX_TABLE_ROWS:
            raise LimitError(f"{path}: past the limit of {MAX_TABLE_ROWS:,} rows. Split the file.")
        numbers = {}
        for role, at in (*reading.numbers.items(), *reading.labels.items()):
            try:
                if role in names:
                    names[role].add(columns[at])
                elif role == "frame":
                    frames.append(to_whole_numbers(columns[at], mark))
                else:
                    numbers[role] = to_numbers(columns[at], mark)
            except BadCell as error:
                column = quote(header.headings[at].strip())
                raise InputError(
                    f"{path}, line {lines[error.index]}, column {column}: {error}"
                ) from None
        boxes.append(reading.boxes(numbers))
        all_lines.append(np.array(lines, np.int32))
    if not total:
        return Rows(np.empty((0, len(reading.numbers))), np.empty(0, np.int32))
    return Rows(
        boxes=np.concatenate(boxes),
        places=np.concatenate(all_lines),
        frames=np.concatenate(frames) if frames else None,
        ids=names["id"].finish() if "id" in reading.labels else None,
        layers=names["layer"].finish() if "layer" in reading.labels else None,
    )
