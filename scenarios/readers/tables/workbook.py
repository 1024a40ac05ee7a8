"""Excel workbooks, through openpyxl. The first sheet that holds a table of boxes is read."""

import csv
import io
import itertools
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import MAX_WORKBOOK_BYTES, ExpansionLimit
from ....core.progress import watcher
from ....core.text import plural
from ...reader_helpers import listed, reporting_damage
from ...scene import Options, Scene
from .delimited import read_delimited
from .header import HEAD_CHARS, HEAD_LINES, Header, find_header
from .sheets import Sheet, open_sheets


def read_workbook(path: Path, options: Options) -> Scene:
    with ExitStack() as stack:
        file = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        with (
            reporting_damage(path, "workbook", "Save it again as .xlsx."),
            warnings.catch_warnings(action="ignore"),
        ):
            _check_unpacked_size(path)
            sheets = stack.enter_context(open_sheets(path))
            (sheet, header), *others = _tables(sheets, path, options)
            size = _write_table(sheet, header, file, path)
        file.seek(0)
        try:
            scene = read_delimited(file, path, options, size)
        except InputError as error:
            raise _in_sheet(error, sheet) from None
    notes = list(scene.notes)
    if others:
        notes.append(
            f"{path}: read the sheet {quote(sheet.name)}, and not "
            f"{listed(other.name for other, _ in others)}. To read another, move it to the front."
        )
    if sheet.is_hidden:
        notes.append(f"{path}: the sheet that was read, {quote(sheet.name)}, is hidden.")
    if blank := sheet.blank_formula_rows:
        notes.append(
            f"{path}: left out {plural(len(blank), 'row')} whose formulas give empty text, "
            f"from row {min(blank)}."
        )
    if sheet.hidden_rows:
        notes.append(f"{path}: read {plural(sheet.hidden_rows, 'hidden or filtered row')} too.")
    return replace(scene, notes=tuple(notes))


def _in_sheet(error: InputError, sheet: Sheet) -> InputError:
    return type(error)(str(error).replace(", line ", f", sheet {quote(sheet.name)}, row ", 1))


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_WORKBOOK_BYTES:
        raise LimitError(
            f"{path} unpacks to {size:,} bytes, past the limit of "
            f"{MAX_WORKBOOK_BYTES:,}. Save it as CSV."
        )


def _tables(sheets: list[Sheet], path: Path, options: Options) -> list[tuple[Sheet, Header]]:
    """Return the sheets that hold boxes. If none does, raise the first sheet's error."""
    found, errors = [], []
    for sheet in sheets:
        head = io.StringIO()
        writer = csv.writer(head, lineterminator="\n")
        for cells in itertools.islice(sheet.rows(set()), HEAD_LINES):
            if head.tell() < HEAD_CHARS:
                writer.writerow(cell[:200] for cell in cells)
        try:
            found.append((sheet, find_header(head.getvalue()[:HEAD_CHARS], path, options)))
        except InputError as error:
            errors.append(_in_sheet(error, sheet))
    if found:
        return found
    if not sheets:
        raise InputError(f"{path} has no sheet of cells. Add one with a table of boxes.")
    for sheet in sheets:
        # If the table is made of formulas with no stored values, this raises that error instead.
        list(itertools.islice(sheet.rows(None), HEAD_LINES))
    raise errors[0]


def _write_table(sheet: Sheet, header: Header, file: IO[str], path: Path) -> int:
    """Write the table as CSV, with a line for each row. Return the number of characters."""
    allowance = ExpansionLimit(MAX_WORKBOOK_BYTES, "bytes", str(path), "Save it as CSV.")
    writer = csv.writer(file, lineterminator="\n")
    size = blank_rows = 0  # Blank rows are written late, so that trailing ones are dropped.
    for cells in _table_rows(sheet, header):
        if any(cells):
            file.write("\n" * blank_rows)
            chars = blank_rows + writer.writerow(cells)
            allowance.spend(chars)
            size, blank_rows = size + chars, 0
        else:
            blank_rows += 1
    return size


def _table_rows(sheet: Sheet, header: Header) -> Iterator[list[str]]:
    """Yield each row, cut off after the table's last heading."""
    if header.separator != ",":
        # Delimited text was pasted in, so the sheet's columns are not those of the table.
        yield from sheet.rows(None, header.line)
        return
    used_columns, width, warned = header.mapping.used_columns, len(header.headings), False
    if header.has_vectors:
        # One cell of the sheet makes several columns of the table.
        used_columns, width = None, max(map(len, itertools.islice(sheet.rows(set()), header.line)))
    for number, cells in enumerate(sheet.rows(used_columns, header.line), 1):
        if len(cells) > width and number >= header.line:
            if not warned and not header.named_by_flag:
                warned = True
                watcher().warn(
                    f"{sheet.location(number, len(cells) - 1)}: this is outside the table, and is "
                    "left out, as is any other such cell."
                )
            cells = cells[:width]
        if number > header.line and any(cells):
            cells += [""] * (
                (width if used_columns is None else max(used_columns) + 1) - len(cells)
            )
        yield cells
