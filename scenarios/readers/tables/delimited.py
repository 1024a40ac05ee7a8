"""A table of boxes in a text file, as spreadsheets and scripts save one."""

import csv
import gzip
import io
import itertools
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import MAX_UNPACKED_BYTES
from ....core.progress import watcher
from ....core.text import plural
from ...scene import Options, Scene
from ...text import open_text, without_nuls
from ..rows import scene_from_rows
from .blocks import parse_blocks
from .columns import Reading
from .gatherer import CHUNK, Gatherer
from .header import Header, find_header, split

_SPREADSHEET_ERROR = re.compile(r"#[A-Z#][A-Z#/0]*[!?]?")
_HEAD_LETTERS, _BLOCK_LETTERS = 1 << 17, 1 << 21


def read_table(path: Path, options: Options) -> Scene:
    packed = path.suffix.lower() == ".gz"
    if packed:
        with path.open("rb") as file:  # A gzip file ends with its unpacked size, modulo 4 GB.
            file.seek(max(path.stat().st_size - 4, 0))
            _check_unpacked(int.from_bytes(file.read(), "little"), path)
    try:
        with open_text(path, options.encoding) as file:
            return read_delimited(file, path, options, None if packed else path.stat().st_size)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(
            f"{path}: not a whole gzip file ({error}). Pack or copy it again."
        ) from None


def _check_unpacked(size: int, path: Path) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise LimitError(
            f"{path} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} "
            "bytes, or is cut short. "
            "Unpack it yourself."
        )


def read_delimited(file: IO[str], path: Path, options: Options, size: int | None) -> Scene:
    """Plain blocks of rows go through pandas. Any other is read row by row, to name each fault."""
    with watcher().task(f"Reading {path}", size) as advance:
        blocks = _blocks(file, path, size is None)
        head = next(blocks, "")
        header = find_header(head, path, options)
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
            else:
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


def _blocks(file: IO[str], path: Path, limited: bool) -> Iterator[str]:
    """Whole lines. A small first block settles the header and the decimal mark."""
    # After one large block is freed, glibc keeps freed memory for reuse by later blocks.
    # Otherwise half of the time goes on page faults.
    np.empty(12 * _BLOCK_LETTERS, np.uint8)
    letters, total = _HEAD_LETTERS, 0
    while block := file.read(letters):
        block, letters = block + file.readline(_BLOCK_LETTERS), _BLOCK_LETTERS
        total += len(block)
        if limited:
            _check_unpacked(total, path)
        if "\0" in block:
            # In UTF-16, a zero byte stands between a carriage return and its line feed.
            block = without_nuls(block.replace("\n\0\n", "\n"))
        yield block if block.endswith("\n") else block + "\n"


def _refuse_total(row: list[str], path: Path, line: int) -> None:
    if row[0].strip(" :").lower() in ("total", "totals", "sum", "average"):
        raise InputError(f"{path}, line {line}: this sums the rows up. Remove it.")


def _chunks(
    text: Iterable[str], header: Header, path: Path
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows of data, all equally long, and the line that each is on."""
    reader, reading = split(text, header.separator), header.reading
    width, probe = len(header.headings), reading.numbers[0]
    needed = 1 + max(*reading.labels.values(), *reading.numbers, *reading.world)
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
                row = row[:width] if len(row) >= width else row + [""] * (width - len(row))
            lines.append(header.line + reader.line_num)
            rows.append(row)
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
