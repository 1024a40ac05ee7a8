"""A table of boxes in a text file, as spreadsheets and scripts save one."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import MAX_LINE_LETTERS, check_objects
from ....core.progress import watcher
from ....core.text import plural
from ...scene import Options, Scene
from ...text import count_packed_lines, is_packed, open_text, refuse_nuls
from ..rows import scene_from_rows
from .blocks import parse_blocks
from .columns import Reading
from .gatherer import CHUNK, Gatherer
from .header import HEAD_LETTERS, Header, find_header, split

_SPREADSHEET_ERROR = re.compile(r"#[A-Z#][A-Z#/0]*[!?]?")
_HEAD_LETTERS, _BLOCK_LETTERS = HEAD_LETTERS, 1 << 21


def read_table(path: Path, options: Options) -> Scene:
    lines = count_packed_lines(path) if is_packed(path) else 0
    with open_text(path, options.encoding) as file:
        size = None if is_packed(path) else path.stat().st_size
        return read_delimited(file, path, options, size, lines)


def read_delimited(
    file: IO[str], path: Path, options: Options, size: int | None, lines_counted: int = 0
) -> Scene:
    """Plain blocks of rows go through pandas. Any other is read row by row, to name each fault.

    With `lines_counted`, a table that is one frame of too many objects is refused at once.
    """
    with watcher().task(f"Reading {path}", size) as advance:
        blocks = _blocks(file, path)
        head = next(blocks, "")
        header = find_header(head, path, options)
        if not header.reading.has_frames:
            check_objects(lines_counted - header.line, str(path))
        gathered, line = (
            Gatherer(header.reading, header.headings, path, header.separator),
            header.line,
        )
        below = "".join(head.split("\n", header.line)[header.line :])
        blocks = (header.expanded(block) for block in itertools.chain([below], blocks))
        parsed = parse_blocks(blocks, header, lambda: gathered.known_mark)
        for block, count, columns in parsed:
            if columns and gathered.add_parsed(np.arange(line + 1, line + count + 1), columns):
                _refuse_total(
                    block[block.rfind("\n", 0, -1) + 1 :].split(header.separator),
                    path,
                    line + count,
                )
            elif not block.isspace():
                goes_on = block.count('"') % 2  # a cell may go on in the next block
                rest = (later.text for later in parsed) if goes_on else ()
                text = itertools.chain.from_iterable(
                    map(io.StringIO, itertools.chain([block], rest))
                )
                for lines, rows in _chunks(text, replace(header, line=line), path):
                    _refuse_total(rows[-1], path, lines[-1])
                    gathered.add(lines, rows)
            line += count
            advance(len(block))
        return scene_from_rows(gathered.finish(), path)


def _blocks(file: IO[str], path: Path) -> Iterator[str]:
    """Whole lines. A small first block settles the header and the decimal mark."""
    letters, line = _HEAD_LETTERS, 1
    while block := file.read(letters):
        rest, letters = file.readline(MAX_LINE_LETTERS), _BLOCK_LETTERS
        if len(rest) == MAX_LINE_LETTERS:
            raise LimitError(
                f"{path}: a line is past the limit of {MAX_LINE_LETTERS:,} letters. "
                "Save a table as text, with a line for each box."
            )
        block += rest
        refuse_nuls(block, path, line)
        line += block.count("\n")
        yield block if block.endswith("\n") else block + "\n"


def _refuse_total(row: list[str], path: Path, line: int) -> None:
    if row[0].strip(" :").lower() in ("total", "totals", "sum", "average"):
        raise InputError(f"{path}, line {line}: this sums the rows up. Remove it.")


def _chunks(
    text: Iterable[str], header: Header, path: Path
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows of data, up to the last column that is read, and the line that each is on."""
    reader, reading = split(text, header.separator), header.reading
    width, probe = len(header.headings), reading.numbers[0]
    needed = 1 + max(reading.used)
    odd, lines, rows = ("", header.headings[probe]), [], []
    warned = False
    try:
        for row in reader:
            if len(row) != width or row[probe] in odd or row[0][:1] == "#":
                skipped = _holds_no_data(row, header)
                if not warned and len(row) == width and _could_be_either(row, reading):
                    warned, taken = True, "a comment" if skipped else "a box, and not a comment"
                    line = header.line + reader.line_num
                    watcher().warn(f"{path}, line {line}: a row such as this is read as {taken}.")
                if skipped:
                    continue
                short = len(row) < (width if header.separator == " " else needed)
                if short or (not header.named and "".join(row[width:]).strip()):
                    raise InputError(
                        f"{path}, line {header.line + reader.line_num}: "
                        f"{plural(len(row), 'cell')}, but there are {width} columns: "
                        f"{quote(header.separator.join(row))}. "
                        "Correct the row, or remove it."
                    )
            lines.append(header.line + reader.line_num)
            rows.append(row if len(row) == needed else row[:needed])
            if len(rows) == CHUNK:
                yield lines, rows
                lines, rows = [], []
    except csv.Error as error:
        line = header.line + reader.line_num
        raise InputError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from None
    if rows:
        yield lines, rows


def _starts_with_a_number(reading: Reading) -> bool:
    return 0 in (*reading.numbers, reading.labels.get("frame"))


def _could_be_either(row: list[str], reading: Reading) -> bool:
    """A whole row of numbers that begins with `#`, in a column where text may stand."""
    if row[0][:1] != "#" or _starts_with_a_number(reading):
        return False
    return all(row[at][-1:].isdigit() for at in reading.numbers)


def _holds_no_data(row: list[str], header: Header) -> bool:
    """Blank, the header again, or a comment. `#12` may be an id, and `#N/A` is a bad cell."""
    if not row or row[0].lstrip()[:1] != "#":
        return row == header.headings or not "".join(row).strip(" \t\x1a")
    if len(row) < len(header.headings) or row[0][1:2] in ("", " "):
        return True
    return _starts_with_a_number(header.reading) and not _SPREADSHEET_ERROR.fullmatch(row[0])
