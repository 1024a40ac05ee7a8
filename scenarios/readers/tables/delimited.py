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
from ....core.limits import MAX_LINE_CHARS, check_objects
from ....core.progress import watcher
from ....core.text import plural
from ...scene import Options, Scene
from ...text_files import count_gzipped_lines, is_gzipped, open_text, refuse_nuls
from ..rows import scene_from_rows
from .blocks import parse_blocks
from .columns import ColumnMapping
from .header import HEAD_CHARS, Header, csv_reader, find_header
from .rows_builder import CHUNK_ROWS, RowsBuilder

_SPREADSHEET_ERROR = re.compile(r"#[A-Z#][A-Z#/0]*[!?]?")
_HEAD_CHARS, _BLOCK_CHARS = HEAD_CHARS, 1 << 21


def read_table(path: Path, options: Options) -> Scene:
    line_count = count_gzipped_lines(path) if is_gzipped(path) else 0
    with open_text(path, options.encoding) as file:
        size = None if is_gzipped(path) else path.stat().st_size
        return read_delimited(file, path, options, size, line_count)


def read_delimited(
    file: IO[str], path: Path, options: Options, size: int | None, line_count: int = 0
) -> Scene:
    """Parse regular blocks with pandas, and any other row by row, so that errors name a line.

    Given `line_count`, a single frame with too many objects is rejected before it is parsed.
    """
    with watcher().task(f"Reading {path}", size) as advance:
        blocks = _blocks(file, path)
        head = next(blocks, "")
        header = find_header(head, path, options)
        if not header.mapping.has_frames:
            check_objects(line_count - header.line, str(path))
        builder = RowsBuilder(header.mapping, header.headings, path, header.separator)
        line = header.line
        after_header = "".join(head.split("\n", header.line)[header.line :])
        blocks = (header.expand_vectors(block) for block in itertools.chain([after_header], blocks))
        parsed = parse_blocks(blocks, header, lambda: builder.known_mark)
        for block, count, columns in parsed:
            if columns and builder.add_parsed(np.arange(line + 1, line + count + 1), columns):
                _reject_totals_row(
                    block[block.rfind("\n", 0, -1) + 1 :].split(header.separator),
                    path,
                    line + count,
                )
            elif not block.isspace():
                # A quoted cell may continue in the next block.
                has_open_quote = block.count('"') % 2
                rest = (later.text for later in parsed) if has_open_quote else ()
                text = itertools.chain.from_iterable(
                    map(io.StringIO, itertools.chain([block], rest))
                )
                for lines, rows in _chunks(text, replace(header, line=line), path):
                    _reject_totals_row(rows[-1], path, lines[-1])
                    builder.add(lines, rows)
            line += count
            advance(len(block))
        return scene_from_rows(builder.finish(), path)


def _blocks(file: IO[str], path: Path) -> Iterator[str]:
    """Yield blocks of whole lines. A small first one determines the header and the decimal mark."""
    block_chars, line = _HEAD_CHARS, 1
    while block := file.read(block_chars):
        rest, block_chars = file.readline(MAX_LINE_CHARS), _BLOCK_CHARS
        if len(rest) == MAX_LINE_CHARS:
            raise LimitError(
                f"{path}: a line is past the limit of {MAX_LINE_CHARS:,} characters. "
                "Save a table as text, with a line for each box."
            )
        block += rest
        refuse_nuls(block, path, line)
        line += block.count("\n")
        yield block if block.endswith("\n") else block + "\n"


def _reject_totals_row(row: list[str], path: Path, line: int) -> None:
    if row[0].strip(" :").lower() in ("total", "totals", "sum", "average"):
        raise InputError(f"{path}, line {line}: this sums the rows up. Remove it.")


def _chunks(
    text: Iterable[str], header: Header, path: Path
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """Yield chunks of line numbers and data rows. Each row ends at the last column that is read."""
    reader, mapping = csv_reader(text, header.separator), header.mapping
    width, probe = len(header.headings), mapping.box_columns[0]
    min_cells = 1 + max(mapping.used_columns)
    suspect_cells, lines, rows = ("", header.headings[probe]), [], []
    warned = False
    try:
        for row in reader:
            if len(row) != width or row[probe] in suspect_cells or row[0][:1] == "#":
                skipped = _holds_no_data(row, header)
                if not warned and len(row) == width and _is_ambiguous_comment(row, mapping):
                    warned = True
                    interpretation = "a comment" if skipped else "a box, and not a comment"
                    line = header.line + reader.line_num
                    watcher().warn(
                        f"{path}, line {line}: a row such as this is read as {interpretation}."
                    )
                if skipped:
                    continue
                is_short = len(row) < (width if header.separator == " " else min_cells)
                if is_short or (not header.named_by_flag and "".join(row[width:]).strip()):
                    raise InputError(
                        f"{path}, line {header.line + reader.line_num}: "
                        f"{plural(len(row), 'cell')}, but there are {width} columns: "
                        f"{quote(header.separator.join(row))}. "
                        "Correct the row, or remove it."
                    )
            lines.append(header.line + reader.line_num)
            rows.append(row if len(row) == min_cells else row[:min_cells])
            if len(rows) == CHUNK_ROWS:
                yield lines, rows
                lines, rows = [], []
    except csv.Error as error:
        line = header.line + reader.line_num
        raise InputError(f"{path}, line {line}: {error}. Look for an unclosed quote.") from None
    if rows:
        yield lines, rows


def _starts_with_a_number(mapping: ColumnMapping) -> bool:
    return 0 in (*mapping.box_columns, mapping.labels.get("frame"))


def _is_ambiguous_comment(row: list[str], mapping: ColumnMapping) -> bool:
    """Whether a row of numbers starts with `#` in a text column, so may be a comment or a box."""
    if row[0][:1] != "#" or _starts_with_a_number(mapping):
        return False
    return all(row[index][-1:].isdigit() for index in mapping.box_columns)


def _holds_no_data(row: list[str], header: Header) -> bool:
    """Whether a row is blank, a repeat of the header, or a comment.

    A leading `#` is not always a comment: `#12` may be an id, and `#N/A` is a bad cell.
    """
    if not row or row[0].lstrip()[:1] != "#":
        return row == header.headings or not "".join(row).strip(" \t\x1a")
    if len(row) < len(header.headings) or row[0][1:2] in ("", " "):
        return True
    return _starts_with_a_number(header.mapping) and not _SPREADSHEET_ERROR.fullmatch(row[0])
